"""Triton kernels of the kinds that models use. They compile without a GPU or PyTorch."""

import triton
import triton.language as tl


@triton.jit
def gated(x, gate, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gate + i, mask=i < n).to(tl.float32)
    tl.store(out + i, tl.load(x + i, mask=i < n) * g * tl.sigmoid(g), mask=i < n)


@triton.jit
def softmax(x, out, stride, rows, n, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=2):
        values = tl.load(x + row * stride + column, mask=column < n, other=-float("inf"))
        powers = tl.exp(values - tl.max(values, 0))
        tl.store(out + row * stride + column, powers / tl.sum(powers, 0), mask=column < n)


@triton.jit
def layer_norm(x, out, weight, bias, stride, n, BLOCK: tl.constexpr):
    x += tl.program_id(0) * stride
    out += tl.program_id(0) * stride
    total, squares = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK], tl.float32)
    for first in range(0, n, BLOCK):
        column = first + tl.arange(0, BLOCK)
        value = tl.load(x + column, mask=column < n, other=0.0).to(tl.float32)
        total += value
        squares += value * value
    mean = tl.sum(total, 0) / n
    scale = tl.rsqrt(tl.sum(squares, 0) / n - mean * mean + 1e-5)
    for first in range(0, n, BLOCK):
        column = first + tl.arange(0, BLOCK)
        inside = column < n
        normal = (tl.load(x + column, mask=inside, other=0.0) - mean) * scale
        shifted = normal * tl.load(weight + column, inside) + tl.load(bias + column, inside)
        tl.store(out + column, shifted, mask=inside)


@triton.jit
def rms_norm_backward(dy, x, weight, dx, dw, rows, each, n, BLOCK: tl.constexpr):
    part = tl.program_id(0).to(tl.int64)
    column = tl.arange(0, BLOCK)
    inside = column < n
    w = tl.load(weight + column, mask=inside, other=0.0)
    total = tl.zeros([BLOCK], tl.float32)
    for row in range(part * each, min((part + 1) * each, rows)):
        value = tl.load(x + row * n + column, mask=inside, other=0.0).to(tl.float32)
        slope = tl.load(dy + row * n + column, mask=inside, other=0.0).to(tl.float32)
        scale = tl.rsqrt(tl.sum(value * value, 0) / n + 1e-5)
        along = tl.sum(slope * w * value, 0) * scale * scale / n
        tl.store(dx + row * n + column, (slope * w - along * value) * scale, mask=inside)
        total += slope * value * scale
    tl.store(dw + part * n + column, total, mask=inside)


@triton.jit
def matmul(a, b, c, m, n, k, a_stride, b_stride, c_stride, TILE: tl.constexpr, STEP: tl.constexpr):
    """Tiles are taken in groups of 8 rows, which share the cache."""
    tiles_down, per_group = tl.cdiv(m, TILE), 8 * tl.cdiv(n, TILE)
    first = tl.program_id(0) // per_group * 8
    height = min(tiles_down - first, 8)
    rows = (first + tl.program_id(0) % per_group % height) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(0) % per_group // height * TILE + tl.arange(0, TILE)
    inner = tl.arange(0, STEP)
    left = a + (rows % m)[:, None] * a_stride + inner[None, :]
    right = b + inner[:, None] * b_stride + (columns % n)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for step in range(tl.cdiv(k, STEP)):
        total = tl.dot(
            tl.load(left, mask=inner[None, :] < k - step * STEP, other=0.0),
            tl.load(right, mask=inner[:, None] < k - step * STEP, other=0.0),
            total,
        )
        left += STEP
        right += STEP * b_stride
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(c + rows[:, None] * c_stride + columns[None, :], total, mask=inside)


