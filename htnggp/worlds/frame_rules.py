"""Sorts the rules for `next` into frame rules, which keep a fact, and effect rules, which make one.

A frame rule is turned inside out, so that a move leads straight to the facts that fail it:

    next(cell(X, C)) :- true(cell(X, C)), does(R, mark(M)), distinct(X, M).

    context(M) :- does(R, mark(M)).
    drops(M, cell(M, C)) :- true(cell(M, C)).

Any rule can be proved in full as an effect rule, so one that resists this is left as one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from htnggp.formats.gdl.keywords import NEXT, TRUE
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.logic.clauses import Clause, is_atom, join, push_negation, signed_atoms
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    name_of,
    signature,
    substitute,
    unify,
    variables,
)

EFFECT = "(effect)"  # no rule sheet can spell a name with parentheses
_MOST_CASES = 64


class FrameRule(NamedTuple):
    """A rule that keeps the facts that match `pattern` and pass the static `guard`.

    It keeps none unless the relation `context` has an answer. For any one answer, it keeps all but
    those that `drops` gives, which is None if it then keeps all.
    """

    pattern: Term
    guard: Term
    context: Term
    drops: Term | None


def split_next(rulebook: Rulebook) -> tuple[list[FrameRule], list[Clause]]:
    """The frame rules, and the clauses of their relations and of `EFFECT`."""
    frames, clauses = [], list[Clause]()
    for number, clause in enumerate(rulebook.dependencies.clauses.get(NEXT, ())):
        if inverted := _inverted(clause, number, rulebook):
            frames.append(inverted[0])
            clauses += inverted[1]
        else:
            clauses.append(Clause((EFFECT, clause.head[1]), clause.atoms, clause.tests))
    return frames, clauses


def _inverted(
    clause: Clause, number: int, rulebook: Rulebook
) -> tuple[FrameRule, list[Clause]] | None:
    fact = clause.head[1]
    kept: Term = (TRUE[0], fact)
    if kept not in clause.atoms:
        return None
    own = set(variables(fact))
    guards, atoms, tests = list[Term](), list[Term](), list[Term]()
    for literal in clause.atoms + clause.tests:
        is_static = all(signature(one) not in rulebook.changing for one, _ in signed_atoms(literal))
        if is_static and own.issuperset(variables(literal)):
            guards.append(literal)
        elif literal != kept:
            (atoms if is_atom(literal) else tests).append(literal)
    if not own.isdisjoint(variables(*atoms)):
        return None
    of_fact = [test for test in tests if not own.isdisjoint(variables(test))]
    failures = _cases(push_negation(join("and", of_fact), positive=False))
    if failures is None:
        return None
    given = compound("given", *(name for name in variables(*of_fact) if name not in own))
    context, drops = (f"(context {number})", given), (f"(drops {number})", given, fact)
    clauses = [
        Clause(context, tuple(atoms), tuple(test for test in tests if test not in of_fact)),
        *(one for case in failures for one in _without_equalities(drops, [kept, *case])),
    ]
    return FrameRule(fact, join("and", guards), context, drops if clauses[1:] else None), clauses


def _cases(formula: Term) -> list[list[Term]] | None:
    """The disjunctive normal form of a formula in negation normal form, unless it is large."""
    name = name_of(formula)
    if name not in ("and", "or"):
        return [[formula]]
    parts = []
    for part in arguments(formula):
        if (cases := _cases(part)) is None:
            return None
        parts.append(cases)
    if name == "or":
        return [case for cases in parts for case in cases]
    if prod(map(len, parts)) > _MOST_CASES:
        return None
    return [[literal for case in choice for literal in case] for choice in product(*parts)]


def _without_equalities(head: Term, body: Sequence[Term]) -> Iterator[Clause]:
    """The clause, with each `(not (distinct A B))` unified away, so that an index can find A."""
    pairs = [one[1] for one in body if name_of(one) == "not" and name_of(one[1]) == "distinct"]
    unifier = unify(tuple(pair[1] for pair in pairs), tuple(pair[2] for pair in pairs))
    if unifier is not None:
        rest = [
            substitute(one, unifier) for one in body if name_of(one) != "not" or one[1] not in pairs
        ]
        tests = tuple(literal for literal in rest if not is_atom(literal))
        yield Clause(substitute(head, unifier), tuple(filter(is_atom, rest)), tests)
