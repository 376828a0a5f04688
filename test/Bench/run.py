#!/usr/bin/env python3
"""Times the kernels in Cases/ with plain clang, gpubounds and compute-sanitizer.

Fails if their outputs differ or if gpubounds reports anything.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = {path.stem: path for path in sorted((HERE / "Cases").glob("*.cu"))}
CUDA = Path(os.environ.get("CUDA_PATH") or "/usr/local/cuda")
COMPILER = "clang++-22"
TIMEOUT_SECONDS = 240


class BenchmarkError(Exception):
    """A step failed, so its times mean nothing."""


@dataclass(frozen=True)
class Result:
    """One benchmark in one process."""

    kind: str
    microseconds: float
    output_hash: str
    variants: list[str]


@dataclass(frozen=True)
class Execution:
    """What one process printed."""

    device: str
    results: dict[str, Result]


@dataclass(frozen=True)
class Row:
    """One benchmark over the whole run. Times are microseconds, one per round."""

    name: str
    kind: str
    variant: str
    plain: list[float]
    gpubounds: list[float]
    sanitizer: float | None

    def typical(self, times: list[float]) -> float:
        """On a shared host, a whole process may launch a third slower than the next."""
        return min(times) if self.kind == "launch" else statistics.median(times)

    def summary(self) -> dict[str, object]:
        plain, checked = self.typical(self.plain), self.typical(self.gpubounds)
        return {
            "name": self.name,
            "kind": self.kind,
            "variant": self.variant,
            "plain_us": plain,
            "gpubounds_us": checked,
            "sanitizer_us": self.sanitizer,
            "ratio": checked / plain,
            "added_us": checked - plain,
            "plain_rounds_us": self.plain,
            "gpubounds_rounds_us": self.gpubounds,
        }

    def cells(self) -> list[str]:
        plain, checked = self.typical(self.plain), self.typical(self.gpubounds)
        cost = f"{checked / plain:.3f}x" if self.kind == "kernel" else f"{checked - plain:+.2f} us"
        sanitizer = ["-"] * 3
        if self.sanitizer is not None:
            time = self.sanitizer
            sanitizer = [f"{time:.0f}", f"{time / plain:.1f}x", f"{time / checked:.1f}x"]
        times = [f"{plain:.2f}", spread(self.plain), f"{checked:.2f}", spread(self.gpubounds)]
        return [self.name, *times, cost, *sanitizer, self.variant]


def spread(times: Sequence[float]) -> str:
    return f"{(max(times) - min(times)) / statistics.median(times):.1%}"


def call(command: Sequence[str | Path], options: str = "") -> str:
    """Returns stdout and stderr as one stream, in the order they were written."""
    shown = shlex.join(map(str, command))
    # Only the first round of a program starts with no proofs.
    cache = str(Path(command[0]).parent)
    try:
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            # The caller's options could switch checks off, or tracing on.
            env={**os.environ, "GPUBOUNDS_OPTIONS": options, "XDG_CACHE_HOME": cache},
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(str(error)) from error
    if done.returncode != 0:
        raise BenchmarkError(f"status {done.returncode} from {shown}\n{done.stdout[-4000:]}")
    if (start := done.stdout.find("gpubounds: ")) >= 0:
        report = done.stdout[done.stdout.rfind("\n", 0, start) + 1 :][:4000]
        raise BenchmarkError(f"a report on a correct program, from {shown}\n{report}")
    return done.stdout


def build(names: Sequence[str], plugin: Path, arch: str, scratch: Path) -> tuple[Path, Path]:
    """Links one program per configuration, since starting CUDA outlasts most benchmarks."""
    sources = [HERE / "Harness.cu", *(CASES[name] for name in names)]
    flags = ["-std=c++17", "-O2", f"--cuda-path={CUDA}", f"--cuda-gpu-arch={arch}"]
    flags += ["-Wno-unknown-cuda-version"]
    libraries = [f"-L{CUDA}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"]
    plain, checked = scratch / "plain", scratch / "checked"
    compiles, links = [], []
    for program, extra in ((checked, [f"-fpass-plugin={plugin}"]), (plain, [])):
        objects = [f"{program}-{source.stem}.o" for source in sources]
        for source, output in zip(sources, objects, strict=True):
            compiles.append([COMPILER, *flags, *extra, "-c", str(source), "-o", output])
        links.append([COMPILER, *objects, *libraries, "-o", str(program)])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for commands in (compiles, links):
            list(pool.map(call, commands))
    return plain, checked


def execute(command: Sequence[str | Path], options: str = "") -> Execution:
    device = ""
    results = {}
    variants: set[str] = set()
    for line in call(command, options).splitlines():
        match line.split():
            case ["device", *words]:
                device = " ".join(words)
            case ["gpubounds-trace:", variant, *_]:
                variants.add(variant)
            case ["result", name, kind, microseconds, output_hash]:
                results[name] = Result(kind, float(microseconds), output_hash, sorted(variants))
                variants.clear()
    return Execution(device, results)


def compare(label: str, execution: Execution, reference: Execution) -> Execution:
    for name, expected in reference.results.items():
        result = execution.results.get(name)
        if result is None or result.output_hash != expected.output_hash:
            raise BenchmarkError(f"{name}: the output of {label} differs from the first plain run")
    return execution


def interleave(plain: Path, checked: Path, rounds: int) -> tuple[list[Execution], list[Execution]]:
    """Swaps the order every round, so that a drifting clock favours neither program."""
    runs: dict[Path, list[Execution]] = {plain: [], checked: []}
    for index in range(rounds):
        for program in (plain, checked) if index % 2 == 0 else (checked, plain):
            runs[program].append(execute([program]))
            compare("plain" if program == plain else "gpubounds", runs[program][-1], runs[plain][0])
    return runs[plain], runs[checked]


def print_tables(device: str, rows: Sequence[Row]) -> None:
    print(f"{device}: microseconds; spread is (max - min) / median over rounds")
    for kind, title, cost in (("kernel", "GPU time", "ratio"), ("launch", "host time", "added")):
        body = [row.cells() for row in rows if row.kind == kind]
        if not body:
            continue
        header = [title, "plain", "spread", "gpubounds", "spread", cost]
        header += ["sanitizer", "/plain", "/gpubounds", "variant"]
        widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
        print()
        for name, *numbers, variant in (header, *body):
            print(name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), variant, sep="  ")


def measure(plain: Path, checked: Path, sanitizer: str | None, args: argparse.Namespace) -> None:
    plain_runs, checked_runs = interleave(plain, checked, args.rounds)
    reference = plain_runs[0]
    if missing := sorted(set(args.only) - set(reference.results)):
        raise BenchmarkError(f"no result from {', '.join(missing)}: register it by its file's name")
    traced = compare("gpubounds", execute([checked, "--quick"], "trace=1"), reference)

    # Some virtual machines refuse the sanitizer. That fails the run, but keeps the other times.
    sanitized, sanitizer_error = None, None
    if sanitizer:
        try:
            execution = execute([sanitizer, "--error-exitcode=9", plain, "--quick"])
            sanitized = compare("compute-sanitizer", execution, reference)
        except BenchmarkError as error:
            sanitizer_error = error

    rows = [
        Row(
            name=name,
            kind=result.kind,
            variant="+".join(traced.results[name].variants) or "untraced",
            plain=[run.results[name].microseconds for run in plain_runs],
            gpubounds=[run.results[name].microseconds for run in checked_runs],
            sanitizer=sanitized.results[name].microseconds if sanitized else None,
        )
        for name, result in reference.results.items()
    ]
    print_tables(reference.device, rows)
    if args.json:
        summaries = [row.summary() for row in rows]
        record = {"device": reference.device, "arch": args.arch, "benchmarks": summaries}
        args.json.write_text(json.dumps(record, indent=2) + "\n")
    if sanitizer_error:
        raise sanitizer_error
    # A program that the plugin never touched would show a perfect ratio.
    if untraced := [name for name, result in traced.results.items() if not result.variants]:
        raise BenchmarkError(f"gpubounds saw no launch in {', '.join(untraced)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, metavar="PREFIX", help="build or install folder")
    add("--arch", default="sm_90", help="GPU architecture (default: %(default)s)")
    add("--only", nargs="+", choices=CASES, default=list(CASES), metavar="NAME", help="%(choices)s")
    add("--rounds", type=int, default=5, help="runs of each program (default: %(default)s)")
    add("--no-sanitizer", action="store_true", help="leave out compute-sanitizer")
    add("--compile-only", action="store_true", help="for a machine without a GPU")
    add("--json", type=Path, metavar="FILE", help="also write the times to FILE")
    args = parser.parse_args()

    plugin = args.build.resolve() / "lib" / "gpubounds.so"
    if not plugin.is_file():
        parser.error(f"{plugin} does not exist: build gpubounds first")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    sanitizer = None
    if not (args.no_sanitizer or args.compile_only):
        sanitizer = shutil.which("compute-sanitizer") or shutil.which(
            f"{CUDA}/bin/compute-sanitizer"
        )
        if not sanitizer:
            parser.error("compute-sanitizer was not found: add it to PATH, or pass --no-sanitizer")

    names = sorted(set(args.only))
    try:
        with tempfile.TemporaryDirectory() as scratch:
            plain, checked = build(names, plugin, args.arch, Path(scratch))
            if args.compile_only:
                print(f"built with and without gpubounds: {', '.join(names)}")
            else:
                measure(plain, checked, sanitizer, args)
    except (BenchmarkError, OSError) as error:
        sys.stdout.flush()
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
