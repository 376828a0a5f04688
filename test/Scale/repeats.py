"""usage: repeats.py SHAPE COUNT

Prints a file whose kernel does one thing that many times, and launches it.
"""

import sys


def repeated(step: str, count: int) -> str:
    """Repeats the step, with its number in place of each @."""
    return "".join(f"  {step.replace('@', str(k))}\n" for k in range(count))


def program(body: str, before: str = "") -> str:
    return (
        f"{before}\n__global__ void many(float *Y, float *X, int N) {{\n"
        f"  int I = blockIdx.x * blockDim.x + threadIdx.x;\n{body}}}\n"
        "void run(float *Y, float *X, int N) { many<<<(N + 255) / 256, 256>>>(Y, X, N); }\n"
    )


def clamps(count: int) -> str:
    """A chain of clamps, with an access at its end."""
    return program(repeated("I = min(max(I + @, 0), N - 1);", count) + "  Y[I] = 1;\n")


def branches(count: int) -> str:
    """A chain of clamps that are written as branches, with an access after each."""
    return program(repeated("I += @; if (I < 0) I = 0; if (I >= N) I = N - 1; Y[I] = @;", count))


def strides(count: int) -> str:
    """Stores that lie an argument apart."""
    return program(repeated("Y[I + @ * N] = @;", count))


def offsets(count: int) -> str:
    """Stores that lie a constant apart."""
    return program(repeated("Y[I + @ * 32] = @;", count))


def adder(term: str) -> str:
    return (
        "__device__ __noinline__ void add(float *Y, float *X, int I, int N) {\n"
        f"  for (int J = I; J < N; J += 32)\n    Y[J] += {term};\n}}"
    )


def calls(count: int) -> str:
    """Calls of a function whose accesses can all be proved."""
    return program(repeated("add(Y, X, I + @, N);", count), adder("X[J] * X[J + 1]"))


def gathers(count: int) -> str:
    """Calls of a function that keeps a check."""
    return program(repeated("add(Y, X, I + @, N);", count), adder("X[J] * X[int(X[J])]"))


def tile(count: int) -> str:
    """Loads whose results are all kept until the stores that follow."""
    loads = repeated("float V@ = X[I + @ * N];", count)
    return program(loads + repeated("Y[I + @ * N] = V@;", count))


SHAPES = {
    shape.__name__: shape for shape in (clamps, branches, strides, offsets, calls, gathers, tile)
}

if __name__ == "__main__":
    print(SHAPES[sys.argv[1]](int(sys.argv[2])), end="")
