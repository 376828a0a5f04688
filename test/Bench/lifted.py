#!/usr/bin/env python3
"""Measures nvcc's, Triton's and Inductor's kernels under `gpubounds run`, and with no tool.

Fails if outputs differ, if gpubounds reports anything or if a launch is not checked.
"""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import tables
from building import Build, build_all
from cases import HERE, SOURCES, family_of, kind_of
from executing import Invocation, Outcome, execute
from measuring import check_variants
from processes import call
from results import GPUBOUNDS, NVCC, PLAIN, Record
from targets import Target, mean, worst

CUDA = Path(os.environ.get("CUDA_PATH") or "/usr/local/cuda")
TRITON = [sys.executable, str(HERE / "Inputs/triton_cases.py")]
# The most for the geometric mean, and for each kernel.
LIMITS = {"nvcc, regular": (1.03, 1.15), "nvcc, irregular": (1.10, 1.30), "Triton": (1.05, 1.20)}
COLD = "with an empty cache"


def group_of(name: str) -> str:
    if name not in SOURCES:
        return "Triton"
    return "nvcc, irregular" if family_of(name) == "irregular" else "nvcc, regular"


class Comparison:
    def __init__(self, prefix: Path, cache: Path) -> None:
        self.tool: list[str | Path] = [prefix / "bin/gpubounds", "run", "--"]
        self.cache = cache
        self.record = Record()
        self.hashes: dict[str, str] = {}
        # The seconds of the first launch, by configuration and benchmark.
        self.firsts: dict[str, dict[str, float]] = {PLAIN: {}, COLD: {}, GPUBOUNDS: {}}

    def run(
        self, label: str, command: Sequence[str | Path], names: Sequence[str], options: str = ""
    ) -> dict[str, Outcome]:
        print(f"running {len(names)} benchmarks: {label}", file=sys.stderr, flush=True)
        tool = [] if label == PLAIN else self.tool
        execution = execute(Invocation([*tool, *command], options, self.cache), names)
        self.record.device = self.record.device or execution.device
        good = {}
        for name, outcome in execution.outcomes.items():
            if outcome.error:
                self.record.fail(name, label, outcome.error)
            elif outcome.output_hash != self.hashes.setdefault(name, outcome.output_hash):
                self.record.fail(name, label, "the output differs from that of the plain run")
            else:
                good[name] = outcome
                firsts = self.firsts[label]
                firsts[name] = min(outcome.first_seconds, firsts.get(name, outcome.first_seconds))
        return good

    def time(self, label: str, command: Sequence[str | Path], names: Sequence[str]) -> None:
        for name, outcome in self.run(label, command, names).items():
            assert outcome.figure is not None
            self.record.row(name).figures.setdefault(label, []).append(outcome.figure)

    def measure(self, command: Sequence[str | Path], names: Sequence[str], rounds: int) -> None:
        quick = [*command, "--quick"]
        # This also fills the compilers' own caches.
        self.time(PLAIN, command, names)
        self.run(COLD, quick, names)
        for name, outcome in self.run(GPUBOUNDS, quick, names, "trace=1:solver_wait=1").items():
            # PyTorch's own kernels, which make the inputs, have no PTX.
            variants = outcome.variants - {"foreign"}
            self.record.row(name).variants[GPUBOUNDS] = sorted(variants)
            if error := check_variants(GPUBOUNDS, variants):
                self.record.fail(name, GPUBOUNDS, error)
        for _ in range(rounds):
            self.time(GPUBOUNDS, command, names)
            self.time(PLAIN, command, names)

    def added_at_first(self, label: str, limit: float) -> Target:
        plain = self.firsts[PLAIN]
        added = [1000 * (taken - plain[n]) for n, taken in self.firsts[label].items() if n in plain]
        measure = f"a first launch {COLD if label == COLD else 'in a later run'}, median"
        figure = statistics.median(added) if added else None
        return Target(measure, "ms", limit, figure, f"of {len(added)}")

    def targets(self, suite: Sequence[str]) -> list[Target]:
        ratios = {name: ratio for name, row in self.record.rows.items() if (ratio := row.ratio())}
        targets = []
        for group, (average, each) in LIMITS.items():
            members = [name for name in suite if group_of(name) == group]
            own = {name: ratios[name] for name in members if name in ratios}
            is_partial = len(own) < len(members)
            targets.append(mean(f"{group}, geometric mean", average, own, is_partial))
            targets.append(worst(f"{group}, each", each, own, is_partial))
        return [*targets, self.added_at_first(COLD, 1000), self.added_at_first(GPUBOUNDS, 5)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, metavar="PREFIX", help="build or install folder")
    add("--only", nargs="+", metavar="NAME", help="benchmarks, or `nvcc` or `triton` for a kind")
    add("--rounds", type=int, default=3, help="runs of each program (default: %(default)s)")
    add("--arch", default="sm_90", help="GPU architecture (default: %(default)s)")
    args = parser.parse_args()
    kinds = {"nvcc": [name for name in SOURCES if kind_of(name) == "kernel"]}
    listed = call([*TRITON, "--list"], timeout=120)
    if listed.problem:
        parser.error(f"PyTorch and Triton are needed: {listed.problem}\n{listed.output}")
    kinds["triton"] = [line for line in listed.output.splitlines() if " " not in line]
    suite = kinds["nvcc"] + kinds["triton"]
    names = [name for word in args.only or kinds for name in kinds.get(word, [word])]
    if unknown := set(names) - set(suite):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")

    # An interrupt leaves the figures so far, and their targets incomplete.
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(KeyboardInterrupt):
        comparison = Comparison(args.build.resolve(), Path(folder, "cache"))
        if built := [name for name in names if name in SOURCES]:
            nvcc = [str(CUDA / "bin/nvcc"), f"-arch={args.arch}"]
            flags = ["-std=c++17", "-O2", "-lineinfo"]
            build = Build(NVCC, nvcc, flags, [f"-L{CUDA}/lib"], Path(folder, NVCC))
            build_all([build], built, comparison.record, jobs=0, rounds=1, joined=None)
            comparison.measure([build.program(built[0])], built, args.rounds)
        if jitted := [name for name in names if name not in SOURCES]:
            comparison.measure(TRITON, jitted, args.rounds)

    record = comparison.record
    rows = [row for row in record.rows.values() if row.figures]
    print(record.device)
    tables.print_table(
        ["benchmark", "plain, us", "gpubounds", "first run, s", "variants"],
        [
            [
                row.name,
                tables.cell(row.typical(PLAIN), "{:.1f}"),
                tables.cell(row.ratio(), "{:.3f}x"),
                tables.cell(comparison.firsts[COLD].get(row.name), "{:.2f}"),
                " ".join(row.variants.get(GPUBOUNDS, [])),
            ]
            for row in rows
        ],
    )
    tables.print_targets(comparison.targets(suite))
    tables.print_failures(record)
    return int(bool(record.failures))


if __name__ == "__main__":
    sys.exit(main())
