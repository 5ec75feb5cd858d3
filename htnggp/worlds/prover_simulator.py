"""A simulator for any game, one state at a time. A state's word is its number in a list."""

import random
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from htnggp.budget import Budget
from htnggp.circuit.ground_game import GroundGame
from htnggp.errors import LimitError
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.logic.terms import Facts, Term, format_term
from htnggp.worlds.engine import Engine
from htnggp.worlds.prover import Prover
from htnggp.worlds.simulator import (
    LONGEST_PLAYOUT,
    Endings,
    Numbers,
    Positions,
    Scores,
    Simulator,
    States,
    Worth,
)

_MOST_STATES = 50_000


class ProverSimulator:
    """The `Simulator` that runs the rules by resolution."""

    lanes = words = 1

    def __init__(self, prover: Prover, seed: int) -> None:
        self.top_scores: Sequence[int] = [TOP_SCORE] * len(prover.roles)
        self.is_full = False
        self._prover = prover
        self._chance = random.Random(seed)
        self._worth: Worth = lambda _: [0.0] * len(prover.roles)
        self._states: list[Facts] = []
        self._state_numbers: dict[Facts, int] = {}
        self._moves: list[Term] = []
        self._move_numbers: dict[Term, int] = {}

    def encode(self, facts: Facts) -> States:
        number = self._state_numbers.setdefault(facts, len(self._states))
        if number == len(self._states):
            self._states.append(facts)
            self.is_full = number > _MOST_STATES
        return np.array([[number]], dtype=np.uint64)

    def decode(self, state: States) -> Facts:
        return self._states[int(state[0])]

    def move(self, number: int) -> Term:
        return self._moves[number]

    def _number(self, move: Term) -> int:
        number = self._move_numbers.setdefault(move, len(self._moves))
        if number == len(self._moves):
            self._moves.append(move)
        return number

    def _view(self, facts: Facts, budget: Budget) -> tuple[list[list[Term]], list[int]]:
        """Each role's moves and score."""
        prover, check, roles = self._prover, budget.check_clock, self._prover.roles
        if prover.is_terminal(facts, check):
            return [[] for _ in roles], [prover.score(facts, role, check) for role in roles]
        legal = [prover.legal(facts, role, check) for role in roles]
        return legal if all(legal) else [[] for _ in roles], [0] * len(roles)

    def look(self, states: States, budget: Budget) -> Positions:
        views = [self._view(self.decode(state), budget) for state in states]
        options = [own for legal, _ in views for own in legal]
        return Positions(
            states,
            np.array([not legal[0] for legal, _ in views], dtype=np.bool_),
            np.array([scores for _, scores in views], dtype=np.float64),
            np.array([0, *accumulate(map(len, options))], dtype=np.int64),
            np.array([self._number(move) for own in options for move in own], dtype=np.int64),
        )

    def _after(self, facts: Facts, moves: Sequence[Term], budget: Budget) -> Facts:
        budget.check_clock()
        budget.spend("expanded")
        return self._prover.next(facts, moves, budget.check_clock)

    def step(self, states: States, moves: Numbers, budget: Budget) -> States:
        children = [
            self.encode(self._after(self.decode(state), list(map(self.move, joint)), budget))
            for state, joint in zip(states, moves.tolist(), strict=True)
        ]
        return np.array(children, dtype=np.uint64).reshape(-1, 1)

    def holdings(self, states: States) -> tuple[Sequence[Term], NDArray[np.uint8]]:
        held = list(map(self.decode, states))
        facts = sorted(frozenset().union(*held), key=format_term)
        return facts, np.array([[fact in own for fact in facts] for own in held], dtype=np.uint8)

    def adopt(self, worth: Worth) -> None:
        self._worth = cache(worth)

    def _value(self, facts: Facts) -> Scores:
        rows = np.array(sorted(map(list, map(self._worth, facts))), dtype=np.float64)
        total: Scores = rows.reshape(-1, len(self.top_scores)).sum(axis=0)
        return total

    def evaluate(self, states: States) -> Scores:
        return np.array([self._value(self.decode(state)) for state in states])

    def play_out(
        self, states: States, budget: Budget, is_guided: bool = False, cutoff: int | None = None
    ) -> Endings:
        shape = len(states), len(self.top_scores)
        is_over, unknown = np.zeros(len(states), dtype=np.bool_), np.full(shape, -1, dtype=np.int64)
        endings = Endings(is_over, np.zeros(shape), np.zeros(shape), unknown)
        for index, facts in enumerate(map(self.decode, states)):
            with suppress(LimitError):
                for steps_left in range(cutoff or LONGEST_PLAYOUT, -1, -1):
                    legal, endings.scores[index] = self._view(facts, budget)
                    endings.is_over[index] = not legal[0]
                    if not legal[0] or not steps_left or budget.states_left <= 0:
                        break
                    facts = self._random_step(facts, legal, is_guided, budget)
            endings.values[index] = self._value(facts) if cutoff else 0
        return endings if cutoff else endings._replace(values=endings.values[:0])

    def _random_step(
        self, facts: Facts, legal: Sequence[Sequence[Term]], is_guided: bool, budget: Budget
    ) -> Facts:
        moves = [self._chance.choice(own) for own in legal]
        first = self._after(facts, moves, budget)
        choosers = [role for role, own in enumerate(legal) if len(own) > 1]
        if not is_guided or not choosers:
            return first
        role = self._chance.choice(choosers)
        moves[role] = self._chance.choice(legal[role])
        second = self._after(facts, moves, budget)
        return second if self._value(second)[role] > self._value(first)[role] else first


def simulator_of(engine: Engine, game: GroundGame | None, seed: int, budget: Budget) -> Simulator:
    """The circuit's simulator if there is a circuit, or else the prover's, which loads no Numba."""
    if game is None:
        return ProverSimulator(engine.prover, seed)
    from htnggp.worlds.circuit_simulator import CircuitSimulator

    return CircuitSimulator(game, seed, budget)
