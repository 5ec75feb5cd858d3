"""The child process that runs clingo, since grounding cannot be interrupted from within.

Usage: grounding_process.py PROGRAM OUTPUT BYTES SECONDS. It imports nothing of ours, to start fast.
"""

import sys
from contextlib import suppress


def main(program: str, output: str, memory: str, seconds: str) -> None:
    import clingo

    # The parent watches the clock too; the limit on time matters if the parent is killed.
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
