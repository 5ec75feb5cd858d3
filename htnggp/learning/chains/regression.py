"""Methods from a plan for one goal, by regressing the goal through the plan's causal links.

The moves that the goal rests on form a *chain*, and each tail of the chain gives a method. Walking
is left out: where a move needs a mover somewhere, getting there is a subtask. So is a condition
that can need another of its own kind, as a clear block does, since that may go to any depth.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from htnggp.classical.conditions import (
    Condition,
    Values,
    atom_of,
    bound,
    ground,
    is_atom,
    kind_of,
    opposite,
    text_of,
    unfolded,
    written,
)
from htnggp.classical.level import Level
from htnggp.classical.obstacles import as_literals
from htnggp.classical.problems import Action, ClassicalProblem
from htnggp.classical.world import Transition
from htnggp.learning.chains.writing import method_of
from htnggp.logic.patterns import free_variables, words_of
from htnggp.logic.terms import Term, name_of, rename_apart, unify, unused_name, variables
from htnggp.model.tasks import After, Between, Constraint, Method
from htnggp.refiners.stored_methods import as_subtask
from htnggp.refiners.tasks import ACHIEVE

_LONGEST_CHAIN = 10


class _Link(NamedTuple):
    """The `effect` of one step makes true what a later one needs as its `condition`."""

    producer: int
    effect: Condition
    consumer: int
    condition: Condition


def recursive_kinds(problem: ClassicalProblem) -> set[str]:
    """The kinds of literal that some action brings about for one object, but needs of another."""
    found = set()
    for action in problem.actions:
        for need in action.precondition:
            for made in _effects_like(problem, action, need):
                pairs = list(zip(atom_of(need)[1:], atom_of(made)[1:], strict=True))
                is_apart = all(one != other for one, other in pairs)
                if pairs and is_apart and unify(rename_apart(need), made) is not None:
                    found.add(kind_of(need))
    return found


def making_way(level: Level, plans: Iterable[Sequence[Transition]]) -> Iterator[Method]:
    """Methods from single steps of a route that free what others may need, one for each action."""
    recursive = recursive_kinds(level.world.problem)
    for step in {plan[0].action: plan[0] for plan in plans}.values():
        if any(map(level.routes.is_place, step.added)):
            for literal in step.made_true():
                if kind_of(literal) in recursive and not level.routes.has_steps(atom_of(literal)):
                    yield from Regressor(level, [step]).methods(literal)


def _effects_like(
    problem: ClassicalProblem, action: Action, like: Condition
) -> Iterator[Condition]:
    """The literals of this kind that the action may make true: a fact, or a view that it ends."""
    effects = [one.literal for one in action.effects if not one.conditions]
    yield from (one for one in effects if kind_of(one) == kind_of(like))
    if like[0] == "not" and like[1][0] in problem.views:
        view = like[1][0], *(f"?argument {number}" for number in range(1, len(like[1])))
        for names, body in unfolded([view], problem.views):
            for part in body:
                for effect in effects:
                    unifier: Any = unify(opposite(part), effect)
                    if unifier is not None and problem.behind(part):
                        yield "not", ground(ground(view, names), unifier)


class Regressor:
    """Generalises one plan, whose steps are the `transitions`."""

    def __init__(self, level: Level, transitions: Sequence[Transition]) -> None:
        self._world, self._routes = level.world, level.routes
        self._problem = level.world.problem
        self._recursive = recursive_kinds(self._problem)
        self._states = [*(one.before for one in transitions), transitions[-1].after]
        self._actions: list[Action] = []  # each with variables of its own
        self._values: Values = {}
        for step, one in enumerate(transitions):
            names = {name: f"{name} {step}" for name in one.action.variables}
            self._actions.append(one.action.renamed(names))
            self._values |= {names[name]: one.values[name] for name in names if name in one.values}
        self._pending: list[tuple[Condition, int]] = []

    def methods(self, goal: Condition) -> Iterator[Method]:
        self._pending = [(goal, len(self._actions))]
        done = set()
        for literal, consumer in self._pending:
            last = self._achiever(literal, consumer)
            if last is None or (literal, last) in done:
                continue
            done.add((literal, last))
            if self._routes.is_place(literal):
                self._follow_route(last)
            elif aim := self._effect(last, literal):
                yield from self._chain(aim, last)

    def _ground(self, condition: Condition) -> Condition:
        return bound(condition, self._values)

    def _achiever(self, literal: Condition, consumer: int) -> int | None:
        """The last step before the consumer at which the literal became true."""
        steps = reversed(range(consumer if self._problem.behind(literal) else 0))
        return next((n for n in steps if not self._world.holds(self._states[n], literal)), None)

    def _effect(self, step: int, literal: Condition) -> Condition | None:
        """The literal, in the variables of the step that made it true."""
        effects = _effects_like(self._problem, self._actions[step], literal)
        return next((one for one in effects if self._ground(one) == literal), None)

    def _follow_route(self, step: int) -> None:
        """What a step of a route had to wait for is a goal of its own."""
        for need in map(self._ground, self._actions[step].precondition):
            is_elsewhere = need[0] == "not" and self._routes.is_place(need[1])
            if not is_elsewhere and (producer := self._achiever(need, step)) is not None:
                self._world.visit(self._states[producer])
                self._pending += [(one, producer + 1) for one in as_literals(self._world, need)]

    def _chain(self, aim: Condition, last: int) -> Iterator[Method]:
        purposes, links = {last: aim}, list[_Link]()
        places: dict[int, list[Condition]] = {}
        awaited: list[tuple[int, Condition]] = []
        while len(places) < len(purposes) <= _LONGEST_CHAIN:
            step = max(purposes.keys() - places.keys())
            places[step] = []
            for part in self._actions[step].precondition:
                need = self._ground(part)
                producer = self._achiever(need, step)
                if self._routes.is_place(need) and not self._vacates(step, part, purposes[step]):
                    places[step].append(part)
                    self._pending.append((need, step))
                elif kind_of(need) in self._recursive and not self._routes.has_steps(need):
                    awaited.append((step, part))
                    self._pending.append((need, step))
                elif producer is None or self._hands_along(step, part, purposes[step]):
                    continue
                elif effect := self._effect(producer, need):
                    links.append(_Link(producer, effect, step, part))
                    purposes.setdefault(producer, effect)
        steps = sorted(places)
        tails = {
            first: _Tail(
                self, aim, steps[n:], [one for one in links if one.producer >= first], places
            )
            for n, first in reversed(list(enumerate(steps)))
        }
        for first, tail in tails.items():
            if any(self._holds(first, one) for one in tail.achievements):
                return  # the earlier steps only undo what they then restore
            if all(self._holds(first, one) for one in tail.guards):
                yield tail.method()
            for step, part in awaited:
                yield from self._unblocking(tail, step, part) if step == first else ()

    def _vacates(self, step: int, place: Condition, purpose: Condition) -> bool:
        """Whether the step is made only to get off the place. Then there is no need to go there."""
        own = set(variables(purpose))
        is_left = place in self._actions[step].deletes
        return is_left and bool(own) and own <= set(variables(place)) and purpose[0] != place[0]

    def _hands_along(self, step: int, condition: Condition, purpose: Condition) -> bool:
        """Whether the step moves a thing along a map, as a push does. No chain is long enough."""
        action = self._actions[step]
        origin, destination = set(variables(condition)), set(variables(purpose))
        maps = (set(variables(one)) for one in action.precondition if not self._problem.behind(one))
        return (
            condition[0] == purpose[0]
            and condition in action.deletes
            and any(own & (origin - destination) and own & (destination - origin) for own in maps)
        )

    def _holds(self, step: int, condition: Condition) -> bool:
        return self._world.holds(self._states[step], self._ground(condition))

    def _unblocking(self, tail: _Tail, step: int, need: Condition) -> Iterator[Method]:
        """Achieve the need, and then the aim anew. The guards say only what the need is about."""
        need, aim = bound(need, tail.unifier), bound(tail.aim, tail.unifier)
        guards = []
        if not set(free_variables(need)) <= set(variables(aim)):
            parts = (bound(one, tail.unifier) for one in self._actions[step].precondition)
            guards = [
                part
                for part in filter(is_atom, parts)
                if kind_of(part) not in self._recursive or self._routes.has_steps(part)
                if not set(variables(part)).isdisjoint(variables(aim, need))
                if self._holds(0, part)
            ]
        if need != aim and set(free_variables(need)) <= set(variables(aim, *guards)):
            names = _plain_names(aim, need, *guards)
            task, first = ((ACHIEVE[0], written(bound(one, names))) for one in (aim, need))
            conditions = [written(bound(one, names)) for one in (*guards, opposite(need))]
            name = f"{words_of(task[1])}-after-{words_of(first[1])}"
            yield method_of(name, task, conditions, [first, task])


class _Tail:
    """The last `steps` of a chain, with the `guards` that they need from the state before them."""

    def __init__(
        self,
        owner: Regressor,
        aim: Condition,
        steps: Sequence[int],
        links: Sequence[_Link],
        places: dict[int, list[Condition]],
    ) -> None:
        self.aim, self._steps, self._links, self._places = aim, steps, links, places
        self._actions = owner._actions
        linked = {(one.consumer, one.condition) for one in links}
        self.guards = [
            part
            for step in steps
            for part in self._actions[step].precondition
            if part not in places[step] and (step, part) not in linked
        ]
        self.achievements = [aim, *(link.condition for link in links)]
        self.unifier: Any = {}
        for link in links:
            self._equate(link.effect, link.condition)
        # One fact that serves twice, and about the same object, is taken to be one condition.
        for one, other in [*combinations(filter(is_atom, self.guards), 2)] * 2:
            shared = (set(variables(bound(part, self.unifier))) for part in (one, other))
            if owner._ground(one) == owner._ground(other) and set.intersection(*shared):
                self._equate(one, other)

    def _equate(self, one: Condition, other: Condition) -> None:
        new = unify(bound(one, self.unifier), bound(other, self.unifier)) or {}
        self.unifier = {name: new.get(old, old) for name, old in self.unifier.items()} | new

    def method(self) -> Method:
        moves: list[Any] = [("move", self._actions[step].move) for step in self._steps]
        places = [place for step in self._steps for place in self._places[step]]
        parts = [bound(one, self.unifier) for one in (self.aim, *moves, *self.guards, *places)]
        names = _plain_names(*parts)

        def plain(part: Condition) -> Condition:
            return bound(bound(part, self.unifier), names)

        subtasks: list[Term] = []
        index_of: dict[int, int] = {}
        latest: list[Condition] = []
        for step, move in zip(self._steps, moves, strict=True):
            earlier, latest = latest, list(map(plain, self._places[step]))
            subtasks += [(ACHIEVE[0], written(one)) for one in latest if one not in earlier]
            latest = [one for one in latest if one not in map(plain, self._actions[step].deletes)]
            index_of[step] = len(subtasks)
            subtasks.append(as_subtask(plain(move)[1]))
        constraints: list[Constraint] = [
            Between(
                start=(index_of[link.producer],),
                end=(index_of[link.consumer],),
                literal=text_of(plain(link.condition)),
            )
            for link in self._links
        ]
        constraints.append(After(nodes=(len(subtasks) - 1,), literal=text_of(plain(self.aim))))
        task = ACHIEVE[0], written(plain(self.aim))
        name = f"{words_of(task[1])}-{'from' if moves[1:] else 'by'}-{name_of(moves[0][1])}"
        guards = [written(plain(one)) for one in self.guards]
        return method_of(name, task, guards, subtasks, list(dict.fromkeys(constraints)))


def _plain_names(*parts: Condition) -> Values:
    """The operators' own names for the variables, numbered where they clash."""
    names: Values = {}
    for name in variables(*parts):
        names[name] = unused_name(re.sub(r"(-\d+)* .*", "", name), names.values())
    return names
