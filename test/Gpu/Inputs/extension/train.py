"""usage: train.py plain|checked. Prints a hash of the weights, and the time of 100 steps."""

import hashlib
import sys
import time
from pathlib import Path
from typing import Any

import torch
from torch.utils import cpp_extension

HERE = Path(__file__).resolve().parent
load = cpp_extension.load
if sys.argv[1] == "checked":
    import gpubounds.torch

    load = gpubounds.torch.load
extension = load(sys.argv[1], [str(HERE / "Bindings.cpp"), str(HERE / "Extension.cu")])


def leaky(x: torch.Tensor, sign: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    extension.leaky_into(x, sign, y, 0)
    return y


class Leaky(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: torch.Tensor) -> torch.Tensor:
        context.save_for_backward(x)
        return leaky(x, x)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> torch.Tensor:
        return leaky(gradient.contiguous(), context.saved_tensors[0])


def train(batch: int, width: int) -> tuple[str, float]:
    torch.manual_seed(0)
    table = torch.randn(10000, width, device="cuda")
    batches = torch.randint(10000, (100, batch), device="cuda")
    layers = torch.nn.ModuleList(torch.nn.Linear(width, width) for _ in range(4)).cuda()
    optimiser = torch.optim.SGD(layers.parameters(), lr=0.1)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for rows in batches:
        x = target = extension.pick_rows(table, rows)
        for layer in layers:
            x = Leaky.apply(layer(x))
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(x, target).backward()
        optimiser.step()
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    weights = b"".join(each.detach().cpu().numpy().tobytes() for each in layers.parameters())
    return hashlib.sha256(weights).hexdigest(), seconds


for shape in ((4096, 1024), (64, 64)):
    hashes, times = zip(*(train(*shape) for _ in range(7)), strict=True)
    print(shape, *sorted(set(hashes)))
    print(f"{sys.argv[1]} {shape}: {1000 * min(times):.1f} ms at best", file=sys.stderr)
