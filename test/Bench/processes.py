"""Runs a command, and times it."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

EXCERPT_CHARACTERS = 3000


@dataclass(frozen=True)
class Finished:
    """The output is stdout and stderr as one stream, in the order they were written."""

    output: str
    problem: str | None
    wall_seconds: float = 0
    # With every descendant that was waited for, such as ptxas and the solver.
    cpu_seconds: float = 0


def excerpt(problem: str, output: str) -> str:
    return f"{problem}\n{output[:EXCERPT_CHARACTERS]}".rstrip()


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def call(
    command: Sequence[str | Path], timeout: float, variables: Mapping[str, str] | None = None
) -> Finished:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **(variables or {})},
                start_new_session=True,
            )
        except OSError as error:
            return Finished("", str(error))
        # Popen.wait(timeout) polls, which would add up to 50 ms.
        watchdog = threading.Timer(timeout, kill_group, [child.pid])
        watchdog.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        except KeyboardInterrupt:
            kill_group(child.pid)
            raise
        finally:
            watchdog.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        problem = None
        if child.returncode != 0:
            how = f"no end in {timeout:g} s" if seconds >= timeout else f"status {child.returncode}"
            problem = f"{how} from {shlex.quote(Path(command[0]).name)}"
        return Finished(log.read(), problem, seconds, usage.ru_utime + usage.ru_stime)
