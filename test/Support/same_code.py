#!/usr/bin/env python3
"""Fails unless each function of the first cubin has the same code in the second.

usage: same_code.py PLAIN INSTRUMENTED
"""

import struct
import sys
from pathlib import Path

NO_BITS = 8


def code_sections(path: str) -> dict[str, bytes | int]:
    """Gives each function's instructions, and the size of each kernel's shared memory."""
    elf = Path(path).read_bytes()
    table, entry_size, count, names_index = struct.unpack_from("<Q10xHHH", elf, 40)
    headers = [struct.unpack_from("<II16xQQ", elf, table + i * entry_size) for i in range(count)]
    names = elf[headers[names_index][2] :]
    sections: dict[str, bytes | int] = {}
    for name_offset, kind, offset, size in headers:
        name = names[name_offset : names.index(0, name_offset)].decode()
        if name.startswith((".text.", ".nv.shared.")):
            sections[name] = size if kind == NO_BITS else elf[offset : offset + size]
    return sections


def main() -> str | None:
    plain, instrumented = map(code_sections, sys.argv[1:])
    if not plain or len(instrumented) <= len(plain):
        return "expected code in the first cubin, and more of it in the second"
    return "\n".join(f"{n} differs" for n in plain if plain[n] != instrumented.get(n)) or None


if __name__ == "__main__":
    sys.exit(main())
