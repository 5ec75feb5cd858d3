"""Weighted A* over deeds (Pohl 1970). Each expansion first finds where the player can walk to.

Two states with one board count as one if the player can walk from the first to the second.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple, TypeAlias

from htnggp.budget import Budget
from htnggp.search.terrain import Aim, Step, Terrain

Trail: TypeAlias = "tuple[Step, Trail] | None"  # newest first
# From a board and a deed, to how much the estimate of deeds to go rises; None for a dead position.
Estimate: TypeAlias = Callable[[int, Step], int | None]


class Outline(NamedTuple):
    """Deeds, then a walk to `place`. With all its walks, it takes about so many `moves`."""

    deeds: list[Step]
    place: int
    moves: int


@dataclass(frozen=True)
class Errand:
    """From a board and any of `places`, meet `aim` while `guard` holds.

    Only deeds on the facts `among` are tried.
    """

    terrain: Terrain
    board: int
    places: Sequence[int]
    aim: Aim
    guard: Aim
    estimate: Estimate
    among: int = -1


class _Visit(NamedTuple):
    reach: bytearray
    moves: int
    trail: Trail


class DeedSearch:
    """`weight` is how many moves a deed that is still to do counts for."""

    def __init__(self, errand: Errand, budget: Budget, weight: float) -> None:
        self.open = 0
        self._errand = errand
        self._budget = budget
        self._weight = weight
        self._closed: dict[int, list[_Visit]] = {}

    def _visit(self, board: int, place: int) -> _Visit | None:
        for visit in self._closed.get(board, ()):
            if visit.reach[place]:
                return visit
        return None

    def outlines(
        self, bound: float = inf, opposite: DeedSearch | None = None
    ) -> Iterator[Outline | None]:
        """Yields each outline of fewer than `bound` moves, and None after each expansion.

        It may finish with the steps of a search in the `opposite` direction.
        """
        errand, budget, weight = self._errand, self._budget, self._weight
        terrain, guard, estimate = errand.terrain, errand.guard, errand.estimate
        is_guarded = bool(guard.mask or guard.clauses)
        frontier: list[tuple[float, int, int, int, int, int, Trail]]
        frontier = [(0, 0, 0, 0, errand.board, place, None) for place in sorted(errand.places)]
        count = 0
        while frontier:
            _, _, moves, to_go, board, place, trail = heappop(frontier)
            if self._visit(board, place):
                continue
            budget.hold_back(3 * (moves + terrain.places))
            budget.check()
            visit = _Visit(reach := terrain.reach(board, place), moves, trail)
            self._closed.setdefault(board, []).append(visit)
            budget.spend("reachability", terrain.places - reach.count(0))
            outline = self._arrival(board, place, visit, opposite)
            if outline and outline.moves < bound:
                yield outline
                continue
            deeds = terrain.deeds(board, reach, errand.among)
            budget.spend("expanded", len(deeds))
            for deed in deeds:
                after, length = board ^ deed.flips, moves + reach[deed.start]
                if length >= bound or (is_guarded and not guard.accepts(after)):
                    continue
                if not self._visit(after, deed.end) and (rise := estimate(board, deed)) is not None:
                    count, left = count - 1, to_go + rise
                    node = (length + weight * left, count, length, left, after, deed.end)
                    heappush(frontier, (*node, (deed, trail)))
            self.open = len(frontier)
            yield None

    def _arrival(
        self, board: int, place: int, visit: _Visit, opposite: DeedSearch | None
    ) -> Outline | None:
        aim, (reach, moves, trail) = self._errand.aim, visit
        if aim.accepts(board):
            ends = [place] if aim.places is None else [end for end in aim.places if reach[end]]
            if ends:
                end = min(ends, key=reach.__getitem__)
                return Outline(_deeds_of(trail), end, moves + reach[end] - 1)
        elif opposite and (met := opposite._visit(board, place)):
            rest = undone(_deeds_of(met.trail))
            length = moves + met.reach[place] - 1 + met.moves
            return Outline(_deeds_of(trail) + rest, rest[-1].end if rest else place, length)
        return None


def from_both_ends(
    forward: Errand, backward: Errand, budget: Budget, weight: float
) -> Iterator[Outline | None]:
    """The side with less on its frontier goes next. It ends when either side has tried all."""
    ahead, behind = DeedSearch(forward, budget, weight), DeedSearch(backward, budget, weight)
    going, coming = ahead.outlines(inf, behind), behind.outlines(inf, ahead)
    with suppress(StopIteration):
        while True:
            if ahead.open <= behind.open:
                yield next(going)
            elif outline := next(coming):
                deeds = undone(outline.deeds)
                yield Outline(deeds, deeds[-1].end if deeds else outline.place, outline.moves)
            else:
                yield None


def undone(deeds: Sequence[Step]) -> list[Step]:
    return [
        deed._replace(start=deed.end, end=deed.start, value=deed.value ^ deed.flips)
        for deed in reversed(deeds)
    ]


def _deeds_of(trail: Trail) -> list[Step]:
    deeds = []
    while trail:
        deed, trail = trail
        deeds.append(deed)
    return deeds[::-1]
