#!/usr/bin/env python3
"""Compares the residual and full variants of random, right kernels with a plain build, bit for bit.

Exits with 1 if an output differs, another variant ran, anything else was printed or a build failed.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "Support"))

from judge import problem
from kernels import Kernel, program_source, random_kernel
from programs import build, run
from random_programs import Toolchain, common_parser, parse

# Enough to hide the compiler's start.
BATCH = 6
MOST_SOURCES_SHOWN = 5


@dataclass(frozen=True)
class Batch:
    level: int
    kernels: list[Kernel]


@dataclass(frozen=True)
class Failure:
    # One kernel, or several that fail only together.
    batch: Batch
    text: str


def check(tools: Toolchain, floats: str | None, root: Path, batch: Batch) -> list[Failure]:
    """With no choice of floats, only builds."""
    kernels = batch.kernels
    folder = root / f"O{batch.level}-{kernels[0].number}-{kernels[-1].number}"
    folder.mkdir(parents=True, exist_ok=True)
    source = folder / "batch.cu"
    source.write_text(program_source(kernels))
    for name in ("plain", "checked"):
        if error := build(tools, source, batch.level, folder / name, name == "checked"):
            singles = [Batch(batch.level, [kernel]) for kernel in kernels] * (len(kernels) > 1)
            alone = [found for single in singles for found in check(tools, floats, root, single)]
            return alone or [Failure(batch, f"the {name} build failed\n{error}")]
    if not floats:
        return []
    names = [kernel.name for kernel in kernels]
    plain = {inputs: run(folder / "plain", inputs, names) for inputs in {floats, "exact"}}
    # The exact copy's loops stay rolled, so a last bit may differ there.
    for stress, inputs in ((False, floats), (True, "exact")):
        checked = run(folder / "checked", inputs, names, stress)
        failures = []
        for kernel in kernels:
            single, launches = Batch(batch.level, [kernel]), checked[kernel.name]
            # A call through a pointer adds the clauses of other kernels' functions to a contract.
            if len(kernels) > 1 and [launch.variants for launch in launches] == [["full"]] * 2:
                failures += check(tools, floats, root, single)
            elif text := problem(plain[inputs][kernel.name], launches, kernel.total_threads):
                failures.append(Failure(single, "with stress=1, " * stress + text))
        if failures:
            return failures
    return []


def check_in_scratch(
    tools: Toolchain, floats: str | None, keep: Path | None, batch: Batch
) -> list[Failure]:
    if keep:
        return check(tools, floats, keep.resolve(), batch)
    with tempfile.TemporaryDirectory(prefix="differential-") as scratch:
        return check(tools, floats, Path(scratch), batch)


def plan(args: argparse.Namespace) -> list[Batch]:
    """Gives each level an equal share of the kernels."""
    numbers, count = range(args.start, args.start + args.kernels), len(args.levels)
    batches = []
    for at, level in enumerate(args.levels):
        share = numbers[len(numbers) * at // count : len(numbers) * (at + 1) // count]
        kernels = [
            random_kernel(args.seed, n, level > 0, args.target == "gpu", not args.divergent)
            for n in share
        ]
        batches += [Batch(level, kernels[i : i + BATCH]) for i in range(0, len(kernels), BATCH)]
    return batches


def show(failure: Failure, args: argparse.Namespace, with_source: bool) -> None:
    level, kernels = failure.batch.level, failure.batch.kernels
    names = ", ".join(kernel.name for kernel in kernels)
    print(f"FAIL: seed {args.seed}, {names}, -O{level}: {failure.text}")
    if with_source:
        print(f"\n{program_source(kernels)}")
    selection = f"--start {kernels[0].number} --kernels {len(kernels)} --levels {level}"
    print(
        f"repeat with --seed {args.seed} {selection}{' --divergent' * args.divergent}\n", flush=True
    )


def main() -> int:
    parser = common_parser(__doc__, 3 * BATCH)
    add = parser.add_argument
    add("--levels", type=int, nargs="+", choices=range(4), default=[0, 2, 3], help="of -O")
    add("--exact-floats", action="store_true", help="use inputs whose sums are never rounded")
    add("--divergent", action="store_true", help="threads never meet, as an exact copy needs")
    add("--build-only", action="store_true", help="run nothing, and so need no GPU")
    add("--features", action="store_true", help="count the kernels that have each feature")
    args, tools = parse(parser)
    # The double's back end is the host's, which fuses other products than a GPU's.
    floats = "exact" if args.exact_floats or args.target == "double" else "rounded"
    work = partial(check_in_scratch, tools, None if args.build_only else floats, args.keep)
    batches, failed, started = plan(args), 0, time.monotonic()
    pool = ThreadPoolExecutor(args.jobs)
    try:
        for failures in pool.map(work, batches):
            for failure in failures:
                show(failure, args, failed < MOST_SOURCES_SHOWN)
                failed += len(failure.batch.kernels)
    except OSError as error:
        print(f"differential: cannot test: {error}", file=sys.stderr)
        return 2
    finally:
        pool.shutdown(cancel_futures=True)

    if args.features:
        counts = Counter(name for b in batches for kernel in b.kernels for name in kernel.features)
        for name in sorted(counts):
            print(f"{counts[name]:6} {name}")
    outcome = f"{failed} of {args.kernels} kernels failed" if failed else f"{args.kernels} kernels"
    outcome += "" if failed else " built" if args.build_only else " agree in all three variants"
    print(f"differential: {outcome} (seed {args.seed}, {time.monotonic() - started:.0f} s)")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
