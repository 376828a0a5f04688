"""A lit configuration for keeping kernels verified. Load it from your own lit.cfg.py.

Substitutions: %verify, %gpubounds, %cuda (clang with the plugin) and %cudart (its link flags).
The feature `gpu` is set where there is one. `--param arch=sm_XX` chooses the architecture.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import lit.formats


def gpu_architecture():
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    found = done.stdout.split()
    return "sm_" + found[0].replace(".", "") if done.returncode == 0 and found else None


prefix = Path(__file__).resolve().parents[2]
cuda = os.environ.get("CUDA_PATH", "/usr/local/cuda")
clang = shutil.which("clang++-22")
if not clang:
    lit_config.fatal("clang++-22 is not on PATH")
gpu = gpu_architecture()
arch = lit_config.params.get("arch", gpu or "sm_90")
if gpu:
    config.available_features.add("gpu")

config.test_format = lit.formats.ShTest()
config.suffixes = [".cu"]
if not config.test_exec_root:
    config.test_exec_root = os.path.join(tempfile.gettempdir(), f"gpubounds-lit-{os.getuid()}")
# FileCheck and not lie beside the real clang.
config.environment["PATH"] = os.pathsep.join(
    [str(Path(clang).resolve().parent), os.environ["PATH"]]
)
for name in ("CUDA_PATH", "CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

tool = str(prefix / "bin/gpubounds")
compile_flags = [f"--cuda-path={cuda}", f"--cuda-gpu-arch={arch}", "-Wno-unknown-cuda-version"]
for name, words in (
    ("%verify", [tool, "verify", f"--arch={arch}"]),
    ("%gpubounds", [tool]),
    ("%cudart", [f"-L{cuda}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"]),
    ("%cuda", [clang, *compile_flags, f"-fpass-plugin={prefix}/lib/gpubounds.so"]),
):
    config.substitutions.append((name, shlex.join(words)))
