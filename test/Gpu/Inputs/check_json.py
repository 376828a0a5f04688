"""Checks the JSON Lines that output.cu leaves in a folder."""

import json
import sys
from pathlib import Path

(log,) = Path(sys.argv[1]).glob("out.*.jsonl")
fault, summary = map(json.loads, log.read_text(encoding="utf-8").splitlines())

assert log.name == f"out.{fault['pid']}.jsonl"
assert (fault["version"], fault["kind"], fault["access"]) == (1, "out-of-bounds", "write")
assert fault["source"].endswith('// "é\\ and a tab:\t.'), fault["source"]
assert fault["file"].endswith("output.cu")
assert fault["thread"] == [0, 0, 0]
assert fault["object"] == {"name": "Y", "memory": "device memory", "offset": 16, "bytes": 16}
assert fault["allocated"]["stack"][1].startswith("main at ")
assert fault["launched"]["lines"]
assert "gpubounds: out-of-bounds" in fault["text"]
assert summary["kind"] == "summary"
assert summary["launches"]["original"] == 2
