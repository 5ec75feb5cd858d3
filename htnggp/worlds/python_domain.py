"""A domain whose actions and methods are Python functions, over the caller's own state."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar, overload

from htnggp.errors import InputError, suggestion

Function = TypeVar("Function", bound=Callable[..., Any])
Cost = float | Callable[..., float]


class PythonDomain:
    """Actions and methods as functions of a state, which may be any object that can be copied.

    An action changes the copy that it is given and returns it, or else returns False or None. A
    method returns a list of subtasks, or False or None; or it yields each list that would do.
    """

    def __init__(self) -> None:
        self._actions: dict[str, Callable[..., Any]] = {}
        self._methods: dict[str, list[Callable[..., Any]]] = {}
        self._goal_methods: dict[str, list[Callable[..., Any]]] = {}
        # IPyHOP files them by the goal's tag, and skips them if the goal holds. GTPyhop does not.
        self._multigoal_methods: dict[Any, list[Callable[..., Any]]] = {None: []}
        self._has_tags = False
        self._costs: dict[str, Cost] = {}
        self._senses: set[str] = set()

    @overload
    def action(self, function: Function, /) -> Function: ...

    @overload
    def action(
        self, /, *, cost: Cost | None = None, senses: bool = False
    ) -> Callable[[Function], Function]: ...

    def action(
        self, function: Any = None, /, *, cost: Cost | None = None, senses: bool = False
    ) -> Any:
        """A decorator that declares an action, under the function's name.

        `cost` is a number, or a function of the same arguments. If the action `senses`, an `Actor`
        plans no further than to it.
        """

        def declare(function: Any) -> Any:
            if not callable(function):
                raise InputError(f"an action is a function, not {function!r}", "write `cost=`")
            name = function.__name__
            self._refuse_clash(name, self._methods)
            self._actions[name] = function
            self._describe({} if cost is None else {name: cost}, [name] * senses)
            return function

        return declare if function is None else declare(function)

    def method(self, task: str) -> Callable[[Function], Function]:
        """A decorator that declares a method for a task. Methods are tried in that order."""
        if not isinstance(task, str):
            raise InputError(
                "a method needs the name of its task", 'write `@domain.method("task")`'
            )
        self._refuse_clash(task, self._actions)

        def declare(function: Function) -> Function:
            self._methods[task] = [*self._methods.get(task, ()), function]
            return function

        return declare

    @staticmethod
    def _refuse_clash(name: str, others: Mapping[str, object]) -> None:
        if name in others:
            raise InputError(f"`{name}` is both an action and a task with methods", "rename one")

    @classmethod
    def of(
        cls, domain: Any, *, costs: Mapping[str, Cost] | None = None, senses: Iterable[str] = ()
    ) -> PythonDomain:
        """What a domain for Pyhop, GTPyhop or IPyHOP has so far, perhaps with more about actions.

        For IPyHOP, give its planner, or the pair of its `Methods` and its `Actions`.
        """
        new = cls()
        methods: Any
        actions: Any
        is_pair = isinstance(domain, tuple) and len(domain) == 2
        parts = getattr(domain, "methods", None), getattr(domain, "actions", None)
        methods, actions = domain if is_pair else parts
        if isinstance(domain, PythonDomain):
            vars(new).update(vars(domain), _costs={**domain._costs}, _senses={*domain._senses})
            tables = domain._actions, domain._methods, domain._goal_methods
        elif hasattr(domain, "_action_dict"):
            tables = domain._action_dict, domain._task_method_dict, domain._unigoal_method_dict
            new._multigoal_methods = {None: list(domain._multigoal_method_list)}
        elif hasattr(actions, "action_dict") and hasattr(methods, "task_method_dict"):
            tables = actions.action_dict, methods.task_method_dict, methods.goal_method_dict
            new._multigoal_methods, new._has_tags = dict(methods.multigoal_method_dict), True
            if any(cost != 1 for cost in getattr(actions, "action_cost", {}).values()):
                new._costs = dict(actions.action_cost)
        elif isinstance(methods, dict) and isinstance(getattr(domain, "operators", None), dict):
            tables = domain.operators, methods, {}
        else:
            kinds = "a Domain, a PythonDomain, or a domain for Pyhop, GTPyhop or IPyHOP"
            raise InputError(f"expected {kinds}, not {domain!r:.200}")
        new._actions, new._methods = dict(tables[0]), dict(tables[1])
        new._goal_methods = dict(tables[2])
        if costs or senses:
            new._describe(costs or {}, [senses] if isinstance(senses, str) else list(senses))
        return new

    def _describe(self, costs: Mapping[str, Cost], senses: list[str]) -> None:
        for name in (*costs, *senses):
            if name not in self._actions:
                cure = suggestion(name, self._actions, "declare it first")
                raise InputError(f"the domain has no action `{name}`", cure)
        for name, cost in costs.items():
            if not callable(cost):
                check_cost(name, cost)
        self._costs.update(costs)
        self._senses.update(senses)


def check_cost(action: str, cost: Any) -> None:
    if not (isinstance(cost, Real) and float(cost) >= 0):
        raise InputError(f"the cost of `{action}` is {cost!r:.80}", "give a number, 0 or more")
