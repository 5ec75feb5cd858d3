"""A hand-written domain as a world and a refiner for the engine.

A task is a tuple of its name and object numbers, a literal is a condition with its values, and a
state is its name in the store. Operators and methods are compiled when they are first needed.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

from htnggp.errors import InputError
from htnggp.htn.derivations import Instances, Refiner
from htnggp.htn.instances import Condition, Conditions, DomainMethod, Values
from htnggp.htn.lookahead import Lookahead, fewest_leaves
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import changes, instantiate, of_type, read_formula
from htnggp.logic.terms import Term, format_term, name_of, parse_term
from htnggp.model.domain import ROOT
from htnggp.model.gaps import MARK, MARK_METHOD, with_mark
from htnggp.model.schemas import Schema
from htnggp.model.situation import Situation
from htnggp.model.tasks import Method
from htnggp.worlds.compiler import Compiler
from htnggp.worlds.protocol import World

Task = tuple[Any, ...]
Literal = tuple[Condition, Values]

_MAX_GOALS_COUNTED = 100
START = 0
ROOT_TASK: Task = (f" {ROOT}",)  # no name holds a space, so a domain may have its own `root`


class LiftedProblem:
    """What the worlds of one problem share."""

    def __init__(self, situation: Situation, check: Callable[[], None]) -> None:
        domain = situation.domain
        self.situation = situation
        self.compiler = Compiler(situation, check)
        self.conditions = Conditions(self.compiler)
        self.operators = {operator.name: operator for operator in domain.operators}
        self.schemas = self._schemas(domain.methods)
        self.root = Schema.of(situation.root, None)
        self.methods = self.by_task(self.schemas)
        self._appliers: dict[str, Callable[[Values], Any]] = {}
        self._conjuncts: dict[str, list[Callable[[Values], bool]]] = {}

    def _schemas(self, methods: Iterable[Method]) -> list[Schema]:
        tasks = {task.name: task for task in self.situation.domain.tasks}
        return [Schema.of(one, tasks.get(name_of(parse_term(one.task)))) for one in methods]

    def by_task(self, schemas: Iterable[Schema]) -> dict[str, list[Schema]]:
        methods = {ROOT_TASK[0]: [self.root]}
        for schema in schemas:
            methods.setdefault(name_of(schema.head), []).append(schema)
        return methods

    @cached_property
    def marked_schemas(self) -> list[Schema]:
        return self._schemas([*map(with_mark, self.situation.domain.methods), MARK_METHOD])

    @property
    def has_gaps(self) -> bool:
        """Whether other tasks may act between some method's precondition and its first action."""
        return (
            self.situation.domain.semantics == "hddl"
            and not self.is_totally_ordered
            and any(schema.precondition != "and" and schema.subtasks for schema in self.schemas)
        )

    @property
    def is_totally_ordered(self) -> bool:
        return all(schema.shape.is_total for schema in (self.root, *self.schemas))

    @cached_property
    def _fewest_leaves(self) -> dict[str, int]:
        return fewest_leaves(self.schemas, self.operators)

    def effort(self, task: Task) -> int:
        return self._fewest_leaves.get(task[0], 1)

    @cached_property
    def _goals(self) -> list[Literal]:
        goals = parts_of("and", read_formula(self.situation.problem.goal))
        return [self.read_literal(format_term(goal)) for goal in goals[:_MAX_GOALS_COUNTED]]

    def is_short_of_goal(self) -> bool:
        situation = self.situation
        return not situation.holds(set(situation.facts), read_formula(situation.problem.goal))

    def goals_left(self, state: int) -> int:
        self.compiler.store.visit(state)
        return sum(not condition.test(values) for condition, values in self._goals)

    def applier(self, name: str) -> Callable[[Values], Any]:
        if name not in self._appliers:
            operator = self.operators[name]
            sorts = [of_type(variable, kind) for variable, kind in operator.parameters.items()]
            self._appliers[name] = self.compiler.operator(
                list(operator.parameters),
                join("and", [*sorts, read_formula(operator.precondition)]),
                list(changes(read_formula(operator.effect))),
            )
        return self._appliers[name]

    def shortfall(self, state: int, action: Task) -> tuple[int, int]:
        """How far an action is from applying: its false conjuncts, and how early the first is."""
        operator = self.operators[action[0]]
        if operator.name not in self._conjuncts:
            self._conjuncts[operator.name] = [
                self.compiler.test(list(operator.parameters), part)
                for part in parts_of("and", read_formula(operator.precondition))
            ]
        self.compiler.store.visit(state)
        tests = enumerate(self._conjuncts[operator.name])
        false = [index for index, test in tests if not test(action[1:])]
        return (len(false), -false[0]) if false else (len(self._conjuncts[operator.name]) + 1, 0)

    def facts(self, state: int) -> set[Term]:
        self.compiler.store.visit(state)
        return set(map(self.compiler.decode, self.compiler.store.facts))

    def term(self, value: Task | Literal) -> Term:
        """A task or a literal in the user's own names."""
        if isinstance(value[0], Condition):
            names = [self.compiler.objects[number] for number in value[1]]
            return instantiate(value[0].formula, dict(zip(value[0].holes, names, strict=True)))
        return ROOT if value == ROOT_TASK else self.compiler.decode(value)

    def write(self, value: Task | Literal) -> str:
        return format_term(self.term(value))

    def read_task(self, text: str) -> Task:
        if text == MARK:
            return (MARK,)
        term, vocabulary = parse_term(text), self.situation.vocabulary
        try:
            task = self.compiler.encode(term)
            if vocabulary.actions.get(task[0], vocabulary.tasks.get(task[0])) == len(task) - 1:
                return task
        except KeyError:
            pass
        raise InputError(
            f"the plan's task {text} is not one of the domain `{self.situation.domain.name}`"
        )

    def read_literal(self, text: str) -> Literal:
        formula = parse_term(text)
        self.situation.vocabulary.check_condition(formula)
        condition, names = self.conditions.split(formula)
        return condition, tuple(self.compiler.numbers.get(name, -1) for name in names)


