"""`load`, `load_inline` and `BuildExtension` of `torch.utils.cpp_extension`, with checks."""

import contextlib
import inspect
import os
import shlex
from collections.abc import Iterator
from typing import Any

from torch.utils import cpp_extension

from . import enable, prefix

__all__ = ["BuildExtension", "load", "load_inline"]

#: With it, PyTorch does not take an extension that it built without checks for this one.
_MARK = "-DGPUBOUNDS_EXTENSION"


@contextlib.contextmanager
def _as_nvcc() -> Iterator[None]:
    before = os.environ.get("PYTORCH_NVCC")
    os.environ["PYTORCH_NVCC"] = shlex.quote(str(prefix() / "bin/gpubounds-nvcc"))
    try:
        yield
    finally:
        if before is None:
            del os.environ["PYTORCH_NVCC"]
        else:
            os.environ["PYTORCH_NVCC"] = before


def _load(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    call = inspect.signature(function).bind(*args, **kwargs)
    call.arguments["extra_cuda_cflags"] = [*(call.arguments.get("extra_cuda_cflags") or []), _MARK]
    enable()
    with _as_nvcc():
        return function(*call.args, **call.kwargs)


def load(*args: Any, **kwargs: Any) -> Any:
    """Builds and loads an extension with checks, and calls `gpubounds.enable()`."""
    return _load(cpp_extension.load, args, kwargs)


def load_inline(*args: Any, **kwargs: Any) -> Any:
    """Builds and loads an extension from strings, with checks, and calls `gpubounds.enable()`."""
    return _load(cpp_extension.load_inline, args, kwargs)


class BuildExtension(cpp_extension.BuildExtension):  # type: ignore[misc]
    """For `setup(cmdclass={"build_ext": BuildExtension})`."""

    def build_extensions(self) -> None:
        # Without ninja, PyTorch would run nvcc, and leave the kernels unchecked.
        if not self.use_ninja:
            raise RuntimeError("gpubounds builds extensions with ninja; run pip install ninja")
        # setuptools would keep an extension that was built without checks.
        self.force = True
        with _as_nvcc():
            super().build_extensions()
