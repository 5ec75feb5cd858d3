"""The child process that runs clingo, since grounding cannot be interrupted from within.

Usage: grounding_process.py PROGRAM OUTPUT BYTES SECONDS. It imports nothing of ours, to start fast.
"""

import os
import sys
import threading
from contextlib import suppress
from time import process_time, sleep

OUT_OF_MEMORY, OUT_OF_TIME = 71, 72  # exit statuses
_SECONDS_BETWEEN_LOOKS = 0.02


def _end_with_parent(pipe: int, program: str, output: str) -> None:
    """The pipe closes only if the parent is killed, and so cannot clear up."""
    os.read(pipe, 1)
    with suppress(OSError):
        os.remove(program)
        os.remove(output)
        os.rmdir(os.path.dirname(output))
    os._exit(1)


def _enforce_limits(memory: int, seconds: float) -> None:
    """The system's own limits will not do: Windows has none, and macOS none on memory."""
    sleep(_SECONDS_BETWEEN_LOOKS)  # a small game is done before psutil is needed
    import psutil

    process = psutil.Process()
    while process.memory_info().rss <= memory:
        if process_time() > seconds:
            os._exit(OUT_OF_TIME)
        sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(OUT_OF_MEMORY)


def main(program: str, output: str, memory: str, seconds: str) -> None:
    import clingo

    pipe = os.dup(0)  # for the reason that `children.take_stdin` gives
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_parent, args=(pipe, program, output), daemon=True).start()
    limits = int(memory), float(seconds)
    threading.Thread(target=_enforce_limits, args=limits, daemon=True).start()
    control = clingo.Control(["--warn=none"])
    control.register_backend(clingo.control.BackendType.Aspif, output, replace=True)
    control.load(program)
    control.ground([("base", [])])
    control.solve()
    del control  # closes the output
    os._exit(0)  # the other threads may be in the middle of an import


if __name__ == "__main__":
    main(*sys.argv[1:])
