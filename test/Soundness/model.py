"""Kernels and launches, as the other modules hand them to each other."""

from dataclasses import dataclass, field
from enum import Enum

BYTES = {
    "unsigned char": 1,
    "short": 2,
    "unsigned short": 2,
    "int": 4,
    "unsigned": 4,
    "long long": 8,
    "size_t": 8,
}


class Space(Enum):
    """Where an array lives. The value is how CUDA declares it."""

    BUFFER = "a parameter"
    DYNAMIC = "extern __shared__ "
    SHARED = "__shared__ "
    LOCAL = ""
    DEVICE = "__device__ "
    CONSTANT = "__constant__ "


@dataclass
class Array:
    name: str
    space: Space
    element: str
    # Never written, so that what is loaded from it may decide an index.
    is_input: bool = False
    # The width of a two-dimensional array.
    columns: int = 0
    alignment: int = 1

    @property
    def is_fixed(self) -> bool:
        return self.space not in (Space.BUFFER, Space.DYNAMIC)

    @property
    def granule(self) -> int:
        """The bytes of which its size is a multiple."""
        return BYTES[self.element] * max(self.columns, 1)


@dataclass
class Kernel:
    number: int
    arrays: list[Array] = field(default_factory=list)
    # The type of each scalar parameter, by name. They follow the buffers.
    scalars: dict[str, str] = field(default_factory=dict)
    most_threads: int = 0
    is_2d: bool = False
    # It is checked after nvcc, which keeps no parts or local arrays and drops what has no effect.
    is_lifted: bool = False
    body: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"k{self.number}"


@dataclass(frozen=True)
class Room:
    """The bytes of an array on either side of the pointer that the kernel gets."""

    before: int
    after: int


class Style(Enum):
    """How the host code launches, which decides what the compiler can know."""

    TABLE = "read at run time"
    CONSTANT = "written with constants"
    OPAQUE = "written in terms of an unknown"


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    grid: tuple[int, int]
    block: tuple[int, int]
    values: tuple[int, ...]
    # One for each of the kernel's arrays.
    rooms: tuple[Room, ...]
    style: Style = Style.TABLE

    def __str__(self) -> str:
        words = [f"{name} = {v}" for name, v in zip(self.kernel.scalars, self.values, strict=True)]
        words += [
            f"{array.name} has bytes [{-room.before}, {room.after})"
            for array, room in zip(self.kernel.arrays, self.rooms, strict=True)
        ]
        return f"<<<{self.grid}, {self.block}>>>, {self.style.value}: {', '.join(words)}"


@dataclass(frozen=True)
class Truth:
    """What the oracle saw in one launch. Lines count from the top of the file."""

    overflowed: bool
    touched: tuple[Room, ...]
    reached: frozenset[int]
    faults: frozenset[int]
