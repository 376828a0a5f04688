#!/usr/bin/env python3
"""Shows that run.py can fail: breaks the committed prover, or the lifter, in one way at a time.

Exits with 1 if a mutant survives. Too slow for CI, as it builds the project again.
"""

import argparse
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commands import HERE, CommandError, attempt, output_of

HOUR = 3600


@dataclass(frozen=True)
class Mutant:
    file: str
    old: str
    new: str


ENCODER = "Prover/Contracts/PolynomialEncoder.cpp"
CLAUSES = "Prover/Contracts/Clauses.cpp"
MUTANTS = {
    "less-or-equal-as-less": Mutant(
        "Prover/Contracts/EncodeGuards.cpp",
        "Wide Strict = ICmpInst::isLT(Predicate);",
        "Wide Strict = 1;",
    ),
    "no-range-obligation": Mutant(
        ENCODER,
        "  rely(T, T.Value - *Range.Low, Where, V, Fits);\n"
        "  rely(T, *Range.High - T.Value, Where, V, Fits);\n",
        "",
    ),
    "division-as-floor": Mutant(
        ENCODER, "E.rely(X, X.Value, Where, V, Assumption::NotNegative);", "(void)X;"
    ),
    "no-back-edge-obligation": Mutant(
        "Prover/Contracts/EncodeLoops.cpp",
        "Needed.insert(require(AtBack, Back, /*IsGuess=*/true));",
        "",
    ),
    "edge-of-other-side": Mutant(
        "Prover/Contracts/EncodeSides.cpp", "guardsInto(*Phi, Index)", "guardsInto(*Phi, 0)"
    ),
    "guards-clash-at-zero": Mutant(
        "Prover/Contracts/ObligationSolver.cpp", ".value_or(0) < 0)", ".value_or(1) <= 0)"
    ),
    "length-ignored": Mutant(
        "Analysis/Bounds.h", "(W, Offset, Length, N)", "(W, Offset, N.constant(0), N)"
    ),
    "no-lower-bound": Mutant("Format/Window.h", "N.add(Into, W.Before)", "N.constant(0)"),
    "part-too-long": Mutant(
        "Analysis/Bounds.h", "N.read(Part.Bytes, /*IsSigned=*/false)", "N.constant(1 << 20)"
    ),
    "part-lost-in-loop": Mutant("Analysis/SubObjects.cpp", "At = From.Marks[0];", "At = nullptr;"),
    "rows-unmarked": Mutant("Normalize/MarkParts.cpp", "markRow(*Step);", "(void)&markRow;"),
    "tags-ignored": Mutant(
        "Normalize/TaggedTables.cpp", "B.CreateICmpEQ(Tag,", "B.CreateICmpNE(Tag,"
    ),
    "any-clause-suffices": Mutant(CLAUSES, "Join(Op::Min, Contract,", "Join(Op::Max, Contract,"),
    "any-condition-suffices": Mutant(CLAUSES, "Join(Op::Min, Whole,", "Join(Op::Max, Whole,"),
}
INTEGERS = "Frontend/Ptx/Integers.cpp"
# These need nvcc and a GPU.
LIFTER_MUTANTS = {
    "at-least-as-greater": Mutant(INTEGERS, '"hs"}, P::ICMP_UGE)', '"hs"}, P::ICMP_UGT)'),
    "wide-products-unsigned": Mutant(INTEGERS, ": Width), IsSigned);", ": Width), false);"),
    "choice-swapped": Mutant(INTEGERS, "(In[2], In[0], In[1])", "(In[2], In[1], In[0])"),
    "maximum-as-minimum": Mutant(
        INTEGERS, "Intrinsic::smax : Intrinsic::umax", "Intrinsic::smin : Intrinsic::umin"
    ),
    "offset-dropped": Mutant("Frontend/Ptx/PlainAccesses.cpp", "if (Place.Offset)", "if (false)"),
    "any-or-as-sum": Mutant(
        "Frontend/Ptx/Recovery/Sums.cpp", "KnownBits::haveNoCommonBitsSet(of(X), of(Y))", "true"
    ),
    "divisor-too-large": Mutant(
        "Frontend/Ptx/Recovery/Divisions.cpp", "D.trunc(bitsOf(X))", "D.trunc(bitsOf(X)) + 1"
    ),
}
ALL = MUTANTS | LIFTER_MUTANTS


