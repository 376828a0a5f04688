"""A step of training whose compiled lookup, or whose Triton kernel, gets a bad index."""

import sys

import torch
import torch._inductor.config
import triton
import triton.language as tl

torch._inductor.config.assert_indirect_indexing = False


@triton.jit
def embed(table, tokens, out, WIDTH: tl.constexpr):
    row, column = tl.program_id(0), tl.arange(0, WIDTH)
    token = tl.load(tokens + row)
    vector = tl.load(table + token * WIDTH + column)
    tl.store(out + row * WIDTH + column, vector)


@torch.compile
def look_up(table, tokens):
    return table[tokens] * 2


table = torch.randn(50257, 512, device="cuda")
tokens = torch.tensor([11, 50257, 7], device="cuda")
if sys.argv[1:] == ["compiled"]:
    out = look_up(table, tokens)
else:
    out = torch.empty(3, 512, device="cuda")
    embed[(3,)](table, tokens, out, WIDTH=512)
print(out.sum().item())
