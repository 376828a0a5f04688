"""Launches Triton kernels at the edge of a tensor, and then one element past it."""

import sys

import gpubounds
import torch
import triton
import triton.language as tl

gpubounds.enable()
batch = torch.zeros(16, 64, device="cuda")


@triton.jit
def fill(y, first, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    inside = i < n
    tl.store(y + first + i, 1.0, mask=inside)


@triton.jit
def pick(y, x, index):
    tl.store(y, tl.load(x + tl.load(index)))


@triton.jit
def count(counts, keys):
    tl.atomic_add(counts + tl.load(keys + tl.arange(0, 512)), 0.0)


def edge(name, launch):
    launch(0)
    torch.cuda.synchronize()
    try:
        launch(1)
        torch.cuda.synchronize()
    except gpubounds.Fault as fault:
        origin = str(fault.launched_from).rpartition(":")[2]
        print(f"{name}: {fault.kind} at line {fault.line} from line {origin}")


def index(value):
    return torch.tensor([value], device="cuda")


if sys.argv[1:] == ["storage"]:
    edge("storage", lambda more: fill[(9,)](batch[:5], 0, 1024 + more))
    sys.exit()
edge("past", lambda more: fill[(3,)](batch[:5], 0, 320 + more))
edge("before", lambda more: fill[(1,)](batch[1:5], -more, 3))
edge("strided", lambda more: fill[(3,)](batch[:5, :3], 0, 4 * 64 + 3 + more))
edge("keyword", lambda more: fill[(1,)](n=64 + more, first=0, y=batch[2]))
edge("loaded", lambda more: pick[(1,)](batch[0], batch[3], index(63 + more)))
# Two views start at one address, and the wider counts.
edge("aliased", lambda more: pick[(1,)](batch[0], batch[:2], index(127 + more)))
# The addresses go through shared memory.
edge("staged", lambda more: count[(1,)](batch[1], index(63 + more).int().repeat(512)))
if not batch[5:].any():
    print("the rest of the batch is untouched")
