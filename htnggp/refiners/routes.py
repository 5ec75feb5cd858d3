"""The description `(nearer HERE NEXT TARGET)`: NEXT is the first place on a short way to TARGET.

Places are facts. The map is whatever the stepping methods allow while all else stays as it is.
Where places have coordinates along successor chains, those give the direction; elsewhere the map is
read outwards from both ends. Each place that is looked at counts as one state.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import count, pairwise
from typing import NamedTuple

from htnggp.analysis.action_model import ActionModel
from htnggp.budget import Budget
from htnggp.heuristics.coordinates import Coordinates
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

    def next_place(self, state: Facts, here: Term, target: Term) -> Term | None:
        rest = state - {here}
        scenery = frozenset(fact for fact in rest if signature(fact) in self._kinds)
        known = self._maps.setdefault(scenery, {})

        def neighbours(place: Term) -> list[Term]:
            if place not in known:
                self._budget.spend("reachability")
                self._budget.check()
                known[place] = self._neighbours(rest | {place}, place)
            return known[place]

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
        if not self._gap(here, target):
            route = _from_both_ends(here, target, neighbours)
            if route and all(there in neighbours(place) for place, there in pairwise(route)):
                return route
        return self._directed(here, target, neighbours)

    def _directed(self, here: Term, target: Term, neighbours: _Neighbours) -> list[Term]:
        """A*, deepest first among equals, so that on open ground it looks only where it walks."""
        parents: dict[Term, Term | None] = {}
        order = count()
        frontier: list[tuple[int, int, int, Term, Term | None]] = [(0, 0, 0, here, None)]
        while frontier:
            _, depth, _, place, parent = heappop(frontier)
            if place in parents:
                continue
            parents[place] = parent
            if place == target:
                return _back_from(target, parents)[::-1]
            for there in neighbours(place):
                length = 1 - depth + self._gap(there, target)
                heappush(frontier, (length, depth - 1, next(order), there, place))
        return []


def _from_both_ends(here: Term, target: Term, neighbours: _Neighbours) -> list[Term]:
    """A route, if every step can also be taken backwards."""
    parents: list[dict[Term, Term | None]] = [{here: None}, {target: None}]
    layers = [[here], [target]]
    while all(layers):
        side = len(layers[1]) < len(layers[0])
        layer, layers[side] = layers[side], []
        for place in layer:
            for there in neighbours(place):
                if there not in parents[side]:
                    parents[side][there] = place
                    layers[side].append(there)
                if there in parents[not side]:
                    return _back_from(there, parents[0])[::-1] + _back_from(there, parents[1])[1:]
    return []


def _back_from(place: Term, parents: dict[Term, Term | None]) -> list[Term]:
    route = [place]
    while (parent := parents[route[-1]]) is not None:
        route.append(parent)
    return route
