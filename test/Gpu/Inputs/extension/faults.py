"""usage: faults.py load|load_inline|setup"""

import importlib
import sys
from pathlib import Path
from typing import Any

import gpubounds
import gpubounds.torch
import torch

HERE = Path(__file__).resolve().parent
BINDINGS, KERNELS = HERE / "Bindings.cpp", HERE / "Extension.cu"


def build() -> Any:
    if sys.argv[1] == "load":
        return gpubounds.torch.load(
            "checked", [str(BINDINGS), str(KERNELS)], extra_cuda_cflags=["--use-clang"]
        )
    if sys.argv[1] == "load_inline":
        sources = BINDINGS.read_text(), KERNELS.read_text()
        return gpubounds.torch.load_inline("inlined", *sources, no_implicit_headers=True)
    gpubounds.enable()
    return importlib.import_module("extension")


def is_past(fault: gpubounds.Fault, name: str, floats: int) -> bool:
    """Only clang gives names and types."""
    if sys.argv[1] == "load":
        return f"of {name}, which has {floats}" in str(fault)
    return f", which has {4 * floats}" in str(fault)


def overrun(y: torch.Tensor) -> gpubounds.Fault:
    try:
        line = sys._getframe().f_lineno + 1
        extension.leaky_into(y, y, y, 1)
        torch.cuda.synchronize()
    except gpubounds.Fault as fault:
        assert fault.launched_from == f"{__file__}:{line}", fault
        assert is_past(fault, "Y", y.numel()) and "// FAULT" in str(fault), fault
        return fault
    raise AssertionError("no fault was raised")


older, neighbour = torch.ones(1024, device="cuda"), torch.ones(1024, device="cuda")
extension = build()
print(overrun(older))
assert neighbour.sum().item() == 1024
for count in (1, 1000, 3 << 20, 30 << 20):
    overrun(torch.ones(count, device="cuda"))
    torch.cuda.empty_cache()
    x = -torch.ones(count, device="cuda")
    extension.leaky_into(x, x, x, 0)
    extension.leaky_into(x[count // 2 :], x[count // 2 :], x[count // 2 :], 0)
    assert x[-1].item() == torch.tensor(-1.0).mul(0.1).mul(0.1).item()

table = torch.arange(12.0, device="cuda").view(3, 4)
try:
    extension.pick_rows(table, torch.tensor([3], device="cuda"))
    gpubounds.check()
    raise AssertionError("no fault was raised")
except gpubounds.Fault as fault:
    assert is_past(fault, "Table", 12), fault

# A graph goes on using the temporaries of its capture.
graph, rows = torch.cuda.CUDAGraph(), torch.tensor([2, 0], device="cuda")
with torch.cuda.graph(graph):
    picked = extension.pick_rows(table * 2, rows) + 1
for _ in range(3):
    graph.replay()
torch.cuda.synchronize()
assert picked.tolist() == [[17, 19, 21, 23], [1, 3, 5, 7]]
print("reached the end")
