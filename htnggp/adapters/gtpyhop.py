"""Plan in a GTPyhop domain with our engine, and get a tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

from htnggp.adapters.gtpyhop_export import export
from htnggp.budget import Budget, Progress, Signal
from htnggp.htn.python_problem import PythonProblem
from htnggp.htn.searches import Planner
from htnggp.model.python_plan import PythonPlan

__all__ = ["PyhopPlan", "export", "plan"]

PyhopPlan = PythonPlan


def plan(
    domain: Any,
    state: Any,
    todo: Sequence[Any],
    *,
    optimal: bool = False,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> PythonPlan:
    """Do a list of actions, tasks, unigoals and multigoals, as `htn.plan` does.

    `domain` is a `gtpyhop.Domain`, or an `htnggp.adapters.pyhop.Domain`.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    return cast(PythonPlan, Planner(PythonProblem(domain, state, todo), budget).plan(optimal))