def source_of(mutant: Mutant, tree: Path) -> Path:
    path = tree / "lib" / mutant.file
    if path.read_text().count(mutant.old) != 1:
        raise CommandError(f"{mutant.file} no longer holds this exactly once:\n{mutant.old}")
    return path


def prepare(scratch: Path, jobs: int) -> Path:
    tree, archive = scratch / "tree", scratch / "tree.tar"
    tree.mkdir(parents=True, exist_ok=True)
    output_of(["git", "-C", HERE.parent.parent, "archive", "-o", archive, "HEAD"], HOUR)
    # With new times, so that no object of an earlier mutant passes for current.
    output_of(["tar", "--touch", "-xf", archive, "-C", tree], HOUR)
    # Lets this copy reuse the objects of another.
    os.environ.update(CCACHE_BASEDIR=str(tree), CCACHE_NOHASHDIR="1")
    configure = ["cmake", "-S", str(tree), "-B", f"{tree}/build", "-G", "Ninja"]
    output_of([*configure, "-DGPUBOUNDS_TESTS=ON"], HOUR)
    output_of(["cmake", "--build", tree / "build", f"-j{jobs}"], HOUR)
    return tree


def catch(tree: Path, mutant: Mutant, args: argparse.Namespace) -> str | None:
    """Says how the mutant was caught, if it was."""
    path = source_of(mutant, tree)
    text = path.read_text()
    is_lifters = mutant in LIFTER_MUTANTS.values()
    target = "gpubounds-ptx" if is_lifters else "gpubounds-plugin"
    build = ["cmake", "--build", f"{tree}/build", f"-j{args.jobs}", "--target", target]
    run = [sys.executable, f"{HERE}/run.py", f"--prefix={tree}/build", f"--seed={args.seed}"]
    run += ["--nvcc", "--target=gpu"] * is_lifters
    try:
        path.write_text(text.replace(mutant.old, mutant.new))
        output_of(build, HOUR)
        options = [f"--kernels={args.kernels}", f"--jobs={args.jobs}", "--fail-fast"]
        done = attempt([*run, *options], 24 * HOUR)
    finally:
        path.write_text(text)
    if done.status == 0:
        return None
    # A crash or a vacuous run would not show that the oracle saw the mistake.
    kinds = "wrong proof|wrong contract|missed fault|false report"
    found = re.search(rf"^FAIL: .*kernel (\d+), .*({kinds})", done.output, re.M)
    if not found:
        raise CommandError(f"run.py failed for another reason:\n{done.output}")
    # The failure is the mutant's only if the real prover passes the same kernel.
    output_of(build, HOUR)
    output_of([*run, f"--start={found[1]}", "--kernels=1"], HOUR)
    return f"caught after {int(found[1]) + 1} kernels, as a {found[2]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(ALL)}")
    parser.add_argument("--nvcc", action="store_true", help="with no names, take the lifter's")
    parser.add_argument("--kernels", type=int, default=3000, help="the most for each mutant")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--scratch", type=Path, help="a folder to build in and keep")
    args = parser.parse_args()
    if unknown := set(args.names) - set(ALL):
        parser.error(f"no such mutant: {', '.join(sorted(unknown))}")

    survived = False
    try:
        with tempfile.TemporaryDirectory(prefix="mutants-") as temporary:
            tree = prepare((args.scratch or Path(temporary)).resolve(), args.jobs)
            for name in args.names or (LIFTER_MUTANTS if args.nvcc else MUTANTS):
                outcome = catch(tree, ALL[name], args)
                survived |= not outcome
                print(f"{name}: {outcome or f'SURVIVED {args.kernels} kernels'}", flush=True)
    except (CommandError, OSError) as error:
        print(f"mutants: {error}", file=sys.stderr)
        return 2
    return int(survived)


if __name__ == "__main__":
    sys.exit(main())
