"""usage: sources.py SHAPE SIZE. Prints a CUDA file of that shape."""

import sys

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

if __name__ == "__main__":
    print(SHAPES[sys.argv[1]](int(sys.argv[2])))
