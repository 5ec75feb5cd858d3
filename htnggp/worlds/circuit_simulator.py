"""A simulator for a game that grounds: 1,024 states at a time, in compiled kernels."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from htnggp.budget import Budget
from htnggp.circuit import simulator_kernels as kernels
from htnggp.circuit.ground_game import GroundGame
from htnggp.circuit.lanes import LANES
from htnggp.circuit.native import warm_up, words_of
from htnggp.errors import LimitError
from htnggp.logic.terms import Facts, Term
from htnggp.worlds.simulator import (
    LONGEST_PLAYOUT,
    Endings,
    Numbers,
    Positions,
    Scores,
    States,
    Worth,
)

_GATES_PER_CALL = 400_000  # about a millisecond, after which the clock is read


class CircuitSimulator:
    """The `Simulator` that runs the circuit. Making one loads, or compiles, the kernels."""

    lanes = LANES
    is_full = False

    def __init__(self, game: GroundGame, seed: int, budget: Budget) -> None:
        view, advance, roles = game.view_tape, game.next_tape, len(game.moves_of)
        self.game = game
        self.words = len(game.facts) // 64 + 1
        self.top_scores: Sequence[int] = [max(own, default=0) for own in game.scores]
        self._work = kernels.workspace(game, seed)
        self._worth = np.zeros((len(game.facts), roles))
        gates = len(view.instructions) + len(advance.instructions) + 8 * len(game.moves)
        self._steps_per_call = _GATES_PER_CALL // (gates + 200) + 1
        warm_up(budget, self._exercise)

    def _exercise(self) -> None:
        nothing, budget = np.zeros((0, self.words), dtype=np.uint64), Budget.unlimited()
        self.look(nothing, budget)
        self.step(nothing, np.zeros((0, len(self.top_scores)), dtype=np.int64), budget)
        self.evaluate(nothing)
        kernels.roll(self._work, 0, False, self._worth)
        self._openings()

    def encode(self, facts: Facts) -> States:
        return words_of(self.game.encode(facts), self.words).reshape(1, -1)

    def decode(self, state: States) -> Facts:
        return self.game.decode(int.from_bytes(state.astype("<u8").tobytes(), "little"))

    def move(self, number: int) -> Term:
        return self.game.moves[number]

    def _outcomes(self, lanes: int) -> tuple[NDArray[np.bool_], Scores]:
        outcomes = np.zeros(lanes, dtype=np.bool_), np.zeros((lanes, len(self.top_scores)))
        kernels.read_outcomes(self._work, *outcomes)
        return outcomes

    def _values(self, lanes: int) -> Scores:
        values = np.zeros((LANES, len(self.top_scores)))
        kernels.evaluate(self._work, self._worth, values)
        return values[:lanes]

    def _openings(self) -> Numbers:
        moves = np.zeros((LANES, len(self.top_scores)), dtype=np.int64)
        kernels.read_moves(self._work, moves)
        return moves

    def _begin(self, states: States, repeats: int = 1) -> None:
        assert len(states) <= LANES
        kernels.begin(self._work, states, repeats)

    def look(self, states: States, budget: Budget) -> Positions:
        self._begin(states)
        is_over, scores = self._outcomes(len(states))
        starts = np.zeros(scores.size + 1, dtype=np.int64)
        return Positions(states, is_over, scores, starts, kernels.list_moves(self._work, starts))

    def step(self, states: States, moves: Numbers, budget: Budget) -> States:
        budget.spend("expanded", len(states))
        children = np.empty_like(states)
        self._begin(states)
        kernels.advance(self._work, moves, children)
        return children

    def holdings(self, states: States) -> tuple[Sequence[Term], NDArray[np.uint8]]:
        facts, packed = self.game.facts, states.astype("<u8").view(np.uint8)
        return facts, np.unpackbits(packed, axis=1, count=len(facts), bitorder="little")

    def adopt(self, worth: Worth) -> None:
        rows = list(map(worth, self.game.facts))
        self._worth = np.array(rows, dtype=np.float64).reshape(self._worth.shape)

    def evaluate(self, states: States) -> Scores:
        self._begin(states)
        return self._values(len(states))

    def play_out(
        self, states: States, budget: Budget, is_guided: bool = False, cutoff: int | None = None
    ) -> Endings:
        repeats = LANES // len(states)
        self._begin(states, repeats)
        moves, goes_on = kernels.roll(self._work, 1, is_guided, self._worth)
        budget.spend("expanded", moves)
        openings = self._openings()
        steps_left = (cutoff or LONGEST_PLAYOUT) - 1
        with suppress(LimitError):
            while goes_on and steps_left:
                budget.check()
                steps = min(steps_left, self._steps_per_call)
                moves, goes_on = kernels.roll(self._work, steps, is_guided, self._worth)
                budget.spend("expanded", moves)
                steps_left -= steps
        lanes = repeats * len(states)
        is_over, scores = self._outcomes(lanes)
        return Endings(is_over, scores, self._values(lanes) if cutoff else scores[:0], openings)
