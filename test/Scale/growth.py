"""usage: growth.py SHAPE SIZE COMPILER-COMMAND...

Compiles a file of that shape at a quarter of the size and at the whole. Fails if the time or the
memory grows much faster than the size does, or if an access is left unchecked.
"""

import os
import subprocess
import sys
import tempfile

THREAD = "int I = blockIdx.x * blockDim.x + threadIdx.x;"


def straight(size: int) -> str:
    """One kernel whose accesses can all be proved."""
    body = "".join(f"  Y[I + {k} * N] += X[I + {k}];\n" for k in range(size // 3))
    return f"__global__ void big(float *Y, float *X, int N) {{\n  {THREAD}\n{body}}}\n"


def loaded(size: int) -> str:
    """One kernel of which most accesses keep a check, each under a guard."""
    body = "".join(f"  if (I + {k} < N) Y[X[I + {k}]] = {k};\n" for k in range(size // 2))
    return f"__global__ void big(float *Y, int *X, int N) {{\n  {THREAD}\n{body}}}\n"


def kernels(size: int) -> str:
    """Many small kernels, each with a launch."""
    return "".join(
        f"__global__ void k{k}(float *Y, int *X, int N) {{\n  {THREAD}\n"
        f"  if (I < N) Y[X[I]] = Y[I + {k}];\n}}\n"
        f"void run{k}(int *X, int N) {{\n  float *Y;\n  cudaMalloc(&Y, 4 * (N + {k}));\n"
        f"  k{k}<<<(N + 255) / 256, 256>>>(Y, X, N);\n}}\n"
        for k in range(size)
    )


def nested(size: int) -> str:
    """Loops inside loops, with an access in each."""
    index, body = "0", ""
    for k in range(size):
        index = f"({index}) * N{k} + I{k}"
        body += f"  for (int I{k} = 0; I{k} < N{k}; ++I{k}) {{\n    Y[{index}] += X[X[I{k}]];\n"
    sizes = "".join(f", int N{k}" for k in range(size))
    return f"__global__ void deep(float *Y, int *X{sizes}) {{\n{body}{'}' * size}\n}}\n"


SHAPES = {shape.__name__: shape for shape in (straight, loaded, kernels, nested)}


def measure(source: str, command: list[str]) -> tuple[float, int]:
    """Gives the CPU seconds and the most MiB that the compiler and its children took."""
    with tempfile.NamedTemporaryFile("w", suffix=".cu") as file:
        print(source, file=file, flush=True)
        flags = ["-Rpass=gpubounds", "-fno-caret-diagnostics", file.name]
        with subprocess.Popen([*command, *flags], stderr=subprocess.PIPE, text=True) as compiler:
            said = compiler.stderr.read() if compiler.stderr else ""
            _, status, usage = os.wait4(compiler.pid, 0)
    if status or "gpubounds: unchecked" in said or "warning" in said:
        sys.exit(said[-2000:] or "the compiler failed")
    if said.count("remark: gpubounds") < source.count("[") - source.count("X[X["):
        sys.exit("some accesses have no verdict")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def main(shape: str, size: str, *command: str) -> None:
    (time, memory), (full_time, full_memory) = (
        measure(SHAPES[shape](int(size) // part), list(command)) for part in (4, 1)
    )
    print(f"{shape} {size}: {time:.1f} to {full_time:.1f} s, {memory} to {full_memory} MiB")
    # Square growth would be 16 times. Short times are mostly noise.
    if full_time > 9 * max(time, 1) or full_memory > 6 * memory:
        sys.exit("it grows too fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
