"""Orders conditions by their threats: one that would block the way to another comes after it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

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
        self._users: defaultdict[Term, set[Term]] = defaultdict(set)
        for condition in conditions if conditions[1:] else ():
            for part in plan.support(condition):
                self._users[part].add(condition)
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
        """Whether every way to restore the condition makes the goal false."""
        clash = self._invariants.clash
        return all(
            goal[-1] in way.deletes or any(clash(goal, other) for other in way.conditions)
            for way in self._plan.achievers.of(condition, self._plan.state)
        )

    def blocked(self, condition: Term) -> set[Term]:
        """The others that could not be achieved while it held."""
        users = (self._users[part] for part in self._excluded[condition])
        return set[Term]().union(*users) - {condition}

    def first_needs(self, condition: Term) -> list[Term]:
        """The steps toward those others that it would rule out, nearest first."""
        plan, excluded = self._plan, set(self._excluded[condition])
        steps = {
            part
            for other in self.blocked(condition)
            for part in plan.support(other)
            if part in plan.best and plan.best[part].move is not None
            if not excluded.isdisjoint(plan.parts(plan.best[part].conditions))
        }
        return sorted(steps, key=lambda part: (plan.cost(part), str(part)))
