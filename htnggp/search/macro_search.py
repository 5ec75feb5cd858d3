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

from htnggp.analysis.agent_abstraction import AgentAbstraction, CnfGoal, GroundOperator
from htnggp.budget import Budget

Trail: TypeAlias = "tuple[GroundOperator, Trail] | None"  # newest first
# From a board and a deed, to how much the estimate of deeds to go rises; None for a dead position.
Estimate: TypeAlias = Callable[[int, GroundOperator], int | None]


class AbstractPlan(NamedTuple):
    """Deeds, then a walk to `place`. With all its walks, it takes about so many `moves`."""

    macros: list[GroundOperator]
    place: int
    moves: int


@dataclass(frozen=True)
class MacroProblem:
    """From a board and any of `places`, meet `aim` while `maintain` holds.

    Only deeds on the facts `among` are tried.
    """

    abstraction: AgentAbstraction
    board: int
    places: Sequence[int]
    aim: CnfGoal
    maintain: CnfGoal
    estimate: Estimate
    among: int = -1


class _Visit(NamedTuple):
    reach: bytearray
    moves: int
    trail: Trail


class WeightedAStar:
    """`weight` is how many moves a deed that is still to do counts for."""

    def __init__(self, subproblem: MacroProblem, budget: Budget, weight: float) -> None:
        self.open = 0
        self._errand = subproblem
        self._budget = budget
        self._weight = weight
        self._closed: dict[int, list[_Visit]] = {}

    def _visit(self, board: int, place: int) -> _Visit | None:
        for visit in self._closed.get(board, ()):
            if visit.reach[place]:
                return visit
        return None

    def plans(
        self, bound: float = inf, opposite: WeightedAStar | None = None
    ) -> Iterator[AbstractPlan | None]:
        """Yields each outline of fewer than `bound` moves, and None after each expansion.

        It may finish with the steps of a search in the `opposite` direction.
        """
        subproblem, budget, weight = self._errand, self._budget, self._weight
        abstraction, maintain, estimate = (
            subproblem.abstraction,
            subproblem.maintain,
            subproblem.estimate,
        )
        is_constrained = bool(maintain.mask or maintain.clauses)
        frontier: list[tuple[float, int, int, int, int, int, Trail]]
        frontier = [
            (0, 0, 0, 0, subproblem.board, place, None) for place in sorted(subproblem.places)
        ]
        count = 0
        while frontier:
            _, _, moves, to_go, board, place, trail = heappop(frontier)
            if self._visit(board, place):
                continue
            budget.hold_back(3 * (moves + abstraction.places))
            budget.check()
            visit = _Visit(reach := abstraction.reach(board, place), moves, trail)
            self._closed.setdefault(board, []).append(visit)
            budget.spend("reachability", abstraction.places - reach.count(0))
            abstract = self._arrival(board, place, visit, opposite)
            if abstract and abstract.moves < bound:
                yield abstract
                continue
            macros = abstraction.macros(board, reach, subproblem.among)
            budget.spend("expanded", len(macros))
            for macro in macros:
                after, length = board ^ macro.flips, moves + reach[macro.start]
                if length >= bound or (is_constrained and not maintain.accepts(after)):
                    continue
                if (
                    not self._visit(after, macro.end)
                    and (rise := estimate(board, macro)) is not None
                ):
                    count, left = count - 1, to_go + rise
                    node = (length + weight * left, count, length, left, after, macro.end)
                    heappush(frontier, (*node, (macro, trail)))
            self.open = len(frontier)
            yield None

    def _arrival(
        self, board: int, place: int, visit: _Visit, opposite: WeightedAStar | None
    ) -> AbstractPlan | None:
        aim, (reach, moves, trail) = self._errand.aim, visit
        if aim.accepts(board):
            ends = [place] if aim.places is None else [end for end in aim.places if reach[end]]
            if ends:
                end = min(ends, key=reach.__getitem__)
                return AbstractPlan(_macros_of(trail), end, moves + reach[end] - 1)
        elif opposite and (met := opposite._visit(board, place)):
            rest = undone(_macros_of(met.trail))
            length = moves + met.reach[place] - 1 + met.moves
            return AbstractPlan(_macros_of(trail) + rest, rest[-1].end if rest else place, length)
        return None


def from_both_ends(
    forward: MacroProblem, backward: MacroProblem, budget: Budget, weight: float
) -> Iterator[AbstractPlan | None]:
    """The side with less on its frontier goes next. It ends when either side has tried all."""
    ahead, behind = WeightedAStar(forward, budget, weight), WeightedAStar(backward, budget, weight)
    going, coming = ahead.plans(inf, behind), behind.plans(inf, ahead)
    with suppress(StopIteration):
        while True:
            if ahead.open <= behind.open:
                yield next(going)
            elif abstract := next(coming):
                macros = undone(abstract.macros)
                yield AbstractPlan(
                    macros, macros[-1].end if macros else abstract.place, abstract.moves
                )
            else:
                yield None


def undone(macros: Sequence[GroundOperator]) -> list[GroundOperator]:
    return [
        macro._replace(start=macro.end, end=macro.start, value=macro.value ^ macro.flips)
        for macro in reversed(macros)
    ]


def _macros_of(trail: Trail) -> list[GroundOperator]:
    macros = []
    while trail:
        macro, trail = trail
        macros.append(macro)
    return macros[::-1]
