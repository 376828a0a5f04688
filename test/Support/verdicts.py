#!/usr/bin/env python3
"""Compares the plugin's verdicts with the comments that end lines of a source file.

usage: verdicts.py SOURCE COMPILER-COMMAND...

  // VERDICT          the weakest verdict on the line
  // VERDICT: TEXT    the same, and its remark holds TEXT
  // not proved       any verdict but proved

The source is compiled at -O0 and -O2 with OFF defined as 0, and again with OFF as 1.
That gives each proved line its off-by-one twin, which must not be proved.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

STRONGEST_FIRST = ["proved", "proved-at-launch", "checked", "violated", "unchecked"]
MARK = re.compile(rf"\S.* // (not proved|{'|'.join(STRONGEST_FIRST)})(?:: (.*))?$")


def weakest(source: str, command: list[str]) -> dict[int, tuple[str, str]]:
    done = subprocess.run([*command, source], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    remark = rf"{re.escape(Path(source).name)}:(\d+):\d+: remark: gpubounds: ([a-z-]+): (.*)"
    found = sorted(re.findall(remark, done.stderr), key=lambda r: STRONGEST_FIRST.index(r[1]))
    return {int(line): (verdict, text) for line, verdict, text in found}


def mismatches(source: str, command: list[str]) -> Iterator[str]:
    lines = Path(source).read_text().splitlines()
    marks = {n: mark for n, line in enumerate(lines, 1) if (mark := MARK.search(line))}
    if not marks:
        yield f"{source}: no line names a verdict"
    proved = {n: ("not proved", "") for n, mark in marks.items() if mark[1] == "proved"}
    as_written = {n: (mark[1], mark[2] or "") for n, mark in marks.items()}
    for level in ("-O0", "-O2"):
        for off, expected in (("-DOFF=0", as_written), ("-DOFF=1", proved)):
            given = weakest(source, [*command, level, off]) if expected else {}
            for line, (wanted, words) in expected.items():
                verdict, text = given.get(line, ("no remark", ""))
                allowed = STRONGEST_FIRST[1:] if wanted == "not proved" else [wanted]
                if verdict not in allowed or words not in text:
                    yield f"{source}:{line}: {level} {off}: wanted {wanted}, got {verdict}: {text}"


if __name__ == "__main__":
    sys.exit("\n".join(mismatches(sys.argv[1], sys.argv[2:])) or 0)
