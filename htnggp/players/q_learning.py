"""Tabular Q-learning (Watkins 1989) for one role, which never reads the goals of the others.

A move that ends the game starts at the role's goal value, and any other at 0. Each is then drawn
towards the discounted value of the role's next choice. It practises against random play, and also
learns from each move of a real game.
"""

from __future__ import annotations

import random
from contextlib import suppress

import numpy as np

from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.logic.terms import Facts, Term
from htnggp.players.q_table import QTable, Row, key_of, rows_of
from htnggp.players.role_context import RoleContext
from htnggp.worlds.simulator import Numbers, Positions, Simulator, States

_DISCOUNT = 0.95
_CURIOSITY = 0.5  # the share of practice moves that explore, leaning to the less tried
_RATE_DECAY = 0.7  # the nth try moves a value by 1 / n ** this of the way
_ENOUGH_MEAN_TRIES = 100
_ENOUGH_TRIES_HERE = 20
_GAMES_AT_ONCE = 128
_MOST_ROWS = 200_000

_Choice = tuple[Row, int]


def _update(choice: _Choice | None, target: float) -> None:
    if choice is not None:
        row, place = choice
        row.tries[place] += 1
        row.values[place] += (target - row.values[place]) / row.tries[place] ** _RATE_DECAY


class QLearner:
    """The strategy that practises from each state that it meets, and plays the best move known."""

    def __init__(self, context: RoleContext, table: QTable | None) -> None:
        self._context, self._table = context, QTable() if table is None else table
        self._rows = rows_of(self._table, context.game, context.role)
        self._chance = random.Random(context.seed)
        self._last: _Choice | None = None

    def _practice(self, facts: Facts, budget: Budget) -> _Practice:
        simulator = self._context.simulator(facts, budget)
        return _Practice(
            simulator, facts, self._context.role, self._rows, self._table, self._chance
        )

    def prepare(self, facts: Facts, budget: Budget) -> None:
        practice, rows = self._practice(facts, budget), self._rows
        while len(rows) < _MOST_ROWS:
            moves = sum(len(row.tries) for row in rows.values())
            tries = sum(sum(row.tries) for row in rows.values())
            if tries >= _ENOUGH_MEAN_TRIES * moves > 0 or not practice.play(moves + 500, budget):
                break

    def choose(self, facts: Facts, budget: Budget) -> Term | None:
        key, rows, practice = key_of(self._table, facts), self._rows, None
        with suppress(LimitError):
            while key not in rows or min(rows[key].tries) < _ENOUGH_TRIES_HERE:
                practice = practice or self._practice(facts, budget)
                if len(rows) >= _MOST_ROWS or not practice.play(100, budget):
                    break
        if key not in rows:
            self._last = None
            return None
        row = rows[key]
        _update(self._last, _DISCOUNT * max(row.values))
        self._last = row, row.best()
        return row.moves[row.best()]

    def finish(self, facts: Facts) -> None:
        prover = self._context.engine.prover
        if prover.is_terminal(facts):
            _update(self._last, prover.score(facts, prover.roles[self._context.role]))
        self._last = None


class _Practice:
    """Many games at once from one state, each of which starts again when it ends."""

    def __init__(
        self,
        simulator: Simulator,
        start: Facts,
        role: int,
        rows: dict[int, Row],
        table: QTable,
        chance: random.Random,
    ) -> None:
        self._simulator, self._role, self._chance = simulator, role, chance
        self._rows, self._table = rows, table
        self._others = np.random.default_rng(chance.getrandbits(64))
        self._start = simulator.encode(start)
        self._states = np.repeat(self._start, min(simulator.lanes, _GAMES_AT_ONCE), axis=0)
        self._lasts: list[_Choice | None] = [None] * len(self._states)
        self._met: dict[bytes, tuple[Row, list[int]]] = {}  # with the number of each move

    def play(self, steps: int, budget: Budget) -> bool:
        """Make about this many moves. False if the role had no choice, or the simulator is full."""
        had_choice = False
        for _ in range(steps // len(self._states) + 10):
            budget.check()
            had_choice |= self._step(budget)
        return had_choice and not self._simulator.is_full

    def _step(self, budget: Budget) -> bool:
        positions, role, lasts = self._simulator.look(self._states, budget), self._role, self._lasts
        for lane in np.flatnonzero(positions.is_over).tolist():
            _update(lasts[lane], float(positions.scores[lane, role]))
            lasts[lane] = None
        going, joint = np.flatnonzero(~positions.is_over), positions.random_moves(self._others)
        choosing = np.flatnonzero(positions.counts()[going, role] > 1).tolist()
        for index, lane in zip(choosing, going[choosing].tolist(), strict=True):
            known = self._met.get(self._states[lane].tobytes())
            row, numbers = known or self._meet(positions, lane, joint[index], budget)
            _update(lasts[lane], _DISCOUNT * max(row.values))
            if self._chance.random() < _CURIOSITY:
                pair = self._chance.randrange(len(numbers)), self._chance.randrange(len(numbers))
                place = min(pair, key=row.tries.__getitem__)
            else:
                place = row.best()
            lasts[lane], joint[index, role] = (row, place), numbers[place]
        after = np.repeat(self._start, len(lasts), axis=0)
        after[going] = self._simulator.step(self._states[going], joint, budget)
        self._states = after
        return bool(choosing)

    def _meet(
        self, positions: Positions, lane: int, joint: Numbers, budget: Budget
    ) -> tuple[Row, list[int]]:
        budget.check()
        simulator, state = self._simulator, positions.states[lane]
        legal = positions.moves_of(lane, self._role)
        numbers = {simulator.move(number): number for number in legal.tolist()}
        key = key_of(self._table, simulator.decode(state))
        row = self._rows.get(key)
        if row is None or numbers.keys() != set(row.moves):
            values = self._goal_values(state, legal, joint, budget)
            row = self._rows[key] = Row(list(numbers), values, [0] * len(numbers))
        met = self._met[state.tobytes()] = row, [numbers[move] for move in row.moves]
        return met

    def _goal_values(
        self, state: States, legal: Numbers, joint: Numbers, budget: Budget
    ) -> list[float]:
        simulator, values = self._simulator, []
        for first in range(0, len(legal), simulator.lanes):
            own = legal[first : first + simulator.lanes]
            moves = np.tile(joint, (len(own), 1))
            moves[:, self._role] = own
            children = simulator.step(np.tile(state, (len(own), 1)), moves, budget)
            values += simulator.look(children, budget).scores[:, self._role].tolist()
        return values
