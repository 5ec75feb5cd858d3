"""A game as a circuit from facts and moves to legal moves, the next state, the end and the scores.

A state is an integer with bit `i` set where `facts[i]` holds. Facts that hold for good have no bit.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from htnggp.budget import Check
from htnggp.circuit.asp import OWN_GOAL
from htnggp.circuit.gates import FALSE, TRUE, Circuit, Wire
from htnggp.circuit.grounding import GroundRules
from htnggp.circuit.tape import Tape, assemble, transpose
from htnggp.formats.gdl.scores import score_of
from htnggp.logic.graphs import components
from htnggp.logic.terms import Facts, Term, format_term

SCORE_BITS = 7
_FEWEST_MOVES_TO_GUARD = 500  # with fewer, 1,024 lanes leave few moves unchosen
_ONE = re.compile("1")


def fact_wire(fact: int) -> Wire:
    return 2 * fact + 2


def fact_of(wire: Wire) -> int:
    return wire // 2 - 1


class GroundGame:
    """The circuit of one game, with its tapes. Moves of all roles are numbered together."""

    def __init__(self, rules: GroundRules, roles: Sequence[Term], check: Check) -> None:
        self.rules = rules
        held = _sorted(rules.instances("true", 1))
        self.permanent = frozenset(term[1] for atom, term in held if atom in rules.bodies)
        fluents = [(atom, term[1]) for atom, term in held if atom not in rules.bodies]
        played = _sorted(rules.instances("does", 2))
        played.sort(key=lambda pair: roles.index(pair[1][1]))
        self.facts = [fact for _, fact in fluents]
        self.moves = [term[2] for _, term in played]
        self.moves_of: list[range] = []  # by role
        for role in roles:
            first = self.moves_of[-1].stop if self.moves_of else 0
            self.moves_of.append(range(first, first + sum(term[1] == role for _, term in played)))
        self._bit = {fact: bit for bit, fact in enumerate(self.facts)}

        self.first_move_node = len(self.facts) + 1
        choices = [
            range(self.first_move_node + own.start, self.first_move_node + own.stop)
            for own in self.moves_of
        ]
        self.circuit = Circuit(len(self.facts) + len(self.moves), choices)
        self._wires = {atom: 2 * node for node, (atom, _) in enumerate(fluents + played, 1)}

        goals = _sorted(rules.instances("goal", 2))
        self.goal_atoms = [
            [(score_of(term[2]) or 0, atom) for atom, term in goals if term[1] == role]
            for role in roles
        ]
        self.goal_atom = next((atom for atom, _ in rules.instances(OWN_GOAL, 0)), 0)
        outputs = {
            term: atom
            for relation in (("terminal", 0), ("legal", 2), ("next", 1))
            for atom, term in _sorted(rules.instances(*relation))
        }
        self.terminal_atom = outputs.get("terminal", 0)
        self._wire_up([*outputs.values(), *(atom for atom, _ in goals), self.goal_atom], check)
        self.terminal = self.wire(self.terminal_atom)
        self.legal = [self.wire(outputs[("legal", *term[1:])]) for _, term in played]
        self.next = [self.wire(outputs.get(("next", fact), 0)) for fact in self.facts]
        self.scores = [self._exclusive_scores(goals) for goals in self.goal_atoms]
        self._score_bits = [
            self.circuit.any_of(wire for score, wire in self.scores[0].items() if score >> bit & 1)
            for bit in range(SCORE_BITS)
        ]

    def wire(self, literal: int) -> Wire:
        """The wire of a ground atom, inverted if the number is negative."""
        return self._wires.get(abs(literal), FALSE) ^ (literal < 0)

    def is_wired(self, atom: int) -> bool:
        return atom in self._wires

    def may_hold(self, atom: int) -> bool:
        """False if the atom is known never to hold. One that has no wire may."""
        return self._wires.get(atom) != FALSE

    def _wire_up(self, roots: Iterable[int], check: Check) -> None:
        bodies = self.rules.bodies

        def used(atom: int) -> set[int]:
            return {abs(literal) for body in bodies.get(atom, ()) for literal in body}

        for number, component in enumerate(components(roots, used)):
            if not number % 64:
                check()
            if len(component) == 1:
                # A rule that needs its own head adds nothing, and that head has no wire yet.
                if component[0] in bodies:
                    self._wires[component[0]] = self._definition(component[0])
                continue
            loop, latches = self.circuit.open_loop(len(component))
            self._wires.update(zip(component, latches, strict=True))
            for atom in reversed(component):
                check()
                loop.feedback[self._wires[atom] >> 1] = self._definition(atom)
            loop.end = len(self.circuit.left)

    def _definition(self, atom: int) -> Wire:
        products = (frozenset(map(self.wire, body)) for body in self.rules.bodies[atom])
        return self.circuit.sum_of_products(
            product - {TRUE} for product in products if FALSE not in product
        )

    def _exclusive_scores(self, goals: Sequence[tuple[int, int]]) -> dict[int, Wire]:
        """For each score above 0 that can be, highest first, the wire that says it is the score."""
        scores: dict[int, Wire] = {}
        higher = FALSE
        for score in sorted({score for score, _ in goals if score}, reverse=True):
            paid = self.circuit.any_of(self.wire(atom) for value, atom in goals if value == score)
            if paid != FALSE:
                scores[score] = self.circuit.both(paid, higher ^ 1)
                higher = self.circuit.either(higher, paid)
        return scores

    @cached_property
    def turns(self) -> list[Wire]:
        """For each of several roles, a fact that most of its moves need; or none at all."""
        turns = []
        for own in self.moves_of:
            needed = Counter(
                wire
                for move in own
                for wire in self.circuit.conjuncts(self.legal[move])
                if 0 < wire >> 1 < self.first_move_node and not wire & 1
            )
            turns += [wire for wire, count in needed.most_common(1) if 2 * count > len(own)]
        return turns if len(set(turns)) == len(self.moves_of) > 1 else []

    @cached_property
    def legal_tape(self) -> Tape:
        return assemble(self.circuit, self.legal)

    @cached_property
    def next_tape(self) -> Tape:
        moves = range(2 * self.first_move_node, 2 * self.circuit.inputs + 2, 2)
        is_large = len(moves) >= _FEWEST_MOVES_TO_GUARD
        return assemble(self.circuit, self.next, moves if is_large else self.turns)

    @cached_property
    def outcome_tape(self) -> Tape:
        """Whether the game is over, then the bits of the first role's score."""
        return assemble(self.circuit, [self.terminal, *self._score_bits])

    @cached_property
    def view_tape(self) -> Tape:
        """Each move's legality, whether the game is over, then each role's `scores`."""
        scores = [wire for scores in self.scores for wire in scores.values()]
        return assemble(self.circuit, [*self.legal, self.terminal, *scores], self.turns)

    def covers(self, facts: Facts) -> bool:
        """Whether the circuit can represent the state, and so all that follow from it."""
        return self.permanent <= facts and all(fact in self._bit for fact in facts - self.permanent)

    def encode(self, facts: Facts) -> int:
        digits = bytearray(b"0" * (len(self.facts) + 1))
        for fact in facts - self.permanent:
            digits[~self._bit[fact]] = ord("1")
        return int(digits, 2)

    def decode(self, state: int) -> Facts:
        return self.permanent.union(self.facts[bit] for bit in set_bits(state))

    def slices(self, states: Sequence[int], moves: Iterable[Iterable[int]] = ()) -> list[int]:
        """The inputs of a tape, for states and the moves made in each."""
        chosen = [0] * len(self.moves)
        for lane, joint in enumerate(moves):
            for move in joint:
                chosen[move] |= 1 << lane
        return transpose(states, len(self.facts)) + chosen

    def successors(self, states: Sequence[int], moves: Iterable[Iterable[int]]) -> list[int]:
        """The state after each joint move, whether or not it is legal."""
        return transpose(self.next_tape.run(self.slices(states, moves), len(states)), len(states))


def set_bits(number: int) -> list[int]:
    return [match.start() for match in _ONE.finditer(format(number, "b")[::-1])]


def _sorted(instances: Iterable[tuple[int, Term]]) -> list[tuple[int, Term]]:
    return sorted(instances, key=lambda pair: format_term(pair[1]))
