"""Quick games between UCT and the searches that use an evaluation, to see which suits a game."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from statistics import mean
from typing import Protocol

import numpy as np

from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.planner.shares import Share
from htnggp.worlds.simulator import LONGEST_PLAYOUT, Simulator, States

_RIVALS = ("cutoff", "heuristic", "guided")
_MOST_GAMES = 8  # for each rival
_CLEAR_LEAD = 20  # points a game
_FEWEST_BATCHES = 1.5  # of whole playouts, for a move: with less, UCT would see no result


class Chooser(Protocol):
    def choose(self, state: States, role: int, budget: Budget) -> int: ...


def best_by_self_play(
    simulator: Simulator, start: States, make: Callable[[str], Chooser], budget: Budget
) -> str:
    """The rival with the clearest lead over UCT, in every role; or else `uct`.

    A rival that falls behind is dropped. `budget` must be fresh, as it times one batch.
    """
    leads: dict[str, list[float]] = {name: [] for name in _RIVALS}
    with suppress(LimitError):
        lanes = len(simulator.play_out(start, budget).is_over)
        share = min(1.0, lanes / (max(1, budget.states) * _MOST_GAMES * len(_RIVALS)))
        if budget.counts_states:
            states = max(budget.states_left * share, budget.states * _FEWEST_BATCHES, 1)
            turn = partial(Share, budget, 1.0, most_states=int(states))
        else:
            seconds = max(budget.seconds_left * share, budget.seconds * _FEWEST_BATCHES)
            turn = partial(Share, budget, 1.0, most_seconds=seconds)
        while hopeful := [name for name, own in leads.items() if _is_undecided(own)]:
            for name in hopeful:
                leads[name] += [
                    _lead(simulator, start, (make("uct"), make(name)), role, turn, budget)
                    for role in range(len(simulator.top_scores))
                ]
    clear = [name for name, own in leads.items() if own and mean(own) >= _CLEAR_LEAD]
    return max(clear, key=lambda name: sum(leads[name]), default="uct")


def _is_undecided(leads: Sequence[float]) -> bool:
    return len(leads) < _MOST_GAMES and sum(leads) >= 0


def _lead(
    simulator: Simulator,
    state: States,
    players: Sequence[Chooser],
    role: int,
    turn: Callable[[], Share],
    budget: Budget,
) -> float:
    """How far `role`, played by the second player, ends ahead of the others."""
    for _ in range(LONGEST_PLAYOUT):
        position = simulator.look(state, budget)
        if position.is_over[0]:
            scores = position.scores[0]
            return float(scores[role] - np.delete(scores, role).mean())
        moves = position.moves[position.starts[:-1]]
        for mover in np.flatnonzero(position.counts()[0] > 1).tolist():
            with turn() as part:
                moves[mover] = players[mover == role].choose(state, mover, part)
        state = simulator.step(state, moves[None], budget)
    return 0.0
