"""The refiner that applies a library's methods to a game.

The rules play each move, so a wrong method can waste states but never gives a wrong plan.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import chain, starmap
from math import inf

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import GOAL_LITERAL, goal_literals
from htnggp.htn.derivations import Derivation, Instances, Refiner
from htnggp.htn.methods import CompiledMethod, Instance, Stage
from htnggp.logic.clauses import join, negate, parts_of
from htnggp.logic.patterns import Values, free_variables, match
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    format_term,
    parse_term,
    signature,
    substitute,
    subterms,
    variables,
)
from htnggp.model.schemas import Schema
from htnggp.model.shapes import Shape
from htnggp.model.tasks import Method
from htnggp.model.tree import Origin
from htnggp.refiners.finishing import Unfinished
from htnggp.refiners.routes import Routes, Stride, is_nearer
from htnggp.refiners.tasks import ACHIEVE, WIN, playing
from htnggp.worlds.game_world import ACTION, as_action

_MOST_CHOICES_WEIGHED = 8
_SOME_MOVE = ("some move", 1)  # over a move with variables still to bind; no symbol holds a space


def as_subtask(move: Term) -> Term:
    """A move as a method lists it: bare, unless it could be taken for a task."""
    return as_action(move) if signature(move) in (ACHIEVE, (WIN, 0), ACTION) else move


def as_move(subtask: Term) -> Term:
    return subtask[1] if signature(subtask) == ACTION else subtask


def mentions_goals(formula: Term) -> bool:
    return any(signature(part) == (GOAL_LITERAL, 1) for part in subterms(formula))


def binds_its_tasks(method: Method) -> bool:
    """False where only a map settles a place, as in a chain with a change of vehicles."""
    tasks = (task for task in map(parse_term, method.subtasks) if signature(task) == ACHIEVE)
    return method.parameters.keys().isdisjoint(variables(*tasks))


class _ChosenMove(Unfinished):
    """The legal move that fits a pattern. It takes the pattern's place in the tree."""

    def finished(self, derivation: Derivation) -> Derivation:
        return derivation.children[0][1]


class _Instance(Instance, Unfinished):
    def finished(self, derivation: Derivation) -> Derivation:
        values = self.values
        for index, child in derivation.children:
            if child.refinement is None:  # a move may bind variables of its own
                pattern = as_move(self.source.schema.subtasks[index])
                values = match(pattern, child.task, values) or values
        derivation = derivation._replace(refinement=replace(self, values=values))
        if signature(derivation.task) == ACHIEVE and variables(derivation.task):
            # `verify` checks what `achieve` promises, and the prover has no quantifiers.
            return derivation._replace(task=("ensure", derivation.task[1]))
        return derivation


class _GameMethod(CompiledMethod):
    """A method whose one stage is a query of a game's facts and views.

    `steps` are its `nearer` conditions, and `needs` are the conditions that it achieves.
    """

    instance_type = _Instance

    def __init__(self, schema: Schema, owner: StoredMethods) -> None:
        self.schema, self._owner, self._world = schema, owner, owner.model.world
        parts, read = parts_of("and", schema.precondition), self._world.read
        self.conditions = tuple(read(part) for part in parts if not is_nearer(part))
        self.steps = [[read(one)[-1] for one in part[1:]] for part in filter(is_nearer, parts)]
        self.needs = [task[1] for task in schema.subtasks if signature(task) == ACHIEVE]
        self.clears_the_way = bool(self.steps) and len(self.needs) == len(schema.subtasks) > 1
        self._is_about_goals = mentions_goals(schema.precondition)
        self._bound = free_variables(schema.head, *self.conditions)
        used = set(variables(*schema.subtasks, *schema.literals))
        self.stages = [Stage(self._join, self._subtasks, list(used.intersection(self._bound)))]

    def _join(self, state: Facts, task: Term) -> Iterable[Values]:
        world, given = self._world, match(self.schema.head, task)
        if given is None:
            return ()
        known = self._owner.with_goals(state) if self._is_about_goals else state
        rows = world.solve(known, self.conditions, given)
        if self.steps and rows:
            return self._first_on_the_way(state, rows)
        if task != WIN and 1 < len(rows) <= _MOST_CHOICES_WEIGHED:
            rows.sort(key=lambda row: self._effort(state, row))
        return rows

    def _effort(self, state: Facts, values: Values) -> int:
        """A guess at the moves that its subtasks take, so that a door is opened from this side."""
        world, routes = self._world, self._owner.routes
        needs = (world.read(substitute(need, values)) for need in self.needs)
        unmet = (need for need in needs if not world.holds(state, need))
        return sum(len(routes.ahead(state, need[-1])) or 1 for need in unmet)

    def _first_on_the_way(self, state: Facts, rows: Sequence[Values]) -> list[Values]:
        routes = self._owner.routes
        ahead = cache(partial(routes.ahead, state))

        def distance(here: Term, there: Term, target: Term) -> float:
            if here in state:
                return 0 if routes.next_place(state, here, target) == there else inf
            return ahead(target).get((here, there), inf)

        distances = [sum(starmap(distance, self.ground_steps(row))) for row in rows]
        nearest = min(distances)
        return [row for row, own in zip(rows, distances, strict=True) if own == nearest < inf]

    def ground_steps(self, values: Values) -> list[list[Term]]:
        return [[substitute(place, values) for place in step] for step in self.steps]

    def _subtasks(self, values: Values) -> list[Term]:
        return [self._owner.as_task(substitute(one, values)) for one in self.schema.subtasks]

    def literals(self, values: Values) -> list[Term]:
        return [substitute(literal, values) for literal in self.schema.literals]

    def described(self, values: Values) -> tuple[dict[str, str], Term]:
        own = {name: values[name] for name in self._bound}
        parts = (substitute(one, own) for one in self.conditions if not mentions_goals(one))
        bindings = {name: format_term(value) for name, value in values.items()}
        return bindings, join("and", [part for part in parts if not variables(part)])


