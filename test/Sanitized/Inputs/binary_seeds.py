"""usage: binary_seeds.py OBJECT. Writes the seeds that are not text."""

import struct
import sys
from pathlib import Path

stored = Path(sys.argv[1]).read_bytes()
start = stored.index(b"\x89GPUBOUNDS")
(length,) = struct.unpack_from("<I", stored, start + 16)
descriptor = stored[start : start + 28 + length]
Path("descriptor/stored").write_bytes(descriptor)

# A fat binary whose one image is a run of LZ4 literals, a match, and the literals that end it.
full, rest = divmod(len(descriptor) - 15, 255)
packed = b"\xf4" + b"\xff" * full + bytes([rest]) + descriptor + b"\x04\x00\xc0" + bytes(12)
image = struct.pack("<IIQI20xQ8xQ", 2, 64, len(packed), len(packed), 0x2000, 4096) + packed
Path("binary/lz4").write_bytes(struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(image)) + image)
# One that claims to be of zstd, and to expand to 2 GiB.
image = struct.pack("<IIQI20xQ8xQ", 2, 64, 8, 8, 0x8000, 1 << 31) + bytes(8)
Path("binary/huge").write_bytes(struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(image)) + image)

family = (64, 8, 32, 1, 4)
Path("cache/family").write_bytes(b"".join(each.to_bytes(16, "little") for each in family))


def elf(*sections: tuple[int, int, bytes]) -> bytes:
    """Each section is a type, a link and a table of one entry."""
    body, headers = b"", bytes(64)
    for kind, link, content in sections:
        size = len(content)
        headers += struct.pack("<4xI16xQQI12xQ", kind, 64 + len(body), size, link, size)
        body += content
    start = struct.pack("<4s36xQ10xHH2x", b"\x7fELF", 64 + len(body), 64, len(sections) + 1)
    return start + body + headers


# A core dump of one lane, which has faulted in the kernel "k".
USER = 1 << 31
cubin = elf((3, 0, b"k\0"), (2, 1, struct.pack("<IBBHQQ", 0, 2, 16, 1, 256, 256)))
Path("dump/lane").write_bytes(
    elf(
        (USER + 7, 0, cubin),
        (USER + 12, 0, struct.pack("<24xQ64x", 256)),
        (USER + 18, 2, bytes(8)),
        (USER + 11, 0, struct.pack("<8xIIQ", 14, 1, 272)),
        (USER + 13, 4, bytes(24)),
        (USER + 14, 5, struct.pack("<Q16xI", 272, 1)),
        (USER + 15, 6, struct.pack("<32xI", 14)),
    )
)
