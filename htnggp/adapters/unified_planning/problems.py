"""A unified-planning problem as one of our domains and one of our problems."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

from unified_planning.model import InstantaneousAction
from unified_planning.model.htn import HierarchicalProblem
from unified_planning.model.htn import Task as CompoundTask

from htnggp.adapters.unified_planning.formulas import TRUE, Formulas, Scope, is_numeric
from htnggp.adapters.unified_planning.names import Names
from htnggp.adapters.unified_planning.operators import Effects, adds_up, bounds
from htnggp.budget import Check, never, polled
from htnggp.errors import InputError
from htnggp.logic.clauses import join
from htnggp.logic.terms import Term, compound, format_term
from htnggp.model.domain import Domain, Problem
from htnggp.model.numerics import TOTAL_COST
from htnggp.model.situation import Situation
from htnggp.model.tasks import (
    After,
    Before,
    Constraint,
    Function,
    Method,
    Operator,
    Precedence,
    Predicate,
    Task,
)


def _text(conjuncts: Iterable[Term]) -> str | None:
    return None if (whole := join("and", conjuncts)) == TRUE else format_term(whole)


class Translation:
    """Holds a problem, the `source`, in our models. Raises `InputError` for what they cannot say.

    The `invariants` must hold in every state, so each action needs them, and so does the goal.
    """

    def __init__(self, source: Any, names: Names, check: Check = never) -> None:
        if len(source.quality_metrics) > 1:
            raise InputError("the problem has several quality metrics", "keep one")
        self.source, self.names, self._check = source, names, check
        self.is_hierarchical = isinstance(source, HierarchicalProblem)
        self.metric: Any = next(iter(source.quality_metrics), None)
        self._formulas = Formulas(names)
        self._values: dict[Any, dict[tuple[str, ...], Any]] = {one: {} for one in source.fluents}
        self._read_values()
        self._effects = Effects(names, self._formulas, set(filter(self._is_partial, self._values)))
        for action in source.actions:
            if not isinstance(action, InstantaneousAction) or action.simulated_effect:
                raise InputError(f"`{action.name}` takes time, or has a simulated effect")
        self.invariants = self._conditions(source.state_invariants) + [
            self._effects.invariant(fluent)
            for fluent in source.fluents
            if bounds(fluent.type) and any(adds_up(one.effects, fluent) for one in source.actions)
        ]
        self.domain, self.problem = self._models()

    @cached_property
    def situation(self) -> Situation:
        return Situation(self.domain, self.problem, self._check)

    def _models(self) -> tuple[Domain, Problem]:
        source, names = self.source, self.names
        operators = list(map(self._operator, polled(source.actions, self._check)))
        methods = list(map(self._method, source.methods)) if self.is_hierarchical else []
        tasks = [
            Task(name=names.of("task", one.name), parameters=self._typed(one.parameters))
            for one in (source.tasks if self.is_hierarchical else ())
        ]
        predicates, functions = self._declarations()
        constants = dict(names.objects)
        wanted, metric = self._wanted(), self._metric()
        objects = {names.of("object", one.name): names.type(one.type) for one in source.all_objects}
        predicates += [Predicate(name=name, parameters="?n - integer") for name in names.ranges]
        domain = Domain(
            semantics="hddl" if self.is_hierarchical else None,
            types=names.types,
            constants=constants,
            predicates=predicates,
            functions=functions or None,
            tasks=tasks,
            operators=operators,
            methods=methods,
        )
        objects = {k: kind for k, kind in (objects | names.objects).items() if k not in constants}
        state = list(map(format_term, polled(self._facts(), self._check)))
        return domain, Problem(objects=objects, state=state, metric=metric, **wanted)

    def _read_values(self) -> None:
        for fluent, default in self.source.fluents_defaults.items():
            if not default.is_false():
                places = product(*(self.names.members(one.type) for one in fluent.signature))
                self._values[fluent] = dict.fromkeys(polled(places, self._check), default)
        for node, value in polled(self.source.explicit_initial_values.items(), self._check):
            self._values[node.fluent()][tuple(map(self.names.text, node.args))] = value

    def _is_partial(self, fluent: Any) -> bool:
        sizes = (len(self.names.members(one.type)) for one in fluent.signature)
        return is_numeric(fluent.type) and len(self._values[fluent]) < prod(sizes)

    def _facts(self) -> Iterator[Term]:
        for fluent, values in self._values.items():
            name = self.names.of("fluent", fluent.name)
            for place, value in values.items():
                if is_numeric(fluent.type):
                    yield ("=", compound(name, *place), self.names.text(value))
                elif fluent.type.is_user_type():
                    yield (name, *place, self.names.text(value))
                elif value.is_true():
                    yield compound(name, *place)
        for name, integers in self.names.ranges.items():
            yield from ((name, str(one)) for one in integers)

    def _declarations(self) -> tuple[list[Predicate], list[Function]]:
        predicates, functions = [], []
        for fluent in self.source.fluents:
            name, typed = self.names.of("fluent", fluent.name), self._typed(fluent.signature)
            if is_numeric(fluent.type):
                functions.append(Function(name=name, parameters=typed))
                continue
            if fluent.type.is_user_type():
                typed["?value"] = self.names.type(fluent.type)
            predicates.append(Predicate(name=name, parameters=typed))
        return predicates, functions

    def _typed(self, parameters: Iterable[Any]) -> dict[str, str]:
        return {self.names.parameter(one): self.names.type(one.type) for one in parameters}

    def _scope(self, parameters: Iterable[Any]) -> Scope:
        names = self.names
        ranges = [test for p in parameters for test in names.in_range(names.parameter(p), p.type)]
        return Scope({}, self._typed(parameters), ranges)

    def _conditions(self, nodes: Iterable[Any]) -> list[Term]:
        return [self._formulas.condition(node, Scope()) for node in nodes]

    def _operator(self, action: Any) -> Operator:
        scope = self._scope(action.parameters)
        needed = [*scope.conditions, *self._conditions(action.preconditions)]
        needed += [*self._effects.preconditions(action.effects), *self.invariants]
        changes = [
            change
            for effect in action.effects
            for change in self._effects.changes(effect, self._may_lower_metric(effect))
        ]
        if self.metric and self.metric.is_minimize_action_costs():
            cost, own = self.metric.get_action_cost(action), Scope()
            amount = "0" if cost is None else self._formulas.quantity(cost, own)
            changes.append(own.effect(("increase", TOTAL_COST, amount)))
        return Operator(
            name=self.names.of("action", action.name),
            parameters=scope.variables,
            precondition=_text(needed),
            effect=_text(changes),
        )

    @cached_property
    def _measured(self) -> set[Any]:
        """The fluents of a metric on the final state."""
        expression = getattr(self.metric, "expression", None)
        read = self.source.environment.free_vars_extractor.get
        return set() if expression is None else {one.fluent() for one in read(expression)}

    @cached_property
    def _static(self) -> set[Any]:
        return set(self.source.get_static_fluents())

    def _may_lower_metric(self, effect: Any) -> bool:
        return effect.fluent.fluent() in self._measured and self._may_be_negative(effect.value)

    def _may_be_negative(self, node: Any) -> bool:
        if node.is_fluent_exp() and node.fluent() in self._static:
            return any(map(self._may_be_negative, self._values[node.fluent()].values()))
        if node.is_plus() or node.is_times() or node.is_div():
            return any(map(self._may_be_negative, node.args))
        least = getattr(node.type, "lower_bound", None)
        return least is None or least < 0

    def final_value(self) -> Term | None:
        """The expression that the metric evaluates in the final state, if it is of that kind."""
        if (expression := getattr(self.metric, "expression", None)) is None:
            return None
        term = self._formulas.quantity(expression, scope := Scope())
        if scope.variables:
            raise InputError(f"the metric {expression} has a fluent whose argument is not constant")
        return term

    def _metric(self) -> str | None:
        if (term := self.final_value()) is None:
            return None
        is_maximized = self.metric.is_maximize_expression_on_final_state()
        return format_term(("-", term) if is_maximized else term)

    def _network(self, network: Any, scope: Scope) -> tuple[list[str], list[Constraint]]:
        """Its subtasks and their order. Its other constraints are added to the scope."""
        if (pairs := network.partial_order()) is None:
            raise InputError("a task network has temporal constraints that are no ordering")
        subtasks = []
        for subtask in network.subtasks:
            read = self.source.environment.free_vars_extractor.get
            if any(map(read, subtask.parameters)):
                cure = "pass a parameter, and equate it with the fluent in a precondition"
                raise InputError(f"the subtask {subtask} has a fluent as an argument", cure)
            kind = "task" if isinstance(subtask.task, CompoundTask) else "action"
            places = [self._formulas.argument(one, scope) for one in subtask.parameters]
            subtasks.append(format_term(compound(self.names.of(kind, subtask.task.name), *places)))
        scope.conditions += self._conditions(network.non_temporal_constraints())
        index = {one.identifier: number for number, one in enumerate(network.subtasks)}
        return subtasks, [Precedence(before=index[a], after=index[b]) for a, b in pairs]

    def _method(self, method: Any) -> Method:
        scope, head = self._scope(method.parameters), method.achieved_task
        subtasks, orderings = self._network(method, scope)
        places = map(self.names.parameter, head.parameters)
        return Method(
            name=self.names.of("method", method.name),
            task=format_term(compound(self.names.of("task", head.task.name), *places)),
            parameters=scope.variables,
            precondition=_text([*scope.conditions, *self._conditions(method.preconditions)]),
            subtasks=subtasks,
            constraints=orderings,
            ordered=False,
        )

    def _wanted(self) -> dict[str, Any]:
        """The fields of our problem that say what a plan must do."""
        goal = _text([*self._conditions(self.source.goals), *self.invariants])
        if not self.is_hierarchical:
            return {"goal": goal or TRUE}
        scope = self._scope(self.source.task_network.variables)
        tasks, constraints = self._network(self.source.task_network, scope)
        if literal := _text(scope.conditions):
            constraints.append(Before(literal=literal))
        if goal and not tasks:  # a bare goal would allow any actions, and here none are allowed
            constraints, goal = [*constraints, After(literal=goal)], None
        network = {"tasks": tasks, "constraints": constraints, "ordered": False}
        return {**network, "parameters": scope.variables, "goal": goal}
