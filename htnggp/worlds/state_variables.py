"""A caller's own state as variables, each a path of attributes and keys with a value."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterator, Mapping, Set
from enum import Enum
from numbers import Real
from typing import Any

from htnggp.logic.arithmetic import exact, is_defined
from htnggp.logic.terms import Facts, Term, compound
from htnggp.model.fact_sets import value_fact
from htnggp.model.python_plan import fields, term_of
from htnggp.worlds.snapshots import Snapshot, is_ordinary

Path = tuple[Hashable, ...]
Assignment = tuple[Path, Hashable]

_DEEPEST = 8  # below it, a value counts as a whole; so a cycle ends too
_SIMPLE = (str, int, float, bool, type(None))


def _parts(value: Any, path: Path) -> Mapping[Any, Any] | None:
    """The variables within a value, unless it is best taken whole."""
    kind: Any = type(value)
    if kind in _SIMPLE or len(path) >= _DEEPEST or isinstance(value, Enum | type):
        return None
    if isinstance(value, Mapping):
        return value
    if isinstance(value, Set):
        return dict.fromkeys(value, True)
    if dataclasses.is_dataclass(value):
        return {one.name: getattr(value, one.name) for one in dataclasses.fields(value)}
    if isinstance(value, tuple) and (hasattr(value, "_fields") or not path):
        return dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    return fields(value) if is_ordinary(kind) else None


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if (parts := _parts(value, path)) is None:
        yield path, value
    else:
        for key, part in parts.items():
            yield from _leaves(part, (*path, _comparable(key)))


def _comparable(value: Any) -> Hashable:
    is_simple = type(value) in _SIMPLE and value == value
    return value if is_simple else Snapshot(value, ())


def _assignments(value: Any, path: Path) -> set[Assignment]:
    return {(where, _comparable(leaf)) for where, leaf in _leaves(value, path)}


def differences(old: Any, new: Any, path: Path = ()) -> set[Assignment]:
    """The variables, each with its value, that only one of two states has."""
    before, after = _parts(old, path), _parts(new, path)
    if before is None or after is None:
        return _assignments(old, path) ^ _assignments(new, path)
    found: set[Assignment] = set()
    for key, part in before.items():
        if key not in after:
            found ^= _assignments(part, (*path, _comparable(key)))
        elif part is not after[key]:
            found ^= differences(part, after[key], (*path, _comparable(key)))
    for key in after.keys() - before.keys():
        found ^= _assignments(after[key], (*path, _comparable(key)))
    return found


def is_quantity(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def facts_of(state: Any) -> Facts:
    """A state as people would write it, such as `(loc me home)` and `(= (cash me) 20)`."""
    facts: set[Term] = set()
    for path, value in _leaves(state, ()):
        name, *keys = (_name_of(getattr(one, "value", one)) for one in path or ["state"])
        if is_quantity(value) and is_defined(exact(value)):
            facts.add(value_fact(compound(str(name), *keys), exact(value)))
        elif value is not False and value is not None:
            facts.add(compound(str(name), *keys, *([] if value is True else [_name_of(value)])))
    return frozenset(facts)


def _name_of(value: Any) -> Term:
    is_point = isinstance(value, tuple) and value[1:] and all(type(one) is int for one in value)
    return ",".join(map(str, value)) if is_point else term_of(value)
