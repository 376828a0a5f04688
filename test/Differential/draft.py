"""A kernel while it is being written.

A step is a list of lines that folds what it computes into the thread's hash, H. T is the thread's
number in its block, and G in the grid. Steps cannot race with each other: one that touches another
thread's cell does so between barriers of its own.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

Lines = list[str]

PARAMETERS = {
    "In": "const unsigned *",
    "Index": "const unsigned *",
    "Peer": "const unsigned *",
    "Floats": "const float *",
    "Doubles": "const double *",
    "Out": "Word *",
    "A": "unsigned *",
    "B": "unsigned *",
    "Rows": "unsigned *const *",
    "Bins": "unsigned *",
}
SIZES = {"unsigned char": 1, "unsigned": 4, "float": 4, "double": 8, "Word": 8}
INLINING = ("__forceinline__ ", "__noinline__ ", "")
BARRIER = "__syncthreads();"
# Leaves room under 48 KiB for dynamic shared memory and small arrays.
SHARED_BUDGET = 24 << 10


@dataclass(frozen=True)
class Scope:
    """What may be written at a place."""

    # All threads of the block come here together.
    converged: bool = True
    # ptxas charges the arrays of a function whose address is taken to other kernels too.
    may_declare_shared: bool = True
    nesting_left: int = 2


@dataclass
class Draft:
    rng: Random
    optimised: bool
    on_gpu: bool
    threads: int
    blocks: int
    # What precedes the kernel in its namespace.
    declarations: Lines = field(default_factory=list)
    features: set[str] = field(default_factory=set)
    shared_bytes: int = 0
    dynamic_bytes: int = 0
    slots: int = 0
    names: int = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def pick(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def feature(self, kind: str, *choices: str) -> str:
        """Picks one, and notes it for the count of what a run covered."""
        choice = self.pick(*choices)
        self.features.add(f"{kind}: {choice}")
        return choice

    def declare_once(self, line: str) -> None:
        if line not in self.declarations:
            self.declarations.append(line)

    def has_shared_room(self, scope: Scope) -> bool:
        return scope.converged and scope.may_declare_shared and self.shared_bytes < SHARED_BUDGET

    def tile(self) -> str:
        """A shared array that any of the kernel's functions may use by name."""
        self.declare_once("__shared__ __align__(16) unsigned Tile[Threads];")
        return "Tile"

    def output(self, value: str) -> str:
        """Gives the value a row of Out to itself, so that a mismatch leads to its line."""
        self.slots += 1
        return f"Out[{self.slots - 1} * Total + G] += {value};"

    def input_index(self) -> str:
        """Below Size. Some can be proved so, and some must be checked."""
        return self.pick("G % Size", "H % Size", "Index[G % Size]", "Index[H % Size]", "T")

    def other_thread(self) -> str:
        """A permutation of the block's threads."""
        turn = self.rng.randrange(1, 32)
        # A contract overestimates an exclusive or, and would fail without the remainder.
        turned = f"(T {self.pick('^', '+')} {turn}) % Threads"
        return self.pick("Peer[G]", turned, turned, "Threads - 1 - T")

    def below(self, count: int) -> str:
        """Differs between threads."""
        coin = f"P.Coins[{self.input_index()}]" + (f" * {count - 1}" if count > 2 else "")
        return self.pick(f"H % {count}", f"T % {count}", coin)

    def uniform_below(self, count: int) -> str:
        """The same in all threads of a block."""
        small = f"P.Small[{self.rng.randrange(4)}]"
        return f"{self.pick('blockIdx.x', small, 'In[blockIdx.x]')} % {count}"

    def function(self, head: str, body: Lines) -> Lines:
        return braced(head, [*thread_numbers(self), *body])

    def forwarded(self, body: Lines) -> tuple[Lines, Lines]:
        """The parameters and arguments that give a function what its body uses of the kernel's."""
        types = PARAMETERS | {"P": self.pick("Params ", "const Params &")}
        used = set(re.findall(r"\w+", " ".join(body)))
        names = [name for name in types if name in used]
        return [types[name] + name for name in names], names


Step = Callable[[Draft, Scope], Lines]


def braced(head: str, body: Lines, end: str = "}") -> Lines:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in body), end]


def thread_numbers(draft: Draft) -> Lines:
    width = draft.pick("Threads", "blockDim.x")
    return [f"const unsigned T = threadIdx.x, Base = blockIdx.x * {width}, G = Base + T;"]


def absorb(value: str) -> str:
    return f"H = mix(H, {value});"
