#!/usr/bin/env python3
"""Shows the judge wrong answers about a known kernel, and prints what it makes of each.

usage: lies.py CLANG
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "Support"))

from judge import Judge, Tally
from model import Array, Kernel, Launch, Room, Space, Style
from oracle import Oracle
from product import Claims, Finding, Observed
from sources import cuda_source


def main() -> None:
    body = ["if (threadIdx.x <= n)", "  a[threadIdx.x] = 1;"]
    kernel = Kernel(0, [Array("a", Space.BUFFER, "unsigned")], {"n": "int"}, body=body)
    right = Launch(kernel, (1, 1), (8, 1), (4,), (Room(0, 20),), Style.CONSTANT)
    wrong = replace(right, rooms=(Room(0, 16),))
    with tempfile.TemporaryDirectory(prefix="lies-") as scratch:
        oracle = Oracle(sys.argv[1], Path(scratch), [kernel])
        on_right, on_wrong = oracle.run([right, wrong])
    source = cuda_source([kernel], [right])
    (line,) = on_right[1].reached

    for name, (launch, truth), verdict, variant, reports, warns in (
        ("honest, right launch", on_right, "proved-at-launch", "original", False, False),
        ("honest, wrong launch", on_wrong, "proved-at-launch", "full", True, True),
        ("proves too much", on_wrong, "proved", "full", True, False),
        ("weak contract", on_wrong, "proved-at-launch", "residual", True, False),
        ("stays silent", on_wrong, "checked", "residual", False, False),
        ("always reports", on_right, "checked", "residual", True, False),
        ("always warns", on_right, "checked", "residual", False, True),
        ("checks nothing", on_right, "checked", "unchecked", False, False),
    ):
        judge = Judge(source, Claims({line: verdict}), [(launch, truth)])
        if warns:
            judge.finding(Finding(line, "", {source.launch_lines[0]}), [kernel])
        judge.launch(launch, truth, Observed(variant, frozenset([line] * reports), "finished", ""))
        problems = [text.splitlines()[0] for _, text in judge.tally.failures]
        print(f"{name}: {', '.join(problems) or 'accepted'}")

    idle = Tally()
    idle.counts["kernels"] = 1000
    print(f"does nothing: too few {', '.join(idle.shortfalls())}")


if __name__ == "__main__":
    main()
