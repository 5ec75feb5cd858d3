"""A Dask cluster as a pool.

Each thread of a Dask worker hands its calls to a process of its own. So a crash spares the Dask
worker, and a call's limit on memory counts that call alone.
"""

import logging
import pickle
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from math import inf
from time import monotonic
from typing import Any

from htnggp.errors import InputError, LimitError, missing_extra
from htnggp.experiments.processes import Failure, Pool, Worker

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_COUNTS = 2
_CALLS_FOR_A_THREAD = 2  # one waits, so that no thread idles while a result travels
_LOST = "the scheduler was lost; what was finished is kept"

_of_this_thread = threading.local()


def answer(request: bytes) -> bytes:
    """Runs on the cluster. The process stays for the next call, with its kernels loaded."""
    if not hasattr(_of_this_thread, "worker"):
        _of_this_thread.worker = Worker()
    worker: Worker = _of_this_thread.worker
    return worker.answer(request)


class _Cluster:
    def __init__(self, client: Any, notify: Callable[[str], object]) -> None:
        self._client, self._notify = client, notify
        self._threads: int | None = None
        self._counted = -inf

    def capacity(self) -> int:
        """Workers come and go, so they are counted again and again."""
        if monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            with self._connected():
                threads = sum(self._client.nthreads().values())
            if not threads and self._threads != 0:
                self._notify("the cluster has no workers; waiting for one")
            self._threads, self._counted = threads, monotonic()
        return _CALLS_FOR_A_THREAD * (self._threads or 1)

    def submit(self, request: bytes) -> Any:
        with self._connected():
            return self._client.submit(answer, request, pure=False)

    def reply(self, future: Any) -> bytes:
        from distributed import KilledWorker

        with self._connected():
            try:
                return bytes(future.result())
            except KilledWorker:
                return pickle.dumps(Failure("each Dask worker that ran it died"))

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """A call's own faults come back as values, so whatever is raised is the cluster's."""
        try:
            yield
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise LimitError(_LOST) from error
            cause = str(error).strip().partition("\n")[0]
            cure = "install the same htnggp for the scheduler and for each worker"
            raise InputError(f"the cluster cannot run a task: {cause}", cure) from error


@contextmanager
def cluster_pool(address: str, notify: Callable[[str], object]) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("Dask", "cluster") from error
    if not re.fullmatch(r"(\w+://)?[^/\s]+:[0-9]{1,5}", address):
        raise InputError(f"`{address}` is not a scheduler's address", "write tcp://HOST:PORT")
    before = logging.root.manager.disable
    logging.disable()  # Dask logs a traceback for each fault that is reported here in a line
    try:
        try:
            client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except Exception as error:
            cure = "check the address, and that `dask scheduler` runs there"
            raise InputError(f"cannot reach a scheduler at {address}: {error}", cure) from error
        try:
            yield _Cluster(client, notify)
        finally:
            client.close()
    finally:
        logging.disable(before)
