"""Names of ours for the parts of a unified-planning problem, whose own names may be any text."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Any

from htnggp.errors import InputError
from htnggp.logic.arithmetic import numeral
from htnggp.logic.formulas import ANY_TYPE
from htnggp.logic.terms import Term

INTEGER, BOOLEAN = "integer", "boolean"
_TRUTH = {True: "is_true", False: "is_false"}
_MOST_INTEGERS = 100_000
_OURS = re.compile(r"\b[a-z]+_\d+\b")


class Names:
    """Numbers each name within its kind, and gathers the types and the objects that were named.

    Booleans and bounded integers that are arguments become objects too.
    """

    def __init__(self, problem: Any) -> None:
        self._problem, self._expressions = problem, problem.environment.expression_manager
        self._ours: dict[tuple[str, str], str] = {}
        self._theirs: dict[str, str] = {}
        self.types: dict[str, str] = {}
        self.objects: dict[str, str] = {}
        self.ranges: dict[str, range] = {}  # by the predicate that holds of their integers

    def of(self, kind: str, name: str) -> str:
        if (kind, name) not in self._ours:
            ours = self._ours[kind, name] = f"{kind}_{len(self._ours)}"
            self._theirs[ours] = name
        return self._ours[kind, name]

    def original(self, name: str) -> str:
        return self._theirs[name]

    def restored(self, message: str) -> str:
        """The message with the problem's own names."""
        return _OURS.sub(lambda found: self._theirs.get(found[0], found[0]), message)

    def parameter(self, parameter: Any) -> str:
        return f"?{self.of('parameter', parameter.name)}"

    def type(self, kind: Any) -> str:
        if kind.is_user_type():
            name = self.of("type", kind.name)
            if name not in self.types:
                self.types[name] = self.type(kind.father) if kind.father else ANY_TYPE
            return name
        name = BOOLEAN if kind.is_bool_type() else INTEGER
        self.types[name] = ANY_TYPE
        self.objects |= dict.fromkeys(self.members(kind), name)
        return name

    def members(self, kind: Any) -> list[str]:
        if kind.is_user_type():
            return [self.of("object", one.name) for one in self._problem.objects(kind)]
        return list(_TRUTH.values() if kind.is_bool_type() else map(str, _integers(kind)))

    def in_range(self, variable: str, kind: Any) -> list[Term]:
        """What a variable must meet besides its type, since all integers share one."""
        if not kind.is_int_type():
            return []
        name = self.of("range", str(kind))
        self.ranges[name] = _integers(kind)
        return [(name, variable)]

    def truth(self, value: bool) -> str:
        return self.constant(self._expressions.Bool(value))

    def constant(self, value: Any) -> str:
        """The object that a constant is, where it stands as an argument."""
        name = self.text(value)
        if value.is_int_constant():
            self.types[INTEGER], self.objects[name] = ANY_TYPE, INTEGER
        else:
            self.objects[name] = self.type(value.type)
        return name

    def text(self, value: Any) -> str:
        if value.is_object_exp():
            return self.of("object", value.object().name)
        if value.is_bool_constant():
            return _TRUTH[value.is_true()]
        return numeral(Fraction(value.constant_value()))

    def value(self, name: str) -> Any:
        """The constant that one of our objects stands for."""
        if name in self._theirs:
            return self._expressions.ObjectExp(self._problem.object(self._theirs[name]))
        if name in _TRUTH.values():
            return self._expressions.Bool(name == _TRUTH[True])
        return self._expressions.Int(int(name))


def _integers(kind: Any) -> range:
    if not kind.is_int_type() or kind.lower_bound is None or kind.upper_bound is None:
        cure = "give it a user type, or an integer type with both bounds"
        raise InputError(f"a parameter cannot have the type {kind}", cure)
    if kind.upper_bound - kind.lower_bound >= _MOST_INTEGERS:
        cure = f"bound it to at most {_MOST_INTEGERS:,}"
        raise InputError(f"a parameter of the type {kind} has too many values", cure)
    return range(kind.lower_bound, kind.upper_bound + 1)
