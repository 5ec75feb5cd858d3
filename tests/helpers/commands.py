"""Run the `htnggp` command as a user does."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "htnggp"]


def htnggp(*arguments, stdin="", status=0):
    finished = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8"
    )
    assert "Traceback" not in finished.stderr
    assert finished.returncode == status, finished.stderr
    return finished
