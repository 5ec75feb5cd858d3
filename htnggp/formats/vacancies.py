"""Finds the predicates that only say that no piece is on a spot, such as Sokoban's `clear`.

STRIPS has no negation, so its authors keep such a fact beside the pieces' own. As a view of those,
it leaves a state in which pieces just move from spot to spot, which is what the heuristics for
pieces look for. The proof is that of a mutex group (Helmert 2009): each spot begins with at most
one of the two facts, and an action only ever trades one that it needs for the other.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import Change, changes, read_formula
from htnggp.logic.terms import Term, arguments, name_of, signature
from htnggp.model.situation import Situation


class Vacancy(NamedTuple):
    """A spot is vacant just where no fact of `piece` has it as its argument at `position`."""

    vacant: str
    piece: str
    arity: int
    position: int

    def spot(self, fact: Term) -> Term:
        return arguments(fact)[self.position if name_of(fact) == self.piece else 0]


class _Action(NamedTuple):
    needs: Sequence[Term]
    effects: Sequence[Change]


def vacancies(situation: Situation) -> Iterator[Vacancy]:
    """Each such predicate, with the pieces that fill it. No predicate is in two of them."""
    actions = [
        _Action(
            parts_of("and", read_formula(one.precondition)), [*changes(read_formula(one.effect))]
        )
        for one in situation.domain.operators
    ]
    fluents = dict.fromkeys(signature(one.atom) for action in actions for one in action.effects)
    used: set[str] = set()
    for (vacant, size), (piece, arity) in permutations(fluents, 2):
        for index in range(arity if size == 1 else 0):
            vacancy = Vacancy(vacant, piece, arity, index)
            if used.isdisjoint([vacant, piece]) and _is_proved(vacancy, actions, situation.facts):
                used |= {vacant, piece}
                yield vacancy


def _is_proved(vacancy: Vacancy, actions: Sequence[_Action], start: Sequence[Term]) -> bool:
    trades = [_trades(vacancy, action) for action in actions]
    if None in trades or 2 not in trades:  # with no action that moves a piece, nothing is gained
        return False
    empty, filled = (
        [vacancy.spot(fact) for fact in set(start) if name_of(fact) == name]
        for name in (vacancy.vacant, vacancy.piece)
    )
    is_exclusive = len({*empty, *filled}) == len(empty) + len(filled)
    return is_exclusive and (vacancy.arity > 1 or len(filled) <= len(empty))


def _trades(vacancy: Vacancy, action: _Action) -> int | None:
    """How many spots it fills or frees, at most one of each. None if it does anything else."""

    def effects(name: str, adds: bool) -> list[Change]:
        return [one for one in action.effects if (name_of(one.atom), one.adds) == (name, adds)]

    trades = 0
    for lost, gained in permutations([vacancy.vacant, vacancy.piece]):
        match effects(lost, adds=False), effects(gained, adds=True):
            case [], []:
                continue
            case [old], [new] if not old.is_conditional and not new.is_conditional:
                if old.atom not in action.needs or vacancy.spot(old.atom) != vacancy.spot(new.atom):
                    return None
                trades += 1
            case _:
                return None
    return trades
