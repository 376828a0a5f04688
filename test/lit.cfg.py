"""Runs against a build or install tree: lit test --param prefix=DIR

Other parameters, of which none is needed:
  target=double|gpu  where the programs from %build run (double)
  arch=sm_NN         the GPU architecture (the GPU's own, else sm_90)
  clang=PATH         clang++ 22
  cmake=PATH         CMake, with ctest and cpack beside it
  cuda=DIR           the CUDA toolkit ($CUDA_PATH, else /usr/local/cuda)
  triton=PATH        a Python with Triton and pytest ($GPUBOUNDS_TRITON_PYTHON, from tools/setup)
  sanitizer=NAME     address or thread: on the double, use the runtime that is built with it
  whole-gpu=1        nobody else uses the GPU, so a test may fill its memory
  scratch=DIR        where tests write
"""

import atexit
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import lit.formats

params = lit_config.params
here = Path(__file__).resolve().parent


def gpu_architecture():
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        return "sm_" + subprocess.check_output(query, text=True).split()[0].replace(".", "")
    except (OSError, IndexError, subprocess.CalledProcessError):
        return None


prefix = Path(params.get("prefix", here.parent / "build")).resolve()
plugin = prefix / "lib/gpubounds.so"
if not plugin.is_file():
    lit_config.fatal(f"{plugin} is missing; pass --param prefix=DIR, a build or install tree")
target = params.get("target", "double")
if target not in ("double", "gpu"):
    lit_config.fatal(f"target is '{target}', but must be double or gpu")
clang = shutil.which(params.get("clang", "clang++-22"))
if not clang:
    lit_config.fatal("clang++-22 was not found; pass --param clang=PATH")
