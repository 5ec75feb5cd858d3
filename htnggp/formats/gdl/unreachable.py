"""Goal rules that can never pay, and the literal to blame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from htnggp.formats.gdl.keywords import GOAL
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.formats.gdl.sheet import Rule
from htnggp.logic.stratification import original
from htnggp.logic.terms import Term, map_symbols, rename_apart, signature, substitute, unify

_MAX_DEPTH = 20  # recursive views are not followed for ever


def unreachable_goals(
    rulebook: Rulebook, may_hold: Callable[[Term], bool]
) -> Iterator[tuple[Rule, Term]]:
    """Rules for a goal value that no rule can pay, each with a literal that can never hold."""

    def culprit(atoms: Sequence[Term], depth: int) -> Term | None:
        atom = next((atom for atom in atoms if not may_hold(atom)), None)
        if atom is None or depth == _MAX_DEPTH:
            return atom
        for definition in rulebook.dependencies.clauses.get(signature(atom), ()):
            unifier = unify(rename_apart(atom), definition.head)
            if unifier is not None:
                body = [substitute(inner, unifier) for inner in definition.atoms]
                return culprit(body, depth + 1) or atom
        return atom

    verdicts = [
        (rule, culprit(clause.atoms, 0))
        for rule, clause in rulebook.derivations
        if signature(clause.head) == GOAL
    ]
    payable = {rule.head for rule, literal in verdicts if literal is None}
    for rule, literal in verdicts:
        if literal is not None and rule.head not in payable:
            yield rule, map_symbols(original(literal), str.strip)
