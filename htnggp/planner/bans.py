"""Writes an actor's bans into a domain or a game, for the planners that take no restrictions."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from htnggp.formats.gdl.keywords import LEGAL
from htnggp.htn.beliefs import WHERE
from htnggp.logic.clauses import join
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    signature,
    subterms,
    unused_name,
)
from htnggp.model.domain import Domain
from htnggp.worlds.game import Game, engine_of


def domain_without(domain: Domain, bans: Collection[Term]) -> Domain:
    """The domain, in which no banned action applies."""
    operators = []
    for operator in domain.operators:
        own = [
            _is_not(ban, list(operator.parameters)) for ban in bans if name_of(ban) == operator.name
        ]
        needs = format_term(join("and", [read_formula(operator.precondition), *own]))
        operators.append(operator.model_copy(update={"precondition": needs}) if own else operator)
    return domain.model_copy(update={"operators": tuple(operators)}) if bans else domain


def _is_not(ban: Term, parameters: Sequence[str]) -> Term:
    first: dict[Term, Term] = {}
    pairs = zip(parameters, arguments(ban), strict=False)
    same = [(name, first.setdefault(one, name) if is_variable(one) else one) for name, one in pairs]
    return join("or", [("not", ("=", name, other)) for name, other in same if name != other])


def game_without(game: Game, bans: Collection[Term]) -> Game:
    """The game, in which no banned move is legal."""
    if not bans:
        return game
    rules = [(rule.head, *rule.body) for rule in engine_of(game).rulebook.sheet.rules]
    taken = {str(term).lower() for rule in rules for term in subterms(("rule", *rule))}
    offered, banned = (unused_name(name, taken) for name in ("offered", "banned"))
    moves = [rule[0][2] for rule in rules if signature(rule[0]) == LEGAL]
    written: list[Term] = []
    for head, *body in rules:
        if signature(head) == LEGAL:
            written.append(("<=", (offered, head[2]), *body) if body else (offered, head[2]))
            body.append(("not", (banned, head[2])))
        written.append(("<=", head, *body) if body else head)
    for ban in bans:
        move, facts = (ban[1], ban[2:]) if name_of(ban) == WHERE else (ban, ())
        sizes = sorted({len(arguments(one)) for one in moves if name_of(one) == move})
        for form in [compound(str(move), *(f"?x{n}" for n in range(size))) for size in sizes] or [
            move
        ]:
            written.append(
                ("<=", (banned, form), (offered, form), *(("true", one) for one in facts))
            )
    return Game("\n".join(map(format_term, written)), game.name)
