"""A worker's process: pickled calls come in on standard input, and their results go out."""

import _thread
import gc
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from time import sleep
from typing import BinaryIO

from htnggp.children import take_stdin
from htnggp.errors import Error
from htnggp.experiments.processes import SECONDS_TO_LEAVE, Failure


def _listen(stream: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """Input ends when the parent says so or dies. Then the work in hand is of no use."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(stream))
    _thread.interrupt_main()  # unwinding ends the grounder, and removes its files
    requests.put(b"")
    sleep(SECONDS_TO_LEAVE)
    os._exit(1)


def _answer(request: bytes) -> bytes:
    try:
        return pickle.dumps(pickle.loads(request)())
    except Exception as error:
        reason = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
        return pickle.dumps(Failure(reason))


def main() -> None:
    gc.set_threshold(50_000, 20, 20)  # as in the command: planning makes few cycles
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have had it ignored
    requests: SimpleQueue[bytes] = SimpleQueue()
    with suppress(KeyboardInterrupt, OSError), open(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # a stray print must not garble a reply
        threading.Thread(target=_listen, args=(take_stdin(), requests), daemon=True).start()
        while request := requests.get():
            pickle.dump(_answer(request), replies)
            replies.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
