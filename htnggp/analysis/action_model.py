"""What the planner knows of a game's dynamics: learned operators, and the rules of views."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema, read_operator
from htnggp.analysis.dynamics import ticking_kinds
from htnggp.analysis.invariants import Invariants
from htnggp.analysis.recognition import behind_moves
from htnggp.formats.gdl.keywords import DOES, GAME_RELATIONS, TRUE
from htnggp.logic.clauses import Clause
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    is_variable,
    signature,
    subterms,
)
from htnggp.model.operators import LearnedOperator
from htnggp.worlds.game_world import GameWorld


class ActionModel:
    """Predicts a world's moves by learned `operators` and events, and tells facts from views.

    Of the rules it has only views and static relations. A kind of fact that no schema changes
    counts as static. `conjectures` are effects that the rules propose and no experiment has shown:
    a planner may try them, but they predict nothing.
    """

    def __init__(
        self,
        world: GameWorld,
        operators: Iterable[LearnedOperator],
        conjectures: Sequence[ActionSchema] = (),
    ) -> None:
        self.world = world
        self.operators = tuple(operators)
        self.schemas = [read_operator(world.engine, operator) for operator in self.operators]
        self.conjectures = conjectures
        self.facts_behind = cache(self._facts_behind)
        self._dependencies = world.engine.rulebook.dependencies
        self._views = self._dependencies.resting_on([TRUE]) - {TRUE}
        self._changing = {
            signature(effect.fact)
            for schema in (*self.schemas, *conjectures)
            for effect in schema.effects
        }

    def _applicable(self, state: Facts) -> Iterator[tuple[ActionSchema, list[Term]]]:
        for schema in self.schemas:
            query = self.world.queries.compile(ANY_MOVE, schema.move, schema.precondition)
            yield schema, query(state, ANY_MOVE) if query else []

    def legal(self, state: Facts) -> set[Term]:
        """The moves that the operators predict to be legal."""
        return {move for _, moves in self._applicable(state) for move in moves} - {ANY_MOVE}

    def next(self, state: Facts, move: Term) -> Facts:
        """The state that the operators and events predict after the move."""
        changed: dict[bool, set[Term]] = {False: set(), True: set()}
        for schema, moves in self._applicable(state):
            own = ANY_MOVE if schema.move == ANY_MOVE else move
            for effect in schema.effects if own in moves else ():
                facts = schema.changes(self.world.queries, effect, state, own)
                changed[effect.adds] |= facts or set()
        return state - changed[False] | changed[True]

    def _facts_behind(self, formula: Term) -> frozenset[Signature]:
        """The kinds of changing fact that a formula rests on."""
        atoms = [part for part in subterms(formula) if not is_variable(part)]
        for relation in self._dependencies.needed_by(self._views & set(map(signature, atoms))):
            for clause in self._dependencies.clauses.get(relation, ()):
                atoms += [atom for atom, _ in clause.mentions()]
        facts = [atom[1] for atom in atoms if signature(atom) == TRUE]
        is_about_all = any(map(is_variable, facts))
        return frozenset(
            self._changing & (self._changing if is_about_all else {*map(signature, facts)})
        )

    @cached_property
    def invariants(self) -> Invariants:
        """Found once, from the start and the experiments that have been made by then."""
        states = {self.world.start, *self.world.experiments.values()}
        clocks = ticking_kinds(self.world.engine.rulebook)
        return Invariants(states, clocks, self.world.experiments)

    def is_place(self, condition: Term) -> bool:
        """Whether some operator needs such a fact and leaves it true, as with where one stands."""
        kind = signature(condition[-1])
        return any(
            kind in set().union(*map(self.facts_behind, needs))
            and all(signature(effect.fact) != kind for effect in schema.effects)
            for schema in (*self.schemas, *self.conjectures)
            for effect in schema.effects
            if (needs := (*schema.precondition, *effect.conditions))
        )

    def is_static(self, formula: Term) -> bool:
        return not self.facts_behind(formula)

    def is_view(self, atom: Term) -> bool:
        return signature(atom) in self._views and not self.is_static(atom)

    def is_recursive(self, atom: Term) -> bool:
        return self._dependencies.is_recursive(signature(atom))

    def clauses(self, atom: Term) -> Sequence[Clause]:
        return self._dependencies.clauses.get(signature(atom), ())

    @cached_property
    def singled_out(self) -> dict[Term, Term]:
        """The objects that the dynamics treat apart, as a table is, each with a test on `?it`."""
        needed = behind_moves(self.world.engine.rulebook)
        changing = self._dependencies.resting_on([TRUE, DOES, *GAME_RELATIONS])
        tests: dict[Term, Term] = {}
        for relation in sorted(needed):
            if relation[1] == 1 and relation not in changing:
                rows = self.world.solve(frozenset(), [(relation[0], "?it")], {})
                tests.update({row["?it"]: (relation[0], "?it") for row in rows if len(rows) == 1})
            for clause in self._dependencies.clauses.get(relation, ()):
                parts = (clause.head, *clause.atoms, *clause.tests) if relation in changing else ()
                for part in (inner for outer in parts for inner in subterms(outer)):
                    if isinstance(part, str) and not is_variable(part):
                        tests[part] = ("=", "?it", part)
        return tests
