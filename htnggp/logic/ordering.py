"""The order in which to prove a body: tests as early as they can be, small solution sets first."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from htnggp.logic.clauses import Clause, is_atom, signed_atoms
from htnggp.logic.sizes import Sizes
from htnggp.logic.terms import Term, variables

_COST_OF_DERIVING = 4  # against looking a fact up


def order_body(
    clause: Clause, known: Iterable[str], sizes: Sizes, is_stored: Callable[[Term], bool]
) -> list[Term]:
    """The literals of a safe clause, given the variables that its caller binds."""
    bound = set(known)
    waiting = {literal: variables(literal) for literal in clause.atoms + clause.tests}
    lookups = {
        literal: [is_stored(atom) for atom, _ in signed_atoms(literal)] for literal in waiting
    }

    def rank(literal: Term) -> tuple[int, float]:
        stored = all(lookups[literal])
        if not is_atom(literal):
            if not bound.issuperset(waiting[literal]):
                return 6, 0
            return (0 if not lookups[literal] else 2 if stored else 4), 0
        size = sizes.of_atom(literal, bound)
        if size <= 1:
            return (1, size) if stored else (3, 0)
        return 5, size * (1 if stored else _COST_OF_DERIVING)

    ordered: list[Term] = []
    while waiting:
        # Ranks change only when a variable is bound, so a long ground body is sorted once.
        for literal in sorted(waiting, key=rank):
            ordered.append(literal)
            names = waiting.pop(literal)
            if not bound.issuperset(names):
                bound.update(names)
                break
    return ordered
