"""Answers a method's `(nearer HERE NEXT TARGET)`: a short way there leads from HERE to NEXT.

Places are facts. The map is whatever the stepping methods allow while all else stays as it is.
Where places have coordinates along successor chains, those give the direction; elsewhere the map is
read outwards from both ends. Each place that is looked at counts as one state.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from htnggp.analysis.action_model import ActionModel
from htnggp.budget import Budget
from htnggp.heuristics.coordinates import Coordinates
from htnggp.logic.paths import cheapest_first, from_both_ends
from htnggp.logic.patterns import match
from htnggp.logic.terms import Facts, Term, arguments, signature, substitute

NEARER = "nearer"

_Neighbours = Callable[[Term], list[Term]]


class Stride(NamedTuple):
    """Where `conditions` hold, the fact `here` can give way to `there`."""

    here: Term
    there: Term
    conditions: tuple[Term, ...]


def is_nearer(condition: Term) -> bool:
    """A game's own relation of that name is about objects, and not about facts."""
    return signature(condition) == (NEARER, 3) and not any(
        isinstance(part, str) for part in arguments(condition)
    )


class Routes:
    """Finds routes by the `strides` that methods allow, and remembers them."""

    def __init__(self, model: ActionModel, strides: Sequence[Stride], budget: Budget) -> None:
        self._model = model
        self._strides = strides
        self._budget = budget
        self._gap = Coordinates(model.world).gap
        self._kinds = {
            kind for one in strides for part in one.conditions for kind in model.facts_behind(part)
        }
        self._maps: dict[Facts, dict[Term, list[Term]]] = {}
        self._ways: dict[tuple[Facts, Term], dict[Term, Term | None]] = {}
        self._latest: dict[Term, dict[Term, Term]] = {}
        self._closed: dict[tuple[Facts, Term], set[tuple[Term, Term]]] = {}

    def _scenery(self, rest: Facts) -> Facts:
        return frozenset(fact for fact in rest if signature(fact) in self._kinds)

    def _place(self, state: Facts, target: Term) -> Term | None:
        """Where a journey to the target begins, if only one fact can say so."""
        starts = [one.here for one in self._strides if match(one.here, target) is not None][:1]
        found = [fact for start in starts for fact in state if match(start, fact) is not None]
        return found[0] if len(found) == 1 else None

    def toggle(self, state: Facts, here: Term, there: Term, target: Term) -> None:
        """Close a step to routes to the target in this scenery, or open it again."""
        key = self._scenery(state - {self._place(state, target) or here}), target
        self._closed[key] = self._closed.get(key, set()) ^ {(here, there)}
        self._ways.pop(key, None)
        self._latest.pop(target, None)

    def ahead(self, state: Facts, target: Term) -> dict[tuple[Term, Term], int]:
        """Each step on the way to the target, with the number of steps before it."""
        here, steps = self._place(state, target), dict[tuple[Term, Term], int]()
        there = self.next_place(state, here, target) if here else None
        ways = self._ways[self._scenery(state - {here}), target] if there else {}
        while here and there and (here, there) not in steps:
            steps[here, there] = len(steps)
            here, there = there, ways.get(there) or self._latest.get(target, {}).get(there)
        return steps

    def next_place(self, state: Facts, here: Term, target: Term) -> Term | None:
        rest = state - {here}
        scenery = self._scenery(rest)
        known, closed = self._maps.setdefault(scenery, {}), self._closed.get((scenery, target))

        def neighbours(place: Term) -> list[Term]:
            if place not in known:
                self._budget.spend("reachability")
                self._budget.check()
                known[place] = self._neighbours(rest | {place}, place)
            return [one for one in known[place] if not closed or (place, one) not in closed]

        ways = self._ways.setdefault((scenery, target), {})
        if here not in ways:
            # Walking may itself change the scenery, so a route is kept while its next step is open.
            ahead = self._latest.get(target, {}).pop(here, None)
            if ahead is not None and ahead in neighbours(here):
                ways[here] = ahead
            else:
                self._latest[target] = dict(pairwise(self._route(here, target, neighbours)))
                ways.update({here: None, **self._latest[target]})
        return ways[here]

    def _neighbours(self, state: Facts, place: Term) -> list[Term]:
        return [
            substitute(there, way)
            for here, there, conditions in self._strides
            if (values := match(here, place)) is not None
            for way in self._model.world.solve(state, conditions, values)
        ]

    def _route(self, here: Term, target: Term, neighbours: _Neighbours) -> list[Term]:
        def steps(place: Term) -> list[tuple[None, Term]]:
            return [(None, there) for there in neighbours(place)]

        if not self._gap(here, target):
            route = from_both_ends(here, target, steps)
            if route and all(there in neighbours(place) for place, there in pairwise(route)):
                return route
        paths = cheapest_first([here], steps, lambda place: self._gap(place, target))
        return next((path.nodes for path in paths if path.end == target), [])