toolkit = params.get("cuda") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
double = prefix / "test/double"
gpu = gpu_architecture() if target == "gpu" else None
arch = params.get("arch") or gpu or "sm_90"
scratch = params.get("scratch")
if not scratch:
    scratch = tempfile.mkdtemp(prefix="gpubounds-test-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)

sanitizer = params.get("sanitizer")

config.name = f"gpubounds-{sanitizer or target}"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cu", ".cpp", ".ll", ".test"]
config.excludes = ["Inputs", "Unit"]
config.test_source_root = str(here)
config.test_exec_root = str(Path(scratch).resolve())
# opt, FileCheck, not, count and split-file lie beside the real clang.
config.environment["PATH"] = f"{Path(clang).resolve().parent}{os.pathsep}{os.environ['PATH']}"
for variable, value in os.environ.items():
    if variable.upper().startswith(("CUDA_VISIBLE", "HOME", "PIP_", "SSL_", "HTTP", "NO_PROXY")):
        config.environment[variable] = value
config.environment["GPUBOUNDS_CLANG"] = clang
# The tests that build gpubounds again take its objects from the cache.
if shutil.which("ccache"):
    folder = subprocess.check_output(["ccache", "--get-config", "cache_dir"], text=True)
    config.environment |= {"CCACHE_DIR": folder.strip(), "CCACHE_NOHASHDIR": "1"}
config.environment["CUDA_PATH"] = toolkit
config.environment["XDG_CACHE_HOME"] = f"{config.test_exec_root}/cache"

old_clangs = (shutil.which(f"clang++-{major}") for major in range(21, 13, -1))
old_clang = next(filter(None, old_clangs), None)
triton_python = shutil.which(params.get("triton") or os.environ.get("GPUBOUNDS_TRITON_PYTHON", ""))
pytest_python = sys.executable if importlib.util.find_spec("pytest") else triton_python
features = {
    "gpu": gpu,
    "hopper": gpu and arch == "sm_90",
    "double": target == "double" and (double / "libcuda.so.1").is_file(),
    "build-tree": (prefix / "cmake_install.cmake").is_file(),
    "checkout": (prefix / "cmake_install.cmake").is_file() and (here.parent / ".git").exists(),
    "ccache": shutil.which("ccache"),
    "chromium": shutil.which("chromium"),
    "torch": importlib.util.find_spec("torch"),
    "triton": importlib.util.find_spec("triton"),
    "triton-compiler": triton_python,
    "pytest": pytest_python,
    "nvcc": Path(toolkit, "bin/nvcc").exists() and Path(toolkit, "nvvm/bin/cicc").exists(),
    "cupy": importlib.util.find_spec("cupy"),
    "old-clang": old_clang,
    "sanitized": (prefix / "test/gpubounds-fuzz").is_file(),
    "whole-gpu": params.get("whole-gpu"),
    "nvrtc": Path(toolkit, "lib64/libnvrtc.so").exists(),
}
config.available_features.update(name for name, present in features.items() if present)

flags = [f"--cuda-path={toolkit}", f"--cuda-gpu-arch={arch}", "-Wno-unknown-cuda-version"]
cudart = [f"-L{toolkit}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"]
# These precede the inputs, so the whole archive is taken. They are unused under -c.
cudart[1:2] = ["-Wl,--whole-archive", cudart[1], "-Wl,--no-whole-archive"]
cudart = ["--start-no-unused-arguments", *cudart, "--end-no-unused-arguments"]
with_plugin = [f"-fpass-plugin={plugin}"]
plain_cuda = [clang, *flags, *cudart]
double_clang = [sys.executable, here / "Support/double_clang.py", "--clang", clang]
double_clang += ["--double", double, *flags]
# The program brings the sanitizer's library. Only the runtime is instrumented.
sanitizer_flags = []
if sanitizer:
    runtime = prefix / f"lib/libgpubounds-runtime-{sanitizer}.so"
    if not runtime.is_file():
        config.available_features.discard("double")
    sanitizer_flags = [f"-fsanitize={sanitizer}"]
    double_clang += ["--link-flag=" + sanitizer_flags[0]]
    config.environment |= {
        "GPUBOUNDS_RUNTIME": str(runtime),
        "SANITIZED": "1",
        # Reports end a program with 1, so a sanitizer must end it otherwise.
        "ASAN_OPTIONS": "abort_on_error=1:detect_leaks=0",
        "UBSAN_OPTIONS": "abort_on_error=1",
        # The double's one lock would hide every race.
        "TSAN_OPTIONS": "halt_on_error=1:abort_on_error=1:ignore_noninstrumented_modules=1",
    }
plain_build = plain_cuda if target == "gpu" else double_clang
remarks = ["--cuda-device-only", "-S", "-o", os.devnull, "-Rpass=gpubounds"]

cmake = Path(params.get("cmake", "cmake"))
commands = {
    "prefix": [prefix],
    "plugin": [plugin],
    "gpubounds": [prefix / "bin/gpubounds"],
    "lift": [prefix / "lib/gpubounds/gpubounds-ptx"],
    "python": [sys.executable],
    "triton_python": [triton_python],
    "pytest_python": [pytest_python],
    "cmake": [cmake],
    "ctest": [cmake.with_name("ctest")],
    "cpack": [cmake.with_name("cpack")],
    "capability": [arch.removeprefix("sm_")],
    "toolkit": [toolkit],
    "clang": [clang],
    "old_clang": [old_clang],
    "sanitizer": sanitizer_flags,
    # Compiles, or links with the static cudart.
    "cuda": plain_cuda + with_plugin,
    "plain_cuda": plain_cuda,
    "cuda_flags": flags,
    "opt": ["opt", f"-load-pass-plugin={plugin}", "-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_90"],
    # Builds a program that runs on the target.
    "build": plain_build + with_plugin,
    "plain_build": plain_build,
    # Links such a program to the driver too.
    "driver": [f"-L{toolkit}/lib64/stubs", "-lcuda"] if target == "gpu" else [],
    "double_clang": double_clang,
    "remarks": [clang, *flags, *with_plugin, *remarks],
    "verdicts": [sys.executable, here / "Support/verdicts.py"],
}
for name, words in commands.items():
    config.substitutions.append((rf"%{name}\b", shlex.join(map(str, words))))
