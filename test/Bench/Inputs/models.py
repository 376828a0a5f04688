"""Stock PyTorch for whole_process.py, alone or under torchrun. It knows nothing of gpubounds.

With `time`, it times the workload that each line of its input names. Else it prints a digest of
the results, and with `profile` also the count of kernels that CUPTI has seen.
"""

import contextlib
import hashlib
import itertools
import os
import sys
import time
from collections.abc import Callable

RANK, RANKS = int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))
# NCCL takes two ranks on one GPU only if they seem to be on two hosts.
os.environ |= {"NCCL_HOSTID": f"rank{RANK}", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"

import torch  # noqa: E402
from torch import nn  # noqa: E402

Step = Callable[[], torch.Tensor]
WORDS = 4096


def transformer(width: int, layers: int) -> nn.Module:
    layer = nn.TransformerEncoderLayer(width, width // 64, 4 * width, 0, batch_first=True)
    body = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
    return nn.Sequential(nn.Embedding(WORDS, width), body, nn.Linear(width, WORDS)).cuda()


def training(width: int, layers: int, batch: int, length: int) -> Step:
    model = transformer(width, layers)
    if RANKS > 1:
        model = nn.parallel.DistributedDataParallel(model)
    optimiser = torch.optim.AdamW(model.parameters())
    tokens = (torch.randint(WORDS, (batch, length + 1), device="cuda") + RANK) % WORDS

    def step() -> torch.Tensor:
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(tokens[:, :-1]).flatten(0, 1)
            loss = nn.functional.cross_entropy(scores, tokens[:, 1:].flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.detach()

    return step


def captured(work: Step) -> tuple[torch.cuda.CUDAGraph, torch.Tensor]:
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        return graph, work()


def decoding(width: int, layers: int) -> Step:
    model = transformer(width, layers).bfloat16().eval().requires_grad_(False)
    tokens = torch.randint(WORDS, (8, 32), device="cuda")
    graph, scores = captured(lambda: model(tokens)[:, -1])

    def step() -> torch.Tensor:
        graph.replay()
        tokens.copy_(torch.cat([tokens[:, 1:], scores.argmax(1, keepdim=True)], 1))
        # A server looks at each token before it goes on.
        return tokens[:, -1].cpu()

    return step


def long_graph(count: int = 1024) -> Step:
    x = torch.zeros(count, device="cuda")
    graph, _ = captured(lambda: [x.add_(1) for _ in range(1000)][-1])
    return lambda: graph.replay() or x


WORKLOADS: dict[str, Callable[[], Step]] = {
    "train-large": lambda: training(1024, 4, 64 // RANKS, 512),
    "train-small": lambda: training(256, 4, 4, 32),
    "decode-large": lambda: decoding(2048, 12),
    "decode-small": lambda: decoding(64, 1),
    "graph-1000": long_graph,
    "graph-1000-wide": lambda: long_graph(1 << 22),
}


def serve_timings() -> None:
    steps: dict[str, Step] = {}
    for number in itertools.count():
        # A rank that waited in a collective would keep the GPU busy.
        if RANK == 0:
            store.set(f"request{number}", sys.stdin.readline() or "\n")
        if not (request := store.get(f"request{number}").decode().split()):
            return
        name, count = request
        if name not in steps:
            steps[name] = WORKLOADS[name]()
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(int(count)):
            steps[name]()
        torch.cuda.synchronize()
        if RANK == 0:
            print((time.perf_counter() - start) / int(count), flush=True)


def print_results(is_profiled: bool) -> None:
    torch.use_deterministic_algorithms(True)
    digest = hashlib.sha256()
    with torch.profiler.profile() if is_profiled else contextlib.nullcontext() as profile:
        for name in ("train-small", "decode-small", "graph-1000"):
            step = WORKLOADS[name]()
            for _ in range(4):
                digest.update(step().cpu().numpy().tobytes())
    # The driver makes some copies and fills with kernels of its own.
    kernels = [
        event
        for event in (profile.events() if profile else [])
        if event.device_type == torch.autograd.DeviceType.CUDA
        and not event.is_user_annotation
        and not event.name.lower().startswith(("memcpy", "memset"))
    ]
    sys.stdout.write(f"result {RANK} {digest.hexdigest()} {len(kernels)}\n")


if RANKS > 1:
    store, _, _ = next(torch.distributed.rendezvous("env://"))
    torch.distributed.init_process_group("nccl", store=store, rank=RANK, world_size=RANKS)
else:
    store = torch.distributed.HashStore()
torch.manual_seed(1)
if sys.argv[1] == "time":
    serve_timings()
else:
    print_results(sys.argv[1] == "profile")
if RANKS > 1:
    torch.distributed.destroy_process_group()
