"""Shortest routes over the maps that a library's stepping methods describe.

A *place* is a fact such as `(at truck1 depot)`. Its *mover* is the part that no step changes, here
`(at truck1 _)`. A step's changing conditions, such as an open door, are its *obstacles*.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from htnggp.classical.conditions import Atom, Condition, Values, bound, ground, is_atom
from htnggp.classical.queries import Query, matched
from htnggp.classical.world import START, ClassicalWorld
from htnggp.logic.patterns import free_variables
from htnggp.logic.terms import Term, substitute, variables
from htnggp.worlds.store import Store

_REACH = "reach"
_MOST_PLACES_REMEMBERED = 2_000_000


def reachable(place: Atom) -> Atom:
    """The static atom that says that the place's mover could get there, were nothing in its way."""
    return f"{_REACH} {place[0]}", *place[1:]


class Step(NamedTuple):
    """Where the `conditions` hold, the `move` turns the fact `here` into `there`."""

    here: Atom
    there: Atom
    move: Term
    conditions: tuple[Condition, ...]


class Frontier:
    """A breadth-first search from some places, which goes only as far as it is asked to."""

    def __init__(
        self, starts: Iterable[Atom], neighbours: Callable[[Atom], Sequence[Atom]]
    ) -> None:
        self._neighbours = neighbours
        self._layers = [list(starts)]
        self._seen: set[int] = set()  # where all places are neighbours, they share one list
        self.reached: dict[Atom, tuple[int, Atom | None]] = dict.fromkeys(
            self._layers[0], (0, None)
        )

    def layer(self, distance: int) -> Sequence[Atom]:
        layers, reached = self._layers, self.reached
        while len(layers) <= distance and layers[-1]:
            found = []
            for place in layers[-1]:
                neighbours = self._neighbours(place)
                if isinstance(neighbours, tuple):
                    if id(neighbours) in self._seen:
                        continue
                    self._seen.add(id(neighbours))
                for other in neighbours:
                    if other not in reached:
                        reached[other] = len(layers), place
                        found.append(other)
            layers.append(found)
        return layers[distance] if distance < len(layers) else ()

    def distance(self, place: Atom) -> int | None:
        while place not in self.reached and self.layer(len(self._layers)):
            pass
        return self.reached[place][0] if place in self.reached else None

    def path(self, place: Atom) -> list[Atom] | None:
        """The places on the way, with both ends."""
        if self.distance(place) is None:
            return None
        places = [place]
        while earlier := self.reached[places[-1]][1]:
            places.append(earlier)
        return places[::-1]


class _CompiledStep:
    def __init__(self, step: Step, world: ClassicalWorld) -> None:
        self.step = step
        parts = [one for one in step.conditions if one not in (step.here, ("not", step.there))]
        parts = [one for one in parts if not self._only_forbids_staying(one)]
        self.obstacles = [one for one in parts if world.problem.behind(one)]
        static = [one for one in parts if one not in self.obstacles]
        known = set(variables(step.here, *filter(is_atom, static)))
        static = [one for one in static if known.issuperset(free_variables(one))]
        origin, ends = variables(step.here), variables(step.here, step.there)
        self.used = [name for name in origin if name in variables(step.there, *static)]
        self.onward = Query(world, static, origin, variables(step.there))
        self.onward_now = Query(world, parts, origin, variables(step.there))
        self.between, self.between_now = Query(world, static, ends), Query(world, parts, ends, ())

    def _only_forbids_staying(self, condition: Condition) -> bool:
        pairs = [{*pair} for pair in zip(*self.step[:2], strict=True) if pair[0] != pair[1]]
        return condition[0] == "not" and condition[1][0] == "=" and pairs == [{*condition[1][1:]}]


