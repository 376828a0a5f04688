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


def strides(count: int) -> str:
    """Stores that lie an argument apart."""
    return program(repeated("Y[I + @ * N] = @;", count))


def offsets(count: int) -> str:
    """Stores that lie a constant apart."""
    return program(repeated("Y[I + @ * 32] = @;", count))


SHAPES = {shape.__name__: shape for shape in (clamps, strides, offsets)}

if __name__ == "__main__":
    print(SHAPES[sys.argv[1]](int(sys.argv[2])), end="")
