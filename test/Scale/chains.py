"""usage: chains.py device|host COMPILER-COMMAND...

Compiles long chains of each kind on a small stack, which a recursion over any of them overflows.
"""

import resource
import subprocess
import sys
import tempfile

LINKS = 5000
STACK_BYTES = 1 << 20
LOCAL = "struct { int A[8]; int B; } L = {};"


def chain(link: str, count: int = LINKS) -> str:
    """Repeats the link, with its number in place of each @."""
    return "".join(link.replace("@", str(k)) + "\n" for k in range(count))


def calls(qualifier: str, innermost: str) -> str:
    """Functions f0 to f1000, of which each calls the next."""
    head = qualifier + " int f{}(int *P, int I)"
    return f"{head.format(1000)} {{ return {innermost}; }}\n" + "".join(
        f"{head.format(k)} {{ return f{k + 1}(P, I); }}\n" for k in reversed(range(1000))
    )


def device() -> str:
    """Kernels that each end in a write to P."""
    bodies = {
        "pointers": chain("++P;") + "P[*X] = 1;",
        "phis": chain("if (N > @) ++P;", LINKS // 3) + "P[*X] = 1;",
        "integers": chain("N = N * 3 ^ @;") + "P[N] = 1;",
        # The writes to Q make the prover meet the chain a little at a time.
        "remainders": "unsigned U = N;"
        + chain(chain("U = (U + 1) % 7;", 50) + "Q[U - U] = 0;", LINKS // 250)
        + "P[U] = 1;",
        "cases": "switch (N) {" + chain("case @:") + "return; } P[*X] = 1;",
        "local": "int A[8] = {}; int *R = A + *X;" + chain("R += 0;") + "P[*R] = 1;",
        "member": LOCAL + "int *R = L.A;" + chain("R += 0;") + "P[R[*X]] = 1;",
        "element": LOCAL + "int *R = &L.A[*X];" + chain("R += 0;") + "P[*R] = 1;",
        "evolution": LOCAL
        + "int *R = L.A;"
        + chain("if (threadIdx.x > @) N = N * 3 + 1;", LINKS // 2)
        + "P[R[N]] = 1;",
        "calls": "P[f0(Q, *X)] = 1;",
    }
    return calls("__device__", "P[I]") + "".join(
        f"__global__ void {name}(int *P, int *Q, int *X, int N) {{\n{body}\n}}\n"
        for name, body in bodies.items()
    )


def host() -> str:
    """Functions that each end in a launch. Only the last one's is wrong."""
    bodies = {
        "returns": chain("if (N == @) return;", 2 * LINKS) + "if (N > 0 && Get())",
        "cases": "switch (N) {" + chain("case @:") + "return; }",
        "calls": "I = f0(P, 0);",
        "wrong": "I = 1;",
    }
    return (
        "__global__ void put(int *P, int I) { P[threadIdx.x + I] = 1; }\nint Get();\n"
        + calls("", "I")
        + "".join(
            f"void {name}(int N) {{\nint *P, I = 0;\ncudaMalloc(&P, 128);\n"
            f"{body} put<<<1, 32>>>(P, I);\n}}\n"
            for name, body in bodies.items()
        )
    )


def main(side: str, *command: str) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".cu") as file:
        print({"device": device, "host": host}[side](), file=file, flush=True)
        # clang would raise a soft limit.
        resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, STACK_BYTES))
        sys.exit(subprocess.call([*command, "-fno-caret-diagnostics", file.name]))


if __name__ == "__main__":
    main(*sys.argv[1:])
