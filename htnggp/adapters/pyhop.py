"""Classic Pyhop domains. A `Domain` has the names of the `pyhop` module, so it can stand in for it.

pyhop = Domain()        # in place of `import pyhop`
pyhop.declare_operators(walk, ride)
pyhop.declare_methods("travel", on_foot, by_taxi)
plan = pyhop.plan(state, [("travel", "me", "park")])
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

from htnggp.adapters.gtpyhop import PyhopPlan, plan
from htnggp.errors import LimitError

__all__ = ["Domain", "Goal", "State"]


class State:
    """A name, and whatever variables are set on it."""

    def __init__(self, name: str, **variables: Any) -> None:
        self.__name__ = name
        vars(self).update(variables)


class Goal(State):
    """Like a state; methods take it as an argument."""


class Domain:
    """Operators and methods, kept in this object and not in a module's globals."""

    State = State
    Goal = Goal

    def __init__(self) -> None:
        self.operators: dict[str, Callable[..., Any]] = {}
        self.methods: dict[str, list[Callable[..., Any]]] = {}
        # The same tables under GTPyhop's names, which `plan` reads.
        self._action_dict, self._task_method_dict = self.operators, self.methods
        self._unigoal_method_dict: dict[str, Any] = {}
        self._multigoal_method_list: list[Any] = []

    @classmethod
    def of(cls, module: Any) -> Domain:
        """What has been declared so far in your own copy of the classic `pyhop` module."""
        domain = cls()
        domain.operators.update(module.operators)
        domain.methods.update(module.methods)
        return domain

    def declare_operators(self, *operators: Callable[..., Any]) -> None:
        self.operators.update({operator.__name__: operator for operator in operators})

    def declare_methods(self, task: str, *methods: Callable[..., Any]) -> None:
        self.methods[task] = list(methods)

    def plan(self, state: Any, tasks: Sequence[Any], **limits: Any) -> PyhopPlan:
        """As `htnggp.adapters.gtpyhop.plan`."""
        return plan(self, state, tasks, **limits)

    def pyhop(
        self, state: Any, tasks: Sequence[Any], verbose: int = 0
    ) -> list[Any] | Literal[False]:
        """The classic call: a list of actions, or False.

        It prints nothing, whatever `verbose` is.
        """
        found = self.plan(state, tasks)
        if found.status == "unknown":
            raise LimitError(found.reason)
        return found.status == "solved" and found.actions
