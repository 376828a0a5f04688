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
