"""Runs a built program, and reads its output. A benchmark that fails does not stop the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cases import STARTUP, kind_of
from processes import Finished, call, excerpt

TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Invocation:
    """A command line for a program, but for the benchmarks' names."""

    command: Sequence[str | Path]
    options: str
    cache: Path

    def call(self, arguments: Sequence[str]) -> Finished:
        # The caller's options could switch checks off, or tracing on.
        variables = {"GPUBOUNDS_OPTIONS": self.options, "XDG_CACHE_HOME": str(self.cache)}
        return call([*self.command, *arguments], TIMEOUT_SECONDS, variables)


@dataclass
class Outcome:
    """One benchmark in one process. It has a figure or an error."""

    figure: float | None = None
    first_seconds: float = 0
    output_hash: str = ""
    variants: set[str] = field(default_factory=set)
    text: str = ""
    error: str | None = None


@dataclass
class Execution:
    device: str = ""
    outcomes: dict[str, Outcome] = field(default_factory=dict)


def parse(output: str) -> Execution:
    execution = Execution()
    current = preamble = Outcome()
    for line in output.splitlines():
        match line.split():
            case ["device", *words] if not execution.outcomes:
                execution.device = " ".join(words)
            case ["begin", name]:
                # A complaint from the program's start counts against every benchmark.
                current = execution.outcomes[name] = Outcome(text=preamble.text)
            case ["gpubounds-trace:", variant, *_]:
                current.variants.add(variant)
            case ["first", _, seconds]:
                current.first_seconds = float(seconds)
            case ["result", name, kind, figure, output_hash]:
                current.figure, current.output_hash = float(figure), output_hash
                if kind != kind_of(name):
                    current.error = f"it measures a {kind}, but is named as a {kind_of(name)}"
            case _:
                current.text += line + "\n"
    for outcome in execution.outcomes.values():
        if "gpubounds: " in outcome.text:
            outcome.error = excerpt("a report on a correct program", outcome.text)
    return execution


def execute_startup(invocation: Invocation) -> Execution:
    done = invocation.call([])
    execution = parse(f"begin {STARTUP}\n{done.output}")
    outcome = execution.outcomes[STARTUP]
    outcome.figure = done.wall_seconds * 1e6
    if done.problem and not outcome.error:
        outcome.error = excerpt(done.problem, outcome.text)
    return execution


def execute(invocation: Invocation, names: Sequence[str]) -> Execution:
    """Gives an outcome for each name, in as few processes as failures allow."""
    if list(names) == [STARTUP]:
        return execute_startup(invocation)
    done = invocation.call(names)
    execution = parse(done.output)
    outcomes = execution.outcomes
    problem = done.problem or "no result"
    if not outcomes:
        outcomes.update({name: Outcome(error=excerpt(problem, done.output)) for name in names})
        return execution

    rest = [name for name in names if name not in outcomes]
    last = [*outcomes.values()][-1]
    if done.problem and last.figure is not None and not rest and len(names) > 1:
        # compute-sanitizer fails only at the end. One process each shows which was the cause.
        for name in names:
            outcomes.update(execute(invocation, [name]).outcomes)
        return execution

    for outcome in outcomes.values():
        if not outcome.error and (outcome.figure is None or (outcome is last and done.problem)):
            outcome.error = excerpt(problem, outcome.text)
    if rest:
        outcomes.update(execute(invocation, rest).outcomes)
    return execution
