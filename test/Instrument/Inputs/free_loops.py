"""Says for each residual variant whether one of its loops touches memory and has no slow path."""

import re
import sys
from pathlib import Path


def reachable(edges: dict[str, list[str]], start: str) -> set[str]:
    seen: set[str] = set()
    work = list(edges[start])
    while work:
        if (block := work.pop()) not in seen:
            seen.add(block)
            work += edges[block]
    return seen


def has_free_loop(body: str) -> bool:
    parts = re.split(r"^(\d+):.*$", body, flags=re.MULTILINE)
    code = dict(zip(parts[1::2], parts[2::2], strict=True))
    edges = {block: re.findall(r"label %(\d+)", text) for block, text in code.items()}
    ahead = {block: reachable(edges, block) for block in code}
    for block in code:
        loop = {other for other in ahead[block] if block in ahead[other]}
        exits = {(inside, to) for inside in loop for to in edges[inside] if to not in loop}
        text = "".join(code[inside] for inside in loop)
        if " = load " in text and "__gpubounds_inspect" not in text and len(exits) == 1:
            return True
    return False


VARIANT = r"^define [^\n]*_residual_\d+_(\w+)\((.*?)^}"
for name, body in re.findall(VARIANT, Path(sys.argv[1]).read_text(), re.MULTILINE | re.DOTALL):
    print(f"{name}: {'free' if has_free_loop(body) else 'checked'}")
