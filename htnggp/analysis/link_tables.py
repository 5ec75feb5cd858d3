"""All the causal links of a plan, from which `why` answers for any one move.

Moves count from 1. The start is move 0, and the goal is the move after the last.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from htnggp.analysis.causal_links import CausalLinks, is_fact
from htnggp.budget import Check
from htnggp.errors import IllegalMoveError, InvalidPlanError
from htnggp.logic.arithmetic import fluents
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import KEYWORDS, instantiate, leaves, read_formula
from htnggp.logic.terms import Term, arguments, format_term, name_of, parse_term
from htnggp.model.answers import Link
from htnggp.model.numerics import is_value
from htnggp.model.situation import Situation


class Support(NamedTuple):
    """A condition, from the move that made it true until the last of the `users` that need it.

    Up to the move `last_named`, some later move or the goal asks for it by name.
    """

    condition: str
    made_by: int
    users: list[int]
    last_named: int
    is_clock: bool = False


def links_around(
    supports: Iterable[Support], moves: Sequence[str], number: int
) -> tuple[tuple[Link, ...], tuple[Link, ...]]:
    """What a move makes true for later, and what it must not disturb: the latest made first."""
    live = [
        (one, one.users[bisect_right(one.users, number)])
        for one in supports
        if one.made_by <= number < one.users[-1]
        and (one.made_by == number or number < one.last_named)
    ]
    live.sort(key=lambda pair: (-pair[0].made_by, pair[1]))

    def link(support: Support, user: int) -> Link:
        needed = {"needed_by": user, "needing_move": moves[user - 1]} if user <= len(moves) else {}
        return Link(condition=support.condition, made_by=support.made_by or None, **needed)  # type: ignore[arg-type]

    made = [pair for pair in live if pair[0].made_by == number]
    # That a clock ticks is worth a word only where the move does nothing else.
    made = [pair for pair in made if not pair[0].is_clock] or made
    kept = [pair for pair in live if pair[0].made_by < number]
    return tuple(link(*pair) for pair in made), tuple(link(*pair) for pair in kept)


def game_supports(links: CausalLinks) -> list[Support]:
    """From the rules' proofs."""
    named = {one: step + 1 for step in range(len(links.states)) for one in links.conditions(step)}
    effects = (one for own in links.effects for one in own)
    found = []
    for literal in dict.fromkeys([*named, *effects]):
        runs: dict[int, list[int]] = {}
        for step in links.steps_using(literal):
            links.check()
            runs.setdefault(links.since(step, literal), []).append(step + 1)
        text = format_term(links.world.written(literal)) if runs else ""
        found += [
            Support(text, made_by, users, named.get(literal, 0), links.is_clock(literal))
            for made_by, users in runs.items()
            if made_by or (is_fact(literal) and name_of(literal) != "not")
        ]
    return found


def domain_supports(situation: Situation, moves: Sequence[str], check: Check) -> list[Support]:
    """From the operators. A condition is made by the last move that changed a part of it."""
    operators = {one.name: one for one in situation.domain.operators}
    facts, changed = situation.start(), dict[Term, int]()
    users: dict[tuple[Term, int], list[int]] = {}
    for number, move in enumerate([*map(parse_term, moves), None], 1):
        check()
        if move is None:
            needs = read_formula(situation.problem.goal)
        else:
            try:
                deleted, added = situation.effects(facts, move)
            except IllegalMoveError as error:
                raise InvalidPlanError(f"move {number}: {error}") from error
            operator = operators[name_of(move)]
            values = dict(zip(operator.parameters, map(format_term, arguments(move)), strict=True))
            needs = instantiate(read_formula(operator.precondition), values)
        for need in parts_of("and", needs):
            made_by = max((changed.get(key, 0) for key in _subjects(situation, need)), default=0)
            users.setdefault((need, made_by), []).append(number)
        if move is not None:
            flipped = {one for one in deleted if one in facts}.difference(added)
            for fact in (*flipped, *(one for one in added if one not in facts)):
                subject = fact[1] if is_value(fact) else fact
                changed[subject] = changed["any", name_of(subject)] = number
            facts.difference_update(deleted)
            facts.update(added)
    return [
        Support(format_term(need), made_by, own, own[-1])
        for (need, made_by), own in users.items()
        if made_by
        or (
            name_of(need) not in KEYWORDS
            and any(("any", name_of(key)) in changed for key in _subjects(situation, need))
        )
    ]


def _subjects(situation: Situation, condition: Term) -> Iterable[Term]:
    """The facts and fluents that a condition rests on; under a quantifier, any of their kind."""
    for leaf, quantified in leaves(condition):
        is_numeric = situation.numerics.is_comparison(leaf)
        for subject in (
            [f for part in arguments(leaf) for f in fluents(part)] if is_numeric else [leaf]
        ):
            yield (
                ("any", name_of(subject))
                if quantified.intersection(arguments(subject))
                else subject
            )
