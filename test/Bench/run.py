#!/usr/bin/env python3
"""Measures plain clang, gpubounds, gpubounds with proofs off, nvcc and NVIDIA's sanitizers.

Prints the figures beside the project's targets. Fails if outputs differ, if gpubounds reports
anything or if a launch is not checked, but still gives the other benchmarks' figures.
"""

import argparse
import dataclasses
import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import chart
import tables
from building import Build, build_all
from cases import HERE, NEED_GPU, SOURCES, shares_process
from measuring import Measurer
from processes import call, excerpt
from results import DEVICE_SANITIZER, GPUBOUNDS, NVCC, PLAIN, PROOFS_OFF, SANITIZER, Record
from targets import summarise

CUDA = Path(os.environ.get("CUDA_PATH") or "/usr/local/cuda")
PLUGIN = "lib/gpubounds.so"
DOUBLE = "test/double"
SANITIZE_FLAG = "-fdevice-sanitize"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, metavar="PREFIX", help="build or install folder")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the kernels' ratios")
    add("--json", type=Path, metavar="FILE", help="also write every figure to FILE")
    add("--only", nargs="+", choices=SOURCES, metavar="NAME", help="%(choices)s")
    add("--rounds", type=int, default=5, help="runs of each program (default: %(default)s)")
    add("--no-proofs-off", action="store_true", help="leave out gpubounds with proofs off")
    add("--no-nvcc", action="store_true", help="leave out the build by the toolkit's nvcc")
    add("--no-sanitizer", action="store_true", help="leave out compute-sanitizer")
    add("--sanitizer", metavar="PATH", help="compute-sanitizer (default: from PATH or the toolkit)")
    add(
        "--device-sanitizer",
        type=Path,
        metavar="TOOLKIT",
        help=f"also measure nvcc {SANITIZE_FLAG}=memcheck, from this CUDA 13.1 or later",
    )

    add = parser.add_argument_group("building").add_argument
    add("--clang", default="clang++-22", metavar="PATH", help="default: %(default)s")
    add("--arch", default="sm_90", help="GPU architecture (default: %(default)s)")
    add("-O", dest="level", choices=("2", "3"), default="2", help="for clang (default: 2)")
    add("--jobs", type=int, default=0, help="compilers at a time (default: one for each core)")
    add("--compile-rounds", type=int, default=2, help="the cheapest counts (default: %(default)s)")
    add("--one-file", action="store_true", help="build faster, and give no compile times")

    add = parser.add_argument_group("experiments with gpubounds; each can be repeated").add_argument
    add("--flag", action="append", default=[], help="as in --flag='-mllvm -gpubounds-budget=500'")
    add("--option", action="append", default=[], help="at run time, as in --option quarantine_mb=0")

    add = parser.add_argument_group("without a GPU").add_argument
    add("--compile-only", action="store_true", help="measure only the compile times")
    add("--small", action="store_true", help="tiny sizes, to try the benchmarks and not time them")
    add("--double", action="store_true", help="run on the build's CPU double; implies --small")
    return parser


def why_no_nvcc(args: argparse.Namespace) -> str | None:
    if args.double:
        return "the double cannot run what it builds"
    # A toolkit that is only meant for clang may have the driver without the compiler.
    for part in (CUDA / "bin/nvcc", CUDA / "nvvm/bin/cicc"):
        if not part.exists():
            return f"{part} does not exist"
    return None


def why_no_device_sanitizer(args: argparse.Namespace) -> str | None:
    if args.double or args.compile_only:
        return "it needs a GPU, so it cannot go with --double or --compile-only"
    nvcc, sanitizer = (args.device_sanitizer / "bin" / name for name in (NVCC, SANITIZER))
    usage = call([nvcc, "--help"], timeout=60)
    if usage.problem:
        return excerpt(f"cannot run {nvcc}: {usage.problem}", usage.output)
    if SANITIZE_FLAG not in usage.output:
        return f"{nvcc} lacks {SANITIZE_FLAG}: pass the folder of CUDA 13.1 or later"
    return None if shutil.which(sanitizer) else f"{sanitizer} was not found"


