"""Hierarchical task networks: domains, planning, verification, repair and acting. No GDL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Failure, Plan
from htnggp.model.tasks import (
    After,
    Before,
    Between,
    Method,
    Operator,
    Precedence,
    Predicate,
    Task,
    TaskNetwork,
)
from htnggp.model.tree import Node, Tree

if TYPE_CHECKING:
    from htnggp.htn.acting import Actor, next_state
    from htnggp.htn.conformance import check, verify
    from htnggp.htn.planning import plan, plans
    from htnggp.htn.repairing import repair

# Solving a game needs none of these, so they are imported on first use.
_HOMES = {
    "Actor": "acting",
    "check": "conformance",
    "next_state": "acting",
    "plan": "planning",
    "plans": "planning",
    "repair": "repairing",
    "verify": "conformance",
}

__all__ = [
    "Actor",
    "After",
    "Before",
    "Between",
    "Domain",
    "Failure",
    "Method",
    "Node",
    "Operator",
    "Plan",
    "Precedence",
    "Predicate",
    "Problem",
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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'htnggp.htn' has no attribute {name!r}")
    return getattr(import_module(f"htnggp.htn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
