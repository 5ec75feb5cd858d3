"""The refiner that applies a library's methods to a game.

The rules play each move, so a wrong method can waste states but never gives a wrong plan.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import GOAL_LITERAL, goal_literals
from htnggp.htn.derivations import Derivation, Instances, MethodInstance, Refiner
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.patterns import Values, match
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    format_term,
    signature,
    substitute,
    subterms,
    variables,
)
from htnggp.model.schemas import Schema
from htnggp.model.shapes import Shape
from htnggp.model.tasks import Before, Method
from htnggp.refiners.finishing import Unfinished
from htnggp.refiners.routes import Routes, Stride, is_nearer
from htnggp.refiners.tasks import ACHIEVE, WIN, playing
from htnggp.worlds.game_world import ACTION, GameWorld, as_action

_SOME_MOVE = ("some move", 1)  # over a move with variables still to bind; no symbol holds a space


def as_subtask(move: Term) -> Term:
    """A move as a method lists it: bare, unless it could be taken for a task."""
    return as_action(move) if signature(move) in (ACHIEVE, (WIN, 0), ACTION) else move


def as_move(subtask: Term) -> Term:
    return subtask[1] if signature(subtask) == ACTION else subtask


def mentions_goals(formula: Term) -> bool:
    return any(signature(part) == (GOAL_LITERAL, 1) for part in subterms(formula))


class _ChosenMove(Unfinished):
    """The legal move that fits a pattern. It takes the pattern's place in the tree."""

    def finished(self, derivation: Derivation) -> Derivation:
        return derivation.children[0][1]


@dataclass(slots=True, eq=False, kw_only=True)
class _Instance(Unfinished):
    world: GameWorld
    schema: Schema
    values: Values
    moves: Values = field(default_factory=dict)  # the variables that only its moves bound

    def finished(self, derivation: Derivation) -> Derivation:
        for index, child in derivation.children:
            if child.refinement is None:
                pattern = as_move(self.schema.subtasks[index])
                self.moves |= match(pattern, child.task, self.values) or {}
        if signature(derivation.task) == ACHIEVE and variables(derivation.task):
            # `verify` checks what `achieve` promises, and the prover has no quantifiers.
            return derivation._replace(task=("ensure", derivation.task[1]))
        return derivation

    def details(self) -> dict[str, Any]:
        bindings = {name: format_term(value) for name, value in (self.values | self.moves).items()}
        conditions = [
            self.world.read(substitute(part, self.values))
            for part in parts_of("and", self.schema.precondition)
            if not is_nearer(part) and not mentions_goals(part)
        ]
        ground = [part for part in conditions if not variables(part)]
        before = [Before._trusted(literal=format_term(join("and", ground)))] if ground else []
        return {"bindings": bindings or None, "constraints": tuple(before)}


class StoredMethods(Refiner):
    """Refines a task by each method for it, in the library's order. `tried` counts instances."""

    origin = "method"

    def __init__(self, model: ActionModel, methods: Iterable[Method]) -> None:
        self.model = model
        self.tried: Counter[str] = Counter()
        self._world = world = model.world
        self._methods: dict[Signature, list[Schema]] = {ACHIEVE: [], (WIN, 0): []}
        self._conditions: dict[Schema, tuple[tuple[Term, ...], list[Term]]] = {}
        self._about_goals: set[Schema] = set()
        strides = []
        for schema in (Schema.of(method, None) for method in methods):
            self._methods.setdefault(signature(schema.head), []).append(schema)
            parts = parts_of("and", schema.precondition)
            plain = tuple(world.read(part) for part in parts if not is_nearer(part))
            steps = [
                (part[0], *(world.read(place)[-1] for place in part[1:]))
                for part in filter(is_nearer, parts)
            ]
            self._conditions[schema] = plain, list(steps)
            strides += [Stride(step[1], step[2], plain) for step in steps]
            if mentions_goals(schema.precondition):
                self._about_goals.add(schema)
        self._routes = Routes(model, strides, world.budget)

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        for instance in self._instances(state, task):
            self._world.budget.spend("expanded")
            yield instance

    def _instances(self, state: Facts, task: Term) -> Iterator[MethodInstance]:
        world, kind = self._world, signature(task)
        if kind == ACHIEVE and world.holds(state, task[1]):
            yield playing(())
            return
        for move in world.legal(state) or () if kind == _SOME_MOVE else ():
            if match(task[1], move) is not None:
                yield _ChosenMove(None, Shape.chain(1), [as_action(move)])
        with_goals: Facts | None = None
        for schema in self._methods.get(kind, ()):
            if (given := match(schema.head, task)) is None:
                continue
            if schema in self._about_goals and with_goals is None:
                goals = goal_literals(self.model, state)
                with_goals = state.union((GOAL_LITERAL, one) for one in goals)
            known = with_goals if with_goals and schema in self._about_goals else state
            conditions, steps = self._conditions[schema]
            seen = set()
            for values in world.solve(known, conditions, given):
                if all(self._is_nearer(state, substitute(step, values)) for step in steps):
                    instance = self._instance(schema, values)
                    if (key := (*instance.subtasks, *instance.literals)) not in seen:
                        seen.add(key)
                        self.tried[schema.name] += 1
                        yield instance

    def _is_nearer(self, state: Facts, step: Term) -> bool:
        return self._routes.next_place(state, step[1], step[3]) == step[2]

    def _task(self, subtask: Term) -> Term:
        if signature(subtask) in self._methods:
            return subtask
        move = as_move(subtask)
        return (_SOME_MOVE[0], move) if variables(move) else as_action(move)

    def _instance(self, schema: Schema, values: Values) -> _Instance:
        return _Instance(
            schema.name,
            schema.shape,
            [self._task(substitute(subtask, values)) for subtask in schema.subtasks],
            [substitute(literal, values) for literal in schema.literals],
            listed=schema.listed,
            world=self._world,
            schema=schema,
            values=values,
        )
