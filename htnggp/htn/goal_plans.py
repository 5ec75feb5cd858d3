"""Checks a plan for a classical problem, which has a goal and no tasks.

Any actions that reach the goal are a plan. A tree over them has no methods to conform to, so it is
held to what it says: its constraints, and the condition of each `achieve` and `go-to`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from htnggp.errors import IllegalMoveError, InputError, InvalidPlanError
from htnggp.htn.verification import Demand, check_shape, demands
from htnggp.logic.formulas import leaves
from htnggp.logic.terms import Term, format_term, name_of, parse_term, signature
from htnggp.model.situation import Situation
from htnggp.model.tree import Node, Tree

_ANY = "any fact"
_PROMISING = (("achieve", 1), ("go-to", 1))


def check_goal_plan(situation: Situation, tree: Tree | None, moves: Sequence[str]) -> None:
    """Raise `InvalidPlanError` at the first fault. It takes time in proportion to the plan."""
    starting: defaultdict[int, list[Demand]] = defaultdict(list)
    if tree is not None:
        check_shape(tree, moves)
        for demand in demands(tree, _promise):
            starting[demand.first].append(demand)
    replay = _Replay(situation, moves)
    for done in range(len(moves) + 1):
        if done:
            replay.step()
        for demand in starting.pop(done, ()):
            replay.begin(demand)
    goal = parse_term(situation.problem.goal or "and")
    if unmet := situation.first_false(replay.facts, [goal]):
        raise InvalidPlanError(f"the goal {format_term(unmet)} is false after the last move")


def _promise(node: Node) -> str | None:
    """The condition that a task's own name says is true after it."""
    task = parse_term(node.task)
    return format_term(task[1]) if node.step is None and signature(task) in _PROMISING else None


class _Replay:
    """Plays the moves. A protected condition is tested again only when a fact in it changes."""

    def __init__(self, situation: Situation, moves: Sequence[str]) -> None:
        self.facts = situation.start()
        self._situation, self._moves = situation, moves
        self._done = 0
        self._condition = cache(self._read)
        # For a fact, or a predicate under a quantifier: the longest demand for each condition.
        self._watching: defaultdict[Term, dict[str, Demand]] = defaultdict(dict)

    def _read(self, text: str) -> Term:
        condition = parse_term(text)
        self._situation.vocabulary.check_condition(condition)
        return condition

    def begin(self, demand: Demand) -> None:
        self._test(demand)
        if demand.last > demand.first:
            text = demand.constraint.literal
            for atom, quantified in leaves(self._condition(text)):
                key = name_of(atom) if quantified else atom
                watchers = self._watching[
                    _ANY if self._situation.numerics.is_computed(atom) else key
                ]
                if watchers.setdefault(text, demand).last < demand.last:
                    watchers[text] = demand

    def step(self) -> None:
        try:
            action = parse_term(self._moves[self._done])
            deleted, added = self._situation.effects(self.facts, action)
        except (IllegalMoveError, InputError) as error:
            raise InvalidPlanError(f"move {self._done + 1}: {error}") from error
        self.facts.difference_update(deleted)
        self.facts.update(added)
        self._done += 1
        self._test_again([*deleted, *added])

    def _test_again(self, changed: Iterable[Term]) -> None:
        for key in dict.fromkeys(key for fact in changed for key in (fact, name_of(fact), _ANY)):
            watchers = self._watching.get(key, {})
            for text, demand in list(watchers.items()):
                if demand.last < self._done:
                    del watchers[text]
                else:
                    self._test(demand)

    def _test(self, demand: Demand) -> None:
        _, _, node, constraint = demand
        subject = f"the {constraint.kind}-constraint of node {node.id}, {node.task},"
        try:
            condition = self._condition(constraint.literal)
        except InputError as error:
            raise InvalidPlanError(f"{subject} cannot be read: {error}") from error
        if not self._situation.holds(self.facts, condition):
            done = self._done
            when = f"after move {done}, {self._moves[done - 1]}" if done else "at the start"
            raise InvalidPlanError(f"{subject} fails: {constraint.literal} is false {when}")
