"""The options and the compiler of the tests that generate their kernels."""

import argparse
import os
import sys
from dataclasses import dataclass
from pathlib import Path

DOUBLE_CLANG = Path(__file__).resolve().with_name("double_clang.py")


@dataclass(frozen=True)
class Toolchain:
    clang: str
    prefix: Path
    target: str
    arch: str
    cuda: Path
    uses_nvcc: bool = False

    @property
    def plugin_flag(self) -> str:
        return f"-fpass-plugin={self.prefix}/lib/gpubounds.so"

    def command(self, source: Path, level: int, program: Path, *extra: str) -> list[str | Path]:
        flags: list[str | Path] = [
            *(source, "-o", program, f"-O{level}"),
            *extra,
            *(f"--cuda-path={self.cuda}", f"--cuda-gpu-arch={self.arch}"),
            *("-fverify-intermediate-code", "-fno-crash-diagnostics", "-Wno-unknown-cuda-version"),
        ]
        if self.target == "gpu":
            libraries = [f"-L{self.cuda}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"]
            return [self.clang, *flags, *libraries]
        double = self.prefix / "test/double"
        return [sys.executable, DOUBLE_CLANG, "--clang", self.clang, "--double", double, *flags]


def common_parser(description: str | None, kernels: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--prefix", required=True, type=Path, help="a build or install tree")
    add("--target", choices=("double", "gpu"), default="double", help="where kernels run")
    add("--kernels", type=int, default=kernels, help="how many, over all levels")
    add("--seed", type=int, default=0)
    add("--start", type=int, default=0, help="the number of the first kernel")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--keep", type=Path, help="a folder for every batch's sources and programs")
    add("--clang", default="clang++-22")
    add("--arch", default="sm_90")
    add("--cuda-path", type=Path, default=os.environ.get("CUDA_PATH", "/usr/local/cuda"))
    return parser


def parse(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, Toolchain]:
    args = parser.parse_args()
    if args.kernels < 1 or args.jobs < 1 or args.start < 0:
        parser.error("--kernels and --jobs must be positive, and --start not negative")
    needed = ["lib/gpubounds.so", *["test/double/libcuda.so.1"] * (args.target == "double")]
    for name in needed:
        if not (args.prefix / name).is_file():
            parser.error(f"{args.prefix / name} is missing")
    tools = Toolchain(args.clang, args.prefix.resolve(), args.target, args.arch, args.cuda_path)
    return args, tools
