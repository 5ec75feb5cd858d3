"""The child process that runs clingo, since grounding cannot be interrupted from within.

Usage: grounding_process.py PROGRAM OUTPUT BYTES SECONDS. It imports nothing of ours, to start fast.
"""

import os
import sys
import threading
from contextlib import suppress


def _end_with_parent(program: str, output: str) -> None:
    """Standard input closes only if the parent is killed, and so cannot clear up."""
    os.read(0, 1)
    with suppress(OSError):
        os.remove(program)
        os.remove(output)
        os.rmdir(os.path.dirname(output))
    os._exit(1)


def main(program: str, output: str, memory: str, seconds: str) -> None:
    import clingo

    threading.stack_size(2**18)
    threading.Thread(target=_end_with_parent, args=(program, output), daemon=True).start()
    with suppress(ImportError, ValueError, OSError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds)))
        resource.setrlimit(resource.RLIMIT_AS, (int(memory), int(memory)))
    control = clingo.Control(["--warn=none"])
    control.register_backend(clingo.control.BackendType.Aspif, output, replace=True)
    control.load(program)
    control.ground([("base", [])])
    control.solve()


if __name__ == "__main__":
    main(*sys.argv[1:])
