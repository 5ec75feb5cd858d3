"""The dependency graph of a set of clauses: which relations rest on which."""

from collections.abc import Iterable

from htnggp.logic.clauses import Clause
from htnggp.logic.graphs import components
from htnggp.logic.terms import Signature, signature


class Dependencies:
    """Relations with their clauses, grouped in components that come after all they rest on."""

    def __init__(self, clauses: Iterable[Clause]) -> None:
        self.clauses: dict[Signature, list[Clause]] = {}
        self._uses: dict[Signature, dict[Signature, None]] = {}
        for clause in clauses:
            relation = signature(clause.head)
            self.clauses.setdefault(relation, []).append(clause)
            uses = self._uses.setdefault(relation, {})
            uses.update((signature(atom), None) for atom, _ in clause.mentions())
        self.components = list(components(self.clauses, self.uses))
        self.component_of = {
            relation: number
            for number, component in enumerate(self.components)
            for relation in component
        }

    def uses(self, relation: Signature) -> Iterable[Signature]:
        return self._uses.get(relation, ())

    def in_cycle(self, relation: Signature, other: Signature) -> bool:
        """Whether `other`, which `relation` uses, rests on `relation` in turn."""
        own = self.component_of.get(relation)
        return own is not None and own == self.component_of.get(other)

    def is_recursive(self, relation: Signature) -> bool:
        return any(self.in_cycle(relation, other) for other in self.uses(relation))

    def needed_by(self, roots: Iterable[Signature]) -> set[Signature]:
        """The roots and all that they rest on."""
        return {relation for component in components(roots, self.uses) for relation in component}

    def resting_on(self, roots: Iterable[Signature]) -> set[Signature]:
        """The roots and all that rests on them."""
        found = set(roots)
        for component in self.components:
            if any(not found.isdisjoint(self.uses(relation)) for relation in component):
                found.update(component)
        return found
