"""usage: train.py PROCESSES ROUNDS

Trains with nvcc's build and with the checked one, in turns, and prints the best times of 100 steps.
Fails unless all arrive at the same weights.
"""

import hashlib
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from torch.utils import cpp_extension

HERE = Path(__file__).resolve().parent
extension: Any = None


def build(way: str) -> None:
    global extension
    load = cpp_extension.load
    if way == "checked":
        import gpubounds.torch

        load = gpubounds.torch.load
    extension = load(way, [str(HERE / "Bindings.cpp"), str(HERE / "Extension.cu")])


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


def main(processes: int, rounds: int) -> None:
    # The adapter cannot be taken out of a process again.
    ways = ["plain", "checked"] * processes
    workers = [(way, ProcessPoolExecutor(1, get_context("spawn"))) for way in ways]
    for built in [worker.submit(build, way) for way, worker in workers]:
        built.result()
    for shape in ((4096, 1024), (64, 64)):
        runs = [(way, *each.submit(train, *shape).result()) for way, each in workers * rounds]
        assert len({weights for _, weights, _ in runs}) == 1, runs
        plain, checked = (
            min(seconds for way, _, seconds in runs if way == wanted)
            for wanted in ("plain", "checked")
        )
        print(f"{shape}: equal weights; {1000 * plain:.1f} ms plain, {checked / plain:.3f}x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
