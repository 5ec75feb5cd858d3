"""Calls that run in other processes, so that one which crashes takes no other with it.

The standard pools will not do: when a process dies, one of them hangs and the other fails every
call, and their processes outlive a parent that is killed.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

from htnggp.budget import Signal
from htnggp.children import describe_exit, start_python

SECONDS_TO_LEAVE = 2
_SECONDS_BETWEEN_LOOKS = 0.1
_ATTEMPTS = 2  # the first death may be no fault of the call

Label = TypeVar("Label")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Failure:
    """Why a call has no result."""

    reason: str


class Worker:
    """One process, started at the first call and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_dismissed = False
        self._lock = threading.Lock()

    def answer(self, request: bytes) -> bytes:
        """The pickled result of a pickled call, or a pickled `Failure`."""
        status = 0
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._is_dismissed:
                    break
                process = self._process = self._process or _spawn()
            assert process.stdin and process.stdout
            with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                return bytes(pickle.load(process.stdout))
            self.end()
            status = process.returncode
        how = describe_exit(status)
        return pickle.dumps(Failure(f"its process died {_ATTEMPTS} times, last with {how}"))

    def dismiss(self) -> None:
        """From any thread: ask the process to leave, and start no other."""
        with self._lock, suppress(OSError):
            self._is_dismissed = True
            if self._process and self._process.stdin:
                self._process.stdin.close()

    def end(self) -> None:
        """Wait briefly for the process to leave, then kill it and all that it started."""
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                return
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_LEAVE)
            with suppress(OSError), process:
                process.kill()
                if sys.platform != "win32":
                    os.killpg(process.pid, signal.SIGKILL)


def _spawn() -> subprocess.Popen[bytes]:
    # In a session of its own, Ctrl-C reaches only the parent, which decides what is kept.
    module = "htnggp.experiments.worker_process"
    return start_python("-m", module, stdout=subprocess.PIPE, start_new_session=True)


class Pool(Protocol):
    """Somewhere to run calls. A future needs only `add_done_callback`."""

    def capacity(self) -> int:
        """How many calls it should hold at a time."""

    def submit(self, request: bytes) -> Any: ...

    def reply(self, future: Any) -> bytes: ...


class _LocalPool:
    def __init__(self, workers: list[Worker], threads: ThreadPoolExecutor) -> None:
        self._idle, self._size, self._threads = list(workers), len(workers), threads

    def capacity(self) -> int:
        return self._size

    def submit(self, request: bytes) -> Future[bytes]:
        worker = self._idle.pop()

        def answer() -> bytes:
            try:
                return worker.answer(request)
            finally:
                self._idle.append(worker)

        return self._threads.submit(answer)

    def reply(self, future: Future[bytes]) -> bytes:
        return future.result()


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    workers = [Worker() for _ in range(jobs)]
    with ThreadPoolExecutor(jobs) as threads:
        try:
            yield _LocalPool(workers, threads)
        finally:
            for worker in workers:
                worker.dismiss()
            for worker in workers:
                worker.end()


def completed(
    pool: Pool, calls: Iterable[tuple[Label, Callable[[], Value]]], cancel: Signal
) -> Iterator[tuple[Label, Value | Failure]]:
    """Each call's result with its label, as they finish.

    A call is drawn only when the pool has room, so it can build on the results before it.
    """
    waiting = iter(calls)
    running: dict[Any, Label] = {}
    finished: SimpleQueue[Any] = SimpleQueue()
    while not (cancel.is_set() and finished.empty()):
        room = 0 if cancel.is_set() else max(0, pool.capacity() - len(running))
        for label, call in islice(waiting, room):
            future = pool.submit(pickle.dumps(call))
            running[future] = label
            future.add_done_callback(finished.put)
        if not running:
            return
        try:
            future = finished.get(timeout=_SECONDS_BETWEEN_LOOKS)
        except Empty:
            continue
        yield running.pop(future), pickle.loads(pool.reply(future))
