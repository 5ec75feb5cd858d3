"""The goal agenda: which goals may be worked on now, given the order that was learned.

A goal is *settled* when it holds and all goals before it are settled. It is *open* when it does not
hold and all before it are settled. A method's queries see each open goal as a fact, unless it
is hidden from that method.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from htnggp.classical.conditions import (
    Atom,
    Condition,
    atom_of,
    bound,
    conjuncts,
    kind_of,
    opposite,
    read_condition,
)
from htnggp.classical.queries import Query
from htnggp.classical.world import ClassicalWorld, Transition
from htnggp.logic.formulas import read_formula
from htnggp.logic.graphs import components
from htnggp.logic.terms import parse_term
from htnggp.model.library import GoalOrder
from htnggp.worlds.store import Store

_OPEN, _GOAL = "open", "goal"

Pair = tuple[Condition, Condition]


def is_open(goal: Condition, method: str) -> Atom:
    return f"{_OPEN} {kind_of(goal)} for {method}", *atom_of(goal)[1:]


def is_goal(goal: Condition) -> Atom:
    return f"{_GOAL} {kind_of(goal)}", *atom_of(goal)[1:]


class Goals:
    """Keeps the agenda in step with one play, from `reset` on.

    Obstacles that were `promoted` are open too, until they are first achieved.
    """

    def __init__(self, world: ClassicalWorld) -> None:
        self._world = world
        self.all = dict.fromkeys(world.problem.goals)
        self._facts = world.derived[_OPEN] = Store(())
        world.derived[_GOAL] = Store(map(is_goal, self.all))
        self.open: dict[Condition, None] = {}
        self.settled: set[Condition] = set()
        self.promoted: set[Condition] = set()
        self._removed: set[Condition] = set()  # the obstacles that have been achieved
        self._methods: Mapping[str, Collection[str]] = {}  # their names, for each kind of goal
        self._later: dict[Condition, list[Condition]] = {}
        self._waits: dict[Condition, int] = {}  # for so many earlier goals

    def pairs(self, order: GoalOrder) -> Iterator[Pair]:
        """Each goal that the order puts before another, with that other."""
        first, then = (read_condition(parse_term(text)) for text in (order.first, order.then))
        link = conjuncts(read_condition(read_formula(order.precondition)))
        for row in Query(self._world, [is_goal(first), is_goal(then), *link]).rows({}):
            yield bound(first, row), bound(then, row)

    def reset(
        self, pairs: Sequence[Pair], start: int, methods: Mapping[str, Collection[str]]
    ) -> None:
        """Begin a play by these methods for each kind of goal. Pairs on a cycle order nothing."""
        later = defaultdict(list)
        for first, then in dict.fromkeys(pairs):
            later[first].append(then)
        groups = components(list(later), lambda goal: later.get(goal, ()))
        group_of = {goal: number for number, group in enumerate(groups) for goal in group}
        self._later = {
            goal: [one for one in own if group_of[one] != group_of[goal]]
            for goal, own in later.items()
        }
        self._waits = dict.fromkeys(self.all, 0)
        for own in self._later.values():
            for goal in own:
                self._waits[goal] += 1
        for goal in list(self.open):
            self._mark(goal, False)
        self._methods = methods
        self.settled, self.promoted, self._removed = set(), set(), set()
        self._world.visit(start)
        self._review(self.all)

    @property
    def are_met(self) -> bool:
        return len(self.settled) == len(self.all)

    @property
    def progress(self) -> int:
        return len(self.settled) + len(self._removed)

    def promote(self, obstacle: Condition) -> None:
        self.promoted.add(obstacle)
        self._mark(obstacle, True)

    def follow(self, transitions: Sequence[Transition]) -> None:
        """Take account of moves that are now part of the play."""
        self._world.visit(transitions[-1].after)
        for literal in (literal for one in transitions for literal in one.made_true()):
            if literal in self.promoted:
                self.promoted.remove(literal)
                self._removed.add(literal)
                self._mark(literal, False)
        self._review(self._touched(transitions))

    @contextmanager
    def after(self, transitions: Sequence[Transition]) -> Iterator[None]:
        """Shows the world and the goals as they would be after the moves."""
        self._world.visit(transitions[-1].after)
        self._review(self._touched(transitions))
        yield
        self._world.visit(transitions[0].before)
        self._review(self._touched(transitions))

    def _touched(self, transitions: Sequence[Transition]) -> list[Condition]:
        changed = (literal for one in transitions for literal in one.made_true())
        return [one for own in changed for one in (own, opposite(own)) if one in self.all]

    def _review(self, goals: Iterable[Condition]) -> None:
        pending = list(goals)[::-1]
        while pending:
            goal = pending.pop()
            is_due, holds = not self._waits[goal], self._world.is_true(goal)
            self._mark(goal, (is_due and not holds) or goal in self.promoted)
            if (is_due and holds) != (goal in self.settled):
                self.settled ^= {goal}
                for other in self._later.get(goal, ()):
                    self._waits[other] += -1 if goal in self.settled else 1
                    pending.append(other)

    def _mark(self, goal: Condition, opens: bool) -> None:
        if opens == (goal in self.open):
            return
        if opens:
            self.open[goal] = None
            self.show(goal)
        else:
            del self.open[goal]
            self.hide(goal, self._methods.get(kind_of(goal), ()))

    def hide(self, goal: Condition, methods: Iterable[str]) -> None:
        self._facts.visit(self._facts.step([is_open(goal, one) for one in methods], ()))

    def show(self, goal: Condition) -> None:
        """Lets all its methods see the goal, if it is open."""
        if goal in self.open:
            facts = [is_open(goal, one) for one in self._methods.get(kind_of(goal), ())]
            self._facts.visit(self._facts.step((), facts))
