"""The plan of a domain that is written in Python, and its values as JSON.

Plain data is saved whole, and so are the states and goals of Pyhop and its successors, which are
only named sets of variables. Of any other object, just its name is saved: no file holds code.
"""

from __future__ import annotations

import copy
import re
from functools import cache, lru_cache
from math import isfinite
from typing import Any, NamedTuple

from pydantic import PrivateAttr

from htnggp.errors import InputError
from htnggp.logic.terms import Term, compound
from htnggp.model.plan import Plan, PythonValues

_UNWRITABLE = re.compile(r"[\s()]+")
_CONTAINERS = {kind.__name__: kind for kind in (tuple, set, frozenset)}
_RECORDS = ("State", "Goal", "Multigoal", "MultiGoal")


def fields(value: Any) -> dict[str, Any]:
    """The variables of a state or goal, without its name."""
    return {name: field for name, field in vars(value).items() if name != "__name__"}


@lru_cache(maxsize=4096)
def _word(text: str) -> str:
    return _UNWRITABLE.sub("_", text) or "''"


def term_of(value: Any) -> Term:
    """A readable name for a value. Different values may share one."""
    kind: Any = type(value)
    if kind is str:
        return _word(value)
    if kind is int:
        return str(value)
    if isinstance(value, list | tuple):
        return compound("list", *map(term_of, value))
    name = getattr(value, "__name__", None)
    if not name and kind.__str__ is object.__str__:
        name = getattr(value, "name", None) or (kind.__repr__ is object.__repr__ and kind.__name__)
    return _word(str(name or value))


class _Record:
    """Stands in for a state or a goal that was read from a file."""

    def copy(self, name: str | None = None) -> _Record:
        return copy.deepcopy(self)

    def __eq__(self, other: object) -> bool:
        return type(other).__name__ == type(self).__name__ and fields(other) == fields(self)


@cache
def _record_type(name: str) -> type[_Record]:
    return type(name, (_Record,), {})


def encoded(value: Any, outer: tuple[int, ...] = ()) -> Any:
    kind, within = type(value), (*outer, id(value))
    if value is None or kind in (str, int, bool) or (kind is float and isfinite(value)):
        return value
    if kind is float:
        return {"float": repr(value)}
    if id(value) not in outer:
        if kind is list or kind in _CONTAINERS.values():
            parts = [encoded(part, within) for part in value]
            return parts if kind is list else {kind.__name__: parts}
        if kind is dict:
            return {"dict": [[encoded(part, within) for part in pair] for pair in value.items()]}
        if kind.__name__ in _RECORDS and "__name__" in getattr(value, "__dict__", ()):
            return {kind.__name__: encoded(vars(value), within)}
    return {"name": "itself" if id(value) in outer else str(term_of(value))}


def decoded(data: Any, unsaved: list[str]) -> Any:
    """The value. `unsaved` gains the name of each object in it that could not be saved."""
    if isinstance(data, list):
        return [decoded(part, unsaved) for part in data]
    if not isinstance(data, dict):
        return data
    [(tag, content)] = data.items()
    if tag == "name":
        unsaved.append(content)
        return content
    if tag in _RECORDS:
        record = _record_type(tag)()
        vars(record).update(decoded(content, unsaved))
        return record
    build: Any = {**_CONTAINERS, "dict": dict, "float": float}[tag]
    return build(decoded(content, unsaved))


class Values(NamedTuple):
    """Each node's task, and the first and the last state. Some tasks may have `unsaved` objects."""

    tasks: list[Any]
    start: Any = None
    end: Any = None
    unsaved: tuple[str, ...] = ()


class PythonPlan(Plan):
    """A `Plan` that also has its `actions` as the domain's own tuples, and its `final_state`."""

    _values: Values | None = PrivateAttr(default=None)
    _met_limit: bool = False

    @property
    def actions(self) -> list[tuple[Any, ...]]:
        pairs = zip(self.nodes, values_of(self).tasks, strict=False)
        return [tuple(task) for node, task in pairs if node.step is not None]

    @property
    def final_state(self) -> Any:
        return values_of(self).end

    def to_json(self) -> str:
        if self._values is None or not self.nodes:
            return super().to_json()
        tasks, start, end = map(encoded, self._values[:3])
        saved = PythonValues._trusted(tasks=tuple(tasks), start=start, end=end)
        return Plan.to_json(self._having(python=saved))


def values_of(plan: Plan) -> Values:
    if isinstance(plan, PythonPlan) and plan._values is not None:
        return plan._values
    if plan.python is None:
        return Values([])
    unsaved: list[str] = []
    try:
        tasks = decoded(list(plan.python.tasks), unsaved)
        states = []
        for data in (plan.python.start, plan.python.end):
            state = decoded(data, lost := list[str]())
            states.append(None if lost else state)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the plan's Python values cannot be read: {error!r}") from None
    return Values(tasks, states[0], states[1], tuple(unsaved))


def whole_values(plan: Plan) -> Values:
    """Raises `InputError` if a task has lost an object, so that it cannot be carried out."""
    if (values := values_of(plan)).unsaved:
        cause = f"the plan's file has only the name of the object `{values.unsaved[0]}`"
        raise InputError(cause, "keep such a plan with `pickle`, or plan afresh")
    return values
