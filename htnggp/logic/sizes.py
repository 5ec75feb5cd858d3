"""Estimates of how many solutions an atom or a conjunction has, from the argument domains.

Arguments are taken to be independent, as in a database's query planner (Selinger and others 1979).
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from copy import copy
from math import prod

from htnggp.logic.dependencies import Dependencies
from htnggp.logic.domains import Domains, places
from htnggp.logic.terms import Signature, Term, is_variable, name_of, signature, variables


class Sizes:
    """Estimates atoms' solutions. `density` gives the share that hold of facts yet to come."""

    def __init__(
        self,
        dependencies: Dependencies,
        domains: Domains,
        density: Callable[[Term], float | None] = lambda atom: None,
    ) -> None:
        self._domains = domains
        self._given_density = density
        self._density: dict[Signature, float] = {}
        self._widths: dict[Term, dict[str, float]] = {}
        for component in dependencies.components:
            relation = component[0]
            if relation in dependencies.clauses and not dependencies.is_recursive(relation):
                count = sum(
                    min(self.of_conjunction(clause.atoms), self.span(clause.head))
                    for clause in dependencies.clauses[relation]
                )
                self._density[relation] = min(1.0, count / self._space(relation))

    def scaled(self, relations: Collection[Signature], share: float) -> Sizes:
        """These estimates, but with only a share of the solutions for some derived relations."""
        scaled = copy(self)
        scaled._density = {
            relation: density * (share if relation in relations else 1)
            for relation, density in self._density.items()
        }
        return scaled

    def _space(self, relation: Signature) -> float:
        return prod(self._domains.width((True, relation, index)) for index in range(relation[1]))

    def widths(self, atom: Term) -> dict[str, float]:
        """How many values each variable of the atom can take."""
        if atom not in self._widths:
            self._widths[atom] = {
                name_of(term): self._domains.width(place)
                for place, term in places(atom)
                if is_variable(term)
            }
        return self._widths[atom]

    def span(self, atom: Term, bound: Collection[str] = ()) -> float:
        """How many ways there are to fill the atom's other variables."""
        return prod(width for name, width in self.widths(atom).items() if name not in bound)

    def of_relation(self, relation: Signature) -> float:
        return self._density.get(relation, 1.0) * self._space(relation)

    def of_atom(self, atom: Term, bound: Collection[str] = ()) -> float:
        """The solutions of the atom, for one choice of the `bound` variables."""
        density = self._given_density(atom)
        if density is None:
            density = self._density.get(signature(atom), 1.0)
        return density * self.span(atom, bound)

    def of_conjunction(self, atoms: Iterable[Term]) -> float:
        """The solutions of the atoms that bind variables, if every other atom holds."""
        size = 1.0
        bound: set[str] = set()
        for atom in sorted(atoms, key=self.span):
            if self.widths(atom):
                size = max(1.0, size * self.of_atom(atom, bound))
                bound.update(variables(atom))
        return size
