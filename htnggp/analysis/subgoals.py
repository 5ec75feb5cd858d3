"""Splits a goal into subgoals that the circuit can test, by the ground rules of its views.

A view with one way to hold splits into that way's literals. A negated view splits into one subgoal
for each way that it could hold, which covers goals of the form "nothing is left undone". Unlike
`goal_literals`, which guesses from one state, this is exact.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from htnggp.analysis.dynamics import latches
from htnggp.circuit.gates import FALSE, TRUE, Circuit, Wire
from htnggp.circuit.ground_game import GroundGame, fact_of
from htnggp.circuit.grounding import Body
from htnggp.logic.clauses import CONNECTIVES, join, negate
from htnggp.logic.terms import Signature, Term, arguments, name_of, signature, variables

_MAX_PARTS = 400
_MAX_DEPTH = 40
_MAX_FORMULA_ATOMS = 24  # a longer formula explains nothing
_MAX_WAYS = 3


@dataclass(frozen=True)
class Subgoal:
    """A condition as a formula for people and the prover, and as a wire for the circuit.

    `literal` is its ground literal, or 0 if it is not a single one.
    """

    wire: Wire
    formula: Term = field(compare=False)
    literal: int = field(compare=False, default=0)


class _TooLongError(Exception):
    pass


class GroundGoals:
    """Finds subgoals and their wires. `circuit` extends the game's, and may take new gates."""

    def __init__(self, game: GroundGame, circuit: Circuit) -> None:
        self._game = game
        self._circuit = circuit
        self._atoms: dict[Signature, dict[Term, int]] = {}

    def _bodies(self, atom: int) -> list[Body]:
        """The ways for an atom to hold, without the literals that always do."""
        wire = self._game.wire
        bodies = (
            tuple(literal for literal in body if wire(literal) != TRUE)
            for body in self._game.rules.bodies.get(atom, ())
            if all(wire(literal) != FALSE for literal in body)
        )
        return list({frozenset(body): body for body in bodies}.values())

    def _formula(self, literal: int, room: list[int]) -> Term:
        room[0] -= 1
        if room[0] < 0:
            raise _TooLongError
        term = self._game.rules.term(abs(literal))
        if not term:  # a helper relation, which stands for its own rules
            ways = self._bodies(abs(literal))
            term = join(
                "or", (join("and", [self._formula(part, room) for part in way]) for way in ways)
            )
        return term if literal > 0 else negate(term)

    def subgoal(self, literal: int) -> Subgoal:
        return Subgoal(
            self._game.wire(literal), self._formula(literal, [_MAX_FORMULA_ATOMS]), literal
        )

    def of_formula(self, formula: Term) -> Subgoal | None:
        """None if the formula has variables, or cites a view that the circuit lacks."""
        if variables(formula):
            return None
        try:
            return Subgoal(self._wire(formula), formula)
        except KeyError:
            return None

    def _wire(self, formula: Term) -> Wire:
        name, game, circuit = name_of(formula), self._game, self._circuit
        if name in CONNECTIVES:
            wires = list(map(self._wire, arguments(formula)))
            return (
                circuit.any_of(wires) if name == "or" else circuit.all_of(wires) ^ (name == "not")
            )
        if name == "distinct":
            return TRUE if formula[1] != formula[2] else FALSE
        relation = signature(formula)
        if relation not in self._atoms:
            self._atoms[relation] = {term: atom for atom, term in game.rules.instances(*relation)}
        if formula not in self._atoms[relation]:
            if self._atoms[relation] or name == "true":
                return FALSE
            raise KeyError(formula)
        atom = self._atoms[relation][formula]
        if () in game.rules.bodies.get(atom, ()):
            return TRUE
        if not game.is_wired(atom):
            raise KeyError(formula)
        return game.wire(atom)

    def _denial(self, body: Body) -> Subgoal:
        if len(body) == 1:
            return self.subgoal(-body[0])
        room = [_MAX_FORMULA_ATOMS]
        formula = join("and", [self._formula(literal, room) for literal in body])
        return Subgoal(self._circuit.all_of(map(self._game.wire, body)) ^ 1, negate(formula))

    def _unnamed_opened(self, literals: Iterable[int], depth: int) -> Iterator[Subgoal]:
        """Subgoals for the literals. Helper relations mean nothing to people: open them."""
        for literal in literals:
            bodies = self._bodies(abs(literal))
            if self._game.rules.term(abs(literal)) or depth > _MAX_DEPTH:
                yield self.subgoal(literal)
            elif literal < 0:
                yield from self._denials(bodies, depth + 1)
            elif len(bodies) == 1:
                yield from self._unnamed_opened(bodies[0], depth + 1)
            else:
                yield self.subgoal(literal)

    def _denials(self, bodies: Sequence[Body], depth: int) -> Iterator[Subgoal]:
        if len(bodies) > _MAX_PARTS:
            raise _TooLongError
        for body in bodies:
            if len(body) == 1:
                yield from self._unnamed_opened([-body[0]], depth)
            else:
                yield self._denial(body)

    def ways(
        self, literal: int, holds: Callable[[Wire], bool], depth: int = 0
    ) -> Iterator[list[Subgoal]]:
        """Conjunctions of two or more subgoals that each imply the literal, the nearest first."""
        bodies = self._bodies(abs(literal))
        if not bodies or depth > _MAX_DEPTH:
            return
        if literal > 0:
            wire = self._game.wire
            bodies.sort(key=lambda body: sum(not holds(wire(part)) for part in body))
            options = [
                self._unnamed_opened(body, depth)
                for body in bodies[: 1 if depth > 2 else _MAX_WAYS]
            ]
        else:
            options = [self._denials(bodies, depth)]
        for option in options:
            try:
                parts = list(dict.fromkeys(option))
            except _TooLongError:
                continue
            if len(parts) == 1:
                yield from self.ways(parts[0].literal, holds, depth + 1)
            elif 1 < len(parts) <= _MAX_PARTS:
                yield parts

    def nearest_way(self, atom: int, holds: Callable[[Wire], bool]) -> list[Subgoal]:
        """The first of the `ways`, or else the one condition that the atom rests on."""
        if way := next(self.ways(atom, holds), None):
            return self.in_stages(way, holds)
        bodies = self._bodies(atom)
        with suppress(_TooLongError):
            if [len(body) for body in bodies] == [1]:
                return [self.subgoal(bodies[0][0])]
        return []

    def irrecoverable(self, subgoals: Iterable[Subgoal]) -> set[Wire]:
        """The wires of those that no move can make true again."""
        return {wire ^ 1 for wire in latches(self._game, (one.wire ^ 1 for one in subgoals))}

    def in_stages(self, subgoals: list[Subgoal], holds: Callable[[Wire], bool]) -> list[Subgoal]:
        """What cannot be regained goes first, and what ends the game or awaits a clock last."""
        game, first = self._game, self.irrecoverable(subgoals)
        ending = {wire ^ 1 for wire in self._circuit.conjuncts(game.terminal ^ 1)}

        def stage(subgoal: Subgoal) -> tuple[bool, ...]:
            wire, fact = subgoal.wire, fact_of(subgoal.wire)
            is_clock = 0 <= fact < len(game.facts) and game.next[fact] < 2 * game.first_move_node
            return wire not in first, is_clock, wire in ending, holds(wire)

        return sorted(subgoals, key=stage)

    def reasons(self, literal: int, holds: Callable[[Wire], bool]) -> list[Subgoal]:
        """Subgoals that hold, and that together make the literal hold: facts, where they can be."""
        found: dict[Subgoal, None] = {}
        seen = {literal}
        pending = [literal]
        while pending:
            literal = pending.pop()
            parts = self._reasons(literal, holds) if len(seen) < _MAX_PARTS else []
            if not parts and self._game.rules.term(abs(literal)):
                found[self.subgoal(literal)] = None
            pending += [part for part in reversed(parts) if part not in seen]
            seen.update(parts)
        return list(found)

    def _reasons(self, literal: int, holds: Callable[[Wire], bool]) -> list[int]:
        wire, bodies = self._game.wire, self._bodies(abs(literal))
        if literal > 0:
            return list(
                next((body for body in bodies if all(holds(wire(part)) for part in body)), ())
            )
        is_simple = len(bodies) <= _MAX_PARTS and all(len(body) == 1 for body in bodies)
        return [-body[0] for body in bodies] if is_simple else []
