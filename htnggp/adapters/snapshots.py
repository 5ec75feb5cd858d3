"""Mutable Python values as things that can be table keys and names in a tree."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Set
from typing import Any

from htnggp.logic.terms import Term, compound

_ATOMS = frozenset({str, int, type(None), bytes})
_UNWRITABLE = re.compile(r"[\s()]+")


class Snapshot:
    """A value, equal to any other with the same contents. The value must not change afterwards."""

    __slots__ = ("_contents", "_hash", "value")

    def __init__(self, value: Any) -> None:
        self.value = value
        try:
            self._contents = _frozen(value)
        except RecursionError:  # it refers to itself, so it is equal only to itself
            self._contents = id(value)
        self._hash = hash(self._contents)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and self._contents == other._contents


def fields(value: Any) -> dict[str, Any]:
    """The variables of a state or goal, without the name that each copy gets."""
    return {name: field for name, field in vars(value).items() if name != "__name__"}


def _frozen(value: Any) -> Hashable:
    kind: Any = type(value)
    if kind in _ATOMS:
        return value  # type: ignore[no-any-return]
    if isinstance(value, Mapping):  # in order, since methods often take the first entry that fits
        return kind, _all_frozen(tuple(value)), _all_frozen(tuple(value.values()))
    if isinstance(value, list | tuple):
        return kind, _all_frozen(tuple(value))
    if isinstance(value, Set):
        return kind, frozenset(map(_frozen, value))
    if hasattr(value, "__dict__") and not callable(value):
        return kind, _frozen(fields(value))
    if isinstance(value, Hashable) and kind.__hash__ is not object.__hash__:
        return kind, value
    return kind, id(value)  # the snapshot keeps it alive, so the id stays its own


def _all_frozen(values: tuple[Any, ...]) -> Hashable:
    return values if _ATOMS.issuperset(map(type, values)) else tuple(map(_frozen, values))


def term_of(value: Any) -> Term:
    """A readable name for a value. Different values may share one."""
    if isinstance(value, list | tuple):
        return compound("list", *map(term_of, value))
    text = getattr(value, "__name__", None) or str(value)
    return _UNWRITABLE.sub("_", str(text)) or "''"
