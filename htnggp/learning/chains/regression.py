"""Methods from a plan for one goal, by regressing the goal through the plan's causal links.

The moves that the goal rests on form a *chain*, and each tail of the chain gives a method. Walking
is left out: where a move needs a mover somewhere, getting there is a subtask. So is a condition
that can need another of its own kind, as a clear block does, since that may go to any depth.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from htnggp.classical.conditions import (
    Condition,
    Values,
    atom_of,
    bound,
    is_atom,
    kind_of,
    opposite,
    text_of,
    written,
)
from htnggp.classical.level import Level
from htnggp.classical.obstacles import as_literals
from htnggp.classical.problems import Action
from htnggp.classical.queries import Query
from htnggp.classical.world import Transition
from htnggp.learning.chains.recursion import effects_like, moves_along, recursive_kinds
from htnggp.learning.chains.writing import method_of
from htnggp.logic.patterns import free_variables, match, words_of
from htnggp.logic.terms import Term, name_of, unify, unused_name, variables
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


def making_way(level: Level, plans: Iterable[Sequence[Transition]]) -> Iterator[Method]:
    """Methods from single steps of a route that free what others may need, one for each action."""
    recursive = recursive_kinds(level.world.problem)
    for step in {plan[0].action: plan[0] for plan in plans}.values():
        if any(map(level.routes.is_place, step.added)):
            for literal in step.made_true():
                if kind_of(literal) in recursive and not level.routes.has_steps(atom_of(literal)):
                    yield from Regressor(level, [step]).methods(literal)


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
        effects = effects_like(self._problem, self._actions[step], literal)
        found = next((one for one in effects if self._ground(one) == literal), None)
        return found or self._conditional_effect(step, literal)

    def _conditional_effect(self, step: int, literal: Condition) -> Condition | None:
        """The same for an effect with conditions. They join the step's precondition."""
        action = self._actions[step]
        known = {name: self._values[name] for name in free_variables(*action.precondition)}
        self._world.visit(self._states[step])
        for effect in action.effects:
            given: Any = match(effect.literal, literal, known) if effect.conditions else None
            row = given and Query(self._world, effect.conditions, given).first(given)
            if row:
                self._values |= row
                conditions = (*action.precondition, *effect.conditions)
                self._actions[step] = replace(action, precondition=conditions)
                return effect.literal
        return None

    def _what_sets_apart(self, step: int, aim: Condition) -> list[Condition]:
        """Where a move had a free choice and took the one odd object, as the table is: how so."""
        action, problem = self._actions[step], self._problem
        atoms = list(filter(is_atom, action.precondition))
        tied = variables(aim, *(one for one in atoms if len(one) > 2 or problem.behind(one)))
        found: list[Condition] = []
        for name in (one for one in variables(action.move) if one not in tied):
            wanted, own = {one[0] for one in atoms if name in one}, self._values[name]
            others = [
                kinds for one, kinds in problem.kinds.items() if wanted <= kinds and one != own
            ]
            lacking = frozenset.intersection(*others) - problem.kinds[own] if others[1:] else ()
            found += [("not", (kind, name)) for kind in sorted(lacking)] if wanted else []
        return found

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
            action = self._actions[step]
            odd = self._what_sets_apart(step, purposes[step])
            self._actions[step] = replace(action, precondition=(*action.precondition, *odd))
            places[step] = []
            for part in action.precondition:
                need = self._ground(part)
                producer = self._achiever(need, step)
                if self._routes.is_place(need) and not self._vacates(step, part, purposes[step]):
                    places[step].append(part)
                    self._pending.append((need, step))
                elif kind_of(need) in self._recursive and not self._routes.has_steps(need):
                    awaited.append((step, part))
                    self._pending.append((need, step))
                elif producer is None or moves_along(self._problem, action, part, purposes[step]):
                    continue  # no chain is long enough for a box that is pushed again and again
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
