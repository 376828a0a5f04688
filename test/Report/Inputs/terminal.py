"""Runs a command on a terminal, and prints its output with each escape spelt out."""

import os
import pty
import sys


def read(terminal: int) -> bytes:
    return os.read(terminal, 4096).replace(b"\033", b"ESC")


pty.spawn(sys.argv[1:], read)
