"""Batches of states with any number of roles, as arrays, whether a circuit or the prover runs them.

A state is a row of words, and a move is a number. Only the simulator that made them can read them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from htnggp.budget import Budget
from htnggp.logic.terms import Facts, Term

States = NDArray[np.uint64]
Numbers = NDArray[np.int64]
Scores = NDArray[np.float64]  # a row for each state, and a column for each role
Worth = Callable[[Term], Sequence[float]]  # what a fact adds to each role's evaluation

LONGEST_PLAYOUT = 2000


class Positions(NamedTuple):
    """The moves and scores of a batch of states. A state that is over has no moves.

    The moves of role `r` in state `s` start at `starts[s * roles + r]`. In a dead end, all score 0.
    """

    states: States
    is_over: NDArray[np.bool_]
    scores: Scores
    starts: Numbers
    moves: Numbers

    def counts(self) -> Numbers:
        """How many moves each role has in each state."""
        return np.diff(self.starts).reshape(self.scores.shape)

    def moves_of(self, state: int, role: int) -> Numbers:
        index = state * self.scores.shape[1] + role
        return self.moves[self.starts[index] : self.starts[index + 1]]

    def random_moves(self, chance: np.random.Generator) -> Numbers:
        """A joint move for each state that is not over."""
        firsts = self.starts[:-1].reshape(self.scores.shape)[~self.is_over]
        moves: Numbers = self.moves[firsts + chance.integers(self.counts()[~self.is_over])]
        return moves


class Endings(NamedTuple):
    """Where playouts stopped: the same number from each start, one start after another.

    `values` evaluates those that were ended early, and is otherwise empty. `openings` has the first
    joint move of each, where it is known.
    """

    is_over: NDArray[np.bool_]
    scores: Scores
    values: Scores
    openings: Numbers


class Simulator(Protocol):
    """Plays up to `lanes` states at once, and charges them to the budget. For one thread."""

    lanes: int
    words: int
    top_scores: Sequence[int]
    is_full: bool  # it should be replaced, as it holds too many states

    def encode(self, facts: Facts) -> States:
        """A batch of one."""

    def decode(self, state: States) -> Facts: ...

    def move(self, number: int) -> Term: ...

    def look(self, states: States, budget: Budget) -> Positions: ...

    def step(self, states: States, moves: Numbers, budget: Budget) -> States:
        """The states after `moves`, which has a legal move for each state and role."""

    def holdings(self, states: States) -> tuple[Sequence[Term], NDArray[np.uint8]]:
        """Some facts, and for each state a row of 1 where one holds."""

    def adopt(self, worth: Worth) -> None:
        """Evaluate states by the sum of their facts' worth."""

    def evaluate(self, states: States) -> Scores: ...

    def play_out(
        self, states: States, budget: Budget, is_guided: bool = False, cutoff: int | None = None
    ) -> Endings:
        """Random games from each state, until they end, `cutoff` moves pass or the budget is spent.

        In a guided game, a role draws two moves and makes the one that evaluates better.
        """
