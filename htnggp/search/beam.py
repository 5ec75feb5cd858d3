"""Layered beam search. While no layer is cut it is breadth-first, and its paths are shortest."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count

from htnggp.search.space import PoolFullError, Search, SearchProblem, Space

_FIRST_WIDTH = 4
_GROWTH = 4
_MIN_DEPTH_LIMIT = 2000  # a narrow beam in an endless game must not wander for ever
_TRIES_PER_STEP = 100  # for a move that leads somewhere new
_SURPLUS = 4  # a layer is narrowed early once it is this many times too wide


def beam(
    space: Space, problem: SearchProblem, width: int, stops: Callable[[int], bool] | None = None
) -> Search:
    """It ends at the first depth where it `stops`, and its verdict is then about those before."""
    pool = space.pool(problem)
    is_whole = True
    first = 0
    for depth in count() if stops else range(max(_MIN_DEPTH_LIMIT, width)):
        end = len(pool)
        if first == end:
            return is_whole
        for start in range(first, end, pool.batch):
            if stops and stops(depth):
                return is_whole
            options = pool.options(range(start, min(start + pool.batch, end)))
            for offset in range(0, len(options), pool.chunk):
                chunk = options[offset : offset + pool.chunk]
                yield from space.play(problem, pool, chunk, depth)
                is_crowded = len(pool) + pool.chunk > pool.capacity
                if len(pool) - end > (1 if is_crowded else _SURPLUS) * width:
                    pool.narrow(end, width)
                    is_whole = False
        if len(pool) - end > width:
            pool.narrow(end, width)
            is_whole = False
        first = end
    return False


def long_beam(
    space: Space, problem: SearchProblem, width: int, stops: Callable[[int], bool]
) -> Search:
    """A beam that starts again on a native pool, once loading the kernels pays."""
    search, was_fast = beam(space, problem, width, stops), space.is_fast
    while was_fast == space.is_fast:
        try:
            yield next(search)
        except StopIteration as end:
            return bool(end.value)
    del search
    return (yield from beam(space, problem, width, stops))


def widening_beams(space: Space, problem: SearchProblem, width: int = _FIRST_WIDTH) -> Search:
    """Ever wider beams, until one needs no cut. Where memory is short, they differ by chance."""
    growth = _GROWTH
    while True:
        try:
            if (yield from beam(space, problem, width)):
                return True
            width *= growth
        except PoolFullError:
            if width == 1:
                raise
            width, growth = max(1, width // 2), 1


def dive(space: Space, problem: SearchProblem, choices: int) -> Search:
    """One random walk: the cheapest way to a whole game. Forced moves do not count as choices."""
    pool = space.pool(problem)
    depth = 0
    while choices and depth < len(pool):
        options, best = pool.options([depth]), space.best
        for index in space.chance.sample(range(len(options)), min(len(options), _TRIES_PER_STEP)):
            yield from space.play(problem, pool, options[index : index + 1], depth)
            if space.best is not best or len(pool) > depth + 1:
                break
        choices -= len(options) > 1
        depth += 1
    return False
