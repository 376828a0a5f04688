"""Runs other programs, under a time limit."""

import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


class CommandError(Exception):
    pass


@dataclass(frozen=True)
class Finished:
    # None if it ran out of time.
    status: int | None
    output: str


def attempt(command: Sequence[str | Path], seconds: float, feed: str = "") -> Finished:
    # In a group of its own, so that a timeout also ends clang's children.
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(feed, timeout=seconds)[0]
            return Finished(process.returncode, output)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return Finished(None, process.communicate()[0])
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise


def output_of(command: Sequence[str | Path], seconds: float, feed: str = "") -> str:
    done = attempt(command, seconds, feed)
    if done.status != 0:
        ending = "ran out of time" if done.status is None else f"gave status {done.status}"
        lines = [line for line in done.output.splitlines() if ": remark: " not in line]
        raise CommandError("\n".join([f"{shlex.join(map(str, command))} {ending}", *lines[-40:]]))
    return done.output
