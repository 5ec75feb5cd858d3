"""Negation between the clauses of one relation, such as `goal(100) :- not goal(0)`.

The relation depends on its own negation, but no clause does: the negated atom does not unify with
the head. Each such use gets a copy of just the clauses that it can match, under a name of its own.
"""

from __future__ import annotations

from collections.abc import Sequence

from htnggp.logic.clauses import CONNECTIVES, Clause
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    compound,
    name_of,
    rename_apart,
    signature,
    unify,
)


def original(atom: Term) -> Term:
    """The atom under the name that its relation was written with. It means the same."""
    return compound(name_of(atom).partition(" ")[0], *arguments(atom))


def separate_strata(clauses: Sequence[Clause]) -> list[tuple[int, Clause]]:
    """Equivalent clauses, each with the index of its source. True cycles through `not` remain."""
    dependencies = Dependencies(clauses)
    tangled = {
        dependencies.component_of[signature(atom)]
        for clause in clauses
        for atom, positive in clause.mentions()
        if not positive and dependencies.in_cycle(signature(clause.head), signature(atom))
    }
    if not tangled:
        return list(enumerate(clauses))
    copies: dict[tuple[Signature, tuple[int, ...]], str] = {}

    def redirect(formula: Term) -> Term:
        if name_of(formula) in CONNECTIVES:
            return compound(name_of(formula), *map(redirect, arguments(formula)))
        if dependencies.component_of.get(signature(formula)) not in tangled:
            return formula
        wanted = rename_apart(formula)
        matching = tuple(
            index for index, clause in enumerate(clauses) if unify(wanted, clause.head) is not None
        )
        # No symbol holds a space, so the name is free.
        fresh = f"{name_of(formula)} {len(copies)}"
        return compound(
            copies.setdefault((signature(formula), matching), fresh), *arguments(formula)
        )

    redirected = [
        Clause(clause.head, tuple(map(redirect, clause.atoms)), tuple(map(redirect, clause.tests)))
        for clause in clauses
    ]
    result = list(enumerate(redirected))
    for (_, matching), name in copies.items():
        for index in matching:
            clause = redirected[index]
            head = compound(name, *arguments(clause.head))
            result.append((index, Clause(head, clause.atoms, clause.tests)))
    return result
