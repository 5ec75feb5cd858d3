"""What our child processes and their parents have in common."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any, BinaryIO


def describe_exit(status: int) -> str:
    return f"signal {-status}" if status < 0 else f"exit status {status}"


def take_stdin() -> BinaryIO:
    """Move standard input to a stream of its own, which a thread can safely block on.

    On Windows, importing NumPy inspects standard input, and waits for any read that is under way
    there (numpy/numpy#24290). So the null device takes its place.
    """
    private = os.dup(0)
    with open(os.devnull, "rb") as null:
        os.dup2(null.fileno(), 0)
    return open(private, "rb")


def start_python(*arguments: str | os.PathLike[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a Python that reads from a pipe, and finds modules just where this process does."""
    paths = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", *arguments]  # -P keeps a script's own folder off the path
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=paths, **options)
