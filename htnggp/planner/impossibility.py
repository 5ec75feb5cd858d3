"""Scores that the rules put out of reach, and the reason to give for it."""

from __future__ import annotations

from htnggp.circuit.ground_game import GroundGame
from htnggp.formats.gdl.keywords import TRUE
from htnggp.formats.gdl.rulebook import Rulebook, best_goal_value
from htnggp.formats.gdl.scores import score_of
from htnggp.formats.gdl.unreachable import unreachable_goals
from htnggp.logic.domains import Domains
from htnggp.logic.terms import Term, format_term, rename_apart, signature, unify


def score_bound(domains: Domains) -> int:
    return score_of(best_goal_value(domains) or "0") or 0


def why_no_score(rulebook: Rulebook, domains: Domains, game: GroundGame | None) -> str:
    changing = rulebook.dependencies.resting_on([TRUE])

    def may_hold(atom: Term) -> bool:
        if not domains.may_hold(atom):
            return False
        if game is None or signature(atom) not in changing:
            return True
        return any(
            game.may_hold(number) and unify(rename_apart(atom), instance) is not None
            for number, instance in game.rules.instances(*signature(atom))
        )

    blocked = [
        pair for pair in unreachable_goals(rulebook, may_hold) if score_of(pair[0].head[2]) != 0
    ]
    for rule, literal in sorted(blocked, key=lambda pair: -(score_of(pair[0].head[2]) or 0))[:1]:
        place = rulebook.sheet.source.position(rule.start)
        return (
            f"{format_term(rule.head)} on line {place.line} needs {format_term(literal)}, "
            "which can never hold"
        )
    return "no `goal` rule can give a score above 0"
