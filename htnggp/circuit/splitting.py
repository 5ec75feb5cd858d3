"""Smaller clauses that mean the same and have far fewer ground instances.

A variable that only a few literals share moves with them into a helper relation (as in Bichler,
Morak and Woltran's rule decomposition, 2016). A disjunction becomes a helper too. Where a helper
would be unsafe, the argument domains bind its variables.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod

from htnggp.logic.clauses import Clause, is_atom, parts_of
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.domains import Domains
from htnggp.logic.sizes import Sizes
from htnggp.logic.terms import Term, arguments, compound, name_of, variables

_WORTH_SPLITTING = 200  # ground instances
_HELPER = " helper"  # no symbol holds a space


def is_helper(name: str) -> bool:
    return name.startswith(_HELPER)


def is_inequality(test: Term) -> bool:
    """Whether a test is `distinct`, or an `or` of them: one inequality between two tuples."""
    return all(name_of(part) == "distinct" for part in parts_of("or", test))


def split_clauses(clauses: Sequence[Clause], domains: Domains) -> list[Clause]:
    splitter = _Splitter(domains, Sizes(Dependencies(clauses), domains))
    for clause in clauses:
        splitter.add(clause)
    return splitter.clauses


class _Splitter:
    def __init__(self, domains: Domains, sizes: Sizes) -> None:
        self.clauses: list[Clause] = []
        self._domains = domains
        self._sizes = sizes
        self._helpers = 0
        self._guards: dict[frozenset[str], str] = {}
        self._densities: dict[str, float] = {}
        # Of the clause at hand:
        self._widths: dict[str, float] = {}
        self._symbols: dict[str, frozenset[str]] = {}
        self._atoms: Sequence[Term] = ()

    def add(self, clause: Clause) -> None:
        values = self._domains.of_variables(clause.atoms)
        if not all(values.values()) or not all(map(self._domains.may_hold, clause.atoms)):
            return
        self._atoms = clause.atoms
        self._symbols = {
            name: frozenset(symbol for symbol, _ in found)
            for name, found in values.items()
            if not any(arity for _, arity in found)
        }
        self._widths = {
            name: width for atom in clause.atoms for name, width in self._sizes.widths(atom).items()
        }
        self._widths.update((name, len(symbols)) for name, symbols in self._symbols.items())
        self._emit(clause.head, [*clause.atoms, *clause.tests])

    def _emit(self, head: Term, literals: Sequence[Term]) -> None:
        body = [self._name_disjunction(literal) for literal in literals]
        while part := self._best_part(head, body):
            rest = [literal for literal in body if literal not in part]
            outside = variables(head, *rest)
            helper = self._helper([name for name in variables(*part) if name in outside])
            self._densities[name_of(helper)] = min(1.0, self._size(part) / self._size([helper]))
            self._store(helper, part)
            body = [*rest, helper]
        self._store(head, body)

    def _helper(self, names: Iterable[str]) -> Term:
        self._helpers += 1
        self._densities[f"{_HELPER} {self._helpers}"] = 1.0
        return compound(f"{_HELPER} {self._helpers}", *names)

    def _name_disjunction(self, literal: Term) -> Term:
        if name_of(literal) != "or" or is_inequality(literal):
            return literal
        helper = self._helper(variables(literal))
        for branch in arguments(literal):
            self._emit(helper, parts_of("and", branch))
        return helper

    def _store(self, head: Term, body: Sequence[Term]) -> None:
        atoms = tuple(filter(is_atom, body))
        tests = tuple(literal for literal in body if not is_atom(literal))
        guards = (self._guard(name) for name in Clause(head, atoms, tests).unbound())
        self.clauses.append(Clause(head, (*atoms, *guards), tests))

    def _guard(self, name: str) -> Term:
        """An atom that binds the variable, and holds whenever the whole clause does."""
        symbols = self._symbols.get(name)
        if symbols is None:
            return next(atom for atom in self._atoms if name in variables(atom))
        if symbols not in self._guards:
            self._guards[symbols] = name_of(self._helper(()))
            self.clauses += [Clause((self._guards[symbols], symbol)) for symbol in sorted(symbols)]
        return (self._guards[symbols], name)

    def _size(self, literals: Sequence[Term]) -> float:
        size = prod(self._widths[name] for name in variables(*literals))
        for atom in filter(is_atom, literals):
            if names := variables(atom):
                size *= self._densities.get(name_of(atom)) or self._sizes.of_atom(atom, names)
        return max(size, 1.0)

    def _best_part(self, head: Term, body: Sequence[Term]) -> list[Term] | None:
        """The literals whose move into a helper saves most, if that halves the instances."""
        whole = self._size(body)
        if whole < _WORTH_SPLITTING:
            return None
        best, best_cost = None, whole / 2
        names = {literal: set(variables(literal)) for literal in body}
        for local in variables(*body):
            if local in variables(head):
                continue
            inside = set().union(*(found for found in names.values() if local in found))
            part = [literal for literal in body if names[literal] and names[literal] <= inside]
            unbound = inside.difference(variables(*filter(is_atom, part)))
            rest = [literal for literal in body if literal not in part]
            if not unbound <= self._symbols.keys():
                continue
            shared = [name for name in variables(head, *rest) if name in inside]
            size = self._size(part)
            density = min(1.0, size / prod(self._widths[name] for name in shared))
            cost = size + density * self._size([*rest, ("distinct", *shared)])
            if cost < best_cost:
                best, best_cost = part, cost
        return best
