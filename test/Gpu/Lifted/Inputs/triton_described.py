"""Runs the benchmark's kernels that take descriptors, with the overrun that is named, if any."""

import hashlib
import sys
from pathlib import Path

import torch
import triton
from triton.tools.tensor_descriptor import TensorDescriptor

sys.path.append(str(Path(__file__).parents[3] / "Bench/Inputs"))

import triton_descriptors as kernels

MISTAKE = sys.argv[1]
torch.manual_seed(0)
triton.set_allocator(lambda size, *_: torch.empty(size, device="cuda", dtype=torch.int8))


def noise(*shape):
    return torch.randn(*shape, device="cuda", dtype=torch.float16)


def described(tensor, *box, more_rows=0):
    rows, columns = tensor.shape
    return TensorDescriptor(tensor, [rows + more_rows, columns], [columns, 1], list(box))


def show(tensor):
    print(hashlib.sha256(tensor.cpu().numpy().tobytes()).hexdigest())


a, b, c = noise(200, 320), noise(320, 256), noise(200, 256)
left = described(a, 128, 64, more_rows=MISTAKE == "on-host")
kernels.described_matmul[2, 2](left, described(b, 64, 128), described(c, 128, 128), 320, 128, 64)
show(c)
kernels.describing_matmul[2, 2](a, b, c, 200 + (MISTAKE == "on-device"), 256, 320, 128, 64)
show(c)
tensors = [noise(512, 64) for _ in range(4)]
kernels.described_attention[4, 2](*(described(t, 64, 64) for t in tensors), 256, 64)
show(tensors[-1])
