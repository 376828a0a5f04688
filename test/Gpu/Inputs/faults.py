"""Calls the library that python.cu builds."""

import ctypes
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import gpubounds

gpubounds.enable()
library = ctypes.CDLL(sys.argv[1])
library.make.restype = ctypes.c_void_p
y = ctypes.c_void_p(library.make(64))


def fault_of(pointer: ctypes.c_void_p, count: int, wait: bool = True) -> gpubounds.Fault | None:
    try:
        line = sys._getframe().f_lineno + 1
        library.launch(pointer, count)
        if wait:
            gpubounds.check()
    except gpubounds.Fault as fault:
        assert fault.launched_from == f"{__file__}:{line}", fault.launched_from
        return fault
    return None


def cupy_pool() -> None:
    """The adapter, on a stand-in for CuPy whose pool is one block."""

    class Pool:
        def malloc(self, size: int) -> SimpleNamespace:
            return SimpleNamespace(ptr=y.value, mem=SimpleNamespace(size=256), device_id=0)

    pool = Pool()
    allocators: list[Callable[[int], object]] = []
    cuda = SimpleNamespace(
        get_allocator=lambda: pool.malloc,
        set_allocator=allocators.append,
        UnownedMemory=lambda pointer, size, owner, device: owner,
        MemoryPointer=lambda memory, offset: memory,
    )
    sys.modules["cupy"] = cupy = type(sys)("cupy")
    vars(cupy).update(cuda=cuda, get_default_memory_pool=lambda: pool)
    gpubounds.enable()
    array = allocators[0](16)
    assert "CuPy array" in str(fault_of(y, 5))
    assert not fault_of(y, 4)
    # Arrays from before the adapter may lie in the rest of the block.
    assert y.value and not fault_of(ctypes.c_void_p(y.value + 128), 32)
    del array
    assert not fault_of(y, 64)


def lines() -> None:
    """A library's frames are passed over, and code that is gone does not lend another its line."""
    scope: dict[str, Any] = {"library": library, "y": y}
    package = Path(sys.argv[1] + ".packages", "torch")
    package.mkdir(parents=True, exist_ok=True)
    (package / "__init__.py").touch()
    exec("def generated(): library.launch(y, 65)", scope)
    exec(compile("def launch(): generated()", package / "nn/ops.py", "exec"), scope)
    for name in ("first.py", "other.py", "first.py", "gr\u00f6\u00dfe.py"):
        try:
            exec(compile("launch()", name, "exec"), {"launch": scope["launch"]})
            gpubounds.check()
        except gpubounds.Fault as fault:
            assert fault.launched_from == f"{name}:1", fault.launched_from
        else:
            raise AssertionError("no fault")


def long_function() -> None:
    """Python takes long to find a line in it, so each is looked for once."""
    source = "if not y:\n" + " y.a.b.c.d.e.f.g\n" * 20000 + "library.launch(y, 1)\n" * 4000
    code = compile(source, "long.py", "exec")
    times = []
    for _ in range(4):
        start = time.thread_time()
        exec(code, {"library": library, "y": y})
        times.append(time.thread_time() - start)
    assert min(times[1:]) < times[0] / 3, times


def caught() -> None:
    # The first needs no check(). There are more than the GPU's log has room for.
    first = fault_of(y, 65, wait=False)
    assert first and first.kind == "out-of-bounds" and first.line == 20
    print(first)
    for _ in range(1100):
        assert fault_of(y, 65)
    assert not fault_of(y, 64) and library.get(y, 63) == 1
    lines()
    cupy_pool()
    print("reached the end")


def uncaught() -> None:
    library.launch(y, 65)


class Holder:
    def __del__(self) -> None:
        library.launch(y, 65)
        for _ in range(100):
            pass


def never_raised() -> None:
    Holder()


globals()[sys.argv[2]]()
