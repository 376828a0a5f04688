"""The Python part of `gpubounds doctor`, which prints each row as a line of JSON."""

import importlib
import json
import os
import platform
import shutil
import subprocess
import sys
from types import ModuleType

from . import _torch


def _say(part: str, text: str, fix: str = "", *, absent: bool = False) -> None:
    print(json.dumps({"part": part, "text": text, "fix": fix, "absent": absent}), flush=True)


def _load(part: str, name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == name:
            _say(part, "not installed", absent=True)
        else:
            _say(part, f"it cannot be imported: {error}", f"install {name} again")
        return None


def _check_adapter(torch: ModuleType) -> None:
    try:
        _say("adapter", f"for PyTorch's pool, at {_torch.build_adapter(torch)}")
    except (OSError, subprocess.CalledProcessError) as error:
        _say(
            "adapter",
            f"gpubounds.enable() cannot follow PyTorch's pool:\n{getattr(error, 'stderr', error)}",
            "start Python by gpubounds run, which needs no adapter, or install clang 22 and CUDA",
        )


def _check_torch(torch: ModuleType, driver: int) -> None:
    cuda = torch.version.cuda
    if cuda is None:
        _say("PyTorch", f"{torch.__version__} has no CUDA", "install a build for CUDA")
    elif driver and int(cuda.split(".")[0]) > driver // 1000:
        _say(
            "PyTorch",
            f"{torch.__version__} is for CUDA {cuda}, which is newer than the driver",
            f"update the driver, or install a build for CUDA {driver // 1000}",
        )
    else:
        _say("PyTorch", f"{torch.__version__}, for CUDA {cuda}")
        _check_adapter(torch)
    if ninja := shutil.which("ninja"):
        _say("ninja", ninja)
    else:
        _say("ninja", "it is not on PATH, so no extension can be built", "pip install ninja")


def _check_triton(triton: ModuleType) -> None:
    variable = "TRITON_DISABLE_LINE_INFO"
    if os.environ.get(variable, "").lower() in ("1", "true", "on", "yes", "y"):
        _say("Triton", f"with {variable}, its kernels have no PTX to check", f"unset {variable}")
    else:
        _say("Triton", triton.__version__)


def main(driver: int) -> None:
    """`driver` is the driver's CUDA version, as 12080 for 12.8, or 0."""
    _say("Python", f"{platform.python_version()}, at {sys.executable}")
    if torch := _load("PyTorch", "torch"):
        _check_torch(torch, driver)
    if triton := _load("Triton", "triton"):
        _check_triton(triton)
