"""Mutable Python values as keys of a table."""

from __future__ import annotations

import copy
import copyreg
import marshal
import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from enum import Enum
from functools import lru_cache
from hashlib import sha256
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, Self

from htnggp.errors import InputError

_ATOMS = frozenset({str, int, type(None), bytes})
_NEVER_COPIED = (type, FunctionType, BuiltinFunctionType, ModuleType, Enum)
_COPY_SUFFIX = re.compile(r"(_copy_?\d+)+$")  # GTPyhop's `copy` adds it to a name
_IMMUTABLE = _ATOMS | {bool, float, frozenset}
_MOST_BYTES_KEPT = 4096
_FEW = 12  # values, beyond which it pays to look at all their types at once
_COPY_HOOKS = (
    *("__new__", "__slots__", "__deepcopy__", "__reduce__", "__reduce_ex__"),
    *("__getstate__", "__setstate__", "__getnewargs__", "__getnewargs_ex__"),
)


class Snapshot:
    """A value as a table key: equal to another only if the two are known to be alike.

    An object with no `__eq__` of its own counts by its contents, since states are copied. If its id
    is among `originals`, it counts by identity too. With None, as for a task, all do.
    """

    __slots__ = ("_contents", "_hash", "originals", "value")

    def __init__(self, value: Any, originals: Collection[int] | None = None) -> None:
        self.value = value
        self._contents: Hashable
        self.originals: list[int]
        if type(value) is tuple and _ATOMS.issuperset(map(type, value)):  # as most tasks are
            self._contents, self._hash, self.originals = value, hash(value), []
            return
        reader = _Reader(originals)
        try:
            self._contents = reader.contents(value)
        except RecursionError:
            self._contents = object()
        self._hash = hash(self._contents)
        self.originals = reader.originals_met

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type[Snapshot], tuple[Any, ...]]:
        return type(self), (self.value,) if self.originals else (self.value, ())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and self._contents == other._contents

    def may_have_changed(self) -> bool:
        return self._contents is not self.value and Snapshot(self.value, self.originals) != self

    def distinct(self) -> Self:
        """The same value, under a key that equals no other."""
        other = object.__new__(type(self))  # `copy` would read the value again
        for name in (name for kind in type(self).__mro__[:-1] for name in vars(kind)["__slots__"]):
            setattr(other, name, getattr(self, name))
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
            value = _unnumbered(value)
            return self._all(value), self._all(value.values())
        if isinstance(value, _NEVER_COPIED):
            return _Identity(value)
        if is_ordinary(kind):
            return self.contents(vars(value)), self._identity(value, kind)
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


@lru_cache(maxsize=256)
def is_ordinary(kind: Any) -> bool:
    """Whether its instances are just their attributes, so that `copy` does nothing special."""
    is_special = any(name in vars(base) for base in kind.__mro__[:-1] for name in _COPY_HOOKS)
    return bool(kind.__dictoffset__) and not is_special and kind not in copyreg.dispatch_table


class _PlainCopier:
    """Copies plain data, and raises `ValueError` for any other, or `RecursionError` for a cycle.

    `shared` has, for each part that is met again, how many were met before it and by then.
    """

    __slots__ = ("_copies", "_is_first", "shared")

    def __init__(self, is_first: bool = False) -> None:
        self._is_first = is_first
        self._copies: dict[int, tuple[int, Any]] = {}
        self.shared: list[tuple[int, int]] = []

    def copy(self, value: Any) -> Any:
        kind, copies, own = type(value), self._copies, id(value)
        if own in copies:
            number, new = copies[own]
            self.shared.append((number, len(copies)))
            return new
        if kind is dict:
            new = value.copy()
            if len(new) < _FEW or not _IMMUTABLE.issuperset(map(type, new.values())):
                for key, part in value.items():
                    if type(part) not in _IMMUTABLE:
                        new[key] = self.copy(part)
        elif kind is list or kind is tuple:
            new = list(value)
            if new and (len(new) < _FEW or not _IMMUTABLE.issuperset(map(type, new))):
                for index, part in enumerate(value):
                    if type(part) not in _IMMUTABLE:
                        new[index] = self.copy(part)
            if kind is tuple:
                return tuple(new)
        elif kind is set:
            # Methods often take a set's first item. In Pyhop they see the caller's own set, and
            # after that one in the order that `deepcopy` gives.
            new = value.copy() if self._is_first else set(iter(value))
        elif kind in _IMMUTABLE:
            return value
        else:
            raise ValueError
        copies[own] = len(copies), new
        return new


class StateSnapshot(Snapshot):
    """A snapshot of a state, which also gives copies of it.

    Most states are plain data, or an ordinary object that holds such. Those are copied a container
    at a time, and known by their bytes. That is many times quicker than `deepcopy` alone.
    """

    __slots__ = ("_is_object", "_shared", "_spare")

    def __init__(self, value: Any, originals: Collection[int] = (), is_first: bool = False) -> None:
        kind: Any = type(value)
        self.value, self.originals, self._is_object = value, [], is_ordinary(kind)
        self._shared: list[tuple[int, int]] | None  # None unless it is plain data
        try:
            copier = _PlainCopier(is_first)
            self._spare = copier.copy(vars(value) if self._is_object else value)
            self._shared = copier.shared
            self._contents = kind, self._bytes(), *copier.shared
            self._hash = hash(self._contents)
        except (ValueError, RecursionError):
            self._spare = self._shared = None
            super().__init__(value, originals)

    @classmethod
    def of_copy(cls, value: Any) -> StateSnapshot:
        """A snapshot that later changes to the value do not touch."""
        own = cls(value, is_first=True)
        if own._spare is None:
            return cls(own.copy())
        own.value = own.copy()
        return own

    def _bytes(self) -> bytes:
        # Version 2 of this format does not record which equal strings are the same object.
        data = marshal.dumps(_unnumbered(vars(self.value) if self._is_object else self.value), 2)
        return data if len(data) < _MOST_BYTES_KEPT else sha256(data).digest()

    def may_have_changed(self) -> bool:
        contents: Any = self._contents
        if self._shared is None:
            return StateSnapshot(self.value, self.originals) != self
        try:
            return bool(self._bytes() != contents[1])
        except ValueError:
            return True

    def copy(self, is_unchanged: bool = True) -> Any:
        """A copy of the value, for an action to change."""
        spare, self._spare = self._spare, None
        if not is_unchanged or self._shared is None:
            try:
                return copy.deepcopy(self.value)
            except TypeError as error:
                cure = "keep that part outside the state, or give its class a `__deepcopy__`"
                raise InputError(f"the state cannot be copied: {error}", cure) from error
        if spare is None:
            spare = _PlainCopier().copy(vars(self.value) if self._is_object else self.value)
        return self._holding(spare)

    def _holding(self, data: Any) -> Any:
        if not self._is_object:
            return data
        twin = object.__new__(type(self.value))
        vars(twin).update(data)
        return twin


def _unnumbered(data: Any) -> Any:
    """Variables, without the number that GTPyhop's `copy` adds to their name."""
    name = data.get("__name__") if type(data) is dict else None
    if type(name) is str and "_copy" in name:
        return {**data, "__name__": _COPY_SUFFIX.sub("", name)}
    return data
