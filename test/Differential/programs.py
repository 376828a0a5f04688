"""Builds a batch with and without gpubounds, runs it, and reads what it prints."""

import os
import re
import shlex
import signal
import subprocess
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from random_programs import Toolchain

HERE = Path(__file__).resolve().parent
BUILD_SECONDS = 600
RUN_SECONDS = 120
# Each program reserves gigabytes of a GPU for its threads' stacks.
RUNNING = threading.Semaphore(4)


@dataclass
class Launch:
    variants: list[str] = field(default_factory=list)
    buffers: dict[str, list[str]] = field(default_factory=dict)
    # All else that was printed, and how the program ended if it failed here.
    messages: list[str] = field(default_factory=list)


def attempt(
    command: Sequence[str | Path], seconds: float, stress: bool = False
) -> tuple[str, str | None]:
    """Gives the output, and how the command failed if it did."""
    environment = os.environ | {"GPUBOUNDS_OPTIONS": f"trace=1:solver=0:stress={stress:d}"}
    # In a group of its own, so that a timeout also ends clang's children.
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env=environment,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return process.communicate()[0], "ran out of time"
    return output, f"gave status {process.returncode}" if process.returncode else None


def build(tools: Toolchain, source: Path, level: int, program: Path, checked: bool) -> str | None:
    """Gives what went wrong. A word from gpubounds counts, as the kernels are right."""
    flags = [f"-I{HERE}", *[tools.plugin_flag] * checked]
    if tools.target == "double":
        # The double has no textures, and their header is the largest that clang reads.
        flags.append("-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__")
    command = tools.command(source, level, program, *flags)
    output, failure = attempt(command, BUILD_SECONDS)
    if not failure and "gpubounds:" not in output:
        return None
    shown = output.splitlines()[:20]
    return "\n".join([*shown, f"{shlex.join(map(str, command))} {failure or 'warned'}"])


def parse(output: str, failure: str | None, first: str) -> dict[str, list[Launch]]:
    """What precedes all launches is charged to the first, and what follows them to the last."""
    launches = {first: [current := Launch()]}
    has_begun = False
    for line in output.splitlines():
        if found := re.fullmatch(r"launch (\w+)", line):
            if has_begun:
                launches.setdefault(found[1], []).append(current := Launch())
            has_begun = True
        elif found := re.match(r"gpubounds-trace: (\w+) ", line):
            current.variants.append(found[1])
        elif line.startswith("buffer "):
            _, name, *words = line.split()
            current.buffers[name] = words
        else:
            current.messages.append(line)
    if failure:
        current.messages.append(f"the program {failure}")
    return launches


def run(
    program: Path, floats: str, names: list[str], stress: bool = False
) -> dict[str, list[Launch]]:
    """Starts again after each kernel that ends the program."""
    launches: dict[str, list[Launch]] = {}
    while left := [name for name in names if name not in launches]:
        with RUNNING:
            output, failure = attempt([program, floats, *left], RUN_SECONDS, stress)
        launches |= parse(output, failure, left[0])
    return launches