def parse_arguments() -> argparse.Namespace:
    parser = make_parser()
    args = parser.parse_args()
    args.build = args.build.resolve()
    for needed in [PLUGIN] + [DOUBLE] * args.double:
        if not (args.build / needed).exists():
            parser.error(f"{args.build / needed} does not exist: build gpubounds first")
    if min(args.rounds, args.compile_rounds) < 1 or args.jobs < 0:
        parser.error("the numbers of rounds must be at least 1, and --jobs cannot be negative")
    if args.chart and args.compile_only:
        parser.error("--chart needs kernel times, which --compile-only does not measure")
    # Better now than after the whole run.
    for output in filter(None, (args.chart, args.json)):
        if output.is_dir() or not os.access(output.parent, os.W_OK):
            parser.error(f"cannot write {output}")

    args.small |= args.double
    args.only = sorted(set(args.only or SOURCES.keys() - (NEED_GPU if args.double else set())))
    args.sanitizers = {}
    if args.device_sanitizer:
        args.device_sanitizer = args.device_sanitizer.resolve()
        if reason := why_no_device_sanitizer(args):
            parser.error(f"--device-sanitizer: {reason}")
        args.sanitizers[DEVICE_SANITIZER] = str(args.device_sanitizer / "bin" / SANITIZER)
    if not (args.no_sanitizer or args.compile_only or (args.double and not args.sanitizer)):
        places = [args.sanitizer] if args.sanitizer else []
        places = places or ["compute-sanitizer", f"{CUDA}/bin/compute-sanitizer"]
        if not (found := next(filter(None, map(shutil.which, places)), None)):
            parser.error("compute-sanitizer was not found: pass --sanitizer PATH or --no-sanitizer")
        args.sanitizers[SANITIZER] = found
    args.no_nvcc |= args.compile_only
    if not args.no_nvcc and (reason := why_no_nvcc(args)):
        print(f"note: nvcc is left out: {reason}", file=sys.stderr)
        args.no_nvcc = True
    return args


def make_builds(args: argparse.Namespace, scratch: Path) -> dict[str, Build]:
    compiler = [args.clang]
    if args.double:
        compiler = [sys.executable, str(HERE.parent / "Support/double_clang.py")]
        compiler += ["--clang", args.clang, "--double", str(args.build / DOUBLE)]
    plain = ["-std=c++17", f"-O{args.level}", f"--cuda-path={CUDA}", f"--cuda-gpu-arch={args.arch}"]
    # CUDA 13 moved Thrust and CUB to a folder that clang does not search.
    plain += ["-Wno-unknown-cuda-version", "-isystem", f"{CUDA}/include/cccl"]
    checked = [*plain, f"-fpass-plugin={args.build / PLUGIN}", *shlex.split(" ".join(args.flag))]
    flags = {PLAIN: plain, GPUBOUNDS: checked}
    if not args.no_proofs_off:
        flags[PROOFS_OFF] = [*checked, "-mllvm", "-gpubounds-budget=0"]
    libraries = [f"-L{CUDA}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"]
    return {
        name: Build(name, compiler, words, libraries, scratch / name.replace(" ", "-"))
        for name, words in flags.items()
    }


def make_nvcc_builds(args: argparse.Namespace, scratch: Path) -> dict[str, Build]:
    def build(name: str, toolkit: Path, *extra: str) -> Build:
        # The link needs these flags too.
        compiler = [str(toolkit / "bin/nvcc"), f"-arch={args.arch}", *extra]
        # nvcc searches only lib64, which a toolkit from pip lacks.
        libraries = [f"-L{toolkit}/lib"]
        return Build(name, compiler, ["-std=c++17", "-O2"], libraries, scratch / name)

    builds = [] if args.no_nvcc else [build(NVCC, CUDA)]
    if args.device_sanitizer:
        builds.append(build(DEVICE_SANITIZER, args.device_sanitizer, f"{SANITIZE_FLAG}=memcheck"))
    return {each.configuration: each for each in builds}


def publish(record: Record, args: argparse.Namespace) -> None:
    targets = summarise(record, SOURCES)
    tables.print_measurements(record)
    tables.print_compile_times(record)
    tables.print_targets(targets)
    tables.print_failures(record)
    if args.json:
        whole = {"arch": args.arch, "level": args.level, "flags": args.flag, "options": args.option}
        whole |= dataclasses.asdict(record)
        whole["targets"] = [dataclasses.asdict(t) | {"verdict": t.verdict} for t in targets]
        args.json.write_text(json.dumps(whole, indent=2) + "\n")
    if args.chart:
        if drawing := chart.draw(record):
            args.chart.write_text(drawing, encoding="utf-8")
        else:
            print(f"no kernel was measured, so {args.chart} is not written", file=sys.stderr)


def main() -> int:
    args = parse_arguments()
    record = Record()
    is_interrupted = False
    with tempfile.TemporaryDirectory() as folder:
        builds = make_builds(args, Path(folder))
        by_nvcc = make_nvcc_builds(args, Path(folder))
        joined = Path(folder, "All.cu") if args.one_file else None
        try:
            for group, names, rounds in [
                (builds, args.only, args.compile_rounds),
                (by_nvcc, [*filter(shares_process, args.only)], 1),
            ]:
                if group and names:
                    print(f"building: {', '.join(group)}", file=sys.stderr, flush=True)
                    build_all(
                        [*group.values()],
                        names,
                        record,
                        jobs=args.jobs,
                        rounds=rounds,
                        joined=joined,
                    )
            if not args.compile_only:
                measurer = Measurer(builds | by_nvcc, record, args.small, args.option)
                measurer.measure(args.only, args.rounds, args.sanitizers)
        except KeyboardInterrupt:
            print("interrupted: these figures are partial", file=sys.stderr)
            is_interrupted = True
    if args.small and record.device:
        record.device += ", at small sizes"
    publish(record, args)
    return 1 if record.failures or is_interrupted else 0


if __name__ == "__main__":
    sys.exit(main())
