"""Declares the arrays that CuPy's allocator gives out."""

import functools
from types import ModuleType
from typing import Any

from . import _runtime


class _Lease:
    """Holds a part of the pool, which is a region for as long."""

    def __init__(self, part: Any, size: int) -> None:
        runtime = _runtime.library()
        self.part, self.remove = part, runtime.gpubounds_script_remove_region
        runtime.gpubounds_script_add_region(part.ptr, size, b"CuPy array")

    def __del__(self) -> None:
        self.remove(self.part.ptr)


@functools.cache
def adapt(cupy: ModuleType) -> None:
    # Not a MemoryHook, which sees only the thread that installed it.
    allocate = cupy.cuda.get_allocator()
    pool = getattr(allocate, "__self__", None)
    if pool is not cupy.get_default_memory_pool():
        return

    def allocate_and_declare(size: int) -> Any:
        part = allocate(size)
        if not size:
            return part
        memory = cupy.cuda.UnownedMemory(
            part.ptr, part.mem.size, _Lease(part, size), part.device_id
        )
        return cupy.cuda.MemoryPointer(memory, 0)

    cupy.cuda.set_allocator(allocate_and_declare)