class Routes:
    """Finds routes by the steps, in the state that the world last visited.

    It gives the world the `reachable` relation.
    """

    def __init__(self, world: ClassicalWorld, steps: Sequence[Step]) -> None:
        self.world, self.steps = world, tuple(steps)
        self._steps: defaultdict[str, list[_CompiledStep]] = defaultdict(list)
        for step in steps:
            self._steps[step.here[0]].append(_CompiledStep(step, world))
        self._keys = {
            predicate: tuple(
                position
                for position in range(1, len(own[0].step.here))
                if all(one.step.here[position] == one.step.there[position] for one in own)
            )
            for predicate, own in self._steps.items()
        }
        self._changing = {p for p, own in self._steps.items() if any(o.obstacles for o in own)}
        self._shared: dict[object, tuple[Atom, ...]] = {}
        self._on_map = cache(self._neighbours_on_map)
        self._frontiers: dict[tuple[Atom, ...], Frontier] = {}
        self._passing: dict[tuple[Atom, ...], Frontier] = {}  # those that hold in one state only
        self._state = START
        self._movers: dict[str, dict[Atom, None]] = {}
        self._sizes: dict[str, int] = {}
        world.derived[_REACH] = Store(map(reachable, self._survey()))

    def _survey(self) -> Iterable[Atom]:
        """Every place that a mover could reach, and where all other things stand at the start."""
        self.world.visit(START)
        for predicate in self._steps:
            facts = list(self.world.store.index(predicate, ()).get(predicate, ()))
            self._movers[predicate] = {self._mover(one): None for one in facts if self._on_map(one)}
            frontier = Frontier(facts, self._on_map)
            frontier.distance(("no such place",))
            self._sizes[predicate] = len(frontier.reached)
            yield from frontier.reached

    def _mover(self, place: Atom) -> Atom:
        return place[0], *[place[position] for position in self._keys[place[0]]]

    def has_steps(self, condition: Condition) -> bool:
        return condition[0] in self._keys

    def size(self, predicate: str) -> int:
        """How many places of this kind there are."""
        return self._sizes[predicate]

    def is_place(self, fact: Condition) -> bool:
        return fact[0] in self._keys and self._mover(fact) in self._movers[fact[0]]

    def _neighbours_on_map(self, place: Atom) -> tuple[Atom, ...]:
        self.world.budget.spend("reachability")
        starts = [(one, matched(one.step.here, place)) for one in self._steps[place[0]]]
        known = [(one, values) for one, values in starts if values is not None]
        key = tuple((one, *map(values.get, one.used)) for one, values in known)
        if key not in self._shared:
            found = (ground(o.step.there, row) for o, v in known for row in o.onward.rows(v))
            self._shared[key] = tuple(dict.fromkeys(found))
        return self._shared[key]

    def _neighbours_now(self, place: Atom) -> list[Atom]:
        self.world.budget.spend("reachability")
        return [
            ground(one.step.there, row)
            for one in self._steps[place[0]]
            if (values := matched(one.step.here, place)) is not None
            for row in one.onward_now.rows(values)
        ]

    def _positions(self, mover: Atom) -> tuple[Atom, ...]:
        index = self.world.store.index(mover[0], self._keys[mover[0]])
        return tuple(index.get(mover if mover[1:] else mover[0], ()))

    def _frontier(self, mover: Atom) -> Frontier:
        starts = self._positions(mover)
        if mover[0] in self._changing:
            if self._state != self.world.store.current:
                self._state, self._passing = self.world.store.current, {}
            known, neighbours = self._passing, self._neighbours_now
        else:
            if len(self._frontiers) * len(self._shared) > _MOST_PLACES_REMEMBERED:
                self._frontiers = {}
            known, neighbours = self._frontiers, self._on_map  # type: ignore[assignment]
        if starts not in known:
            known[starts] = Frontier(starts, neighbours)
        return known[starts]

    def towards(self, place: Atom) -> Frontier:
        """The search from where this place's mover is."""
        return self._frontier(self._mover(place))

    def positions(self, predicate: str) -> list[Atom]:
        """Where each mover is."""
        return [place for mover in self._movers[predicate] for place in self._positions(mover)]

    def frontiers(self, predicate: str) -> list[Frontier]:
        """A search from each mover."""
        return [self._frontier(mover) for mover in self._movers[predicate]]

    def _ends(self, here: Atom, there: Atom) -> Iterable[tuple[_CompiledStep, Values]]:
        for one in self._steps[here[0]]:
            values = matched((*one.step.here, *one.step.there), (*here, *there))
            if values is not None:
                yield one, values

    def moves(self, place: Atom) -> list[Term] | None:
        """The moves of a shortest route that is open now."""
        path = self.towards(place).path(place)
        if path is None:
            return None
        return [
            next(
                substitute(one.step.move, row)
                for one, values in self._ends(here, there)
                if (row := one.between_now.first(values)) is not None
            )
            for here, there in pairwise(path)
        ]

    def obstacles(self, here: Atom, there: Atom) -> list[Condition] | None:
        """The false conditions of the step from one place to the next. None if some are vague."""
        for one, values in self._ends(here, there):
            if one.between_now.first(values) is not None:
                return []
        for one, values in self._ends(here, there):
            for row in one.between.rows(values):
                parts = [bound(part, row) for part in one.obstacles]
                if not free_variables(*parts):
                    return [part for part in parts if not self.world.is_true(part)]
        return None

    def past_obstacles(self, place: Atom, can_remove: Callable[[Condition], bool]) -> Frontier:
        """The search from this place's mover, by steps whose obstacles could all be removed."""

        def neighbours(here: Atom) -> list[Atom]:
            ways = ((there, self.obstacles(here, there)) for there in self._on_map(here))
            return [there for there, own in ways if own is not None and all(map(can_remove, own))]

        return Frontier(self._positions(self._mover(place)), neighbours)

    def may_be_blocked(self, place: Atom) -> bool:
        return place[0] in self._changing
