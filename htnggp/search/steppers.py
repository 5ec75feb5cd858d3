"""Moves and readings for a batch of states, in pure Python: by the circuit, or by the prover."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from htnggp.budget import Check
from htnggp.circuit.ground_game import GroundGame, set_bits
from htnggp.circuit.readings import REACHED, TERMINAL
from htnggp.circuit.tape import Tape, transpose
from htnggp.logic.terms import Facts, Term
from htnggp.worlds.prover import Prover

# Rough costs in nanoseconds. They are counted and not timed, so that a seeded run repeats.
_GATE_COST, _STATE_COST, _BIT_COST = 80, 2500, 10


class Stepper(Protocol):
    """Plays moves for a `PlainPool`, `batch` states at a time."""

    batch: int
    bytes_per_state: int

    def legal(self, states: Sequence[Any]) -> Sequence[Sequence[Any]]:
        """The moves in each state."""

    def read(self, state: Any) -> int: ...

    def play(self, states: Sequence[Any], moves: Sequence[Any]) -> Sequence[tuple[Any, int]]:
        """The state after each move, with its reading."""


class CircuitStepper:
    """Plays by the circuit. `probe` gives a reading's last bits, and `charge` is told the work."""

    batch = 1024

    def __init__(
        self,
        game: GroundGame,
        probe: Tape,
        charge: Callable[[int], None],
        options: Tape | None = None,
    ) -> None:
        self.bytes_per_state = 320 + len(game.facts) // 7
        self._game = game
        self._probe = probe
        self._options = options or game.legal_tape
        self._charge = charge

    def _run(self, tape: Tape, inputs: Sequence[int], lanes: int) -> list[int]:
        self._charge(_GATE_COST * (len(tape.instructions) + len(inputs) * 4 + len(tape.outputs)))
        return tape.run(inputs, lanes)

    def legal(self, states: Sequence[int]) -> list[list[int]]:
        legal = self._run(self._options, self._game.slices(states), len(states))
        return [set_bits(moves) for moves in transpose(legal, len(states))]

    def _readings(self, facts: Sequence[int], lanes: int) -> list[int]:
        outcome = self._run(self._game.outcome_tape, facts, lanes)
        return transpose(outcome + self._run(self._probe, facts, lanes), lanes)

    def read(self, state: int) -> int:
        return self._readings(self._game.slices([state]), 1)[0]

    def play(self, states: Sequence[int], moves: Sequence[int]) -> list[tuple[int, int]]:
        game, lanes = self._game, len(states)
        self._charge(lanes * (_STATE_COST + _BIT_COST * len(game.facts)))
        facts = self._run(game.next_tape, game.slices(states, zip(moves)), lanes)
        return list(zip(transpose(facts, lanes), self._readings(facts, lanes), strict=True))


class ProverStepper:
    """Plays a game that does not ground. Its readings have no distance."""

    batch = 1

    def __init__(self, prover: Prover, target: Term | None, check: Check) -> None:
        self.bytes_per_state = 1000 + 200 * len(prover.initial())
        self._prover = prover
        self._role = prover.roles[0]
        self._target = target
        self._check = check

    def legal(self, states: Sequence[Facts]) -> list[list[Term]]:
        return [self._prover.legal(state, self._role, self._check) for state in states]

    def read(self, state: Facts) -> int:
        prover, reading = self._prover, 0
        if prover.is_terminal(state, self._check):
            reading = TERMINAL | prover.score(state, self._role, self._check) << 1
        if self._target is not None and prover.holds(state, self._target, self._check):
            reading |= REACHED
        return reading

    def play(self, states: Sequence[Facts], moves: Sequence[Term]) -> list[tuple[Facts, int]]:
        pairs = zip(states, moves, strict=True)
        children = [self._prover.next(state, [move], self._check) for state, move in pairs]
        return [(child, self.read(child)) for child in children]
