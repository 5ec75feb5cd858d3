"""Mutable Python values as keys of a table, and as names in a tree."""

from __future__ import annotations

import copy
import copyreg
import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from htnggp.logic.terms import Term, compound

_ATOMS = frozenset({str, int, type(None), bytes})
_NEVER_COPIED = (type, FunctionType, BuiltinFunctionType, ModuleType, Enum)
_COPY_SUFFIX = re.compile(r"(_copy_?\d+)+$")  # GTPyhop's `copy` adds it to a name
_UNWRITABLE = re.compile(r"[\s()]+")


class Snapshot:
    """A value as a table key: equal to another only if the two are known to be alike.

    An object with no `__eq__` of its own counts by its contents, since states are copied. If its id
    is among `originals`, it counts by identity too. With None, as for a task, all do.
    """

    __slots__ = ("_contents", "_hash", "originals", "value")

    def __init__(self, value: Any, originals: Collection[int] | None = None) -> None:
        self.value = value
        reader = _Reader(originals)
        try:
            self._contents = reader.contents(value)
        except RecursionError:
            self._contents = object()
        self._hash = hash(self._contents)
        self.originals = reader.originals_met

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and self._contents == other._contents

    def may_have_changed(self) -> bool:
        return Snapshot(self.value, self.originals) != self

    def distinct(self) -> Snapshot:
        """The same value, under a key that equals no other."""
        other = copy.copy(self)
        other._contents = object()
        other._hash = hash(other._contents)
        return other


class _Reader:
    """Reads all that a copy of one value would hold, and which of its parts are shared."""

    def __init__(self, originals: Collection[int] | None) -> None:
        self._originals = originals
        self.originals_met: list[int] = []
        self._met: dict[int, tuple[int, Any]] = {}  # holds each part, so that no id is used twice

    def contents(self, value: Any) -> Hashable:
        kind: Any = type(value)
        if kind in _ATOMS:
            return value  # type: ignore[no-any-return]
        if kind is tuple:
            return kind, self._all(value)
        if kind in (bool, float):
            return kind, repr(value)  # 0.0 is not -0.0, and one NaN is like another
        if kind is frozenset:
            return kind, frozenset(self._all(value))
        if id(value) in self._met:
            return "shared", self._met[id(value)][0]
        number = len(self._met)
        self._met[id(value)] = number, value
        return kind, number, self._parts(value, kind)

    def _all(self, values: Iterable[Any]) -> tuple[Hashable, ...]:
        items = tuple(values)
        return items if _ATOMS.issuperset(map(type, items)) else tuple(map(self.contents, items))

    def _parts(self, value: Any, kind: Any) -> Hashable:
        if kind is list:
            return self._all(value)
        if kind is dict:  # in order, since methods often take the first entry that fits
            if type(value.get("__name__")) is str:
                value = {**value, "__name__": _COPY_SUFFIX.sub("", value["__name__"])}
            return self._all(value), self._all(value.values())
        if isinstance(value, _NEVER_COPIED):
            return _Identity(value)
        attributes = self.contents(object.__getstate__(value))
        if isinstance(value, set | frozenset):
            return attributes, frozenset(self._all(value))
        return attributes, self._identity(value, kind), self._recipe(value, kind)

    def _identity(self, value: Any, kind: Any) -> _Identity | None:
        is_state_or_goal = "__name__" in getattr(value, "__dict__", ())
        if kind.__eq__ is not object.__eq__ or is_state_or_goal:
            return None
        if (
            self._originals is None
            or id(value) in self._originals
            or (hasattr(kind, "__deepcopy__") and copy.deepcopy(value) is value)
        ):
            self.originals_met.append(id(value))
            return _Identity(value)
        return None

    def _recipe(self, value: Any, kind: Any) -> Hashable:
        """What `copy` would rebuild the value from. This reaches into types written in C."""
        reduce = copyreg.dispatch_table.get(kind)
        try:
            recipe = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # a class may refuse in any way; then nothing is known to be like it
            return object()
        if isinstance(recipe, str):  # the name of a global
            return _Identity(value)
        return self._all(tuple(part) if isinstance(part, Iterator) else part for part in recipe)


class _Identity:
    """Equal only to the identity of the same object, which it keeps alive."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value = value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._value is other._value


def fields(value: Any) -> dict[str, Any]:
    """The variables of a state or goal, without its name."""
    return {name: field for name, field in vars(value).items() if name != "__name__"}


def term_of(value: Any) -> Term:
    """A readable name for a value. Different values may share one."""
    if isinstance(value, list | tuple):
        return compound("list", *map(term_of, value))
    text = getattr(value, "__name__", None) or str(value)
    return _UNWRITABLE.sub("_", str(text)) or "''"
