#!/usr/bin/env python3
"""Runs the unit tests and lit: on the double, under sanitizers, and on a GPU if there is one."""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
# An expected failure is a known defect, so it does not count as a pass.
LIT_OUTCOMES = {"PASS": "passed", "UNSUPPORTED": "skipped", "XFAIL": "skipped"}
# These reach each part of the runtime, in a third of the time that all of test/Gpu takes.
SANITIZED = {
    "address": "Launch/driver-launches Launch/graphs Launch/load Memory/host-calls Memory/regions "
    "Checks/loaded-pointers Checks/solver Reports/output",
    "thread": "Launch/graphs Launch/load Checks/solver",
}


def settle(outcomes: Counter[str], status: int) -> Counter[str]:
    """A runner that crashes or finds no test must not look like a success."""
    if not outcomes["failed"] and (status != 0 or not outcomes.total()):
        outcomes["failed"] += 1
    return outcomes


def run_unit(program: str, results: Path) -> Counter[str]:
    command = [program, "--gtest_brief=1", f"--gtest_output=json:{results}"]
    status = subprocess.call(command)
    outcomes: Counter[str] = Counter()
    for suite in json.loads(results.read_text())["testsuites"] if results.exists() else []:
        for test in suite["testsuite"]:
            ran = "passed" if test["result"] == "COMPLETED" else "skipped"
            outcomes["failed" if test.get("failures") else ran] += 1
    return settle(outcomes, status)


def run_lit(lit: str, tests: list[Path], scratch: Path, **params: str | Path) -> Counter[str]:
    results = scratch.with_suffix(".json")
    command = [lit, "-sv", "--no-progress-bar", *map(str, tests), "-o", str(results)]
    command += [f"--param={name}={value}" for name, value in params.items()]
    status = subprocess.call([*command, f"--param=scratch={scratch}"])
    done = json.loads(results.read_text())["tests"] if results.exists() else []
    return settle(Counter(LIT_OUTCOMES.get(test["code"], "failed") for test in done), status)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("build", "unit", "lit", "cmake", "clang", "cuda"):
        parser.add_argument(f"--{name}", required=True)
    args = parser.parse_args()
    scratch = Path(args.build) / "test/scratch"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    tools = {"cmake": args.cmake, "clang": args.clang, "cuda": args.cuda}
    installed = scratch / "install"

    total = run_unit(args.unit, scratch / "unit.json")
    total += run_lit(args.lit, [TESTS], scratch / "double", prefix=args.build, **tools)
    for kind, names in SANITIZED.items():
        print(f"On the double, with the {kind} sanitizer:", flush=True)
        tests = [TESTS / f"Gpu/{name}.cu" for name in names.split()]
        total += run_lit(
            args.lit, tests, scratch / kind, prefix=args.build, sanitizer=kind, **tools
        )
    install = [args.cmake, "--install", args.build, "--prefix", str(installed)]
    subprocess.run(install, stdout=subprocess.DEVNULL, check=False)
    print("test/Gpu on a GPU, from an install tree:", flush=True)
    total += run_lit(
        args.lit, [TESTS / "Gpu"], scratch / "gpu", prefix=installed, target="gpu", **tools
    )
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
