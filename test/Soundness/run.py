#!/usr/bin/env python3
"""Tests gpubounds on random kernels and launches, against the same source run on the host.

Exits with 1 on a wrong proof, a missed fault, a false report or warning, a crash, or a run that
proved or faulted too little to mean anything.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).resolve().parent.parent / "Support"))

from commands import CommandError
from judge import FLOORS, LIFTED_FLOORS, Judge, LiftedJudge, Tally
from kernels import random_kernel
from launches import fitted_launches, random_probes
from oracle import Oracle
from product import build, build_with_nvcc, observe
from random_programs import Toolchain, common_parser, parse
from sources import cuda_source, plan

# Enough to hide the compiler's start, and far below the runtime's limit on reported lines.
BATCH = 50
MOST_SHOWN = 30


def level_of(tools: Toolchain, number: int) -> int:
    return 3 if tools.uses_nvcc else (2, 0, 1)[number // BATCH % 3]


def check(tools: Toolchain, seed: int, numbers: range, folder: Path) -> Tally:
    # A generator for each kernel, so that one can be repeated without its batch.
    rngs = [Random(f"{seed}/{number}") for number in numbers]
    kernels = [random_kernel(rng, n, tools.uses_nvcc) for rng, n in zip(rngs, numbers, strict=True)]
    pairs = list(zip(rngs, kernels, strict=True))
    oracle = Oracle(tools.clang, folder, kernels)
    probes = oracle.run([probe for rng, kernel in pairs for probe in random_probes(rng, kernel)])
    launches = []
    for rng, kernel in pairs:
        launches += fitted_launches(rng, [probe for probe in probes if probe[0].kernel is kernel])
    truths = oracle.run(launches)
    if tools.uses_nvcc:
        # After an overflow, the PTX need not do what the source says.
        truths = [(launch, truth) for launch, truth in truths if not truth.overflowed]
    launches = [launch for launch, _ in truths]

    source = cuda_source(kernels, launches)
    (folder / "batch.cu").write_text(source.text())
    (folder / "plan.txt").write_text(plan(kernels, launches))
    command: list[str | Path] = [program := folder / "batch"]
    try:
        if tools.uses_nvcc:
            build_with_nvcc(tools, folder / "batch.cu", program)
            command[:0] = [tools.prefix / "bin/gpubounds", "run", "--"]
            judge: Judge = LiftedJudge(source, truths)
        else:
            claims = build(tools, folder / "batch.cu", level_of(tools, numbers[0]), program)
            judge = Judge(source, claims, truths)
    except CommandError as error:
        return blame(tools, seed, numbers, folder, f"the compiler failed\n{error}")

    judge.tally.counts["kernels"] = len(kernels)
    for finding in judge.claims.findings:
        judge.finding(finding, kernels)
    done = 0
    while done < len(launches) and len(judge.tally.failures) < MOST_SHOWN:
        observed = observe(command, plan(kernels, launches[done:]))
        for (launch, truth), seen in zip(truths[done:], observed, strict=False):
            judge.launch(launch, truth, seen)
        done += len(observed)
    return judge.tally


def blame(tools: Toolchain, seed: int, numbers: range, folder: Path, problem: str) -> Tally:
    """Halves a batch that does not compile, down to the first kernel that does not."""
    if len(numbers) == 1:
        return Tally(failures=[(numbers[0], f"{problem}\n{(folder / 'batch.cu').read_text()}")])
    for half in (numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]):
        if (tally := check(tools, seed, half, folder)).failures:
            return tally
    return Tally(failures=[(numbers[0], f"only with the rest of its batch, {problem}")])


def check_batch(tools: Toolchain, seed: int, keep: Path | None, numbers: range) -> Tally:
    if keep:
        folder = keep.resolve() / f"{seed}-{numbers[0]}"
        folder.mkdir(parents=True, exist_ok=True)
        return check(tools, seed, numbers, folder)
    with tempfile.TemporaryDirectory(prefix="soundness-") as scratch:
        return check(tools, seed, numbers, Path(scratch))


def main() -> int:
    parser = common_parser(__doc__, 3 * BATCH)
    parser.add_argument("--fail-fast", action="store_true", help="stop after a batch that fails")
    parser.add_argument("--nvcc", action="store_true", help="build with nvcc, and lift its PTX")
    args, tools = parse(parser)
    if args.nvcc and args.target != "gpu":
        parser.error("--nvcc needs --target gpu")
    tools = replace(tools, uses_nvcc=args.nvcc)
    floors = LIFTED_FLOORS if args.nvcc else FLOORS
    end = args.start + args.kernels
    batches = [
        range(max(first, args.start), min(first + BATCH, end))
        for first in range(args.start // BATCH * BATCH, end, BATCH)
    ]
    total, started = Tally(), time.monotonic()
    pool = ProcessPoolExecutor(args.jobs)
    try:
        work = partial(check_batch, tools, args.seed, args.keep)
        # With one job, no batch starts before the last is judged.
        for tally in (map if args.jobs == 1 else pool.map)(work, batches):
            for number, text in tally.failures[: max(MOST_SHOWN - len(total.failures), 0)]:
                level = level_of(tools, number)
                print(f"FAIL: seed {args.seed}, kernel {number}, -O{level}: {text}")
                print(f"repeat with --seed {args.seed} --start {number} --kernels 1\n", flush=True)
            total.add(tally)
            if args.fail_fast and total.failures:
                break
    except (CommandError, OSError) as error:
        print(f"soundness: cannot test: {error}", file=sys.stderr)
        return 2
    finally:
        pool.shutdown(cancel_futures=True)

    for name in sorted({*total.counts, *floors, "compile-time warnings"}):
        print(f"{total.counts[name]:9} {name}")
    for name in total.shortfalls(floors):
        print(f"VACUOUS: too few {name}")
    failed = bool(total.failures or total.shortfalls(floors))
    outcome = f"failed, in {len(total.failures)} kernels" if failed else "passed"
    print(f"soundness: {outcome} (seed {args.seed}, {time.monotonic() - started:.0f} s)")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
