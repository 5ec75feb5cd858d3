"""A classical problem as a world, whose states are differences in one indexed set of facts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from htnggp.budget import Budget
from htnggp.classical.conditions import Atom, Condition, Values, bound, ground, unfolded
from htnggp.classical.problems import Action, ClassicalProblem
from htnggp.classical.queries import Query, compiled_test
from htnggp.logic.patterns import free_variables, match
from htnggp.logic.terms import Signature, Term, signature, variables
from htnggp.worlds.game_world import ACTION
from htnggp.worlds.protocol import World
from htnggp.worlds.store import Store

START = 0
_POLLS_PER_CHECK = 4096


class Transition(NamedTuple):
    """A `move` from the state `before`: the action that allowed it, and the facts that changed."""

    before: int
    move: Term
    after: int
    action: Action
    values: Values
    added: tuple[Atom, ...]
    deleted: tuple[Atom, ...]

    def made_true(self) -> list[Condition]:
        return [*self.added, *(("not", fact) for fact in self.deleted)]


class ClassicalWorld(World):
    """Plays moves by the problem's actions. Queries read the state that was last visited.

    `derived` holds relations that are not the problem's own, by the first word of their predicate.
    """

    def __init__(self, problem: ClassicalProblem, budget: Budget) -> None:
        self.problem, self.budget, self.views = problem, budget, problem.views
        self.store = Store(fact for fact in problem.facts if fact[0] in problem.fluents)
        self.visit = self.store.visit
        self.derived: dict[str, Store] = {}
        self.query = cache(self._query)
        static = defaultdict(list)
        for fact in problem.facts:
            static[fact[0]].append(fact)
        self._static = cache(lambda predicate: Store(static[predicate]))
        self._polls = 0
        self._transitions: dict[tuple[int, Term], Transition | None] = {}
        self._actions: defaultdict[Signature, list[Action]] = defaultdict(list)
        for action in problem.actions:
            self._actions[signature(action.move)].append(action)
        self._applicable = cache(self._compile)

    def store_of(self, predicate: str) -> Store:
        if predicate in self.problem.fluents:
            return self.store
        word, space, _ = predicate.partition(" ")
        return self.derived[word] if space and word in self.derived else self._static(predicate)

    def poll(self) -> None:
        self._polls += 1
        if not self._polls % _POLLS_PER_CHECK:
            self.budget.check_clock()

    def _query(self, conditions: tuple[Condition, ...], given: tuple[str, ...] = ()) -> Query:
        return Query(self, conditions, given)

    def is_move(self, subtask: Term) -> bool:
        return signature(subtask) in self._actions

    def is_primitive(self, task: Term) -> bool:
        return signature(task) == ACTION

    def holds(self, state: int, literal: Condition) -> bool:
        self.visit(state)
        return self.is_true(literal)

    def is_true(self, literal: Condition) -> bool:
        """Whether a ground condition holds in the state that was last visited."""
        if literal[0] == "not":
            return not self.is_true(literal[1])
        if literal[0] in self.problem.fluents:
            return literal in self.store.facts
        if literal[0] in self.views:
            names = tuple(f"?{number}" for number in range(1, len(literal)))
            values = dict(zip(names, literal[1:], strict=True))
            return self.query(((literal[0], *names),), names).first(values) is not None
        return compiled_test(self, literal)({})

    def apply(self, state: int, action: Term) -> int | None:
        transition = self.transition(state, action[1])
        return transition.after if transition else None

    def transition(self, state: int, move: Term) -> Transition | None:
        """None if no action allows the move."""
        if (state, move) not in self._transitions:
            self.budget.spend("expanded")
            self.visit(state)
            self._transitions[state, move] = self._play(state, move)
        return self._transitions[state, move]

    def transitions(self, state: int, moves: Iterable[Term]) -> list[Transition] | None:
        found: list[Transition] = []
        for move in moves:
            if (one := self.transition(found[-1].after if found else state, move)) is None:
                return None
            found.append(one)
        return found

    def _compile(self, kind: Signature) -> list[tuple[Action, Query, list[Query | None]]]:
        compiled = []
        for action in self._actions.get(kind, ()):
            given = variables(action.move)
            known = [*given, *free_variables(*action.precondition)]
            wanted = variables(*(part for one in action.effects for part in (one.atom, *one[2])))
            effects = [Query(self, one[2], known) if one[2] else None for one in action.effects]
            compiled.append((action, Query(self, action.precondition, given, wanted), effects))
        return compiled

    def _play(self, state: int, move: Term) -> Transition | None:
        changed: tuple[list[Atom], list[Atom]] = [], []
        first = None
        for action, precondition, conditions in self._applicable(signature(move)):
            given: Any = match(action.move, move)
            for values in () if given is None else precondition.rows(given):
                first = first or (action, values)
                for effect, query in zip(action.effects, conditions, strict=True):
                    ways = query.rows(values) if query else [values]
                    changed[effect.adds].extend([ground(effect.atom, way) for way in ways])
        if first is None:
            return None
        facts, (deletes, adds) = self.store.facts, changed
        added = tuple(dict.fromkeys(one for one in adds if one not in facts))
        deleted = tuple(dict.fromkeys(one for one in deletes if one in facts and one not in adds))
        return Transition(state, move, self.store.step(deleted, added), *first, added, deleted)

    def reasons(self, atom: Atom) -> Iterator[Sequence[Condition]]:
        """For a view that holds now, the conditions of each way in which it does."""
        for _, parts in unfolded([atom], self.views):
            for values in Query(self, parts).rows({}):
                yield [bound(part, values) for part in parts]
