"""Runs right Triton and Inductor kernels at ragged sizes, and prints a hash of each result."""

import hashlib

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def add(x, y, out, n):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(out + i, tl.load(x + i, mask=i < n) * 3 + tl.load(y + i, mask=i < n), mask=i < n)


@triton.jit
def softmax(x, out, stride, n):
    at = tl.program_id(0) * stride + tl.arange(0, 1024)
    inside = tl.arange(0, 1024) < n
    row = tl.load(x + at, mask=inside, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, powers / tl.sum(powers, 0), mask=inside)


@triton.jit(debug=True)
def scatter(keys, counts, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    key = tl.load(keys + i, mask=i < n, other=0)
    tl.device_assert(key >= 0, "a key is negative")
    tl.atomic_add(counts + key, 1, mask=i < n)


@triton.jit
def waves(x, out, n):
    """The sine of a large number takes a table and a local array."""
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    angle = tl.load(x + i, mask=i < n, other=0) * 1e9
    tl.store(out + i, tl.cumsum(tl.sin(angle), 0) + tl.rand(7, i), mask=i < n)


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    inner = tl.arange(0, 64)
    left = a + (rows % m)[:, None] * k + inner[None, :]
    right = b + inner[:, None] * n + (columns % n)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for done in range(0, k, 64):
        total = tl.dot(
            tl.load(left, mask=inner[None, :] < k - done, other=0.0),
            tl.load(right, mask=inner[:, None] < k - done, other=0.0),
            total,
        )
        left += 64
        right += 64 * n
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(c + rows[:, None] * n + columns[None, :], total, mask=inside)


@triton.jit
def attention(q, k, v, out, n):
    rows = tl.program_id(0) * 64 + tl.arange(0, 64)
    depth = tl.arange(0, 64)[None, :]
    query = tl.load(q + rows[:, None] * 64 + depth, mask=rows[:, None] < n, other=0.0)
    most = tl.full((64,), -float("inf"), tl.float32)
    weight = tl.zeros((64,), tl.float32)
    total = tl.zeros((64, 64), tl.float32)
    for first in range(0, n, 64):
        keys = first + tl.arange(0, 64)
        at, inside = keys[:, None] * 64 + depth, keys[:, None] < n
        scores = tl.dot(query, tl.trans(tl.load(k + at, mask=inside, other=0.0)))
        scores = tl.where(keys[None, :] < n, scores, -float("inf"))
        higher = tl.maximum(most, tl.max(scores, 1))
        powers, fade = tl.exp2(scores - higher[:, None]), tl.exp2(most - higher)
        weight = weight * fade + tl.sum(powers, 1)
        values = tl.load(v + at, mask=inside, other=0.0)
        total = tl.dot(powers.to(tl.float16), values, total * fade[:, None])
        most = higher
    tl.store(out + rows[:, None] * 64 + depth, total / weight[:, None], mask=rows[:, None] < n)


@triton.jit
def tile_sums(tiles, out):
    rows = tl.program_id(0) * 32
    tl.store(out + rows + tl.arange(0, 32), tl.sum(tiles.load([rows, 0]), 1))


def show(name, tensor):
    data = tensor.detach().contiguous().cpu().view(torch.uint8).numpy()
    print(name, hashlib.sha256(data).hexdigest())


def noise(*shape, dtype=torch.float32):
    return torch.randn(*shape, device="cuda", dtype=dtype)


def main():
    torch.manual_seed(1)
    for n in (4096, 3001):
        add[(4,)](noise(n), noise(n), out := noise(n), n)
        show("add", out)
    words = triton.reinterpret(noise(1024).view(torch.int32), tl.float32)
    add[(1,)](words, words, out := noise(1024), 1024)
    show("reinterpreted", out)
    x = noise(33, 800, dtype=torch.float16)[:, :781]
    softmax[(33,)](x, out := noise(33, 800), 800, 781)
    show("softmax", out)
    keys = torch.randint(0, 77, (1000,), device="cuda")
    scatter[(8,)](keys, out := torch.zeros(77, device="cuda", dtype=torch.int32), 1000)
    show("scatter", out)
    waves[(4,)](noise(500), out := noise(500), 500)
    show("waves", out)
    for m, n, k, tile in ((512, 512, 1024, 128), (200, 144, 336, 64), (77, 51, 93, 32)):
        a, b = noise(m, k, dtype=torch.float16), noise(k, n, dtype=torch.float16)
        grid = triton.cdiv(m, tile), triton.cdiv(n, tile)
        matmul[grid](a, b, out := noise(m, n), m, n, k, tile, num_stages=3)
        show("matmul", out)
    attention[(8,)](*noise(3, 500, 64, dtype=torch.float16), out := noise(500, 64), 500)
    show("attention", out)
    tile_sums[(4,)](TensorDescriptor.from_tensor(noise(128, 64), [32, 64]), out := noise(128))
    show("tile_sums", out)

    @torch.compile(
        dynamic=True, options={"triton.autotune_pointwise": False, "deterministic": True}
    )
    def model(table, tokens):
        hidden = torch.nn.functional.layer_norm(table[tokens], table.shape[1:])
        hidden = torch.nn.functional.pad(torch.nn.functional.gelu(hidden), (1, 2))
        return torch.cat([hidden.softmax(1), hidden.flip(0).cumsum(1)]).T.contiguous()

    show("model", model(noise(77, 301), keys))


if __name__ == "__main__":
    main()
