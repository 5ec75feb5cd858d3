"""Runs a chain of refiners on a game, for as long as it makes progress."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Derivation, Refiner
from htnggp.logic.terms import Facts, Term
from htnggp.refiners.tasks import WIN
from htnggp.worlds.game_world import GameWorld

PATIENCE = 300  # steps of the engine
_STEPS_PER_MOVE = 40  # more patience for each move that an attempt has got past


def outcomes(
    world: GameWorld,
    chain: Sequence[Refiner],
    task: Term,
    state: Facts,
    protected: Sequence[Term] = (),
    patience: float = PATIENCE,
    share: float = 1,
    stall: float = 1,
) -> Iterator[tuple[Derivation, Facts]]:
    """Each way to do the task while `protected` holds, with its end state.

    It gives up after `patience` steps, and some more for each move of the longest attempt. So
    refiners that lead nowhere cost little, and backtracking cannot stand in for search. It also
    gives up once it has spent this `share` of what the budget had left, or the share `stall` of
    the time without getting further.
    """
    if not all(world.holds(state, literal) for literal in protected):
        return
    search, budget = Decomposition(world, chain), world.budget
    last_state = budget.states + share * budget.states_left
    deadline = budget.deadline(share)
    furthest, stall_deadline = 0, budget.deadline(stall)
    for steps, derivation in enumerate(search.run(task, state, protected)):
        if derivation is not None:
            yield derivation, search.end_state
            continue
        budget.check()
        if search.furthest > furthest:
            furthest, stall_deadline = search.furthest, budget.deadline(stall)
        is_stuck = steps > patience + _STEPS_PER_MOVE * search.furthest
        if is_stuck or budget.states > last_state or budget.seconds > min(deadline, stall_deadline):
            return


def wins(
    world: GameWorld,
    chain: Sequence[Refiner],
    state: Facts,
    protected: Sequence[Term] = (),
    patience: float = PATIENCE,
    share: float = 1,
    stall: float = 1,
) -> Iterator[Derivation]:
    """The `outcomes` of `win` that reach the world's target."""
    for derivation, end in outcomes(world, chain, WIN, state, protected, patience, share, stall):
        if world.is_won(end):
            yield derivation
