"""Tells the runtime of the views that a Triton kernel is given."""

import ctypes
import functools
import sys
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

from . import _runtime


def _leaves(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _leaves(value)
        else:
            yield value


def _bytes_of(tensor: Any) -> int:
    """From its first element to the end of its last, or 0 if it is not to be bounded."""
    torch = sys.modules.get("torch")
    if not torch or not isinstance(tensor, torch.Tensor) or not tensor.numel():
        return 0
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.element_size())


def views_of(arguments: Iterable[Any]) -> dict[int, int]:
    """The runtime knows a view by its address, so the widest at an address counts."""
    sizes: dict[int, list[int]] = {}
    for value in _leaves(arguments):
        if isinstance(value, int):
            sizes.setdefault(value, []).append(0)
        elif hasattr(value, "data_ptr"):
            sizes.setdefault(value.data_ptr(), []).append(_bytes_of(value))
        elif hasattr(getattr(value, "base", None), "data_ptr"):
            # A tensor descriptor has a shape of its own.
            sizes.setdefault(value.base.data_ptr(), []).append(0)
    return {start: max(found) for start, found in sizes.items() if all(found)}


@functools.cache
def adapt(triton: ModuleType) -> None:
    runtime = _runtime.library()
    if not runtime.gpubounds_script_wants_views():
        return
    run = triton.JITFunction.run

    @functools.wraps(run)
    def run_with_views(*args: Any, **kwargs: Any) -> Any:
        views = {} if kwargs.get("warmup") else views_of((*args, *kwargs.values()))
        numbers = [number for view in views.items() for number in view]
        runtime.gpubounds_script_set_views((ctypes.c_uint64 * len(numbers))(*numbers), len(views))
        try:
            return run(*args, **kwargs)
        finally:
            runtime.gpubounds_script_set_views(None, 0)

    triton.JITFunction.run = run_with_views
