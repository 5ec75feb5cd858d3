"""A library's methods, compiled for a classical world, and the refiner that offers them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice, takewhile
from math import inf
from typing import Any

from htnggp.classical.conditions import (
    Atom,
    Condition,
    UnsupportedError,
    Values,
    atom_of,
    bound,
    conjuncts,
    ground,
    is_atom,
    kind_of,
    read_atom,
    read_condition,
    type_atoms,
    unfolded,
)
from htnggp.classical.goals import is_goal, is_open
from htnggp.classical.queries import Query, Test, compiled_test
from htnggp.classical.routes import Routes, Step, reachable
from htnggp.classical.world import ClassicalWorld
from htnggp.htn.derivations import Instances, Refiner
from htnggp.htn.methods import CompiledMethod, Stage
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import ANY_TYPE
from htnggp.logic.patterns import free_variables, match
from htnggp.logic.terms import Term, compound, signature, substitute, variables
from htnggp.model.schemas import Schema
from htnggp.model.tasks import Method
from htnggp.model.tree import Origin
from htnggp.refiners.routes import is_nearer
from htnggp.refiners.stored_methods import as_move
from htnggp.refiners.tasks import ACHIEVE, WIN, playing
from htnggp.worlds.game_world import as_action

WALK = "route"  # the method of a task that only follows one
_MOST_CHOICES_WEIGHED = 8


def steps_in(methods: Iterable[Method], world: ClassicalWorld) -> Iterator[Step]:
    """The steps of those methods that make one move `nearer` to a place, and then go on."""
    for schema in (Schema.of(method, None) for method in methods):
        parts = parts_of("and", schema.precondition)
        nearer = list(filter(is_nearer, parts))
        move = as_move(schema.subtasks[0]) if len(schema.subtasks) == 2 else WIN
        if len(nearer) != 1 or not world.is_move(move):
            continue
        here, there = map(read_atom, nearer[0][1:3])
        for names, body in _cases(schema, [one for one in parts if one not in nearer], world):
            yield Step(ground(here, names), ground(there, names), substitute(move, names), (*body,))


def _cases(
    schema: Schema, parts: Sequence[Term], world: ClassicalWorld
) -> list[tuple[Values, list[Condition]]]:
    goals = [part for part in parts if signature(part) == ("goal", 1)]
    body = conjuncts(read_condition(compound("and", *(one for one in parts if one not in goals))))
    types = {name: kind for name, kind in schema.types.items() if kind != ANY_TYPE}
    wanted = [is_goal(read_condition(one[1])) for one in goals]
    return unfolded([*body, *wanted, *type_atoms(types, body)], world.views)


def _read_task(task: Term, world: ClassicalWorld) -> Term:
    if signature(task) == ACHIEVE:
        return ACHIEVE[0], read_condition(task[1])
    return as_action(as_move(task)) if world.is_move(as_move(task)) else task


class LiftedMethod(CompiledMethod):
    """One case of a method. The dispatcher does its first `segment`, and then chooses again.

    That is `places` to go to and one move, if it begins so; or else all up to a repeat of its task.
    """

    def __init__(
        self, schema: Schema, names: Values, body: Sequence[Condition], routes: Routes
    ) -> None:
        self.schema, self.name = schema, schema.name
        self._routes, self._world = routes, (world := routes.world)
        self.head = substitute(_read_task(schema.head, world), names)
        self.subtasks = [substitute(_read_task(one, world), names) for one in schema.subtasks]
        self._literals = [bound(read_condition(one), names) for one in schema.literals]
        self.guards = tuple(body)
        places = list(map(self.goes_to, self.subtasks))
        self.places: list[Atom] = list(takewhile(bool, places))
        self.conditions = (*body, *(reachable(one) for one in places if one))
        self.length = sum(map(world.is_primitive, self.subtasks))
        known = {*variables(self.head), *variables(*filter(is_atom, self.conditions))}
        if not known.issuperset(free_variables(*self.subtasks, *self.conditions)):
            raise UnsupportedError(f"method `{self.name}` leaves a variable unbound")
        count = len(self.places)
        self.is_direct = count == len(places) or world.is_primitive(self.subtasks[count])
        self.segment = self.subtasks[: count + 1]
        if not self.is_direct:
            self.places, self.segment = [], list(takewhile(self.head.__ne__, self.subtasks))
        self.veto: Test | None = None  # a dispatcher may rule out some goals
        self.segment_variables = variables(*self.segment)
        used = variables(*self.subtasks)
        self.stages = [Stage(self._join, self._ground_subtasks, used)]
        self._query = Query(world, self.conditions, variables(self.head), used)

    def goes_to(self, subtask: Any) -> Atom:
        """The place that the subtask goes to, or nothing."""
        is_walk = signature(subtask) == ACHIEVE and self._routes.has_steps(subtask[1])
        return subtask[1] if is_walk and (subtask != self.head or self._is_walk) else ()

    @property
    def _is_walk(self) -> bool:
        return len(self.subtasks) == 1

    @cached_property
    def goal(self) -> Any:
        """The condition that it achieves, if its task is to achieve one."""
        return self.head[1] if signature(self.head) == ACHIEVE else None

    @cached_property
    def purpose(self) -> Condition | None:
        """What its first move is for, where a constraint says so."""
        spans = zip(self.schema.shape.spans, self._literals, strict=True)
        return next((one for span, one in spans if span.start == (len(self.places),)), None)

    @cached_property
    def main_place(self) -> Atom | None:
        """Of its first places, the one on the largest map."""
        return max(self.places, key=lambda place: self._routes.size(place[0]), default=None)

    @cached_property
    def for_some_goal(self) -> Query:
        """Finds an open goal that it may be used for, whether or not it applies."""
        return self._for_open_goals((), ())

    @cached_property
    def anywhere(self) -> Query:
        """The query for its first segment, towards any open goal."""
        return self._for_open_goals(self.conditions, ())

    @cached_property
    def at_place(self) -> Query:
        """The same, given the main place."""
        return self._for_open_goals(self.conditions, variables(self.main_place or ()))

    def _for_open_goals(self, conditions: Sequence[Condition], given: Sequence[str]) -> Query:
        wanted = variables(self.head, *self.segment)
        veto = variables(self.head), lambda values: bool(self.veto and self.veto(values))
        return Query(self._world, [is_open(self.goal, self.name), *conditions], given, wanted, veto)

    @cached_property
    def goal_arguments(self) -> list[tuple[str, int, str]] | None:
        """For each changing condition, its predicate and a position that holds a variable of the
        goal, with that variable. None if some such condition is no fact, or holds none.
        """
        problem, own, found = self._world.problem, variables(self.head), []
        for atom in (atom_of(one) for one in self.conditions if problem.behind(one)):
            name = next((one for one in own if one in atom), None)
            if name is None or atom[0] not in problem.fluents:
                return None
            found.append((atom[0], atom.index(name), name))
        return found

    @cached_property
    def holds_for(self) -> Test:
        """Whether an instance still applies."""
        return compiled_test(self._world, ("and", *self.conditions))

    def rows(self, task: Term) -> Iterator[Values]:
        given: Any = match(self.head, task)
        return iter(()) if given is None else self._query.rows(given)

    def resume(self, state: int) -> None:
        self._world.visit(state)

    def _join(self, state: int, task: Term) -> Iterable[Values]:
        rows = self.rows(task)
        if not self.places:
            return rows
        return chain(sorted(islice(rows, _MOST_CHOICES_WEIGHED), key=self.distance), rows)

    def distance(self, values: Values) -> float:
        """The moves that it takes to reach the places of its first segment."""
        places = (ground(place, values) for place in self.places)
        steps = [self._routes.towards(place).distance(place) for place in places]
        return sum(inf if one is None else one for one in steps)

    def _ground_subtasks(self, values: Values) -> list[Term]:
        return [substitute(one, values) for one in self.subtasks]

    def literals(self, values: Values) -> list[Condition]:
        return [bound(one, values) for one in self._literals]


def _task_kind(task: Any) -> object:
    return kind_of(task[1]) if signature(task) == ACHIEVE else signature(task)


class LiftedMethods(Refiner):
    """Refines a task by each method for it, in the library's order, and a place by a route."""

    origin: Origin | None = "method"

    def __init__(self, routes: Routes, methods: Iterable[LiftedMethod]) -> None:
        self.routes, self._world, self.all = routes, routes.world, list(methods)
        self._by_kind: defaultdict[object, list[LiftedMethod]] = defaultdict(list)
        for one in self.all:
            self._by_kind[_task_kind(one.head)].append(one)

    def for_task(self, task: Term) -> list[LiftedMethod]:
        return self._by_kind.get(_task_kind(task), [])

    def can_achieve(self, condition: Condition) -> bool:
        """Whether some method applies, in the state that was last visited."""
        task = ACHIEVE[0], condition
        return any(next(one.rows(task), None) is not None for one in self.for_task(task))

    def refine(self, state: int, task: Any, protected: Collection[Condition]) -> Instances:
        if signature(task) == ACHIEVE:
            if self._world.holds(state, task[1]):
                yield playing(())
                return
            if self.routes.is_place(task[1]) and (moves := self.routes.moves(task[1])):
                yield playing(moves, method=WALK)
        for method in self.for_task(task):
            yield from method.instances(state, task)


def compiled(method: Method, routes: Routes) -> list[LiftedMethod]:
    """The cases of a method, unless it is a step of a route or a way to `win`."""
    schema = Schema.of(method, None)
    parts = parts_of("and", schema.precondition)
    if schema.head != WIN and not any(map(is_nearer, parts)):
        with suppress(UnsupportedError):
            cases = _cases(schema, parts, routes.world)
            return [LiftedMethod(schema, names, body, routes) for names, body in cases]
    return []
