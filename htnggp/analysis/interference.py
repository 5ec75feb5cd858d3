"""The order of subgoals: one that would undo or block another goes first.

These are reasonable orderings (Koehler and Hoffmann 2000), read from the circuit. They only guide
the search. A set of input wires is an integer with those bits set; -1 is a contradiction.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from htnggp.analysis.dynamics import entailed
from htnggp.analysis.subgoals import Subgoal
from htnggp.budget import Check
from htnggp.circuit.gates import NOT_A_GATE, Circuit, Wire
from htnggp.circuit.ground_game import GroundGame, fact_of, set_bits

_IMPOSSIBLE = -1
_MAX_WORK = 2_000_000  # gates visited, after which the remaining subgoals go unexamined
_MAX_LANES = 4096


class Interference:
    def __init__(self, game: GroundGame, circuit: Circuit, check: Check) -> None:
        self._game = game
        self._circuit = circuit
        self._check = check
        self._work = 0
        self._positive = ((4 << 2 * circuit.inputs) - 1) // 3  # every even bit
        self._facts = (1 << 2 * game.first_move_node) - 1
        self._preconditions: dict[Wire, int] = {}

    def _opposites(self, wires: int) -> int:
        return (wires & self._positive) << 1 | wires >> 1 & self._positive

    def _necessary(self, wires: Sequence[Wire], given: Callable[[Wire], int]) -> list[int]:
        """For each wire, the input wires that must be true for it to be."""
        circuit = self._circuit
        needs = {0: _IMPOSSIBLE, 1: 0}
        cone = circuit.cone(wires)
        self._check()
        self._work += len(cone) * (1 + circuit.inputs // 2000)
        for node in cone:
            a, b = circuit.left[node], circuit.right[node]
            if a != NOT_A_GATE:
                both = needs[a] | needs[b]
                needs[2 * node] = _IMPOSSIBLE if both & both >> 1 & self._positive else both
                needs[2 * node + 1] = needs[a ^ 1] & needs[b ^ 1]
            elif node:
                for wire in (2 * node, 2 * node + 1):
                    needs[wire] = given(wire) if node <= circuit.inputs else 0
        return [needs[wire] for wire in wires]

    @cached_property
    def _legality(self) -> list[int]:
        return self._necessary(self._game.legal, lambda wire: 1 << wire)

    def _precondition(self, goal: Wire) -> int:
        """What holds before every step that makes a fact's wire true: facts, and moves not made."""
        game = self._game
        no_move = self._positive << 1 & ~self._facts

        def given(wire: Wire) -> int:
            move = wire // 2 - game.first_move_node
            if move >= 0 and not wire & 1:
                return self._legality[move] | no_move ^ 3 << wire
            return _IMPOSSIBLE if wire == goal else 1 << wire

        if goal not in self._preconditions:
            is_fact = 1 <= goal // 2 < game.first_move_node and self._work < _MAX_WORK
            wires = [game.next[fact_of(goal)] ^ goal & 1] if is_fact else [1]
            self._preconditions[goal] = self._necessary(wires, given)[0]
        return self._preconditions[goal]

    def _effects(self, goals: Sequence[Wire], watched: int) -> list[int]:
        """For each goal, the watched wires that are true after every step that achieves it.

        Each lane is one achieving move, simulated with all else unknown.
        """
        game, circuit = self._game, self._circuit
        known = dict.fromkeys(range(2 * circuit.inputs + 2), 0)
        lanes_of, lanes = [], 0
        for goal in goals:
            first, needs = lanes, self._precondition(goal)
            for move, legality in enumerate(
                self._legality if needs > 0 and lanes < _MAX_LANES else ()
            ):
                wire = 2 * (game.first_move_node + move)
                if (
                    not needs >> wire + 1 & 1
                    and legality >= 0
                    and not needs & self._opposites(legality)
                ):
                    for fact in set_bits((needs | legality) & self._facts):
                        known[fact] |= 1 << lanes
                    known[wire] |= 1 << lanes
                    lanes += 1
            lanes_of.append((1 << lanes) - (1 << first))
            self._check()
        known[1] = everywhere = (1 << lanes) - 1
        for node in range(game.first_move_node, circuit.inputs + 1):
            known[2 * node + 1] = everywhere ^ known[2 * node]
        after = {wire: game.next[fact_of(wire)] ^ wire & 1 for wire in set_bits(watched)}
        lanes_true = dict(zip(after, entailed(circuit, known, after.values()), strict=True))
        return [
            sum(1 << wire for wire, true in lanes_true.items() if own and true & own == own)
            for own in lanes_of
        ]

    def _is_clock(self, goal: Wire) -> bool:
        """Whether the facts under a wire change whatever the moves are."""
        game = self._game
        facts = [node for node in self._circuit.cone([goal]) if 1 <= node < game.first_move_node]
        sources = self._circuit.cone(game.next[node - 1] for node in facts)
        self._work += len(sources)
        return not any(game.first_move_node <= node <= self._circuit.inputs for node in sources)

    def _groundwork(self, goal: Wire, holds: Callable[[Wire], bool]) -> int:
        """Facts that must be true at some time before the goal: two steps of landmarks."""
        needs = max(0, self._precondition(goal)) & self._facts
        for need in set_bits(needs):
            if need != goal ^ 1 and not holds(need):
                needs |= max(0, self._precondition(need)) & self._facts & ~(1 << (need ^ 1))
        return needs

    def is_irrecoverable(self, goal: Wire) -> bool:
        """Whether no step can make it true again, so that it must be protected from the start."""
        return self._precondition(goal) == _IMPOSSIBLE

    def order(self, subgoals: Sequence[Subgoal], holds: Callable[[Wire], bool]) -> list[Subgoal]:
        goals = [subgoal.wire for subgoal in subgoals]
        contents = [max(0, facts) for facts in self._necessary(goals, lambda wire: 1 << wire)]
        needs = [self._groundwork(goal, holds) for goal in goals]
        watched = 0
        for wires in (*contents, *needs):
            watched |= self._opposites(wires)
        effects = self._effects(goals, watched)
        ruled_out = [
            self._opposites(own | more) for own, more in zip(contents, effects, strict=True)
        ]
        ending = {wire ^ 1 for wire in self._circuit.conjuncts(self._game.terminal ^ 1)}

        def weight(first: int, second: int) -> int:
            """How strong the case is for achieving `first` before `second`."""
            undoes = bool(ruled_out[first] & contents[second])
            blocked = (ruled_out[second] & needs[first]).bit_count()
            enables = bool(contents[first] & needs[second])
            return 2 * undoes + blocked + enables if first != second else 0

        def stage(goal: Wire) -> int:
            if self.is_irrecoverable(goal):
                return 0
            if goal in ending:
                return 2
            return 3 if self._work < _MAX_WORK and self._is_clock(goal) else 1

        indexes = range(len(goals))
        stages = [stage(goal) for goal in goals]
        waits = {later: sum(weight(earlier, later) for earlier in indexes) for later in indexes}
        ordered = []
        while waits:
            chosen = min(
                waits, key=lambda index: (stages[index], waits[index], holds(goals[index]))
            )
            del waits[chosen]
            for later in waits:
                waits[later] -= weight(chosen, later)
            ordered.append(subgoals[chosen])
        return ordered
