"""Writes one element past the first rows of a batch, and so inside its storage."""

from pathlib import Path

import gpubounds
import gpubounds.torch
import torch

HERE = Path(__file__).resolve().parent
extension = gpubounds.torch.load(
    "checked",
    [str(HERE / "Bindings.cpp"), str(HERE / "Extension.cu")],
    extra_cuda_cflags=["--use-clang"],
)
batch = torch.ones(16, 64, device="cuda")
for slack in (0, 1):
    try:
        # A column spans the rows between its elements.
        extension.pick_rows(batch[:, :8], torch.tensor([100], device="cuda"))
        extension.leaky_into(batch[:5], batch[:5], batch[:5], slack)
        gpubounds.check()
        print(f"slack {slack}: no fault")
    except gpubounds.Fault as fault:
        print(f"slack {slack}: {fault}")
