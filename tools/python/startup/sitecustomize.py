"""Under `gpubounds run`, tells of the arrays of CuPy and PyTorch. Any Python 3 may run this."""

import importlib.machinery
import importlib.util
import os
import sys


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    # This file hides the one that would have run.
    others = [folder for folder in sys.path if os.path.abspath(folder) != here]
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if hidden and hidden.loader:
        sys.modules["sitecustomize"] = importlib.util.module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules["sitecustomize"])
    packages = ["cupy", "triton", "torch"]
    if sys.version_info[:2] < (3, 10) or not any(map(importlib.util.find_spec, packages)):
        return
    sys.path.append(os.path.dirname(here))
    from gpubounds import _cupy, _imports, _shapes, _triton

    _imports.when_imported("cupy", _cupy.adapt)
    _imports.when_imported("triton", _triton.adapt)
    _imports.when_imported("torch", _shapes.adapt)


_start()
