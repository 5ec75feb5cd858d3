"""Argument domains: the values that can ever stand at each argument of a relation or function.

Values flow along the dependency graph, from the places where a clause binds a variable to the
places where its head uses it. The result may hold too much, but never too little.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import prod
from typing import TypeAlias

from htnggp.logic.clauses import Clause
from htnggp.logic.terms import Signature, Term, arguments, is_variable, name_of, signature

# An argument of a relation (True) or function (False), by its index.
Place: TypeAlias = tuple[bool, Signature, int]

_ENDLESS = 1e6  # the width given to a domain whose terms nest without end


def places(term: Term, is_relation: bool = True) -> Iterator[tuple[Place, Term]]:
    """Every argument inside an atom, at any depth, with the place where it stands."""
    owner = signature(term)
    for index, argument in enumerate(arguments(term)):
        yield (is_relation, owner, index), argument
        if not isinstance(argument, str):
            yield from places(argument, is_relation=False)


class Domains:
    """For each place, the signatures of the terms that may stand there."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._values: defaultdict[Place, set[Signature]] = defaultdict(set)
        self._derivable: set[Signature] = set()
        self._widths: dict[Place, float] = {}
        readers: defaultdict[Signature, dict[int, None]] = defaultdict(dict)
        for number, clause in enumerate(clauses):
            for atom in clause.atoms:
                readers[signature(atom)][number] = None
                for (_, owner, _), _ in places(atom):
                    readers[owner][number] = None
        pending = set(range(len(clauses)))
        while pending:
            changed = {owner for number in pending for owner in self._fire(clauses[number])}
            pending = {number for owner in changed for number in readers[owner]}

    def _fire(self, clause: Clause) -> Iterator[Signature]:
        """Pass values to the head, and yield the relations and functions that gained some."""
        if not all(map(self.may_hold, clause.atoms)):
            return
        values = self.of_variables(clause.atoms)
        if not all(values.values()):
            return
        if signature(clause.head) not in self._derivable:
            self._derivable.add(signature(clause.head))
            yield signature(clause.head)
        for place, term in places(clause.head):
            arriving = values[name_of(term)] if is_variable(term) else {signature(term)}
            if not arriving <= self._values[place]:
                self._values[place] |= arriving
                yield place[1]

    def values(self, place: Place) -> set[Signature]:
        return self._values[place]

    def may_hold(self, atom: Term) -> bool:
        return signature(atom) in self._derivable and self.stranger(atom) is None

    def stranger(self, atom: Term) -> Term | None:
        """An argument of the atom that can never stand where it does."""
        for place, term in places(atom):
            if not is_variable(term) and signature(term) not in self._values[place]:
                return term
        return None

    def of_variables(self, atoms: Sequence[Term]) -> dict[str, set[Signature]]:
        """The values that each variable can take where all the atoms hold."""
        found: dict[str, set[Signature]] = {}
        for atom in atoms:
            for place, term in places(atom):
                if is_variable(term):
                    name, values = name_of(term), self._values[place]
                    found[name] = found[name] & values if name in found else values
        return found

    def width(self, place: Place) -> float:
        """How many ground terms can stand at the place."""
        if place not in self._widths:
            self._widths[place] = _ENDLESS  # what a place sees if it is reached from itself
            count = sum(
                prod(self.width((False, value, index)) for index in range(value[1]))
                for value in sorted(self._values[place])
            )
            self._widths[place] = min(max(count, 1), _ENDLESS)
        return self._widths[place]
