"""Weighted A* over deeds (Pohl 1970). Each expansion first finds where the player can walk to.

Two states with one board count as one if the player can walk from the first to the second.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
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
    """From a board and a place, meet `aim` while `guard` holds, by deeds on the facts `among`."""

    board: int
    place: int
    aim: Aim
    guard: Aim
    estimate: Estimate
    among: int = -1


def search_deeds(
    terrain: Terrain, errand: Errand, budget: Budget, weight: float, bound: float = inf
) -> Iterator[Outline | None]:
    """Yields each outline of fewer than `bound` moves, and None after each expansion.

    `weight` is how many moves a deed that is still to do counts for.
    """
    aim, guard, estimate = errand.aim, errand.guard, errand.estimate
    is_guarded = bool(guard.mask or guard.clauses)
    closed: dict[int, list[bytearray]] = {}
    frontier: list[tuple[float, int, int, int, int, int, Trail]]
    frontier = [(0, 0, 0, 0, errand.board, errand.place, None)]
    count = 0
    while frontier:
        _, _, moves, to_go, board, place, trail = heappop(frontier)
        regions = closed.setdefault(board, [])
        if any(region[place] for region in regions):
            continue
        budget.hold_back(3 * (moves + terrain.places))
        budget.check()
        regions.append(reach := terrain.reach(board, place))
        budget.spend("reachability", terrain.places - reach.count(0))
        if aim.accepts(board):
            ends = [place] if aim.places is None else [end for end in aim.places if reach[end]]
            end = min(ends, key=reach.__getitem__, default=None)
            if end is not None and moves + reach[end] - 1 < bound:
                yield Outline(_deeds_of(trail), end, moves + reach[end] - 1)
                continue
        deeds = terrain.deeds(board, reach, errand.among)
        budget.spend("expanded", len(deeds))
        for deed in deeds:
            after, length = board ^ deed.flips, moves + reach[deed.start]
            if length >= bound or (is_guarded and not guard.accepts(after)):
                continue
            if after in closed and any(region[deed.end] for region in closed[after]):
                continue
            if (rise := estimate(board, deed)) is not None:
                count -= 1
                rank = length + weight * (to_go + rise)
                heappush(
                    frontier, (rank, count, length, to_go + rise, after, deed.end, (deed, trail))
                )
        yield None


def _deeds_of(trail: Trail) -> list[Step]:
    deeds = []
    while trail:
        deed, trail = trail
        deeds.append(deed)
    return deeds[::-1]