class LiftedWorld(World):
    """The states and actions of a problem."""

    def __init__(self, problem: LiftedProblem) -> None:
        self._problem = problem
        self._store = problem.compiler.store

    def is_primitive(self, task: Task) -> bool:
        return task[0] in self._problem.operators

    def apply(self, state: int, action: Task) -> int | None:
        self._store.visit(state)
        changed = self._problem.applier(action[0])(action[1:])
        return None if changed is None else self._store.step(*changed)

    def holds(self, state: int, literal: Literal) -> bool:
        self._store.visit(state)
        return literal[0].test(literal[1])


class DomainMethods(Refiner):
    """Refines a task by the domain's methods.

    If tasks may `interleave`, every variable is bound when its method is chosen.
    Without `foresight`, each attempt runs until it meets its own obstacle, which explains it best.
    With `gaps`, other tasks may act after a method's precondition.
    """

    origin = "method"

    def __init__(
        self,
        problem: LiftedProblem,
        *,
        interleave: bool,
        foresight: bool = True,
        gaps: bool = False,
    ) -> None:
        self._gaps = gaps
        self._problem = problem
        self._interleave = interleave
        self._foresight = foresight
        self._methods: dict[str, list[DomainMethod]] = {}

    @property
    def _schemas(self) -> list[Schema]:
        return self._problem.marked_schemas if self._gaps else self._problem.schemas

    @cached_property
    def schemas_by_task(self) -> dict[str, list[Schema]]:
        return self._problem.by_task(self._schemas)

    @cached_property
    def lookahead(self) -> Lookahead:
        return Lookahead(self._problem.situation, self._schemas, self._interleave)

    def refine(self, state: int, task: Task, protected: Collection[Literal]) -> Instances:
        name, problem = task[0], self._problem
        if name not in self._methods:
            lookahead = self.lookahead if self._foresight else None
            self._methods[name] = [
                DomainMethod(
                    schema, problem.compiler, problem.conditions, lookahead, not self._interleave
                )
                for schema in self.schemas_by_task.get(name, ())
                if lookahead is None or lookahead.can_complete(schema)
            ]
        for method in self._methods[name]:
            yield from method.instances(state, task[1:])
