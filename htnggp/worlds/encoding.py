"""A problem's facts as the store holds them, with a number for each object."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from htnggp.budget import Check, polled
from htnggp.errors import InputError
from htnggp.logic.arithmetic import UNDEFINED, Number, number_of
from htnggp.logic.terms import Term, arguments, compound, name_of
from htnggp.model.fact_sets import value_fact
from htnggp.model.numerics import is_value
from htnggp.model.situation import Situation
from htnggp.worlds.store import Fact, Store

_VALUE_OF = "= "  # no name holds a space
NO_VALUE = ((UNDEFINED,),)  # stands in for the facts of a fluent that has none


def value_predicate(function: str) -> str:
    return _VALUE_OF + function


class StoredFacts:
    """The store's current state, in the domain's own names.

    A name that is computed, or observed later, gets the next number. `amounts` has each name's
    value as a numeral, and `initial` the facts of the first state by their predicate.
    """

    def __init__(self, situation: Situation, check: Check) -> None:
        self.objects = list(situation.objects)
        self.numbers = {name: number for number, name in enumerate(self.objects)}
        self.amounts: list[Number] = []
        self.initial: dict[str, list[Fact]] = {}
        self._situation = situation
        self._declared = len(self.objects)
        self._types: dict[str, tuple[dict[int, None], set[int]]] = {}
        self._counters = set(map(value_predicate, situation.metric.counters))
        if situation.numerics.is_used:
            self.amounts += map(_amount, polled(self.objects, check))
        for fact in map(self.encode, polled(dict.fromkeys(situation.facts), check)):
            self.initial.setdefault(fact[0], []).append(fact)
        kept = (own for name, own in self.initial.items() if name not in self._counters)
        self.store = Store(fact for own in kept for fact in own)

    def number(self, name: str) -> int:
        if name not in self.numbers:
            self.numbers[name] = len(self.objects)
            self.objects.append(name)
            self.amounts.append(_amount(name))
            for kind, (_, fitting) in self._types.items():
                if self._situation.vocabulary.fits(name, kind):
                    fitting.add(self.numbers[name])
        return self.numbers[name]

    def of_type(self, kind: str) -> tuple[dict[int, None], set[int]]:
        """The objects of a type, in order; and all the names that fit it, computed ones too."""
        if kind not in self._types:
            members = dict.fromkeys(map(self.number, self._situation.members(kind)))
            fitting = set(members)
            if self._situation.numerics.is_used:
                fits = self._situation.vocabulary.fits
                fitting.update(n for n, name in enumerate(self.objects) if fits(name, kind))
            self._types[kind] = members, fitting
        return self._types[kind]

    def take_new_objects(self) -> None:
        """Call it between searches, when the situation has admitted more."""
        for name in self._situation.objects_after(self._declared):
            for kind, (members, _) in self._types.items():
                if name in self._situation.members(kind):
                    members[self.number(name)] = None
            self.number(name)
        self._declared = len(self._situation.objects)

    def restart(self, deleted: Iterable[Term], added: Iterable[Term]) -> None:
        """Change the start, and forget every other state. A new value replaces the old one."""
        self.take_new_objects()
        self.store.visit(0)
        new = [fact for fact in map(self.encode, added) if fact[0] not in self._counters]
        old = list(map(self.encode, deleted))
        for fact in new:
            old += self.value_facts(fact[:-1]) if fact[0].startswith(_VALUE_OF) else ()
        self.store.restart(old, new)

    def encode(self, atom: Term) -> Fact:
        if isinstance(atom, str):
            return (atom,)
        if is_value(atom):
            name, *numbers = self.encode(atom[1])
            return value_predicate(name), *numbers, number_of(atom[2])
        try:
            return atom[0], *map(self.numbers.__getitem__, atom[1:])  # type: ignore[arg-type]
        except KeyError:
            return atom[0], *[self.number(name_of(name)) for name in atom[1:]]

    def decode(self, atom: Fact) -> Term:
        if atom[0].startswith(_VALUE_OF):
            return value_fact(self.decode((atom[0].removeprefix(_VALUE_OF), *atom[1:-1])), atom[-1])
        return compound(atom[0], *self.names(atom[1:]))

    def names(self, numbers: Sequence[int]) -> list[str]:
        return [self.objects[number] for number in numbers]

    def value_facts(self, fluent: Fact) -> Sequence[Fact]:
        """The fact with the value of a fluent, which is encoded but for that value; or none."""
        index = self.store.index(fluent[0], tuple(range(1, len(fluent))))
        return index.get(fluent if fluent[1:] else fluent[0], ())

    def fluent(self, term: Term) -> Fact:
        return self.encode(compound(value_predicate(name_of(term)), *arguments(term)))

    def __contains__(self, fact: Any) -> bool:
        return self.encode(fact) in self.store.facts

    def __iter__(self) -> Iterator[Term]:
        return iter([self.decode(fact) for fact in self.store.facts])

    def value(self, fluent: Term) -> Number:
        if fluent in self._situation.metric.counters:
            cure = "keep that count in a function of your own"
            raise InputError(
                f"a callback cannot read `{fluent}`, which a search does not keep", cure
            )
        arity = self._situation.numerics.functions.get(name_of(fluent))
        if arity not in (None, len(arguments(fluent))):
            return UNDEFINED
        return (self.value_facts(self.fluent(fluent)) or NO_VALUE)[0][-1]

    def matching(self, predicate: str, known: Mapping[int, str]) -> list[Term]:
        if max(known, default=0) > self._situation.vocabulary.predicates.get(predicate, 0):
            return []
        key = (predicate, *map(self.number, known.values())) if known else predicate
        return list(map(self.decode, self.store.index(predicate, tuple(known)).get(key, ())))


def _amount(name: str) -> Number:
    number = number_of(name)
    return UNDEFINED if number is None else number
