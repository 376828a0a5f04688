"""Builds the benchmarks in each configuration, and times the compiler."""

import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cases import HARNESS, HERE, SOURCES, STARTUP
from processes import Finished, call, excerpt
from results import Record

TIMEOUT_SECONDS = 300
LIBRARY = re.compile(r"#include <(thrust|cub)/")


@dataclass(frozen=True)
class Build:
    """One way to compile, and the folder for what it makes."""

    configuration: str
    compiler: Sequence[str]
    flags: Sequence[str]
    libraries: Sequence[str]
    folder: Path

    def program(self, name: str) -> Path:
        return self.folder / (STARTUP if name == STARTUP else "benchmarks")

    def object_of(self, source: Path) -> Path:
        return self.folder / f"{source.stem}.o"

    def compile(self, source: Path) -> Finished:
        command = [*self.compiler, *self.flags, "-c", str(source)]
        return call([*command, "-o", self.object_of(source)], TIMEOUT_SECONDS)

    def link(self, sources: Sequence[Path], program: Path) -> Finished:
        objects = map(self.object_of, sources)
        return call([*self.compiler, *objects, *self.libraries, "-o", program], TIMEOUT_SECONDS)


def complaint(step: Finished) -> str | None:
    if step.problem:
        return excerpt(step.problem, step.output)
    # A false warning, or a solver that died and so left the checks in.
    if re.search(r"warning: gpubounds|gpubounds: warning", step.output):
        return excerpt("a warning on a correct program", step.output)
    return None


def join_sources(names: Sequence[str], joined: Path) -> Path:
    """Gives each benchmark a namespace, once its headers have been read outside of it."""
    lines = [f'#include "{header}"' for header in sorted(HERE.glob("*.h"))]
    for name in names:
        lines += re.findall(r"^#include <.*>", SOURCES[name].read_text(), re.MULTILINE)
    for name in names:
        lines += [f"namespace {name.replace('-', '_')} {{", f'#include "{SOURCES[name]}"', "}"]
    joined.write_text("\n".join([*lines, f'#include "{HARNESS}"', ""]))
    return joined


def link_programs(
    build: Build, sources: dict[str, Path], common: list[Path], record: Record
) -> None:
    names = [name for name in sources if not record.has_failed(name, build.configuration)]
    for program in {build.program(name) for name in names}:
        members = [name for name in names if build.program(name) == program]
        parts = sorted({sources[name] for name in members})
        parts += [] if members == [STARTUP] else common
        if message := complaint(build.link(parts, program)):
            for name in members:
                record.fail(name, build.configuration, message)


def compile_files(
    builds: Sequence[Build], files: Iterable[Path], jobs: int, rounds: int
) -> dict[tuple[str, Path], Finished]:
    """Keeps the cheapest round of each file, as other load can only add time."""
    # Files with library headers take longest, so they start first. The builds of one file
    # are neighbours, and so meet the same load.
    order = sorted(files, key=lambda path: (not LIBRARY.search(path.read_text()), path))
    tasks = [(build, path) for path in order for build in builds]

    def cheapest(task: tuple[Build, Path]) -> Finished:
        build, path = task
        steps = [build.compile(path)]
        while len(steps) < rounds and not complaint(steps[-1]):
            steps.append(build.compile(path))
        return steps[-1] if complaint(steps[-1]) else min(steps, key=lambda step: step.cpu_seconds)

    with ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0))) as pool:
        steps = zip(tasks, pool.map(cheapest, tasks), strict=True)
        return {(build.configuration, path): step for (build, path), step in steps}


def build_all(
    builds: Sequence[Build],
    names: Sequence[str],
    record: Record,
    *,
    jobs: int,
    rounds: int,
    joined: Path | None,
) -> None:
    """With a path in `joined`, all benchmarks are compiled as that one file, and not timed."""
    sources = {name: SOURCES[name] for name in names}
    harnessed = [name for name in names if name != STARTUP]
    common = [HARNESS] if harnessed and not joined else []
    if harnessed and joined:
        sources |= dict.fromkeys(harnessed, join_sources(harnessed, joined))
    for build in builds:
        build.folder.mkdir()

    steps = compile_files(builds, {*sources.values(), *common}, jobs, 1 if joined else rounds)
    for (configuration, path), step in steps.items():
        users = harnessed if path in common else [name for name in names if sources[name] == path]
        if message := complaint(step):
            for name in users:
                record.fail(name, configuration, message)
        elif path not in common and not joined:
            record.compile_seconds.setdefault(users[0], {})[configuration] = step.cpu_seconds
    for build in builds:
        link_programs(build, sources, common, record)
