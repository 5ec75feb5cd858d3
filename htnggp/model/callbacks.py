"""A caller's Python functions, which a domain's formulas call by name.

Formulas hold names. A function is given a name as it is, a numeral as a number, and a point such
as `3,4` as a tuple; what it gives back is written the same way.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, Protocol

from htnggp.errors import InputError, note_function
from htnggp.logic.arithmetic import UNDEFINED, Number, exact, is_defined, number_of, numeral, plain
from htnggp.logic.terms import Term, compound, format_term, parse_term, parse_terms

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


@lru_cache(maxsize=4096)
def value_named(name: str) -> Any:
    numbers = [number_of(part) for part in name.split(",")]
    if None in numbers:
        return name
    return tuple(map(plain, numbers)) if numbers[1:] else plain(numbers[0])


def name_for(value: Any) -> str:
    """The name of a value that a function gave. Raises `InputError` if it can have none."""
    if isinstance(value, str) and value[:1] != "?" and parse_terms(value) == [value]:
        return str(value)
    parts = value if isinstance(value, tuple | list) and value[1:] else [value]
    if all(isinstance(part, Real) and is_defined(exact(part)) for part in parts):
        return ",".join(numeral(exact(part)) for part in parts)
    cure = "use a name with no space, a number or a tuple of numbers; or write a `PythonDomain`"
    raise InputError(f"{value!r:.80} cannot stand in a fact", cure)


def is_point(name: str) -> bool:
    return isinstance(value_named(name), tuple)


def term_for(value: Any) -> Term:
    """A fact or an effect that a caller gave as text, or as a tuple."""
    if isinstance(value, str):
        return parse_term(value)
    if isinstance(value, tuple | list) and value and isinstance(value[0], str):
        return compound(value[0], *map(term_for, value[1:]))
    return name_for(value)


class FactBase(Protocol):
    """The facts of a state, with the lookups that numbers and callbacks need."""

    def __contains__(self, fact: object) -> bool: ...

    def __iter__(self) -> Iterator[Term]: ...

    def value(self, fluent: Term) -> Number: ...

    def matching(self, predicate: str, known: Mapping[int, str]) -> Iterable[Term]:
        """The facts of a predicate that have these names at these positions, counted from 1."""


class StateView:
    """The state that the planner has come to, as a callback may read it while it runs."""

    def __init__(self, facts: FactBase) -> None:
        self._facts = facts

    def __contains__(self, fact: object) -> bool:
        return term_for(fact) in self._facts

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(map(format_term, self._facts)))

    def value(self, function: str, *objects: Any) -> Any:
        """The number that a function has for these objects, or None."""
        found = self._facts.value(compound(function, *map(name_for, objects)))
        return plain(found) if is_defined(found) else None

    def find(self, predicate: str, *pattern: Any) -> list[Any]:
        """For each fact that fits, its value where the pattern has None; a tuple, for several."""
        known = {n: name_for(one) for n, one in enumerate(pattern, 1) if one is not None}
        facts = self._facts.matching(predicate, known)
        rows = [
            tuple(value_named(str(name)) for n, name in enumerate(fact) if n and n not in known)
            for fact in sorted(one for one in facts if len(one) == len(pattern) + 1)
        ]
        return [row[0] for row in rows] if len(pattern) - len(known) == 1 else rows


class Callback:
    """One function. It is given the state if its first parameter is called `state`.

    In a condition, the arguments beyond its parameters are outputs, for which it yields values.
    """

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self._function = name, function
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # some built-in functions do not tell
            parameters = [inspect.Parameter("values", inspect.Parameter.VAR_POSITIONAL)]
        self.takes_state = bool(parameters) and parameters[0].name == "state"
        named = [one for one in parameters[self.takes_state :] if one.kind in _POSITIONAL]
        self.fewest_inputs = sum(one.default is one.empty for one in named)
        self.most_inputs: int | None = len(named)
        if inspect.isgeneratorfunction(function):
            self.most_inputs = self.fewest_inputs
        elif any(one.kind == one.VAR_POSITIONAL for one in parameters):
            self.most_inputs = None

    def inputs(self, arity: int) -> int:
        """How many of so many arguments it is given."""
        return arity if self.most_inputs is None else min(arity, self.most_inputs)

    def _results(self, facts: FactBase, names: Sequence[str], is_many: bool) -> Iterator[Any]:
        """What it returns, or else each thing that it yields."""
        state = [StateView(facts)] if self.takes_state else []
        try:
            result = self._function(*state, *map(value_named, names))
            if not is_many:
                yield next(result, None) is not None if inspect.isgenerator(result) else result
                return
            if result is None or result is False:
                return
            if not isinstance(result, str) and isinstance(result, Iterable):
                yield from result
                return
        except Exception as error:
            note_function(error, self._place(names))
            raise
        raise self._misfit(names, result, "yield each value, or return a list of them")

    def _place(self, names: Sequence[str]) -> str:
        return f"the callback {format_term(compound(self.name, *names))}"

    def _misfit(self, names: Sequence[str], result: object, cure: str) -> InputError:
        return InputError(f"{self._place(names)} gave {result!r:.80}", cure)

    def holds(self, facts: FactBase, names: Sequence[str]) -> bool:
        size = self.inputs(len(names))
        if size < len(names):
            return tuple(names[size:]) in self.answers(facts, names[:size], len(names) - size)
        [result] = self._results(facts, names, False)
        return bool(result)

    def answers(
        self, facts: FactBase, names: Sequence[str], size: int
    ) -> Iterator[tuple[str, ...]]:
        """Each way to fill so many outputs."""
        for result in self._results(facts, names, True):
            if size > 1 and not (isinstance(result, tuple | list) and len(result) == size):
                raise self._misfit(names, result, f"yield tuples of {size} values")
            try:
                answer = tuple(map(name_for, result if size > 1 else [result]))
            except InputError as error:
                raise self._misfit(names, result, error.diagnostics[0].cure) from None
            yield answer

    def number(self, facts: FactBase, names: Sequence[str]) -> Number:
        [result] = self._results(facts, names, False)
        if result is not None and not isinstance(result, Real):
            raise self._misfit(names, result, "return a number, or None if there is none")
        return UNDEFINED if result is None else exact(result)

    def effects(self, facts: FactBase, names: Sequence[str]) -> list[Term]:
        return [term_for(result) for result in self._results(facts, names, True)]
