"""The way to the compiled kernels: tapes as arrays, and the one-off compilation.

Importing this module imports Numba, which takes half a second. Small jobs must not.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
from numba.core import caching, event
from numpy.typing import NDArray

from htnggp.budget import COMPILING, Budget
from htnggp.circuit.lanes import WORDS
from htnggp.circuit.tape import Tape

Words = NDArray[np.uint64]
Indexes = NDArray[np.int64]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_CACHE_LINE_WORDS = 8


def kernel(function: _Function, counts_references: bool = True) -> _Function:
    """Compile on first use, keep the result on disk if there is a place, and release the GIL."""
    options = {"nogil": True, "error_model": "numpy", "_nrt": counts_references}
    compiled = numba.njit(function, **options)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _KernelCache(function)  # as `cache=True` does
    return compiled  # type: ignore[no-any-return]


def tight_kernel(function: _Function) -> _Function:
    """A kernel that makes no array, and so need not count references to those that it is handed."""
    return kernel(function, counts_references=False)


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache on disk, except that a failed write costs only time."""

    def save_overload(self, signature: Any, kernel: Any) -> None:
        try:
            super().save_overload(signature, kernel)
        except OSError:
            with suppress(OSError):
                self.flush()  # the index is written first, and may name an older kernel's file


class Code(NamedTuple):
    """A tape: its instructions, three to a row, and its output operands."""

    instructions: NDArray[np.int32]
    outputs: NDArray[np.int32]

    @classmethod
    def of(cls, tape: Tape) -> Code:
        instructions = np.array(tape.instructions, dtype=np.int32).reshape(-1, 3)
        return cls(instructions, np.array(tape.outputs, dtype=np.int32))


def slices(rows: int) -> Words:
    """Zeroed slices that start on a cache line."""
    spare = np.zeros(rows * WORDS + _CACHE_LINE_WORDS, dtype=np.uint64)
    offset = -(spare.ctypes.data // 8) % _CACHE_LINE_WORDS
    return spare[offset : offset + rows * WORDS].reshape(rows, WORDS)


def random_slices(*seeds: int) -> Words:
    """The two halves of each lane's generator."""
    random = slices(2)
    generator = np.random.default_rng([seed % 2**64 for seed in seeds])
    random[:] = generator.integers(1, 2**64, random.shape, dtype=np.uint64)
    return random


def words_of(state: int, count: int) -> Words:
    return np.frombuffer(state.to_bytes(8 * count, "little"), dtype="<u8").astype(np.uint64)


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, budget: Budget) -> None:
        self.has_compiled = False
        self._budget = budget
        self._thread = threading.current_thread()

    def on_start(self, _: Any) -> None:
        if threading.current_thread() is not self._thread:
            return
        self._budget.check_cancelled()  # between two kernels, since all of them take a while
        if not self.has_compiled:
            self.has_compiled = True
            self._budget.report(COMPILING, is_notice=True)

    def on_end(self, _: Any) -> None:
        pass


def warm_up(budget: Budget, exercise: Callable[[], object]) -> None:
    """Run `exercise`, which calls kernels on a trifle. Compiling them is not counted."""
    announcer = _Announcer(budget)
    with budget.aside() as forgive, event.install_listener("numba:compile", announcer):
        exercise()
        if announcer.has_compiled:
            forgive()
