"""Weighted A* (Pohl 1970) over macro actions: a walk, and then one move that changes the board.

Each expansion first finds where the agent can walk to, and every place that it reaches counts as a
state, as it would in a search of single moves. Two states with one board count as one if the agent
can walk from the first to the second.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple, TypeAlias

from htnggp.analysis.agent_abstraction import AgentAbstraction, CnfGoal, GroundOperator
from htnggp.budget import Budget
from htnggp.heuristics import Heuristic

# How much a heuristic rises when a macro action is played on a board: infinitely, at a deadlock.
Rise: TypeAlias = Callable[[int, GroundOperator], float]
_History: TypeAlias = "tuple[GroundOperator, _History] | None"  # newest first


def rise_of(heuristic: Heuristic) -> Rise:
    """Lets this search take any heuristic of boards."""
    return lambda board, macro: heuristic(board ^ macro.flips) - heuristic(board)


class AbstractPlan(NamedTuple):
    """Macro actions, then a walk to `place`. With all its walks, it takes about so many `moves`."""

    macros: list[GroundOperator]
    place: int
    moves: int


class MacroProblem(NamedTuple):
    """From a board and any of `places`, reach `goal` while `maintain` holds.

    Only macro actions on the facts `among` are tried.
    """

    abstraction: AgentAbstraction
    board: int
    places: Sequence[int]
    goal: CnfGoal
    maintain: CnfGoal
    rise: Rise
    among: int = -1


class _Visit(NamedTuple):
    reach: bytearray
    moves: int
    history: _History


class WeightedAStar:
    """Finds abstract plans. `weight` is how many moves a macro action still to do counts for."""

    def __init__(self, problem: MacroProblem, budget: Budget, weight: float) -> None:
        self.open = 0
        self._problem = problem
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
        """Yields each plan of fewer than `bound` moves, and None after each expansion.

        It may finish with the steps of a search in the `opposite` direction.
        """
        abstraction, board, places, _, maintain, rise, among = self._problem
        budget, weight, count = self._budget, self._weight, 0
        is_constrained = bool(maintain.mask or maintain.clauses)
        frontier: list[tuple[float, int, int, float, int, int, _History]]
        frontier = [(0, 0, 0, 0, board, place, None) for place in sorted(places)]
        while frontier:
            _, _, moves, to_go, board, place, history = heappop(frontier)
            if self._visit(board, place):
                continue
            budget.hold_back(3 * (moves + abstraction.places))
            budget.check()
            visit = _Visit(reach := abstraction.reach(board, place), moves, history)
            self._closed.setdefault(board, []).append(visit)
            budget.spend("expanded", abstraction.places - reach.count(0))
            plan = self._completed(board, place, visit, opposite)
            if plan and plan.moves < bound:
                yield plan
                continue
            macros = abstraction.macros(board, reach, among)
            budget.spend("expanded", len(macros))
            for macro in macros:
                after, length = board ^ macro.flips, moves + reach[macro.start]
                if length >= bound or (is_constrained and not maintain.accepts(after)):
                    continue
                if not self._visit(after, macro.end) and (left := to_go + rise(board, macro)) < inf:
                    count -= 1
                    node = (length + weight * left, count, length, left, after, macro.end)
                    heappush(frontier, (*node, (macro, history)))
            self.open = len(frontier)
            yield None

    def _completed(
        self, board: int, place: int, visit: _Visit, opposite: WeightedAStar | None
    ) -> AbstractPlan | None:
        goal, (reach, moves, history) = self._problem.goal, visit
        if goal.accepts(board):
            ends = [place] if goal.places is None else [end for end in goal.places if reach[end]]
            if ends:
                end = min(ends, key=reach.__getitem__)
                return AbstractPlan(_macros_of(history), end, moves + reach[end] - 1)
        elif opposite and (met := opposite._visit(board, place)):
            rest = _undone(AbstractPlan(_macros_of(met.history), place, met.moves))
            length = moves + met.reach[place] - 1 + rest.moves
            return AbstractPlan(_macros_of(history) + rest.macros, rest.place, length)
        return None


def from_both_ends(
    forward: MacroProblem, backward: MacroProblem, budget: Budget, weight: float
) -> Iterator[AbstractPlan | None]:
    """Bidirectional search. The side with the smaller frontier goes next, until one runs out."""
    ahead, behind = WeightedAStar(forward, budget, weight), WeightedAStar(backward, budget, weight)
    going, coming = ahead.plans(inf, behind), behind.plans(inf, ahead)
    with suppress(StopIteration):
        while True:
            if ahead.open <= behind.open:
                yield next(going)
            else:
                yield _undone(plan) if (plan := next(coming)) else None


def _undone(plan: AbstractPlan) -> AbstractPlan:
    """A plan of a search in the other direction, read from its end."""
    macros = [
        macro._replace(start=macro.end, end=macro.start, value=macro.value ^ macro.flips)
        for macro in reversed(plan.macros)
    ]
    return AbstractPlan(macros, macros[-1].end if macros else plan.place, plan.moves)


def _macros_of(history: _History) -> list[GroundOperator]:
    macros = []
    while history:
        macro, history = history
        macros.append(macro)
    return macros[::-1]
