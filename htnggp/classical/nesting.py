"""Rewrites nested terms as variables, so that `(at (pos ?x ?y))` can be a flat atom.

It becomes `(at ?pos)`, with the condition `(= ?pos (pos ?x ?y))`, which a static table answers.
"""

from __future__ import annotations

from htnggp.logic.clauses import join
from htnggp.logic.formulas import CONNECTIVES, QUANTIFIERS, read_formula
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    name_of,
    parse_term,
    unused_name,
    variables,
)
from htnggp.model.operators import LearnedOperator


class Unnester:
    """Names the nested terms of one operator or rule. A term under a quantifier is left nested."""

    def __init__(self, *parts: Term) -> None:
        self._taken = variables(*parts)
        self._names: dict[Term, str] = {}

    @property
    def equalities(self) -> list[Term]:
        return [("=", name, term) for term, name in self._names.items()]

    def formula(self, formula: Term) -> Term:
        name = name_of(formula)
        if name in QUANTIFIERS:
            return formula
        each = self.formula if name in (*CONNECTIVES, "true") else self._argument
        return compound(name, *map(each, arguments(formula)))

    def _argument(self, term: Term) -> Term:
        if isinstance(term, str) or not variables(term):
            return term
        flat = compound(name_of(term), *map(self._argument, arguments(term)))
        if flat not in self._names:
            self._names[flat] = unused_name(
                f"?{name_of(term)}", [*self._taken, *self._names.values()]
            )
        return self._names[flat]


def unnested(operator: LearnedOperator) -> LearnedOperator:
    precondition, effect = map(read_formula, (operator.precondition, operator.effect))
    move = parse_term(operator.move or "")
    unnester = Unnester(move, precondition, effect)
    precondition, effect, move = map(unnester.formula, (precondition, effect, move))
    if not unnester.equalities:
        return operator
    precondition = join("and", [precondition, *unnester.equalities])
    texts = map(format_term, (precondition, effect, move))
    return operator.model_copy(
        update=dict(zip(("precondition", "effect", "move"), texts, strict=True))
    )
