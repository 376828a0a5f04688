#!/usr/bin/env python3
"""Says which products each function of a PTX file fuses or rounds, and where a copy differs.

usage: fusions.py FILE
"""

import re
import struct
import sys
from pathlib import Path


def factor(operand: str) -> str:
    if not operand.startswith("0f"):
        return "a register"
    return f"{abs(struct.unpack('>f', bytes.fromhex(operand[2:]))[0]):g}"


def factors(body: str, opcode: str) -> str:
    found = re.findall(rf"\s{opcode}(?:\.rn)?\.f32\s+[^,]+, [^,]+, ([^,;]+)", body)
    return ", ".join(sorted(set(map(factor, found)))) or "nothing"


def fused(body: str) -> str:
    adds = " and adds" if re.search(r"\s(add|sub)\.f32", body) else ""
    return f"fuses {factors(body, 'fma')}{adds}"


def rounded(body: str) -> str:
    return f"rounds {factors(body, 'mul')}"


def is_exact_copy(name: str, variant: str) -> bool:
    return name.startswith("__gpubounds_exact") and f"{name}," in variant


def main() -> None:
    functions = re.findall(
        r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?(\w+)\([^;{]*\{(.*?)^\}$",
        Path(sys.argv[1]).read_text(),
        re.DOTALL | re.MULTILINE,
    )
    for name, body in functions:
        copies = [
            text + "".join(exact for called, exact in functions if is_exact_copy(called, text))
            for other, text in functions
            if other.startswith("__gpubounds") and other.endswith("_" + name)
        ]
        for summary in (fused, rounded) if copies else ():
            others = sorted(set(map(summary, copies)) - {summary(body)})
            print(f"{name}: {summary(body)}" + "".join(f", but a copy {o}" for o in others))


if __name__ == "__main__":
    main()
