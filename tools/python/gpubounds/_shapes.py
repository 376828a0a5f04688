"""Tells a report the shape of the tensor that a kernel was given."""

import atexit
import ctypes
import functools
import gc
from types import ModuleType

from . import _runtime

Describer = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64)
MOST_VIEWS = 2


def describe(torch: ModuleType, pointer: int) -> str:
    """Views may start at the same address. The largest come first."""
    found = {}
    # A subclass may run any code, or have no memory.
    plain = (id(torch.Tensor), id(torch.nn.Parameter))
    for each in gc.get_objects():
        if id(type(each)) not in plain:
            continue
        try:
            if each.data_ptr() == pointer:
                element = str(each.dtype).removeprefix("torch.")
                found[f"{element}{list(each.shape)}"] = each.numel()
        except RuntimeError:
            continue
    return " or ".join(sorted(found, key=lambda text: (-found[text], text))[:MOST_VIEWS])


@functools.cache
def adapt(torch: ModuleType) -> object:
    """The cache keeps the callback alive."""

    def write(pointer: int, text: int, room: int) -> None:
        said = describe(torch, pointer).encode()[: room - 1]
        ctypes.memmove(text, said, len(said))

    callback = Describer(write)
    runtime = _runtime.library()
    runtime.gpubounds_script_set_describer(callback)
    atexit.register(runtime.gpubounds_script_set_describer, None)
    return callback
