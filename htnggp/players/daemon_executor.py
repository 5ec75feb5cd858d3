"""A thread that runs calls in order. Unlike an executor's, it never holds up the program's end."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class DaemonExecutor:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]
        self._queue = queue.SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, call: Callable[..., _Result], *arguments: object) -> Future[_Result]:
        future: Future[_Result] = Future()
        self._queue.put((future, lambda: call(*arguments)))
        return future

    def close(self) -> None:
        """The thread ends after the calls that it has been given."""
        self._queue.put(None)

    def _work(self) -> None:
        while job := self._queue.get():
            future, call = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)
