"""A state of a domain as a set of facts, among which `(= fluent numeral)` gives a value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from sys import intern

from htnggp.errors import InputError
from htnggp.logic.arithmetic import UNDEFINED, Number, number_of, numeral
from htnggp.logic.terms import Term, format_term, name_of, parse_term
from htnggp.model.callbacks import FactBase
from htnggp.model.numerics import is_value


def value_fact(fluent: Term, value: Number) -> Term:
    return "=", fluent, numeral(value)


def read_fact(text: str) -> Term:
    """As `parse_term`, but quick for a flat fact. Each name is stored once, and each numeral of a
    value is spelt in one way."""
    is_flat = text.rfind("(") == 0 and text.find(")") == len(text) - 1 and " " in text
    fact = tuple(map(intern, text[1:-1].split())) if is_flat else parse_term(text)
    return value_fact(fact[1], number_of(fact[2])) if is_value(fact) else fact


def two_values(fluent: Term, first: Number, second: Number) -> InputError:
    both = " and ".join(sorted(map(numeral, (first, second))))
    return InputError(f"the state gives {format_term(fluent)} two values, {both}", "keep one")


class FactSet(set[Term]):
    """Facts, with their `values` at hand. Change it only by `update` and `difference_update`."""

    def __init__(self, facts: Iterable[Term] = ()) -> None:
        self.values: dict[Term, Number] = {}
        self.update(facts)

    def update(self, *groups: Iterable[Term]) -> None:
        for facts in map(list, groups):
            super().update(facts)
            for fluent, value in ((one[1], number_of(one[2])) for one in facts if is_value(one)):
                if self.values.setdefault(fluent, value) != value:
                    raise two_values(fluent, self.values[fluent], value)

    def difference_update(self, *groups: Iterable[object]) -> None:
        for fact in (fact for facts in groups for fact in facts if fact in self):
            self.discard(fact)
            if isinstance(fact, tuple) and is_value(fact):
                del self.values[fact[1]]

    def value(self, fluent: Term) -> Number:
        return self.values.get(fluent, UNDEFINED)

    def matching(self, predicate: str, known: Mapping[int, str]) -> list[Term]:
        own = (fact for fact in self if name_of(fact) == predicate and fact != predicate)
        return [fact for fact in own if all(fact[n : n + 1] == (v,) for n, v in known.items())]


def lookups(facts: Set[Term] | FactBase) -> FactBase:
    is_bare = isinstance(facts, Set) and not isinstance(facts, FactSet)
    return FactSet(facts) if is_bare else facts  # type: ignore[return-value]
