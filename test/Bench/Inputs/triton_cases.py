"""Times Triton's and Inductor's kernels. It takes and prints what Harness.cu does."""

import hashlib
import sys
import time
from collections.abc import Callable

import torch
import triton_descriptors as with_maps
import triton_kernels as kernels
from torch.nn import functional
from triton import cdiv, set_allocator
from triton.tools.tensor_descriptor import TensorDescriptor

CASES: dict[str, Callable[[], Callable[[], torch.Tensor]]] = {}


def case(make):
    """A case gives a function that launches, and returns the result."""
    CASES[make.__name__.replace("_", "-")] = make
    return make


def noise(*shape, dtype=torch.float16):
    return torch.randn(*shape, device="cuda", dtype=dtype)


def picks(limit, *shape, dtype=torch.int32):
    return torch.randint(0, limit, shape, device="cuda", dtype=dtype)


def launch(kernel, grid, result, *arguments, **options):
    def run():
        kernel[grid](*arguments, **options)
        return result

    return run


def compiled(function, *arguments, dynamic=False):
    # Tuning by time would give each process other kernels.
    options = {"triton.autotune_pointwise": False, "deterministic": True}
    fused = torch.compile(function, dynamic=dynamic, options=options)
    return lambda: fused(*arguments)


@case
def triton_gated():
    n = 50_000_000
    x, gate, out = noise(n), noise(n), noise(n)
    return launch(kernels.gated, (cdiv(n, 1024),), out, x, gate, out, n, 1024)


@case
def triton_softmax():
    x, out = (noise(40_000, 1008, dtype=torch.float32) for _ in range(2))
    return launch(kernels.softmax, (1056,), out, x, out, 1008, 40_000, 1000, 1024)


@case
def triton_layer_norm():
    x, out, n = noise(16384, 5120), noise(16384, 5120), 5120
    return launch(kernels.layer_norm, (16384,), out, x, out, noise(n), noise(n), n, n, 2048)


@case
def triton_rms_norm_backward():
    rows, n, parts = 16000, 3072, 528
    dy, x, dx, dw = noise(rows, n), noise(rows, n), noise(rows, n), noise(parts, n).float()
    arguments = dy, x, noise(n), dx, dw, rows, cdiv(rows, parts), n, 4096
    return launch(kernels.rms_norm_backward, (parts,), dx, *arguments, num_warps=8)


@case
def triton_matmul():
    m, n, k = 4000, 4096, 4112
    a, b, c = noise(m, k), noise(k, n), noise(m, n)
    grid = (cdiv(m, 128) * cdiv(n, 128),)
    return launch(kernels.matmul, grid, c, a, b, c, m, n, k, k, n, n, 128, 64, num_stages=3)


@case
def triton_batched_matmul():
    a, b, c = (noise(48, 1024, 1024) for _ in range(3))
    arguments = a, b, c, 1024, 1024, 1024, 128, 64
    return launch(kernels.batched_matmul, (8, 8, 48), c, *arguments, num_stages=3)


@case
def triton_attention():
    n = 4000
    q, k, v, out = (noise(2, 16, n, 64) for _ in range(4))
    arguments = q, k, v, out, q.stride(0), q.stride(1), 16, n, 64
    return launch(kernels.attention, (cdiv(n, 64), 32), out, *arguments)


def described(tensor, *box):
    return TensorDescriptor.from_tensor(tensor, list(box))


@case
def triton_described_matmul():
    m, n, k = 4000, 4096, 4112
    a, b, c = noise(m, k), noise(k, n), noise(m, n)
    maps = described(a, 128, 64), described(b, 64, 128), described(c, 128, 128)
    return launch(with_maps.described_matmul, (cdiv(m, 128), cdiv(n, 128)), c, *maps, k, 128, 64)


@case
def triton_describing_matmul():
    set_allocator(lambda size, *_: torch.empty(size, device="cuda", dtype=torch.int8))
    m, n, k = 4000, 4096, 4112
    a, b, c = noise(m, k), noise(k, n), noise(m, n)
    grid = cdiv(m, 128), cdiv(n, 128)
    return launch(with_maps.describing_matmul, grid, c, a, b, c, m, n, k, 128, 64)


