"""Hierarchical task networks: models, decomposition and verification. It knows no GDL."""

from htnggp.htn.models import (
    After,
    Before,
    Between,
    Method,
    Operator,
    Precedence,
    Task,
    TaskNetwork,
)
from htnggp.htn.plans import Plan
from htnggp.htn.tree import Node, Tree

__all__ = [
    "After",
    "Before",
    "Between",
    "Method",
    "Node",
    "Operator",
    "Plan",
    "Precedence",
    "Task",
    "TaskNetwork",
    "Tree",
]
