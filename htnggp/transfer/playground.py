"""A ground game, a few states at a time. Each state is charged once, and then remembered."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from htnggp.budget import Budget, Spending
from htnggp.machine.circuit import Wire
from htnggp.machine.ground_game import GroundGame, set_bits
from htnggp.machine.tape import assemble, transpose


class View(NamedTuple):
    """A game that is over has no `legal` moves."""

    legal: list[int]
    is_over: bool
    is_won: bool


class Playground:
    """`lure` is the wire of the best score."""

    def __init__(self, game: GroundGame, start: int, lure: Wire, budget: Budget) -> None:
        self.game, self.start, self.lure, self.budget = game, start, lure, budget
        self.charge: Spending = "experiments"
        self._tape = assemble(game.circuit, [game.terminal, lure, *game.legal])
        self._views: dict[int, View] = {}
        self._steps: dict[tuple[int, int], int] = {}

    def view(self, state: int) -> View:
        self.look([state])
        return self._views[state]

    def look(self, states: Iterable[int], is_paid: bool = False) -> None:
        """A state that was set up, and not played to, costs as much as one that was."""
        if new := [state for state in dict.fromkeys(states) if state not in self._views]:
            self._spend(0 if is_paid else len(new))
            rows = transpose(self._tape.run(self.game.slices(new), len(new)), len(new))
            for state, row in zip(new, rows, strict=True):
                legal = [] if row & 1 else set_bits(row >> 2)
                self._views[state] = View(legal, bool(row & 1), row & 3 == 3)

    def play(self, tries: Sequence[tuple[int, int]]) -> list[int]:
        """The state after each move, whether or not it is legal."""
        if new := [pair for pair in dict.fromkeys(tries) if pair not in self._steps]:
            self._spend(len(new))
            states, moves = zip(*new, strict=True)
            outputs = self.game.next_tape.run(self.game.slices(states, zip(moves)), len(new))
            ends = transpose(outputs, len(new))
            self._steps.update(zip(new, ends, strict=True))
            self.look(ends, is_paid=True)
        return [self._steps[pair] for pair in tries]

    def states_along(self, moves: Iterable[int], start: int | None = None) -> list[int]:
        states = [self.start if start is None else start]
        for move in moves:
            states += self.play([(states[-1], move)])
        return states

    def _spend(self, states: int) -> None:
        self.budget.hold_back(states)
        self.budget.check()
        self.budget.spend(self.charge, states)

    def facts_read(self, wires: Iterable[Wire]) -> int:
        nodes = self.game.circuit.cone(wires)
        return sum(1 << node - 1 for node in nodes if 0 < node < self.game.first_move_node)
