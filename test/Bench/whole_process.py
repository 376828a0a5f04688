#!/usr/bin/env python3
"""What `gpubounds run` costs stock PyTorch, and whether it leaves the results alone."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from processes import call, excerpt

MODELS = str(Path(__file__).resolve().parent / "Inputs/models.py")
TIMEOUT = 300
# By the number of ranks, each workload with the steps of one timing.
STEPS = {
    1: {
        "train-large": 2,
        "train-small": 3,
        "decode-large": 10,
        "decode-small": 100,
        "graph-1000": 10,
        "graph-1000-wide": 2,
    },
    2: {"train-large": 1, "train-small": 3},
}
START = [sys.executable, "-c", "import torch; torch.ones(1, device='cuda').item()"]


def models(ranks: int, mode: str) -> list[str]:
    launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}", "--standalone"]
    launcher += ["--local-addr=127.0.0.1"]
    return [sys.executable, *(launcher if ranks > 1 else []), MODELS, mode]


def output_of(command: list[str], options: str = "") -> str:
    done = call(command, TIMEOUT, {"GPUBOUNDS_OPTIONS": options})
    if done.problem or "gpubounds:" in done.output:
        sys.exit(excerpt(done.problem or "an alarm", done.output))
    return done.output


def compare(tool: list[str], ranks: int) -> str:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        # A profiler turns core dumps off, so one run has none.
        outputs = pool.map(
            output_of,
            [
                models(ranks, "digest"),
                *(tool + models(ranks, way) for way in ("digest", "profile")),
            ],
            ["", "", f"json_path={folder}/log"],
        )
        results = [sorted(re.findall(r"^result (\d+) (\w+) (\d+)", each, re.M)) for each in outputs]
        logs = [json.loads(path.read_text()) for path in Path(folder).iterdir()]
    digests = {tuple(line[:2] for line in each) for each in results}
    if len(digests) != 1 or len(results[0]) != ranks:
        sys.exit(f"the results differ: {results}")
    counted = sum(sum(log["launches"].values()) for log in logs)
    seen = sum(int(line[2]) for line in results[-1])
    return (
        f"{ranks} rank{'s' * (ranks > 1)}: the same results; "
        f"{counted} launches counted, {seen} seen by CUPTI"
    )


def ask(worker: subprocess.Popen[str], name: str, count: int) -> float:
    assert worker.stdin and worker.stdout
    print(name, count, file=worker.stdin, flush=True)
    return float(worker.stdout.readline() or sys.exit(f"{name} failed"))


def measure(tool: list[str], ranks: int, pairs: int, rounds: int) -> None:
    """The processes all stay alive and take turns, so that each meets the same noise."""
    workers = [
        subprocess.Popen(
            prefix + models(ranks, "time"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        for prefix in [[], tool] * pairs
    ]
    for name, count in STEPS[ranks].items():
        with ThreadPoolExecutor() as pool:
            list(pool.map(ask, workers, [name] * len(workers), [3] * len(workers)))
        times = [[ask(worker, name, count) for worker in workers] for _ in range(rounds)]
        medians = [statistics.median(own) for own in zip(*times, strict=True)]
        plain, checked = statistics.mean(medians[::2]), statistics.mean(medians[1::2])
        spread = max(medians[::2]) / min(medians[::2])
        print(
            f"{name:<15} ranks {ranks}  {plain * 1e3:9.3f} ms  {checked / plain:.3f}x  "
            f"plain processes differ by {spread:.3f}x",
            flush=True,
        )
    for worker in workers:
        worker.communicate(timeout=TIMEOUT)


def measure_start(tool: list[str], rounds: int) -> None:
    times = [[call(way + START, TIMEOUT) for way in ([], tool)] for _ in range(rounds)]
    if failed := [done for pair in times for done in pair if done.problem]:
        sys.exit(excerpt(str(failed[0].problem), failed[0].output))
    plain, checked = (min(done.wall_seconds for done in own) for own in zip(*times, strict=True))
    print(f"start-up {plain:.2f} s, {checked - plain:+.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="build or install folder")
    parser.add_argument("--compare", action="store_true", help="compare results, and time nothing")
    parser.add_argument("--ranks", type=int, choices=list(STEPS), nargs="*", default=list(STEPS))
    parser.add_argument("--pairs", type=int, default=3, help="of processes")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--starts", type=int, default=4, help="rounds that time the start-up")
    options = parser.parse_args()
    tool = [str(options.build / "bin/gpubounds"), "run", "--"]
    for ranks in options.ranks:
        if options.compare:
            print(compare(tool, ranks), flush=True)
        else:
            measure(tool, ranks, options.pairs, options.rounds)
    if options.starts and not options.compare:
        measure_start(tool, options.starts)


if __name__ == "__main__":
    main()
