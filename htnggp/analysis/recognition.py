"""What levels of one game have in common: the rules by which moves are allowed and states change.

The start, the goal, the end, and all static relations may differ. So may the order of rules and of
their literals, and the names of variables.
"""

from __future__ import annotations

from hashlib import sha256

from htnggp.formats.gdl.keywords import DOES, GAME_RELATIONS, GOAL, LEGAL, NEXT, TERMINAL, TRUE
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.logic.clauses import Clause
from htnggp.logic.patterns import standard_form
from htnggp.logic.terms import Signature, format_term, signature


def _clauses(rulebook: Rulebook, relations: set[Signature]) -> list[Clause]:
    known = rulebook.dependencies.clauses
    return [clause for relation in sorted(relations) for clause in known.get(relation, ())]


def behind_moves(rulebook: Rulebook) -> set[Signature]:
    """The relations that `legal` and `next` need, but for what only the end and the score need."""
    found = [LEGAL, NEXT]
    for relation in found:
        clauses = rulebook.dependencies.clauses.get(relation, ())
        mentioned = {signature(atom) for clause in clauses for atom, _ in clause.mentions()}
        found += mentioned.difference(found, [TERMINAL, GOAL])
    return set(found)


def _in_dynamics(rulebook: Rulebook) -> set[Signature]:
    return behind_moves(rulebook) & rulebook.dependencies.resting_on([TRUE, DOES, LEGAL, NEXT])


def fingerprint(rulebook: Rulebook) -> str:
    forms = {
        format_term(standard_form([clause.head], clause.atoms + clause.tests)[0])
        for clause in _clauses(rulebook, _in_dynamics(rulebook))
    }
    return sha256("\n".join(sorted(forms)).encode(errors="replace")).hexdigest()[:16]


def views_of(rulebook: Rulebook) -> list[str]:
    """The rules of the views of a state that the dynamics use, in KIF."""
    views = _in_dynamics(rulebook) - rulebook.dependencies.resting_on([DOES, LEGAL, NEXT])
    clauses = _clauses(rulebook, views)
    return [format_term(("<=", one.head, *one.atoms, *one.tests)) for one in clauses]


def predicates_of(rulebook: Rulebook) -> list[str]:
    """Each fact and relation that a condition may mention, as `name/arity`."""
    dependencies = rulebook.dependencies
    relations = dependencies.needed_by(GAME_RELATIONS) - dependencies.resting_on([DOES, NEXT])
    kinds = {*rulebook.kinds_of_fact, *relations, TERMINAL} - {TRUE, ("init", 1)}
    return sorted(f"{name}/{arity}" for name, arity in kinds if " " not in name)
