"""Searches that take turns under one budget, until one finds a derivation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from htnggp.budget import Budget
from htnggp.htn.derivations import Derivation

_STEPS_PER_TURN = 200
_PATIENCE = 1.5


@dataclass(eq=False)
class Entrant:
    """A search in a race. If a complete one ends with no plan, there is none.

    It gets a turn when its `handicap` is the least, and each turn adds its `pace` to that.
    """

    steps: Iterator[Derivation | None]
    is_complete: bool
    pace: float = 1
    handicap: float = 0


def race(entrants: Sequence[Entrant], budget: Budget) -> Derivation | None:
    """The next derivation that any search finds. Raises `LimitError` when the budget ends."""
    running = list(entrants)
    entrant = running[0]
    while running:
        budget.check()
        # A change of search may cost as much as the plans are long, so changes grow rarer.
        least = min(running, key=lambda entrant: entrant.handicap)
        if entrant not in running or entrant.handicap > _PATIENCE * least.handicap:
            entrant = least
        turn, taken = min(_STEPS_PER_TURN, budget.states_left), 0
        try:
            for taken, derivation in enumerate(islice(entrant.steps, turn), 1):  # noqa: B007
                if derivation is not None:
                    return derivation
                budget.check_clock()
        finally:
            budget.spend("expanded", taken)
        entrant.handicap += entrant.pace * turn
        if taken < turn:
            if entrant.is_complete:
                break
            running.remove(entrant)
    return None
