"""Orders conditions by their threats: one that would block the way to another comes after it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from htnggp.analysis.invariants import StateVariable
from htnggp.formats.gdl.keywords import TRUE
from htnggp.heuristics.relaxation import RelaxedPlan
from htnggp.logic.clauses import negate
from htnggp.logic.terms import Term, signature


class Threats:
    """What each of the `conditions`, while it held, would take from the others' relaxed plans."""

    def __init__(self, plan: RelaxedPlan, conditions: Sequence[Term]) -> None:
        self._plan = plan
        self._invariants = plan.achievers.model.invariants
        self._users: defaultdict[Term, set[Term]] = defaultdict(set)  # the steps that need a part
        self._served: defaultdict[Term, set[Term]] = defaultdict(set)  # what a step is toward
        for condition in conditions if conditions[1:] else ():
            for step in (condition, *plan.support(condition)):
                self._served[step].add(condition)
        for step in filter(plan.best.__contains__, self._served):
            for part in plan.parts(plan.best[step].conditions):
                self._users[part].add(step)
        self._breakers: defaultdict[Term, list[Term]] = defaultdict(list)
        for step in filter(plan.best.__contains__, self._served):
            for broken in plan.best[step].broken():
                self._breakers[broken].append(step)
        self._values: defaultdict[StateVariable, list[Term]] = defaultdict(list)
        for part in (part for part in self._users if signature(part) == TRUE):
            for variable in self._invariants.variables_of(part[1]):
                self._values[variable].append(part)
        self._excluded = {one: self._excluded_by(one) for one in conditions}

    def _excluded_by(self, condition: Term) -> list[Term]:
        own = self._invariants.variables_of(condition[1]) if signature(condition) == TRUE else ()
        parts = [part for variable in own for part in self._values[variable] if part != condition]
        way = self._plan.best.get(condition)
        lost = [("true", fact) for fact in sorted(way.deletes if way else (), key=str)]
        return [
            part
            for part in (negate(condition), *parts, *lost)
            if self._users[part] - {condition}
            and (part not in lost or self._is_undone(condition, part))
        ]

    def _is_undone(self, goal: Term, condition: Term) -> bool:
        """Whether every way to restore the condition makes the goal false, or needs it already."""
        plan, clash = self._plan, self._invariants.clash

        @cache
        def needs_it(other: Term) -> bool:
            ways = plan.achievers.of(other, plan.state) if plan.cost(other) else ()
            return bool(ways) and all(condition in way.conditions for way in ways)

        return all(
            goal[-1] in way.deletes
            or any(clash(goal, other) or needs_it(other) for other in way.conditions)
            for way in plan.achievers.of(condition, plan.state)
        )

    def _victims(self, condition: Term) -> list[Term]:
        """The conditions whose best way it would rule out, but for those that it brings along."""
        users = [user for part in self._excluded[condition] for user in self._users[part]]
        best, steps = self._plan.best, (condition, *self._plan.support(condition)) if users else ()
        own = {best[step].move for step in steps if step in best} - {None}
        return [
            user
            for user in users
            if user != condition
            and self._served[user] != {condition}
            and best[user].move not in own
        ]

    def rank(self, condition: Term) -> tuple[int, int]:
        """How many of the others it threatens, and how many steps toward them."""
        victims = self._victims(condition)
        direct = sum(not self._can_precede(one, condition) for one in victims)
        return direct + self.is_broken_later(condition), len(victims)

    def _can_precede(self, victim: Term, condition: Term) -> bool:
        """Whether it is only a step, whose result would last through the condition's move."""
        way = self._plan.best.get(condition)
        needs = self._plan.parts(way.conditions) if way else ()
        is_undone = any(self._invariants.clash(victim, need) for need in needs)
        return victim not in self._excluded and not is_undone

    def is_broken_later(self, condition: Term) -> bool:
        """Whether the way to another condition would make it false again."""
        return any(self._served[step] != {condition} for step in self._breakers[condition])

    def first_need(self, condition: Term) -> Term | None:
        """The nearest step toward another condition that this one would rule out."""
        steps = [one for one in self._victims(condition) if self._can_precede(one, condition)]
        return min(steps, key=lambda step: (self._plan.cost(step), str(step)), default=None)
