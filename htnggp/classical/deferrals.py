"""A method defers to one with fewer moves that applies to the same goal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from math import inf
from typing import Any, NamedTuple

from htnggp.classical.conditions import Condition, Values, atom_of, ground, opposite
from htnggp.classical.level import Level
from htnggp.classical.methods import LiftedMethod, LiftedMethods
from htnggp.classical.world import Transition
from htnggp.logic.patterns import match
from htnggp.refiners.tasks import ACHIEVE

_Argument = tuple[str, int, str]  # a predicate, a position, and the object there


class _Shortest(NamedTuple):
    """Of the instances with moves that apply to a goal in a `state`, the one with the fewest."""

    state: int | None
    length: float = inf
    method: LiftedMethod | None = None
    values: Values | None = None


class Deferrals:
    """Knows, during one play from `start`, the shortest method that applies to each goal.

    Where a goal's methods rest only on facts about its own objects, it is hidden from those that
    are not the shortest until such a fact changes. So a turn need not look at every goal.
    """

    def __init__(
        self, level: Level, methods: LiftedMethods, gathering: Collection[str], start: int
    ) -> None:
        self._world, self._goals, self._methods = level.world, level.goals, methods
        self._gathering, self._turn = gathering, start
        self._shortest: dict[Condition, _Shortest] = {}
        self._lasting: dict[Condition, float] = {}  # lengths that hold until a watched fact changes
        self._to_hide: list[Condition] = []
        self._watchers: defaultdict[_Argument, set[Condition]] = defaultdict(set)
        self._is_local = cache(self._rests_on_own_objects)

    def has_shorter(self, method: LiftedMethod, values: Values) -> bool:
        """Whether a method with fewer moves, but with some, applies to the same goal."""
        atom, state = ground(atom_of(method.goal), values), self._world.store.current
        goal = opposite(atom) if method.goal[0] == "not" else atom
        if state == self._turn and self._is_local(method):
            if goal not in self._lasting:
                self._lasting[goal] = self._shortest_for(goal).length
                self._to_hide.append(goal)
            return self._lasting[goal] < method.length
        known = self._shortest.get(goal, _Shortest(None))
        if known.state != state:
            last = known.method if known.length < method.length else None
            if not (last and last.holds_for(known.values or {})):
                known = self._shortest[goal] = self._shortest_for(goal)
            elif known.length == 1:  # else a still shorter one may apply by now
                self._shortest[goal] = known._replace(state=state)
        return known.length < method.length

    def _for_goal(self, goal: Condition) -> list[LiftedMethod]:
        return [one for one in self._methods.for_task((ACHIEVE[0], goal)) if one.length]

    def _rests_on_own_objects(self, method: LiftedMethod) -> bool:
        return all(one.goal_arguments is not None for one in self._for_goal(method.goal))

    def _shortest_for(self, goal: Condition) -> _Shortest:
        state = self._world.store.current
        for method in sorted(self._for_goal(goal), key=lambda one: one.length):
            if (row := next(method.rows((ACHIEVE[0], goal)), None)) is not None:
                return _Shortest(state, method.length, method, row)
        return _Shortest(state)

    def follow(self, transitions: Sequence[Transition]) -> None:
        """Takes account of a turn. Goals are hidden only now, when no query is under way."""
        for goal in self._to_hide:
            rivals = self._for_goal(goal)
            best = {one.name for one in rivals if one.length == self._lasting[goal]}
            self._goals.hide(goal, {one.name for one in rivals}.difference(best, self._gathering))
            for argument in self._watched(goal):
                self._watchers[argument].add(goal)
        self._to_hide, self._turn = [], transitions[-1].after
        for fact in (fact for one in transitions for fact in (*one.added, *one.deleted)):
            for position in range(1, len(fact)):
                for goal in self._watchers.pop((fact[0], position, fact[position]), ()):
                    self._lasting.pop(goal, None)
                    self._goals.show(goal)

    def _watched(self, goal: Condition) -> Iterator[_Argument]:
        for method in self._for_goal(goal):
            values: Any = match(method.goal, goal)
            for predicate, position, name in (method.goal_arguments or ()) if values else ():
                yield predicate, position, values[name]

    def forget(self) -> None:
        """Shows every goal to every method again."""
        for goal in self._lasting:
            self._goals.show(goal)
        self._lasting, self._to_hide = {}, []
