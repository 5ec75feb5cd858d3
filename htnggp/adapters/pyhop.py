"""Classic Pyhop domains. A `Domain` has the names of the `pyhop` module, so it can stand in for it.

pyhop = Domain()        # in place of `import pyhop`
pyhop.declare_operators(walk, ride)
pyhop.declare_methods("travel", on_foot, by_taxi)
plan = pyhop.plan(state, [("travel", "me", "park")])
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from htnggp.adapters.gtpyhop import PyhopPlan, plan
from htnggp.errors import LimitError
from htnggp.model.python_plan import fields

__all__ = ["Domain", "Goal", "State"]


class State:
    """A state of the world: a name, and whatever variables are set on it."""

    def __init__(self, name: str, **variables: Any) -> None:
        self.__name__ = name
        vars(self).update(variables)


class Goal(State):
    """What must become true, written as a state is. Methods take it as an argument."""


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

    def declare_operators(self, *operators: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
        self.operators.update({operator.__name__: operator for operator in operators})
        return self.operators

    def declare_methods(self, task: str, *methods: Callable[..., Any]) -> list[Callable[..., Any]]:
        self.methods[task] = list(methods)
        return self.methods[task]

    def print_operators(self, olist: Iterable[str] | None = None) -> None:
        print("OPERATORS:", ", ".join(self.operators if olist is None else olist))

    def print_methods(self, mlist: Mapping[str, Iterable[Any]] | None = None) -> None:
        print("TASK:".ljust(13), "METHODS:")
        for task, methods in (self.methods if mlist is None else mlist).items():
            print(task.ljust(13), ", ".join(method.__name__ for method in methods))

    def print_state(self, state: Any, indent: int = 4) -> None:
        if state is False:
            print(state)
            return
        for name, value in fields(state).items():
            print(f"{' ' * indent}{state.__name__}.{name} = {value}")

    def print_goal(self, goal: Any, indent: int = 4) -> None:
        self.print_state(goal, indent)

    def forall(self, seq: Iterable[Any], cond: Callable[[Any], object]) -> bool:
        return all(map(cond, seq))

    def find_if(self, cond: Callable[[Any], object], seq: Iterable[Any]) -> Any:
        """The first item that meets the condition, or None."""
        return next(filter(cond, seq), None)

    def plan(self, state: Any, tasks: Sequence[Any], **limits: Any) -> PyhopPlan:
        """As `htnggp.adapters.gtpyhop.plan`."""
        return plan(self, state, tasks, **limits)

    def pyhop(
        self, state: Any, tasks: Sequence[Any], verbose: int = 0
    ) -> list[Any] | Literal[False]:
        """The classic call: a list of actions, or False. It prints nothing, even if `verbose`."""
        found = self.plan(state, tasks)
        if found._met_limit:
            raise LimitError(found.reason)
        return found.status == "solved" and found.actions