@triton.jit
def batched_matmul(a, b, c, m, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    """It has no masks, so the sizes must be whole tiles."""
    batch = tl.program_id(2)
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    left = a + batch * m * k + rows * k + tl.arange(0, STEP)[None, :]
    right = b + batch * k * n + tl.arange(0, STEP)[:, None] * n + columns
    total = tl.zeros((TILE, TILE), tl.float32)
    for _ in range(0, k, STEP):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += STEP
        right += STEP * n
    tl.store(c + batch * m * n + rows * n + columns, total)


@triton.jit
def attend(query, keys, values, is_seen, most, weight, total):
    scores = tl.where(is_seen, tl.dot(query, tl.trans(keys)) * 0.18, -1e30)
    higher = tl.maximum(most, tl.max(scores, 1))
    powers, fade = tl.exp2(scores - higher[:, None]), tl.exp2(most - higher)
    total = tl.dot(powers.to(tl.float16), values, total * fade[:, None])
    return higher, weight * fade + tl.sum(powers, 1), total


@triton.jit
def nothing_seen(ROWS: tl.constexpr, DEPTH: tl.constexpr):
    most = tl.full((ROWS,), -1e30, tl.float32)
    return most, tl.zeros((ROWS,), tl.float32), tl.zeros((ROWS, DEPTH), tl.float32)


@triton.jit
def attention(q, k, v, out, batch_stride, head_stride, heads, n, ROWS: tl.constexpr):
    head = tl.program_id(1)
    start = (head // heads).to(tl.int64) * batch_stride + (head % heads).to(tl.int64) * head_stride
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    depth = tl.arange(0, 64)[None, :]
    query = tl.load(q + start + rows * 64 + depth, mask=rows < n, other=0.0)
    most, weight, total = nothing_seen(ROWS, 64)
    for first in range(0, min((tl.program_id(0) + 1) * ROWS, n), 64):
        past = first + tl.arange(0, 64)
        at, inside = start + past[:, None] * 64 + depth, past[:, None] < n
        keys, values = tl.load(k + at, inside, other=0.0), tl.load(v + at, inside, other=0.0)
        most, weight, total = attend(query, keys, values, past <= rows, most, weight, total)
    tl.store(out + start + rows * 64 + depth, total / weight[:, None], mask=rows < n)


@triton.jit
def packed_attention(q, k, v, out, starts, stride, ROWS: tl.constexpr):
    start = tl.load(starts + tl.program_id(2))
    n = tl.load(starts + tl.program_id(2) + 1) - start
    if tl.program_id(0) * ROWS >= n:
        return
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    depth = tl.program_id(1) * 64 + tl.arange(0, 64)[None, :]
    query = tl.load(q + (start + rows) * stride + depth, mask=rows < n, other=0.0)
    most, weight, total = nothing_seen(ROWS, 64)
    for first in range(0, n, 64):
        past = first + tl.arange(0, 64)
        at, inside = (start + past[:, None]) * stride + depth, past[:, None] < n
        keys, values = tl.load(k + at, inside, other=0.0), tl.load(v + at, inside, other=0.0)
        most, weight, total = attend(query, keys, values, past[None, :] < n, most, weight, total)
    tl.store(out + (start + rows) * stride + depth, total / weight[:, None], mask=rows < n)


@triton.jit
def paged_attention(q, k, v, out, pages, lengths, most_pages, heads, PAGE: tl.constexpr):
    """Each program decodes a token for the 16 query heads that share a head of the cache."""
    request, head = tl.program_id(0), tl.program_id(1)
    depth = tl.arange(0, 128)[None, :]
    own = ((request * heads + head) * 16 + tl.arange(0, 16)[:, None]) * 128 + depth
    query, n = tl.load(q + own), tl.load(lengths + request)
    most, weight, total = nothing_seen(16, 128)
    for index in range(tl.cdiv(n, PAGE)):
        page = tl.load(pages + request * most_pages + index).to(tl.int64)
        slot = tl.arange(0, PAGE)
        at = ((page * PAGE + slot[:, None]) * heads + head) * 128 + depth
        is_seen = (index * PAGE + slot < n)[None, :]
        most, weight, total = attend(
            query, tl.load(k + at), tl.load(v + at), is_seen, most, weight, total
        )
    tl.store(out + own, total / weight[:, None])


@triton.jit
def store_in_cache(key, value, keys, values, slots, width, BLOCK: tl.constexpr):
    token = tl.program_id(0)
    slot = tl.load(slots + token)
    if slot >= 0:
        column = tl.arange(0, BLOCK)
        inside = column < width
        source, target = token * width + column, slot * width + column
        tl.store(keys + target, tl.load(key + source, inside), inside)
        tl.store(values + target, tl.load(value + source, inside), inside)


@triton.jit
def embedding(table, tokens, out, n, width, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    token = tl.load(tokens + row, mask=row < n, other=0)
    inside = (row < n) & (column < width)
    tl.store(out + row * width + column, tl.load(table + token * width + column, inside), inside)


@triton.jit
def count_keys(keys, counts, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(counts + tl.load(keys + i, i < n, other=0), 1, mask=i < n, sem="relaxed")


@triton.jit
def rotate(q, angles, positions, HEADS: tl.constexpr, HALF: tl.constexpr):
    column = tl.arange(0, HALF)[None, :]
    row = angles + tl.load(positions + tl.program_id(0)) * 2 * HALF + column
    cosine, sine = tl.load(row), tl.load(row + HALF)
    at = q + (tl.program_id(0) * HEADS + tl.arange(0, HEADS)[:, None]) * 2 * HALF + column
    first, second = tl.load(at), tl.load(at + HALF)
    tl.store(at, first * cosine - second * sine)
    tl.store(at + HALF, second * cosine + first * sine)


@triton.jit
def cross_entropy(logits, labels, losses, n, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    label = tl.load(labels + row)
    if label == -100:
        tl.store(losses + row, 0.0)
        return
    most, total = -float("inf"), 0.0
    for first in range(0, n, BLOCK):
        column = first + tl.arange(0, BLOCK)
        values = tl.load(logits + row * n + column, column < n, other=-float("inf")).to(tl.float32)
        higher = tl.maximum(most, tl.max(values, 0))
        total = total * tl.exp(most - higher) + tl.sum(tl.exp(values - higher), 0)
        most = higher
    tl.store(losses + row, most + tl.log(total) - tl.load(logits + row * n + label))


@triton.jit
def expert_matmul(
    x, weights, out, order, experts, n, k, routes, TOP: tl.constexpr, TILE: tl.constexpr
):
    """`order` has the routes sorted by expert, and padded to whole tiles."""
    route = tl.load(order + tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None]
    expert = tl.load(experts + tl.program_id(0)).to(tl.int64)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    inner = tl.arange(0, 64)
    left = x + route // TOP * k + inner[None, :]
    right = weights + expert * n * k + (columns % n) * k + inner[:, None]
    total = tl.zeros((TILE, TILE), tl.float32)
    for done in range(0, k, 64):
        total = tl.dot(
            tl.load(left, mask=(route < routes) & (inner[None, :] < k - done), other=0.0),
            tl.load(right, mask=inner[:, None] < k - done, other=0.0),
            total,
        )
        left += 64
        right += 64
    tl.store(out + route * n + columns, total, mask=(route < routes) & (columns < n))


@triton.jit
def combine_experts(results, places, shares, out, width, TOP: tl.constexpr, BLOCK: tl.constexpr):
    token = tl.program_id(0)
    column = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.float32)
    for choice in tl.static_range(TOP):
        place = tl.load(places + token * TOP + choice)
        share = tl.load(shares + token * TOP + choice)
        total += share * tl.load(results + place * width + column, mask=column < width)
    tl.store(out + token * width + column, total, mask=column < width)
