"""Holds what gpubounds said against what the oracle saw."""

from collections import Counter
from dataclasses import dataclass, field

from model import Kernel, Launch, Style, Truth
from product import Claims, Finding, Observed
from sources import Source

# The least count for each kernel, a few times below what a working prover gives.
FLOORS = {
    "accesses proved": 0.02,
    "accesses proved-at-launch": 0.25,
    "contracts held": 0.5,
    "contracts held with no byte to spare": 0.1,
    "faulting launches": 1.0,
    "faulting lines reported": 0.3,
}
LIFTED_FLOORS = {
    "launches proved": 1.0,
    "launches proved with no byte to spare": 0.1,
    "faulting launches": 1.0,
    "faulting lines reported": 0.3,
}
# Fewer kernels than this could miss a floor by chance.
FEWEST_FOR_FLOORS = 100


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    # Each with the number of its kernel.
    failures: list[tuple[int, str]] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.failures += other.failures

    def shortfalls(self, floors: dict[str, float] = FLOORS) -> list[str]:
        kernels = self.counts["kernels"]
        if kernels < FEWEST_FOR_FLOORS:
            return []
        return [name for name, floor in floors.items() if self.counts[name] < floor * kernels]


class Judge:
    def __init__(self, source: Source, claims: Claims, truths: list[tuple[Launch, Truth]]) -> None:
        self.source = source
        self.claims = claims
        self.truths = truths
        self.tally = Tally()
        # The runtime reports a line once in each process.
        self.reported: set[int] = set()
        for line in {line for _, truth in truths for line in truth.reached}:
            self.tally.counts[f"accesses {claims.verdicts.get(line, 'without a verdict')}"] += 1

    def fail(self, kernel: Kernel, problem: str, *details: str) -> None:
        if all(number != kernel.number for number, _ in self.tally.failures):
            text = "\n".join([problem, self.source.excerpt(kernel), *details])
            self.tally.failures.append((kernel.number, text))

    def launch(self, launch: Launch, truth: Truth, seen: Observed) -> None:
        held = seen.variant in ("original", "residual")
        self.count(launch, truth, seen, held)
        problems = []
        # Overflow excuses no proof: the checked variants wrap, and omit the same checks.
        for line in sorted(truth.faults):
            verdict = self.claims.verdicts.get(line)
            if verdict == "proved":
                problems.append(f"wrong proof: line {line} is proved, and faults")
            elif verdict == "proved-at-launch" and held:
                problems.append(f"wrong contract: it held, and line {line} faults")
        if seen.ending == "hung" and truth.overflowed and seen.variant == "original":
            # The original is as clang made it, so there an overflow may undo a loop's exit.
            self.tally.counts["launches that overflowed and hung"] += 1
        elif seen.ending != "finished":
            problems.append(f"the program {seen.ending}")
        elif seen.variant not in ("original", "residual", "full"):
            problems.append("the launch was not checked")
        self.reported |= seen.reported
        problems += [f"missed fault: line {n}" for n in sorted(truth.faults - self.reported)]
        problems += [f"false report: line {n}" for n in sorted(seen.reported - truth.faults)]
        if problems:
            overflow = " (with signed overflow)" * truth.overflowed
            self.fail(launch.kernel, problems[0], f"launch {launch}{overflow}", seen.output)
        if seen.ending != "finished":
            self.reported.clear()

    def count(self, launch: Launch, truth: Truth, seen: Observed, held: bool) -> None:
        counts = self.tally.counts
        counts["launches"] += 1
        counts["launches in plain host code"] += launch.style is not Style.TABLE
        counts["launches with signed overflow"] += truth.overflowed
        counts["faulting launches"] += bool(truth.faults)
        counts["faulting lines reported"] += len(seen.reported & truth.faults)
        if any(self.claims.verdicts.get(line) == "proved-at-launch" for line in truth.reached):
            counts["contracts held" if held else "contracts failed"] += 1
            counts["contracts failed on a right launch"] += not held and not truth.faults
            counts["contracts held with no byte to spare"] += held and launch.rooms == truth.touched

    def is_justified(self, finding: Finding, kernel: Kernel) -> bool:
        """A warning says that every launch it is about faults, if it reaches the line."""
        line = finding.line
        own = [(launch.style, truth) for launch, truth in self.truths if launch.kernel is kernel]
        written = [(style, truth) for style, truth in own if style is not Style.TABLE]
        if any(line in truth.faults for _, truth in written):
            return True
        if self.source.launch_lines.get(kernel.number) in finding.noted_lines:
            return all(s is Style.OPAQUE and line not in truth.reached for s, truth in written)
        return all(line not in truth.reached - truth.faults for _, truth in own)

    def finding(self, finding: Finding, kernels: list[Kernel]) -> None:
        self.tally.counts["compile-time warnings"] += 1
        owner = next((k for k in kernels if finding.line in self.source.spans[k.number]), None)
        if not owner:
            problem = f"false warning, outside the batch's kernels\n{finding.text}"
            self.tally.failures.append((kernels[0].number, problem))
        elif not self.is_justified(finding, owner):
            self.fail(owner, f"false warning: line {finding.line}", finding.text)


class LiftedJudge(Judge):
    """Judges kernels, not lines: nvcc merges accesses, and what it keeps has one line of theirs."""

    def __init__(self, source: Source, truths: list[tuple[Launch, Truth]]) -> None:
        super().__init__(source, Claims(), truths)
        self.tally = Tally()
        self.accused: set[int] = set()

    def launch(self, launch: Launch, truth: Truth, seen: Observed) -> None:
        counts, is_proved = self.tally.counts, seen.variant == "original"
        counts["launches"] += 1
        counts["launches proved"] += is_proved
        counts["launches proved with no byte to spare"] += (
            is_proved and launch.rooms == truth.touched
        )
        counts["faulting launches"] += bool(truth.faults)
        counts["faulting lines reported"] += len(seen.reported & truth.faults)
        counts["other lines reported for them"] += len(seen.reported - truth.faults)
        if seen.reported:
            self.accused.add(launch.kernel.number)
        problem = None
        if truth.faults and is_proved:
            problem = f"wrong proof: the original ran, and line {min(truth.faults)} faults"
        elif seen.ending != "finished":
            problem = f"the program {seen.ending}"
        elif seen.variant not in ("original", "residual", "full"):
            problem = "the launch was not checked"
        elif truth.faults and launch.kernel.number not in self.accused:
            problem = f"missed fault: line {min(truth.faults)}"
        elif seen.reported and not truth.faults:
            problem = f"false report: line {min(seen.reported)}"
        if problem:
            self.fail(launch.kernel, problem, f"launch {launch}", seen.output)