class StoredMethods(Refiner):
    """Refines a task by each method for it, in the library's order. `tried` counts instances."""

    origin: Origin | None = "method"
    left_to_others: Collection[Signature] = ()  # kinds of subtask that are no moves

    def __init__(self, model: ActionModel, methods: Iterable[Method]) -> None:
        self.model = model
        self.tried: Counter[str] = Counter()
        self.with_goals = lru_cache(1)(self._with_goals)
        self._world = model.world
        self._methods: dict[Signature, list[_GameMethod]] = {ACHIEVE: [], (WIN, 0): []}
        for schema in (Schema.of(method, None) for method in methods):
            self._methods.setdefault(signature(schema.head), []).append(_GameMethod(schema, self))
        strides = [
            Stride(here, there, conditions)
            for method in chain(*self._methods.values())
            for here, there, _ in method.steps
            for conditions in self._passable(method)
        ]
        self.routes = Routes(model, strides, model.world.budget)

    def _passable(self, method: _GameMethod) -> Iterator[tuple[Term, ...]]:
        """When a route may use its step: past an obstacle, only if some method can remove that."""
        if not method.clears_the_way:
            yield method.conditions
            return
        for other in self._methods[ACHIEVE]:
            names = variables(other.schema.head, *other.conditions)
            apart: Values = {name: f"{name} apart" for name in names}
            values = match(substitute(other.schema.head[1], apart), method.needs[0])
            if values is not None:
                own = () if other.steps else other.conditions
                renaming = {name: values.get(f"{name} apart", apart[name]) for name in names}
                yield *method.conditions, *(substitute(one, renaming) for one in own)

    def _with_goals(self, state: Facts) -> Facts:
        world, goals = self.model.world, goal_literals(self.model, state)
        world.budget.count_subgoals(sum(world.holds(state, one) for one in goals), len(goals))
        return state.union((GOAL_LITERAL, one) for one in goals)

    def conditions(self) -> Iterator[tuple[str, Term, tuple[Term, ...]]]:
        """Each method's name and task, and its conditions but for `nearer`."""
        for method in chain(*self._methods.values()):
            yield method.schema.name, method.schema.head, method.conditions

    def as_task(self, subtask: Term) -> Term:
        """A subtask as the engine takes it: a compound task, an action, or a choice of action."""
        if signature(subtask) in self._methods or signature(subtask) in self.left_to_others:
            return subtask
        move = as_move(subtask)
        return (_SOME_MOVE[0], move) if variables(move) else as_action(move)

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        world, kind = self._world, signature(task)
        if kind == ACHIEVE and world.holds(state, task[1]):
            world.budget.charge("expanded")
            yield playing(())
            return
        if kind == ACHIEVE and negate(task[1]) in protected:
            return
        for move in world.legal(state) or () if kind == _SOME_MOVE else ():
            if match(task[1], move) is not None:
                world.budget.charge("expanded")
                yield _ChosenMove(None, Shape.chain(1), [as_action(move)])
        closed: list[list[Term]] = []
        routes_tried = 0
        while routes_tried <= len(closed):  # each obstacle that stays makes for another route
            routes_tried = len(closed) + 1
            for method in self._methods.get(kind, ()):
                for instance in method.instances(state, task):
                    world.budget.charge("expanded")
                    self.tried[method.schema.name] += 1
                    setback = yield instance
                    step = method.ground_steps(instance.values)[0] if method.clears_the_way else []
                    if step and step not in closed and setback and not setback.done:
                        self.routes.toggle(state, *step)
                        closed.append(step)
        for step in closed:  # what stood in the way here may give way to another attempt
            self.routes.toggle(state, *step)
