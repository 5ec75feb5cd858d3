"""A ground game, a few states at a time. Each state is charged once, and then remembered.

States that differ only in a step counter which nothing but the deadline reads count as one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from htnggp.analysis.dynamics import step_counters
from htnggp.budget import Budget, Spending
from htnggp.circuit.gates import Wire
from htnggp.circuit.ground_game import GroundGame, set_bits
from htnggp.circuit.tape import assemble, transpose


class View(NamedTuple):
    """A game that is over has no `legal` moves."""

    legal: list[int]
    is_over: bool
    is_won: bool


class Playground:
    """`heuristic_goal` is the best score's wire. `clock` holds the facts of that step counter."""

    def __init__(self, game: GroundGame, start: int, heuristic_goal: Wire, budget: Budget) -> None:
        self.game, self.start, self.heuristic_goal, self.budget = (
            game,
            start,
            heuristic_goal,
            budget,
        )
        self.charge: Spending = "experiments"
        self._tape = assemble(game.circuit, [game.terminal, heuristic_goal, *game.legal])
        self._views: dict[int, View] = {}
        self._steps: dict[tuple[int, int], int] = {}
        self.clock = 0
        self._ticks: dict[int, int] = {}  # from each moment at which the time is of no account
        for counter in step_counters(game, start)[:1]:
            self.clock = sum(1 << fact for fact in counter.facts)
            others = (wire for fact, wire in enumerate(game.next) if not self.clock >> fact & 1)
            read = self.facts_read([game.terminal, heuristic_goal, *game.legal, *others])
            self._ticks = {1 << a: 1 << b for a, b in pairwise(counter.facts) if not read >> a & 1}

    def _key(self, state: int) -> int:
        """Negative for a state that stands for several."""
        return ~(state & ~self.clock) if state & self.clock in self._ticks else state

    def view(self, state: int) -> View:
        key = self._key(state)
        if key not in self._views:
            self.look([state])
        return self._views[key]

    def look(self, states: Iterable[int], is_paid: bool = False) -> None:
        """A state that was set up, and not played to, costs as much as one that was."""
        if new := {key: one for one in states if (key := self._key(one)) not in self._views}:
            self._spend(0 if is_paid else len(new))
            outputs = self._tape.run(self.game.slices(list(new.values())), len(new))
            for key, row in zip(new, transpose(outputs, len(new)), strict=True):
                legal = [] if row & 1 else set_bits(row >> 2)
                self._views[key] = View(legal, bool(row & 1), row & 3 == 3)

    def play(self, tries: Sequence[tuple[int, int]]) -> list[int]:
        """The state after each move, whether or not it is legal."""
        keyed = [((self._key(state), move), state) for state, move in tries]
        if new := {key: state for key, state in keyed if key not in self._steps}:
            self._spend(len(new))
            ends = self.game.successors(list(new.values()), [(move,) for _, move in new])
            self._steps.update(zip(new, ends, strict=True))
            self.look(ends, is_paid=True)
        return [self._timed(self._steps[key], state) for key, state in keyed]

    def _timed(self, after: int, before: int) -> int:
        tick = self._ticks.get(before & self.clock)
        return after & ~self.clock | tick if tick else after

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
