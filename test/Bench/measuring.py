"""Decides which program runs when, and accepts only the figures of runs that were right."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from building import Build
from cases import STARTUP, by_process, shares_process
from executing import Invocation, Outcome, execute
from results import BUILT_BY_NVCC, DEVICE_SANITIZER, GPUBOUNDS, NVCC, PLAIN, PROOFS_OFF, Record

WAITING = "gpubounds with solver_wait=1"
# The start of CUDA varies by more than gpubounds adds to it.
STARTUPS_PER_ROUND = 3


def check_variants(configuration: str, variants: set[str]) -> str | None:
    """A program that is not checked would show a perfect ratio."""
    if not variants:
        return "gpubounds saw no launch"
    if escaped := variants - {"original", "residual", "full"}:
        return f"a launch ran as {' or '.join(sorted(escaped))}"
    if configuration == PROOFS_OFF and variants == {"original"}:
        return "no launch ran with checks"
    return None


@dataclass
class Measurer:
    builds: dict[str, Build]
    record: Record
    is_small: bool
    options: Sequence[str]
    hashes: dict[str, str] = field(default_factory=dict)

    def invocation(
        self, configuration: str, name: str, *options: str, is_quick: bool, tool: Sequence[str] = ()
    ) -> Invocation:
        build = self.builds[configuration]
        flags = ["--quick"] * is_quick + ["--small"] * self.is_small
        solver = ["solver=0"] * (configuration == PROOFS_OFF)
        settings = ":".join([*self.options, *solver, *options])
        return Invocation([*tool, build.program(name), *flags], settings, build.folder)

    def run(self, label: str, invocation: Invocation, names: Sequence[str]) -> dict[str, Outcome]:
        """Returns the good outcomes. A benchmark that fails is not tried again."""
        if not (names := self.alive(label, names)):
            return {}
        execution = execute(invocation, names)
        self.record.device = self.record.device or execution.device
        good = {}
        for name, outcome in execution.outcomes.items():
            error = outcome.error
            is_compared = not error and label not in BUILT_BY_NVCC
            if is_compared and outcome.output_hash != self.hashes.setdefault(
                name, outcome.output_hash
            ):
                error = "the output differs from that of the first plain run"
            if error:
                self.record.fail(name, label, error)
            else:
                good[name] = outcome
        return good

    def alive(self, configuration: str, names: Sequence[str]) -> list[str]:
        return [name for name in names if not self.record.has_failed(name, configuration)]

    def time(self, label: str, invocation: Invocation, names: Sequence[str]) -> None:
        for name, outcome in self.run(label, invocation, names).items():
            assert outcome.figure is not None
            self.record.row(name).figures.setdefault(label, []).append(outcome.figure)

    def fill_cache(self, names: Sequence[str]) -> None:
        """With the solver's proofs in the cache, every round runs the same variants."""
        waiting = self.invocation(GPUBOUNDS, names[0], "solver_wait=1", is_quick=True)
        self.run(WAITING, waiting, self.alive(GPUBOUNDS, names))

    def trace(self, configuration: str, names: Sequence[str]) -> None:
        traced = self.invocation(configuration, names[0], "trace=1", is_quick=True)
        for name, outcome in self.run(configuration, traced, names).items():
            self.record.row(name).variants[configuration] = sorted(outcome.variants)
            if error := check_variants(configuration, outcome.variants):
                self.record.fail(name, configuration, error)

    def measure_group(self, names: Sequence[str], rounds: int) -> None:
        is_shared = shares_process(names[0])
        wanted = (PLAIN, GPUBOUNDS, PROOFS_OFF, NVCC) if is_shared else (PLAIN, GPUBOUNDS)
        order = [each for each in wanted if each in self.builds]
        for index in range(rounds * (STARTUPS_PER_ROUND if names[0] == STARTUP else 1)):
            # The order swaps every round, so that a drifting clock favours no program.
            for configuration in reversed(order) if index % 2 else order:
                if index == 0 and configuration == GPUBOUNDS and is_shared:
                    self.fill_cache(names)
                if index == 0 and configuration in (GPUBOUNDS, PROOFS_OFF):
                    self.trace(configuration, names)
                timed = self.invocation(configuration, names[0], is_quick=False)
                self.time(configuration, timed, names)

    def measure(self, names: Sequence[str], rounds: int, sanitizers: Mapping[str, str]) -> None:
        """`sanitizers` gives the compute-sanitizer for each column that runs under one."""
        for group in by_process(names):
            print(f"running {', '.join(group)}", file=sys.stderr, flush=True)
            self.measure_group(group, rounds)
        if not (shared := list(filter(shares_process, names))):
            return
        # Last, as they are the slowest, and some virtual machines refuse them.
        for label, sanitizer in sanitizers.items():
            print(f"running {label}", file=sys.stderr, flush=True)
            build = label if label == DEVICE_SANITIZER else PLAIN
            tool = [sanitizer, "--error-exitcode=9"]
            self.time(label, self.invocation(build, shared[0], is_quick=True, tool=tool), shared)
