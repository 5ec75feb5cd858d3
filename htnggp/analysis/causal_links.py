"""Causal links in a played game: which move made the fact that a later move relied on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from htnggp.circuit.gates import NOT_A_GATE, Wire
from htnggp.circuit.ground_game import GroundGame, fact_of, set_bits

_MAX_WORK = 300_000  # wires visited, after which the remaining moves go unexplained


class CausalLink(NamedTuple):
    """The fact holds from state `made` until state `used`, where the next move relies on it."""

    fact: int
    made: int
    used: int


class History:
    """The value of every wire in every state of a play. State `n` follows `n` moves."""

    def __init__(self, game: GroundGame, states: Sequence[int], moves: Sequence[int]) -> None:
        self._game = game
        self._states = states
        self._moves = moves
        self._values = game.circuit.evaluate(game.slices(states, zip(moves)), len(states))

    def holds(self, wire: Wire, state: int) -> bool:
        return bool(self._values[wire] >> state & 1)

    def true_since(self, wire: Wire, state: int) -> int:
        """The first state of the unbroken run in which a wire that holds in `state` has held."""
        return (self._values[wire ^ 1] & (1 << state) - 1).bit_length()

    def links(self) -> Iterator[CausalLink]:
        game, circuit, work = self._game, self._game.circuit, 0
        for step, move in enumerate(self._moves):
            gained = set_bits(self._states[step + 1] & ~self._states[step])
            pending = [game.legal[move], *(game.next[fact] for fact in gained)]
            seen: set[Wire] = set()
            while pending and work < _MAX_WORK:
                wire = pending.pop()
                if wire in seen:
                    continue
                seen.add(wire)
                work += 1
                a, b = circuit.left[wire >> 1], circuit.right[wire >> 1]
                if a != NOT_A_GATE:
                    pending += [a ^ 1 if self.holds(a ^ 1, step) else b ^ 1] if wire & 1 else [a, b]
                elif not wire & 1 and wire // 2 < game.first_move_node:
                    yield CausalLink(fact_of(wire), self.true_since(wire, step), step)
