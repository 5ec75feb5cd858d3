"""What the planner knows of a game's dynamics: learned operators, and the rules of views."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from random import Random

from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema, read_operator
from htnggp.analysis.dynamics import ticking_kinds
from htnggp.analysis.invariants import Invariants
from htnggp.analysis.recognition import behind_moves
from htnggp.formats.gdl.keywords import DOES, GAME_RELATIONS, TRUE
from htnggp.logic.clauses import Clause
from htnggp.logic.terms import Facts, Signature, Term, is_variable, signature, subterms
from htnggp.model.operators import LearnedOperator
from htnggp.worlds.game_world import GameWorld

_PREDICTED_STEPS = 40  # or a tenth of the states that are left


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
        self.revisions = -1
        self._dependencies = world.engine.rulebook.dependencies
        self._views = self._dependencies.resting_on([TRUE]) - {TRUE}
        self.revise(operators, conjectures)

    def revise(
        self, operators: Iterable[LearnedOperator], conjectures: Sequence[ActionSchema]
    ) -> None:
        """Take other operators. Whatever was worked out before `revisions` rose is out of date."""
        self.revisions += 1
        self.operators = tuple(operators)
        self.schemas = [read_operator(self.world.engine, one) for one in self.operators]
        self.conjectures = conjectures
        self.facts_behind = cache(self._facts_behind)
        self._changing = {
            signature(effect.fact)
            for schema in (*self.schemas, *conjectures)
            for effect in schema.effects
        }
        vars(self).pop("invariants", None)

    def _moves(self, schema: ActionSchema, state: Facts, move: Term = ANY_MOVE) -> list[Term]:
        """The moves that the schema allows: all of them, or just the one that is given."""
        given = ANY_MOVE if move == ANY_MOVE else schema.move
        query = self.world.queries.compile(given, schema.move, schema.precondition)
        return query(state, move) if query else []

    def legal(self, state: Facts) -> set[Term]:
        """The moves that the operators predict to be legal."""
        return {move for one in self.schemas for move in self._moves(one, state)} - {ANY_MOVE}

    def next(self, state: Facts, move: Term) -> Facts | None:
        """The state that the operators and events predict, or None if no operator applies."""
        changed: dict[bool, set[Term]] = {False: set(), True: set()}
        is_legal = False
        for schema in self.schemas:
            own = ANY_MOVE if schema.move == ANY_MOVE else move
            if signature(own) == signature(schema.move) and self._moves(schema, state, own):
                is_legal |= own == move
                for effect in schema.effects:
                    facts = schema.changes(self.world.queries, effect, state, own)
                    changed[effect.adds] |= facts or set()
        return state - changed[False] | changed[True] if is_legal else None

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
        """Found from the experiments so far, or with none, from play that the operators predict."""
        world = self.world
        transitions = world.experiments or self._predicted_play()
        states = {world.start, *transitions.values()}
        return Invariants(states, ticking_kinds(world.engine.rulebook), transitions)

    def _predicted_play(self) -> dict[tuple[Facts, Term], Facts]:
        """A random walk that favours the kinds of move that it has made least."""
        chance, made, state = Random(0), Counter[Signature](), self.world.start
        transitions: dict[tuple[Facts, Term], Facts] = {}
        for _ in range(min(_PREDICTED_STEPS, self.world.budget.states_left // 10)):
            moves = sorted(self.legal(state), key=str)
            move = min(moves, key=lambda one: (made[signature(one)], chance.random()), default=None)
            if move is None or (after := self.next(state, move)) is None:
                state = self.world.start
                continue
            self.world.budget.spend("reachability")
            made[signature(move)] += 1
            transitions[state, move] = after
            state = after
        return transitions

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
