"""A Python domain's actions as a world. States and tasks are snapshots of the caller's values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from htnggp.errors import InputError, note_function
from htnggp.logic.arithmetic import Number, exact, is_defined
from htnggp.logic.terms import Term, compound, format_term
from htnggp.model.python_plan import fields, term_of
from htnggp.worlds.protocol import World
from htnggp.worlds.python_domain import PythonDomain, check_cost
from htnggp.worlds.snapshots import Snapshot, StateSnapshot

_MULTIGOALS = ("Multigoal", "MultiGoal")


def is_multigoal(item: Any) -> bool:
    return type(item) is not tuple and any(k.__name__ in _MULTIGOALS for k in type(item).__mro__)


def task_term(item: Any) -> Term:
    if is_multigoal(item):
        return "achieve", term_of(item)
    return compound(str(term_of(item[0])), *map(term_of, item[1:]))


def action_identity(action: Any) -> Any:
    """Its name, with each value by its contents. A variable such as "?x" stays, for a ban."""
    given = (v if type(v) is str and v[:1] == "?" else Snapshot((v,), ()) for v in action[1:])
    return (action[0], *given) if action[1:] else action[0]


def task_text(item: Any) -> str:
    if type(item) is not tuple:
        return format_term(task_term(item))
    words = [one if type(one) is str else format_term(one) for one in map(term_of, item)]
    return f"({' '.join(words)})" if len(words) > 1 else words[0]


def unmet_goals(state: Any, goal: Any) -> Iterator[tuple[str, Any, Any]]:
    wanted = [tuple(goal)] if not is_multigoal(goal) else []
    for name, values in fields(goal).items() if not wanted else ():
        wanted += [(name, *pair) for pair in values.items()] if isinstance(values, Mapping) else []
    for name, argument, value in wanted:
        if not hasattr(getattr(state, name, None), "get"):
            raise InputError(f"a goal is about `{name}`, which is not a dict in the state")
        if getattr(state, name).get(argument) != value:
            yield name, argument, value


class PythonWorld(World):
    """A goal is also the literal that its method must achieve.

    `doubt` says why snapshots no longer tell states apart, once a function has changed a value that
    one of them stands for.
    """

    def __init__(self, domain: PythonDomain) -> None:
        self.doubt: str | None = None
        self._actions, self._costs = domain._actions, domain._costs
        self._latest: tuple[Snapshot | None, Number] = None, 0

    def watch(self, functions: Sequence[str], *given: Snapshot) -> None:
        for snapshot in () if self.doubt else given:
            if snapshot.may_have_changed():
                names = " or ".join(f"`{name}`" for name in functions)
                self.doubt = f"{names} was given a value that it changed, or that cannot be read"

    def is_primitive(self, task: Snapshot) -> bool:
        item = task.value
        return (type(item) is tuple or not is_multigoal(item)) and item[0] in self._actions

    def holds(self, state: Snapshot, goal: Snapshot) -> bool:
        return next(unmet_goals(state.value, goal.value), None) is None

    def apply(self, state: StateSnapshot, action: Snapshot) -> StateSnapshot | None:
        name, *given = action.value
        try:
            after = self._actions[name](state.copy(not self.doubt), *given)
        except Exception as error:
            note_function(error, f"the action {task_text(action.value)}")
            raise
        if action.may_have_changed():
            self.watch((name,), action)
        if after is None or after is False:
            return None
        if not isinstance(after, type(state.value)) and not _is_like(after, state.value):
            raise InputError(
                f"the action `{name}` returned {after!r}", "return the state, or False"
            )
        cost = self._price(state, action) if self._costs else 1
        if not is_defined(cost):
            return None
        self._latest = (found := StateSnapshot(after, action.originals)), cost
        return found

    def cost(self, state: StateSnapshot, action: Snapshot, after: Snapshot) -> Number:
        return self._latest[1] if self._latest[0] is after else self._price(state, action)

    def _price(self, state: StateSnapshot, action: Snapshot) -> Number:
        name, *given = action.value
        cost: Any = self._costs.get(name, 0 if self._costs else 1)
        if callable(cost):
            try:
                cost = cost(state.value, *given)
            except Exception as error:
                note_function(error, f"the cost of {task_text(action.value)}")
                raise
            check_cost(name, cost)
        return exact(cost)


def _is_like(after: Any, before: Any) -> bool:
    """A number may change its type, as when an `int` is halved."""
    return type(after) in (int, float) and isinstance(before, int | float)
