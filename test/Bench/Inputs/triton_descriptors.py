"""Kernels that move their tiles through tensor descriptors."""

import triton
import triton.language as tl
from triton_kernels import attend, nothing_seen


@triton.jit
def described_matmul(a, b, c, k, TILE: tl.constexpr, STEP: tl.constexpr):
    """The host has made the descriptors."""
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for inner in range(0, k, STEP):
        total = tl.dot(a.load([row, inner]), b.load([inner, column]), total)
    c.store([row, column], total.to(tl.float16))


@triton.jit
def described_attention(q, k, v, out, n, ROWS: tl.constexpr):
    """The rows of all heads follow each other, and n is a whole number of tiles."""
    head, row = tl.program_id(1) * n, tl.program_id(0) * ROWS
    rows = row + tl.arange(0, ROWS)[:, None]
    query = q.load([head + row, 0])
    most, weight, total = nothing_seen(ROWS, 64)
    for first in range(0, row + ROWS, 64):
        keys, values = k.load([head + first, 0]), v.load([head + first, 0])
        is_seen = first + tl.arange(0, 64) <= rows
        most, weight, total = attend(query, keys, values, is_seen, most, weight, total)
    out.store([head + row, 0], (total / weight[:, None]).to(tl.float16))


@triton.jit
def describing_matmul(a, b, c, m, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    """Each program makes its own descriptors."""
    described_matmul(
        tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, STEP]),
        tl.make_tensor_descriptor(b, [k, n], [n, 1], [STEP, TILE]),
        tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE]),
        k,
        TILE,
        STEP,
    )
