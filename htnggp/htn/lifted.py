"""A hand-written domain as tasks, literals and a refiner for the engine.

A task is a tuple of its name and object numbers, a literal is a condition with its values, and a
state is its name in the store. Methods are compiled when they are first needed.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import chain
from typing import Any

from htnggp.errors import InputError
from htnggp.htn.derivations import Instances, Refiner
from htnggp.htn.instances import Condition, Conditions, DomainMethod, Layout, Values
from htnggp.htn.lookahead import Lookahead, least_sums
from htnggp.logic.arithmetic import Number
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import ANY_TYPE, instantiate, read_formula
from htnggp.logic.terms import Term, arguments, format_term, name_of, parse_term
from htnggp.model.domain import ROOT
from htnggp.model.gaps import MARK, MARK_METHOD, with_mark
from htnggp.model.schemas import Schema
from htnggp.model.situation import Situation
from htnggp.model.tasks import Method
from htnggp.worlds.compiler import Compiler
from htnggp.worlds.transitions import LiftedWorld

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
        self.conditions = Conditions(self.compiler, situation.numerics)
        self.facts = self.compiler.facts
        self.world = LiftedWorld(situation, self.compiler)
        self.operators = self.world.operators
        self._remembered = situation.vocabulary.remembered
        self.schemas = self._remembered("schemas", lambda: self._schemas(domain.methods))
        self._conjuncts: dict[str, list[tuple[Callable[[Values], bool], bool]]] = {}
        self.take_tasks()

    def take_tasks(self) -> None:
        """Begin from the situation's root task, as it now is."""
        self.root = Schema.of(self.situation.root, None)
        self.methods = self.by_task(self.schemas)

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
        marked = chain(map(with_mark, self.situation.domain.methods), [MARK_METHOD])
        return self._remembered("marked schemas", lambda: self._schemas(marked))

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
        actions = dict.fromkeys(self.operators, 1)
        return self._remembered("leaves", lambda: least_sums(self.schemas, actions, empty=1))

    def effort(self, task: Task) -> int:
        return self._fewest_leaves.get(task[0], 1)

    def least_costs(self) -> dict[str, Number]:
        """For each task that can be completed, a cost that none of its plans is below."""
        metric = self.situation.metric
        least = {name: metric.least(one) for name, one in self.operators.items()}
        return least_sums(self.schemas, least)

    @cached_property
    def _goals(self) -> list[Literal]:
        goals = parts_of("and", read_formula(self.situation.problem.goal))
        return [self.read_literal(format_term(goal)) for goal in goals[:_MAX_GOALS_COUNTED]]

    def is_short_of_goal(self) -> bool:
        self.compiler.store.visit(START)
        return not self.situation.holds(self.facts, read_formula(self.situation.problem.goal))

    def goals_left(self, state: int) -> int:
        self.compiler.store.visit(state)
        return sum(not condition.test(values) for condition, values in self._goals)

    def shortfall(self, state: int, action: Task) -> tuple[int, int]:
        """How far an action is from applying: its false conjuncts, and how early the first is."""
        operator = self.operators[action[0]]
        if operator.name not in self._conjuncts:
            calls = self.situation.numerics.calls
            self._conjuncts[operator.name] = [
                (self.compiler.test(list(operator.parameters), part), calls(part))
                for part in parts_of("and", read_formula(operator.precondition))
            ]
        self.compiler.store.visit(state)
        false: list[int] = []
        for index, (test, is_guarded) in enumerate(self._conjuncts[operator.name]):
            if not (is_guarded and false) and not test(action[1:]):
                false.append(index)
        return (len(false), -false[0]) if false else (len(self._conjuncts[operator.name]) + 1, 0)

    def term(self, value: Task | Literal) -> Term:
        """A task or a literal in the user's own names."""
        if isinstance(value[0], Condition):
            names = [self.compiler.objects[number] for number in value[1]]
            return instantiate(value[0].formula, dict(zip(value[0].holes, names, strict=True)))
        return ROOT if value == ROOT_TASK else self.facts.decode(value)

    def write(self, value: Task | Literal) -> str:
        if isinstance(value[0], str) and value[1:]:
            return f"({value[0]} {' '.join(self.facts.names(value[1:]))})"
        return format_term(self.term(value))

    def read_task(self, text: str) -> Task:
        if text == MARK:
            return (MARK,)
        term, vocabulary = parse_term(text), self.situation.vocabulary
        name, parts = name_of(term), arguments(term)
        is_known = all(isinstance(one, str) and vocabulary.fits(one, ANY_TYPE) for one in parts)
        if is_known and vocabulary.actions.get(name, vocabulary.tasks.get(name)) == len(parts):
            return self.facts.encode(term)
        raise InputError(
            f"the plan's task {text} is not one of the domain `{self.situation.domain.name}`"
        )

    def read_literal(self, text: str) -> Literal:
        formula = parse_term(text)
        self.situation.vocabulary.check_condition(formula)
        condition, names = self.conditions.split(formula)
        return condition, tuple(map(self.facts.number, names))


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
        # Nothing is known of what a callback in an effect may change.
        self._foresight = foresight and not problem.situation.numerics.has_effect_calls
        self._methods: dict[str, list[DomainMethod]] = {}

    @property
    def _schemas(self) -> list[Schema]:
        return self._problem.marked_schemas if self._gaps else self._problem.schemas

    @cached_property
    def schemas_by_task(self) -> dict[str, list[Schema]]:
        return self._problem.by_task(self._schemas)

    @cached_property
    def lookahead(self) -> Lookahead:
        return Lookahead.of(self._problem.situation, self._schemas, self._interleave)

    def refine(self, state: int, task: Task, protected: Collection[Literal]) -> Instances:
        name, problem = task[0], self._problem
        if name not in self._methods:
            lookahead = self.lookahead if self._foresight else None
            self._methods[name] = [
                DomainMethod(self._layout(schema, lookahead), problem.compiler, problem.conditions)
                for schema in self.schemas_by_task.get(name, ())
                if lookahead is None or lookahead.can_complete(schema)
            ]
        for method in self._methods[name]:
            yield from method.instances(state, task[1:])

    def _layout(self, schema: Schema, lookahead: Lookahead | None) -> Layout:
        key = schema, not self._interleave
        known = {} if lookahead is None or schema is self._problem.root else lookahead.layouts
        if key not in known:
            known[key] = Layout(schema, lookahead, not self._interleave)
        layout: Layout = known[key]
        return layout