@case
def triton_described_attention():
    heads, n = 32, 4096
    tensors = [noise(heads * n, 64) for _ in range(4)]
    maps = [described(tensor, 64, 64) for tensor in tensors]
    return launch(with_maps.described_attention, (n // 64, heads), tensors[-1], *maps, n, 64)


@case
def triton_packed_attention():
    starts = functional.pad((picks(1000, 32) + 24).cumsum(0), (1, 0)).int()
    q, k, v, out = (noise(int(starts[-1]), 16 * 64) for _ in range(4))
    return launch(kernels.packed_attention, (16, 16, 32), out, q, k, v, out, starts, 1024, 64)


@case
def triton_paged_attention():
    q, out = noise(128, 4, 16, 128), noise(128, 4, 16, 128)
    k, v = noise(4096, 64, 4, 128), noise(4096, 64, 4, 128)
    pages, lengths = torch.randperm(4096, device="cuda").int(), picks(1024, 128) + 1024
    arguments = q, k, v, out, pages, lengths, 32, 4, 64
    return launch(kernels.paged_attention, (128, 4), out, *arguments)


@case
def triton_store_in_cache():
    key, value, keys, values = (noise(rows, 1024) for rows in (50_000, 50_000, 65536, 65536))
    slots = torch.randperm(65536, device="cuda")[:50_000] - 100
    arguments = key, value, keys, values, slots, 1024, 1024
    return launch(kernels.store_in_cache, (50_000,), keys, *arguments)


@case
def triton_embedding():
    n, out = 100_000, noise(100_000, 768)
    arguments = noise(50257, 768), picks(50257, n), out, n, 768, 16, 256
    return launch(kernels.embedding, (cdiv(n, 16), 3), out, *arguments)


@case
def triton_count_keys():
    n, counts = 12_000_000, picks(1, 1 << 20)
    return launch(kernels.count_keys, (cdiv(n, 512),), counts, picks(1 << 20, n), counts, n, 512)


@case
def triton_rotate():
    q, angles = noise(24000, 32, 128), noise(8192, 128) / 2
    return launch(kernels.rotate, (24000,), q, q, angles, picks(8192, 24000), 32, 64)


@case
def triton_cross_entropy():
    labels, losses = picks(32000, 6000, dtype=torch.int64), noise(6000, dtype=torch.float32)
    labels[::7] = -100
    arguments = noise(6000, 32000), labels, losses, 32000, 2048
    return launch(kernels.cross_entropy, (6000,), losses, *arguments)


@case
def triton_expert_matmul():
    routes, n, k = 16384, 2048, 2048
    chosen = picks(16, routes)
    groups = [(chosen == expert).nonzero()[:, 0] for expert in range(16)]
    padded = [functional.pad(group, (0, -len(group) % 128), value=routes) for group in groups]
    experts = [expert for expert, group in enumerate(padded) for _ in range(len(group) // 128)]
    out, order = noise(routes, n), torch.cat(padded).int()
    arguments = noise(routes // 2, k), noise(16, n, k), out, order, torch.tensor(experts).cuda()
    grid = len(experts), n // 128
    return launch(kernels.expert_matmul, grid, out, *arguments, n, k, routes, 2, 128, num_stages=3)


@case
def triton_combine_experts():
    out, places = noise(16384, 2048), torch.randperm(65536, device="cuda").int()
    arguments = noise(65536, 2048), places, noise(65536, dtype=torch.float32), out, 2048, 4, 1024
    return launch(kernels.combine_experts, (16384, 2), out, *arguments)


@case
def inductor_norm():
    def block(x, skip, weight):
        return functional.gelu(functional.layer_norm(x + skip, weight.shape, weight))

    return compiled(block, noise(60_000, 1280), noise(60_000, 1280), noise(1280), dynamic=True)


@case
def inductor_embedding():
    def embed(table, places, tokens):
        return functional.rms_norm(table[tokens] + places, table.shape[1:])

    return compiled(embed, noise(50257, 1024), noise(1024, 1024), picks(50257, 128, 1024).long())


@case
def inductor_masked_softmax():
    def weigh(scores, is_hidden):
        return (scores * 0.125).masked_fill(is_hidden, -1e4).softmax(-1)

    return compiled(weigh, noise(16, 16, 700, 700), picks(4, 16, 1, 1, 700) == 0)


@case
def inductor_loss():
    def loss(logits, labels):
        return functional.cross_entropy(logits.float(), labels, reduction="none")

    return compiled(loss, noise(6000, 32003), picks(32003, 6000).long())


@case
def inductor_rotary():
    def turn(q, cosine, sine):
        first, second = q.chunk(2, -1)
        return (q * cosine + torch.cat([-second, first], -1) * sine).transpose(1, 2).contiguous()

    q = noise(12, 2000, 32, 128)
    return compiled(turn, q, noise(2000, 1, 128), noise(2000, 1, 128), dynamic=True)


@case
def inductor_pooling():
    def pool(x):
        return functional.max_pool2d(x.relu(), 3, stride=2, padding=1)

    return compiled(pool, noise(128, 64, 112, 112))


def batch_microseconds(run, launches):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # The launches queue up behind this, so the host's speed does not count.
    torch.cuda._sleep(3_000_000)
    start.record()
    for _ in range(launches):
        run()
    end.record()
    end.synchronize()
    return 1000 * start.elapsed_time(end) / launches


def main():
    if "--list" in sys.argv:
        print(*CASES, sep="\n")
        return
    is_quick = "--quick" in sys.argv
    print("device", torch.cuda.get_device_name(), flush=True)
    for name in [word for word in sys.argv[1:] if not word.startswith("--")] or CASES:
        torch.manual_seed(1)
        run = CASES[name]()
        torch.cuda.synchronize()
        print("begin", name, flush=True)
        began = time.perf_counter()
        result = run()
        torch.cuda.synchronize()
        print("first", name, time.perf_counter() - began, flush=True)
        # Any changed bit changes this, and it is quicker than a hash of it all.
        words = result.view(torch.int16).flatten().long()
        digest = (words * (torch.arange(len(words), device="cuda") * 2 + 1)).sum().item()
        figure = min(batch_microseconds(run, 1 if is_quick else 10) for _ in range(5))
        checksum = hashlib.sha256(str(digest).encode()).hexdigest()[:16]
        print("result", name, "kernel", figure, checksum, flush=True)


if __name__ == "__main__":
    main()
