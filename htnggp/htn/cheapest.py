"""Decomposition in order of cost: Dijkstra's algorithm over tabled tasks (Knuth 1977).

An attempt's priority is the cost of all the actions before it. So each task is first begun by the
cheapest way to it, and each of its outcomes is first reached by its cheapest derivation. In a total
order with finitely many states, this ends whatever the recursion, and even where actions are free.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any

from htnggp.htn.decomposition import Call, Children, Decomposition, Point
from htnggp.htn.derivations import Derivation, MethodInstance, Refiner
from htnggp.worlds.protocol import World


class CheapestFirst(Decomposition):
    """Yields a cheapest derivation, if it costs less than `bound`. No cost may be negative."""

    _counts_cost = True

    def __init__(self, world: World, chain: Sequence[Refiner]) -> None:
        super().__init__(world, chain, priced=True)
        self.bound: Any = inf
        self._agenda: list[tuple[Any, int, Point]] = []
        self._order = count()
        self._level: Any = 0  # no attempt that is left costs less

    def run(
        self, task: Any, state: Any, protected: Iterable[Any] = ()
    ) -> Iterator[Derivation | None]:
        root = Call(task, frozenset(protected))
        self._choices.append(self._attempts(root, state))
        try:
            while True:
                while self._choices:
                    for point in self._choices.pop():
                        self._postpone(point)
                        yield None
                if not self._agenda or self._agenda[0][0] >= self.bound:
                    return
                self._level, _, self._point = heappop(self._agenda)
                derivation = self._advance(self._point)
                if derivation and self._point.call is root:
                    yield derivation
                    return
        except Exception:
            self.has_crashed = True
            raise
        finally:
            self._agenda.clear()
            self.free()

    def _postpone(self, point: Point) -> None:
        if point.steps < self.bound:
            heappush(self._agenda, (point.steps, next(self._order), point))

    def _branch(self, point: Point) -> None:
        if point.steps > self._level:
            self._postpone(point)
        else:
            super()._branch(point)

    def _begin(self, task: Any, protected: frozenset[Any], waiter: Point) -> None:
        if waiter.steps > self._level:
            self._postpone(waiter)
        else:
            super()._begin(task, protected, waiter)

    def _finish(
        self, call: Call, refinement: MethodInstance, state: Any, steps: int, children: Children
    ) -> Derivation | None:
        if steps <= self._level:
            return super()._finish(call, refinement, state, steps, children)
        done = range(refinement.shape.size)
        self._postpone(Point(call, refinement, done, state, steps, children))
        return None
