"""Hierarchical task networks: domains, planning, verification, repair and acting. No GDL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from htnggp.model.callbacks import StateView
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Failure, Plan
from htnggp.model.tasks import (
    After,
    Before,
    Between,
    Function,
    Method,
    Operator,
    Precedence,
    Predicate,
    Task,
    TaskNetwork,
)
from htnggp.model.tree import Node, Tree

if TYPE_CHECKING:
    from htnggp.htn.acting import next_state
    from htnggp.htn.conformance import check, verify
    from htnggp.htn.planning import Planning, plan, plans
    from htnggp.htn.repairing import repair
    from htnggp.model.python_plan import PythonPlan
    from htnggp.planner.actor import Actor
    from htnggp.worlds.python_domain import PythonDomain

# Solving a game needs none of these, so they are imported on first use.
_HOMES = {
    "Actor": "planner.actor",
    "check": "htn.conformance",
    "next_state": "htn.acting",
    "plan": "htn.planning",
    "Planning": "htn.planning",
    "plans": "htn.planning",
    "PythonDomain": "worlds.python_domain",
    "PythonPlan": "model.python_plan",
    "repair": "htn.repairing",
    "verify": "htn.conformance",
}

__all__ = [
    "Actor",
    "After",
    "Before",
    "Between",
    "Domain",
    "Failure",
    "Function",
    "Method",
    "Node",
    "Operator",
    "Plan",
    "Planning",
    "Precedence",
    "Predicate",
    "Problem",
    "PythonDomain",
    "PythonPlan",
    "StateView",
    "Task",
    "TaskNetwork",
    "Tree",
    "check",
    "next_state",
    "plan",
    "plans",
    "repair",
    "verify",
]


if not TYPE_CHECKING:  # or else a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'htnggp.htn' has no attribute {name!r}")
        return getattr(import_module(f"htnggp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
