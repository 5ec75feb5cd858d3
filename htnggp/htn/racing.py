"""Runs the engine's searches in turns under one budget, until one finds a derivation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from htnggp import budget as budgets
from htnggp.htn.derivations import Derivation

Entrant = budgets.Entrant[Derivation]

_STEPS_PER_TURN = 200
_PATIENCE = 1.5  # a change of search may cost as much as the plans are long, so changes grow rarer


def race(entrants: Sequence[Entrant], budget: budgets.Budget) -> Derivation | None:
    """The next derivation that any search finds. Raises `LimitError` when the budget ends."""

    def take_turn(steps: Iterator[Derivation | None]) -> Derivation | None:
        budget.check()
        taken, check_clock = 0, budget.check_clock
        try:
            for derivation in islice(steps, most := min(_STEPS_PER_TURN, budget.states_left)):
                taken += 1
                if derivation is not None:
                    return derivation
                check_clock()
        finally:
            budget.spend("expanded", taken)
        if taken < most:
            raise StopIteration
        return None

    turns = budgets.take_turns(entrants, budget, take_turn, _PATIENCE)
    return next(filter(None, turns), None)
