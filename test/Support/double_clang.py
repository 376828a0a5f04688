#!/usr/bin/env python3
"""Builds what clang++ would, but to run on the CUDA double.

usage: double_clang.py --clang PATH --double DIR [--link-flag=FLAG] CLANG-ARGUMENTS...
"""

import argparse
import hashlib
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

ARCH_FLAGS = ("--cuda-gpu-arch=", "--offload-arch=")
CUDA_LIBRARIES = {"-lcuda", "-lcudart", "-lcudart_static"}
# These produce nothing that runs, so plain clang serves.
NO_PROGRAM = {"-E", "-S", "-fsyntax-only", "--cuda-device-only", "-###"}
TAKES_VALUE = {
    *("-D", "-U", "-I", "-L", "-l", "-MF", "-MT", "-MQ", "-include", "-isystem"),
    *("-mllvm", "-Xclang", "-Xlinker", "-Xcuda-ptxas", "-Xarch_host", "-Xarch_device"),
}


@dataclass
class Input:
    path: str
    language: str

    @property
    def is_cuda(self) -> bool:
        if self.language == "none":
            return self.path.endswith(".cu")
        return self.language == "cuda"


@dataclass
class Command:
    """A clang command line. Inputs stay among the flags, since link order matters."""

    words: list[str | Input] = field(default_factory=list)
    arch: str | None = None
    output: str | None = None
    compile_only: bool = False

    @property
    def flags(self) -> list[str]:
        # Each step gets every flag, so each has some that it does not use.
        return ["-Qunused-arguments", *(w for w in self.words if isinstance(w, str))]


def parse(arguments: list[str]) -> Command:
    command = Command()
    language = "none"
    rest = iter(arguments)
    for word in rest:
        if word == "-c":
            command.compile_only = True
        elif word.startswith("-o"):
            command.output = word[2:] or next(rest)
        elif word.startswith("-x"):
            language = word[2:] or next(rest)
        elif word.startswith(ARCH_FLAGS):
            command.arch = command.arch or word.partition("=")[2].split(",")[0]
        elif word in ("-fgpu-rdc", "-fcuda-rdc"):
            sys.exit(f"double_clang.py: {word} is not supported")
        elif word in TAKES_VALUE:
            command.words += [word, next(rest)]
        elif not word.startswith("-"):
            command.words.append(Input(word, language))
        elif word not in CUDA_LIBRARIES:
            command.words.append(word)
    return command


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def assemble(clang: Path, device: list[str], bitcode: Path, arch: str) -> bytes:
    """Returns the cubin, built with the PTX version and ptxas that clang would use."""
    plan = subprocess.run(
        [clang, *device, "-c", "-###"], check=True, capture_output=True, text=True
    )
    jobs = [shlex.split(s) for s in plan.stderr.splitlines() if s.startswith(' "')]
    version = next(word for word in jobs[0] if word.startswith("+ptx"))
    level = next((word for word in jobs[0] if word in ("-O1", "-O2", "-O3")), "-O0")
    ptx, cubin = bitcode.with_suffix(".ptx"), bitcode.with_suffix(".cubin")
    llc = clang.resolve().with_name("llc")
    run(llc, level, f"-mcpu={arch}", f"-mattr={version}", bitcode, "-o", ptx)

    ptxas = next(job for job in jobs if Path(job[0]).name == "ptxas")
    output = ptxas.index("--output-file") + 1
    ptxas[output : output + 2] = [str(cubin), str(ptx)]
    run(*ptxas)
    return cubin.read_bytes()


def compile_cuda(clang: Path, command: Command, source: str, output: str, scratch: Path) -> None:
    arch = command.arch or "sm_90"
    # Both sides must agree on the id, which clang derives from the command line.
    cuid = hashlib.sha256(repr((source, command)).encode()).hexdigest()[:16]
    both = [f"-cuid={cuid}", *command.flags, f"--cuda-gpu-arch={arch}"]
    both += ["-x", "cuda", source]
    device = [*both, "--cuda-device-only"]
    bitcode = scratch / "device.bc"
    run(clang, *device, "-emit-llvm", "-c", "-o", bitcode)

    # The double runs the bitcode. The cubin holds device globals verbatim, as a
    # fat binary does, for the plugin's host side to find.
    cubin, code = assemble(clang, device, bitcode, arch), bitcode.read_bytes()
    header = struct.Struct("<8sQQ")
    image = scratch / "device.image"
    image.write_bytes(header.pack(b"CUDOUBLE", header.size + len(cubin), len(code)) + cubin + code)
    embed = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(image)]
    run(clang, *both, "--cuda-host-only", *embed, "-c", "-o", output)


def build(clang: Path, double: Path, command: Command, extra: list[str], scratch: Path) -> None:
    inputs = [word for word in command.words if isinstance(word, Input)]
    if command.compile_only:
        if command.output and len(inputs) > 1:
            sys.exit("double_clang.py: cannot use -o with -c and several inputs")
        for source in inputs:
            output = command.output or Path(source.path).stem + ".o"
            if source.is_cuda:
                compile_cuda(clang, command, source.path, output, scratch)
            else:
                language = ["-x", source.language]
                run(clang, *command.flags, *language, source.path, "-c", "-o", output)
        return

    link = ["-Qunused-arguments", *extra]
    for index, word in enumerate(command.words):
        if isinstance(word, str):
            link.append(word)
        elif word.is_cuda:
            link.append(str(scratch / f"{index}.o"))
            compile_cuda(clang, command, word.path, link[-1], scratch)
        else:
            link += ["-x", word.language, word.path, "-x", "none"]
    link += [str(double / "libcuda.so.1"), f"-Wl,-rpath,{double}"]
    run(clang, *link, "-o", command.output or "a.out")


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__, add_help=False, allow_abbrev=False)
    parser.add_argument("--clang", required=True)
    parser.add_argument("--double", required=True, type=Path)
    parser.add_argument("--link-flag", action="append", default=[])
    options, arguments = parser.parse_known_args()
    clang = Path(shutil.which(options.clang) or options.clang)
    try:
        if NO_PROGRAM.intersection(arguments):
            run(clang, *arguments)
        else:
            with tempfile.TemporaryDirectory(prefix="double-") as scratch:
                double = options.double.resolve()
                build(clang, double, parse(arguments), options.link_flag, Path(scratch))
    except subprocess.CalledProcessError as failure:
        sys.stderr.write(failure.stderr or "")
        return failure.returncode if failure.returncode > 0 else 128 - failure.returncode
    return 0


if __name__ == "__main__":
    sys.exit(main())
