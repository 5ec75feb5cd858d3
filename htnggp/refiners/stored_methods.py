"""A level and its stored methods, as a world for the HTN engine.

Tasks and literals are terms as a library writes them, and a state is a set of facts. The game's own
rules play each move, so a wrong method can waste states but never gives a wrong plan.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from htnggp.analysis.action_model import Level
from htnggp.analysis.goal_literals import GOAL_LITERAL, goal_literals
from htnggp.budget import Budget
from htnggp.errors import IllegalMoveError
from htnggp.htn.derivations import MethodInstance, World
from htnggp.logic.clauses import parts_of
from htnggp.logic.patterns import Values, match
from htnggp.logic.terms import Facts, Signature, Term, signature, substitute, subterms, variables
from htnggp.model.schemas import Schema
from htnggp.model.shapes import Shape
from htnggp.model.tasks import Method
from htnggp.refiners.routes import Routes, Stride, is_nearer

SOME_MOVE = "some move"  # over a move with variables still to bind; no symbol holds a space

_NOTHING, _ONE_MOVE = Shape.chain(0), Shape.chain(1)

ACHIEVE = ("achieve", 1)
WIN = "win"
_MOVE = ("does", 1)


class Instance(MethodInstance):
    __slots__ = ("schema", "values")

    schema: Schema
    values: Values


class MethodWorld(World):
    """`target` is what `win` is for. `tried` counts each method's instances."""

    def __init__(
        self,
        level: Level,
        methods: Sequence[Method],
        target: Term,
        play: Callable[[Facts, Term], Facts],
        budget: Budget,
    ) -> None:
        self.level = level
        self.target = target
        self.budget = budget
        self.tried: Counter[str] = Counter()
        self._play = play
        self._methods: dict[Signature, list[Schema]] = {
            ACHIEVE: [],
            (WIN, 0): [],
            (SOME_MOVE, 1): [],
        }
        self._conditions: dict[Schema, tuple[tuple[Term, ...], list[Term]]] = {}
        self._about_goals: set[Schema] = set()
        strides = []
        for schema in (Schema.of(method, None) for method in methods):
            self._methods.setdefault(signature(schema.head), []).append(schema)
            parts = parts_of("and", schema.precondition)
            plain = tuple(level.read(part) for part in parts if not is_nearer(part))
            steps = [
                (part[0], *(level.read(place)[-1] for place in part[1:]))
                for part in filter(is_nearer, parts)
            ]
            self._conditions[schema] = plain, list(steps)
            strides += [Stride(step[1], step[2], plain) for step in steps]
            if mentions_goals(schema.precondition):
                self._about_goals.add(schema)
        self._routes = Routes(level, strides, budget)

    def is_primitive(self, task: Term) -> bool:
        return signature(task) not in self._methods

    def apply(self, state: Facts, action: Term) -> Facts | None:
        try:
            return self._play(state, as_move(action))
        except IllegalMoveError:
            return None

    def holds(self, state: Facts, literal: Term) -> bool:
        return self.level.holds(state, self.level.read(literal))

    def refinements(
        self, state: Facts, task: Term, protected: Collection[Term]
    ) -> Iterator[MethodInstance]:
        for refinement in self._refinements(state, task):
            self.budget.spend("expanded")
            yield refinement

    def _refinements(self, state: Facts, task: Term) -> Iterator[MethodInstance]:
        level, kind = self.level, signature(task)
        if kind == ACHIEVE and self.holds(state, task[1]):
            yield MethodInstance(None, _NOTHING, ())
            return
        if kind == (SOME_MOVE, 1):
            prover = level.engine.prover
            for move in prover.legal(state, prover.roles[0], level.check):
                if match(task[1], as_subtask(move)) is not None:
                    yield MethodInstance(SOME_MOVE, _ONE_MOVE, [as_subtask(move)])
        with_goals: Facts | None = None
        for schema in self._methods[kind]:
            if (given := match(schema.head, task)) is None:
                continue
            if schema in self._about_goals and with_goals is None:
                with_goals = state.union(
                    (GOAL_LITERAL, one) for one in goal_literals(level, state, self.target)
                )
            known = with_goals if with_goals and schema in self._about_goals else state
            conditions, steps = self._conditions[schema]
            seen = set()
            for values in level.solve(known, conditions, given):
                if all(self._is_nearer(state, substitute(step, values)) for step in steps):
                    instance = self._instance(schema, values)
                    if (key := (*instance.subtasks, *instance.literals)) not in seen:
                        seen.add(key)
                        self.tried[schema.name] += 1
                        yield instance

    def _is_nearer(self, state: Facts, step: Term) -> bool:
        return self._routes.next_place(state, step[1], step[3]) == step[2]

    def _instance(self, schema: Schema, values: Values) -> Instance:
        subtasks = [substitute(subtask, values) for subtask in schema.subtasks]
        instance = Instance(
            schema.name,
            schema.shape,
            [
                (SOME_MOVE, one) if self.is_primitive(one) and variables(one) else one
                for one in subtasks
            ],
            [substitute(literal, values) for literal in schema.literals],
            listed=schema.listed,
        )
        instance.schema, instance.values = schema, values
        return instance


def mentions_goals(formula: Term) -> bool:
    return any(signature(part) == (GOAL_LITERAL, 1) for part in subterms(formula))


def as_subtask(move: Term) -> Term:
    """A move stands bare in a method, unless it could be taken for a task."""
    return (_MOVE[0], move) if signature(move) in (ACHIEVE, (WIN, 0), _MOVE) else move


def as_move(subtask: Term) -> Term:
    return subtask[1] if signature(subtask) == _MOVE else subtask
