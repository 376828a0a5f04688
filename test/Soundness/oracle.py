"""Builds and asks the oracle, which Oracle.h implements."""

from pathlib import Path

from commands import HERE, output_of
from model import Kernel, Launch, Room, Truth
from sources import oracle_source, plan

# The sanitizer's checks call the oracle's own handlers.
FLAGS = (
    *("-std=c++17", "-O0", "-w", "-fwrapv", "-fno-exceptions", "-nostdlib++"),
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift-exponent",
    *("-fsanitize-minimal-runtime", "-fno-sanitize-link-runtime"),
)


class Oracle:
    def __init__(self, clang: str, folder: Path, kernels: list[Kernel]) -> None:
        self.kernels = kernels
        self.program = folder / "oracle"
        source = folder / "oracle.cpp"
        source.write_text(oracle_source(kernels).text())
        flags = [*FLAGS, *["-DLIFTED"] * kernels[0].is_lifted]
        output_of([clang, *flags, f"-I{HERE}", source, "-o", self.program], 120)

    def run(self, launches: list[Launch]) -> list[tuple[Launch, Truth]]:
        """Leaves out the launches that divide by zero or run too long."""
        answers = output_of([self.program], 120, plan(self.kernels, launches)).splitlines()
        judged = []
        for launch, answer in zip(launches, answers, strict=True):
            if answer == "abandoned":
                continue
            numbers = map(int, answer.split())
            overflowed = bool(next(numbers))
            touched = tuple(Room(next(numbers), next(numbers)) for _ in launch.rooms)
            lines = list(numbers)
            faults = frozenset(-line for line in lines if line < 0)
            judged.append((launch, Truth(overflowed, touched, frozenset(map(abs, lines)), faults)))
        return judged
