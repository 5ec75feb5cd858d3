"""Our plans as those of unified-planning, and its actions as our moves."""

from __future__ import annotations

from typing import Any

from unified_planning.plans import ActionInstance, SequentialPlan
from unified_planning.plans.hierarchical_plan import (
    Decomposition,
    HierarchicalPlan,
    MethodInstance,
)

from htnggp.adapters.unified_planning.names import Names
from htnggp.logic.terms import arguments, compound, format_term, name_of, parse_term
from htnggp.model.gaps import MARK
from htnggp.model.plan import Plan


def move_of(action: Any, names: Names) -> str:
    name = names.of("action", action.action.name)
    return format_term(compound(name, *map(names.text, action.actual_parameters)))


def actions_of(plan: Any) -> list[Any]:
    return list((plan.action_plan if isinstance(plan, HierarchicalPlan) else plan).actions)


def exported(plan: Plan, source: Any, names: Names) -> Any:
    """A `HierarchicalPlan` if the source problem has a task network, or else a `SequentialPlan`."""
    actions = [
        ActionInstance(
            source.action(names.original(name_of(move))),
            tuple(names.value(format_term(one)) for one in arguments(move)),
        )
        for move in map(parse_term, plan.moves)
    ]
    flat, tree = SequentialPlan(actions, source.environment), plan.tree
    if tree is None or not hasattr(source, "task_network"):
        return flat
    whole = Decomposition()
    pending = [(tree[tree.root], source.task_network, whole)]
    while pending:
        node, network, decomposition = pending.pop()
        for child in tree.children(node):
            if child.task == MARK:
                continue
            identifier = network.subtasks[child.subtask].identifier
            if child.step is not None:
                decomposition.subtasks[identifier] = actions[child.step]
                continue
            method, bindings = (
                source.method(names.original(str(child.method))),
                child.bindings or {},
            )
            values = tuple(names.value(bindings[names.parameter(p)]) for p in method.parameters)
            decomposition.subtasks[identifier] = MethodInstance(method, values, Decomposition())
            pending.append((child, method, decomposition.subtasks[identifier].decomposition))
    return HierarchicalPlan(flat, whole)
