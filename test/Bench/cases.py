"""The benchmarks, and what their names say about how each is run."""

from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
HARNESS = HERE / "Harness.cu"
# This one is a program of its own. The others are linked with the harness.
STARTUP = "startup"
SOURCES = {path.stem: path for path in sorted((HERE / "Cases").glob("*.cu"))}
SOURCES[STARTUP] = HERE / "Startup.cu"

# The double has no tensor cores, and lacks the inline assembly in CUB.
NEED_GPU = {"cub-scan", "gemm-tensor", "thrust-sort"}
# By the first word of a name. Any other name is a kernel's.
KINDS = {
    "launch": "launch",
    "crowded": "launch",
    "region": "launch",
    "loop": "loop",
    "rounds": "loop",
    "memory": "memory",
    STARTUP: "process",
}
# These leave allocations or regions behind, or need a fresh process.
OWN_PROCESS = ("crowded", "memory", "region", "rounds", STARTUP)


def family_of(name: str) -> str:
    return name.partition("-")[0]


def kind_of(name: str) -> str:
    return KINDS.get(family_of(name), "kernel")


def shares_process(name: str) -> bool:
    return family_of(name) not in OWN_PROCESS


def by_process(names: Iterable[str]) -> list[list[str]]:
    """Uses few processes, since starting CUDA outlasts most benchmarks."""
    groups: dict[str, list[str]] = {"": []}
    # The order matters: memory-fixed must come before memory-per-allocation.
    for name in sorted(names):
        groups.setdefault("" if shares_process(name) else family_of(name), []).append(name)
    return [group for group in groups.values() if group]
