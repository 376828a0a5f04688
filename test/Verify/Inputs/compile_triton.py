"""Writes NAME.cubin and NAME.ptx for kernels of a file, with no GPU: FILE NAME..."""

import runpy
import sys
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

# By kernel: how many pointers lead its parameters, its constants, and the integers that are not
# multiples of 16.
KERNELS = {
    "gated": (3, {"BLOCK": 1024}, []),
    "matmul": (3, {"TILE": 64, "STEP": 32}, []),
    "attention": (4, {"ROWS": 64}, ["heads", "n"]),
}


def compile_kernel(function: Any, pointers: int, constants: dict[str, int], odd: list[str]) -> Any:
    names = function.arg_names
    signature = {
        name: "constexpr" if name in constants else "*fp16" if index < pointers else "i32"
        for index, name in enumerate(names)
    }
    # The JIT says this of each aligned pointer, and of each integer that is such a multiple.
    hints = {
        (index,): [["tt.divisibility", 16]]
        for index, name in enumerate(names)
        if name not in constants and name not in odd
    }
    source = ASTSource(function, signature, constants, hints)
    return triton.compile(source, target=GPUTarget("cuda", 90, 32))


def main() -> None:
    functions = runpy.run_path(sys.argv[1])
    for name in sys.argv[2:]:
        made = compile_kernel(functions[name], *KERNELS[name]).asm
        Path(f"{name}.cubin").write_bytes(made["cubin"])
        Path(f"{name}.ptx").write_text(made["ptx"])


main()
