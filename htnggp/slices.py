"""Work that is done a slice at a time, so that it fits into the frames of a game loop.

The work runs as a coroutine on the caller's own thread. It is suspended wherever it checks its
budget, so it takes the same steps as if it ran unbroken.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from math import inf
from time import monotonic
from typing import Any, Generic, TypeVar

from htnggp.budget import Budget
from htnggp.errors import InputError

_SHARE = 0.75  # of a slice; the rest is room for the step that is under way

Result = TypeVar("Result")


def check_slice(name: str, seconds: float | None) -> None:
    if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
        raise InputError(f"{name} must be a number of seconds above 0, not {seconds!r}")


def _suspend(thread: int) -> None:
    from greenlet import getcurrent

    if threading.get_ident() == thread and (host := getcurrent().parent) is not None:
        host.switch()


class Slices(Generic[Result]):
    """`work` must not refer to this object: it is stopped and freed when this is dropped."""

    def __init__(self, budget: Budget, work: Callable[[], Result]) -> None:
        self._clock, self._work = budget.clock, work
        self._stopped = monotonic()
        self._coroutine: Any = None
        self._thread = 0

    def run(self, seconds: float | None = None) -> Result | None:
        """Go on for about so long, or else to the end. Gives None until the work is done."""
        clock = self._clock
        if self._coroutine is not None and threading.get_ident() != self._thread:
            raise InputError("planning in slices must go on in the thread that began it")
        clock.idle += (now := monotonic()) - self._stopped
        if self._coroutine is None and seconds is None:
            return self._work()
        from greenlet import getcurrent, greenlet

        if self._coroutine is None:
            self._coroutine, self._thread = greenlet(self._work), threading.get_ident()
            clock.suspend = partial(_suspend, self._thread)
        self._coroutine.parent = getcurrent()
        clock.slice_ends = inf if seconds is None else now + _SHARE * seconds
        try:
            result: Result = self._coroutine.switch()
        finally:
            clock.slice_ends, self._stopped = inf, monotonic()
        return result if self._coroutine.dead else None
