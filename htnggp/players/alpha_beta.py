"""Iterative-deepening alpha-beta search over an evaluation, which also orders its moves.

The other roles are taken to be allies that see our move before they make theirs. The last few plies
are searched in full width, as one state costs the circuit as much as a thousand.
"""

from contextlib import suppress
from math import inf, log
from typing import NamedTuple

import numpy as np

from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.learning.evaluation import Evaluation
from htnggp.worlds.simulator import Numbers, Positions, Scores, Simulator, States

_MOST_REPLIES = 128  # to one move; beyond that, they are sampled
_DEEPEST = 200
_HASTE = 1e-3  # an earlier win is better, and so is a later loss


class _Layer(NamedTuple):
    """The joint moves of some states: by state, then by our move, then by reply."""

    parents: States
    moves: Numbers
    first_reply: Numbers  # for each of our moves
    first_move: Numbers  # for each state


def _starts(counts: Numbers) -> Numbers:
    return np.cumsum(counts) - counts


class AlphaBeta:
    """Chooses moves by searching ever deeper, until the budget is spent or the value is sure."""

    def __init__(self, simulator: Simulator, evaluation: Evaluation, seed: int) -> None:
        self._simulator = simulator
        self._evaluation = evaluation
        self._chance = np.random.default_rng(seed % 2**64)

    def choose(self, state: States, role: int, budget: Budget) -> int:
        self._role, self._budget = role, budget
        self._top = self._simulator.top_scores[role]
        self._expanded = self._generated = 1
        layer = self._layer(self._simulator.look(state, self._budget))
        order = self._chance.permutation(len(layer.first_reply)).tolist()
        with suppress(LimitError):
            for depth in range(1, _DEEPEST):
                self._was_cut = False
                value = self._maximum(layer, depth, -inf, inf, order)
                if not self._was_cut or not 0 < value < self._top:
                    break
        return int(layer.moves[layer.first_reply[order[0]], self._role])

    def _layer(self, positions: Positions) -> _Layer:
        going = ~positions.is_over
        counts = positions.counts()[going]
        firsts = positions.starts[:-1].reshape(positions.scores.shape)[going]
        own = counts[:, self._role]
        all_replies = counts.prod(axis=1, dtype=np.float64) / own
        replies = np.minimum(all_replies, np.maximum(_MOST_REPLIES, counts.max(axis=1)))
        per_move = np.repeat(replies.astype(np.int64), own)
        first_reply, first_move = _starts(per_move), _starts(own)
        move_of = np.repeat(np.arange(len(per_move)), per_move)
        state_of = np.repeat(np.arange(len(own)), own)[move_of]
        digits = np.arange(len(move_of)) - first_reply[move_of]
        if (is_sampled := (replies < all_replies)[state_of]).any():
            digits[is_sampled] = self._chance.integers(2**62, size=np.count_nonzero(is_sampled))
        picks = firsts[state_of]
        for role in range(counts.shape[1]):
            if role == self._role:
                picks[:, role] += move_of - first_move[state_of]
            else:
                digits, pick = np.divmod(digits, counts[state_of, role])
                picks[:, role] += pick
        self._expanded += len(own)
        self._generated += len(move_of)
        parents = positions.states[going][state_of]
        return _Layer(parents, positions.moves[picks], first_reply, first_move)

    def _wide_plies(self) -> int:
        """How many plies below one state about fill the simulator's lanes."""
        branching = max(2.0, self._generated / self._expanded)
        return int(log(2 * self._simulator.lanes - 1) / log(branching))

    def _children_values(self, layer: _Layer, depth: int) -> Scores:
        lanes, values = self._simulator.lanes, []
        for first in range(0, len(layer.moves), lanes):
            part = slice(first, first + lanes)
            children = self._simulator.step(layer.parents[part], layer.moves[part], self._budget)
            values.append(self._full_width(children, depth))
        return np.concatenate(values)

    def _full_width(self, states: States, depth: int) -> Scores:
        self._budget.check()
        positions = self._simulator.look(states, self._budget)
        scores, going = positions.scores[:, self._role], ~positions.is_over
        values: Scores = scores + np.sign(scores - self._top / 2) * _HASTE * depth
        if going.any() and depth:
            layer = self._layer(positions)
            worst = np.minimum.reduceat(self._children_values(layer, depth - 1), layer.first_reply)
            values[going] = np.maximum.reduceat(worst, layer.first_move)
        elif going.any():
            self._was_cut = True
            expected = self._evaluation.expected_scores(self._simulator.evaluate(states))
            values[going] = expected[going, self._role]
        return values

    def _value(self, state: States, depth: int, alpha: float, beta: float) -> float:
        if depth > self._wide_plies():
            position = self._simulator.look(state, self._budget)
            if not position.is_over[0]:
                return self._maximum(self._layer(position), depth, alpha, beta)
        return float(self._full_width(state, depth)[0])

    def _maximum(
        self, layer: _Layer, depth: int, alpha: float, beta: float, order: list[int] | None = None
    ) -> float:
        """The value of the layer's one state. The best move so far goes to the front of `order`."""
        glance = min(depth - 1, max(0, self._wide_plies() - 1))
        was_cut, guesses = self._was_cut, self._children_values(layer, glance)
        is_exact = glance == depth - 1
        self._was_cut = self._was_cut if is_exact else was_cut
        worst = np.minimum.reduceat(guesses, layer.first_reply)
        order = np.argsort(-worst).tolist() if order is None else order
        best, ends = -inf, [*layer.first_reply[1:], len(guesses)]
        for move in list(order):
            first, value = layer.first_reply[move], worst[move] if is_exact else inf
            for reply in () if is_exact else first + np.argsort(guesses[first : ends[move]]):
                part = slice(reply, reply + 1)
                child = self._simulator.step(layer.parents[part], layer.moves[part], self._budget)
                window = max(alpha, best), min(beta, value)
                value = min(value, self._value(child, depth - 1, *window))
                if value <= max(alpha, best):
                    break
            if value > best:
                best = value
                order.insert(0, order.pop(order.index(move)))
            if best >= beta:
                break
        return float(best)
