"""Learned operators as a library stores them, with their evidence."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.patterns import standard_form
from htnggp.logic.terms import Signature, Term, parse_term, signature
from htnggp.model.tasks import Frozen, Operator, Sentence


class Evidence(Frozen):
    """How often it was tried, and how often a belief about it was wrong.

    `needed` lists the preconditions that a near miss showed to matter; the others were never seen
    to be false alone.
    """

    experiments: int
    counterexamples: int = 0
    needed: tuple[str, ...] = ()


class LearnedOperator(Operator):
    """`move` is legal where the precondition holds.

    With no move, it is an event: it just happens.
    """

    move: Sentence | None = None
    evidence: Evidence

    @property
    def kind(self) -> Signature | None:
        """The name and arity of its move. An event has none."""
        return signature(parse_term(self.move)) if self.move else None

    @property
    def meaning(self) -> Term:
        """The same for operators that differ only in the names and the order of their parts."""
        parts = [
            (role, part)
            for role, text in (("if", self.precondition), ("then", self.effect))
            for part in parts_of("and", read_formula(text))
        ]
        return standard_form([read_formula(self.move)], parts)[0]


def replaced(
    old: Sequence[LearnedOperator],
    new: Sequence[LearnedOperator],
    kinds: Collection[Signature | None],
) -> tuple[LearnedOperator, ...]:
    """The new operators for these kinds of move, and the old ones for all others."""
    taken = {one.name: one for one in new if one.kind in kinds}
    kept = (one for one in old if one.kind not in kinds and one.name not in taken)
    return *kept, *taken.values()
