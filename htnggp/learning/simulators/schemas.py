"""Operators as flat literals, and the way to and from a domain."""

from __future__ import annotations

from collections.abc import Iterable, Set
from typing import NamedTuple

from htnggp.classical.conditions import (
    Atom,
    Condition,
    UnsupportedError,
    atom_of,
    conjuncts,
    ground,
    is_atom,
    read_atom,
    read_condition,
    text_of,
    type_atom,
)
from htnggp.learning.simulators.observations import constants_in
from htnggp.logic.formulas import ANY_TYPE, read_formula, type_names
from htnggp.logic.terms import compound
from htnggp.model.domain import Domain
from htnggp.model.tasks import Operator


class Schema(NamedTuple):
    """A STRIPS operator with negative preconditions. `types` lists the parameters in order."""

    action: Atom
    types: dict[str, str]
    precondition: list[Condition]
    adds: list[Atom]
    deletes: list[Atom]

    @classmethod
    def of(cls, operator: Operator) -> Schema:
        """Raises `UnsupportedError` unless its precondition and its effect are literals."""
        precondition, effect = (
            list(conjuncts(read_condition(read_formula(text))))
            for text in (operator.precondition, operator.effect)
        )
        atoms = map(atom_of, precondition + effect)
        if not all(is_atom(atom) or atom[0] == "=" for atom in atoms):
            raise UnsupportedError(f"`{operator.name}` has more than literals")
        action = read_atom(compound(operator.name, *operator.parameters))
        deletes = [atom_of(one) for one in effect if one[0] == "not"]
        return cls(action, operator.parameters, precondition, [*filter(is_atom, effect)], deletes)

    @property
    def positives(self) -> list[Condition]:
        return list(filter(is_atom, self.precondition))

    @property
    def conditions(self) -> list[Condition]:
        """The precondition, with an atom for each type."""
        types = (type_atom(name, kind) for name, kind in self.types.items() if kind != ANY_TYPE)
        return [*self.precondition, *types]

    def operator(self) -> Operator:
        effect = [*self.adds, *(("not", atom) for atom in self.deletes)]
        return Operator(
            name=self.action[0].rpartition("/")[0],
            parameters=self.types,
            precondition=" ".join(map(text_of, self.precondition)) or None,
            effect=" ".join(map(text_of, effect)) or None,
        )

    def after(self, facts: Set[Atom], action: Atom) -> frozenset[Atom]:
        """The facts that it predicts after the action, whether or not that applies."""
        values = dict(zip(self.types, action[1:], strict=True))
        kept = frozenset(facts).difference(ground(atom, values) for atom in self.deletes)
        return kept.union(ground(atom, values) for atom in self.adds)


def domain_of(name: str, schemas: Iterable[Schema]) -> Domain:
    """It depends on the operators alone, so a library's entry gives the same domain again."""
    schemas = list(schemas)
    kinds = {name for one in schemas for kind in one.types.values() for name in type_names(kind)}
    atoms = (
        a for one in schemas for a in (*map(atom_of, one.precondition), *one.adds, *one.deletes)
    )
    constants = {term for atom in atoms for term in constants_in(atom)}
    return Domain(
        name=name,
        types=dict.fromkeys(sorted(kinds - {ANY_TYPE}), ANY_TYPE),
        constants=dict.fromkeys(sorted(constants), ANY_TYPE),
        operators=tuple(one.operator() for one in schemas),
    )
