"""The acting loop: act, observe, and repair the plan when the world disagrees with it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from htnggp.budget import Budget, Signal
from htnggp.errors import InputError, NoPlanError
from htnggp.htn.planning import plan
from htnggp.htn.repairing import repair
from htnggp.logic.terms import Term, parse_term
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan
from htnggp.model.situation import Situation
from htnggp.model.tasks import TaskNetwork


def next_state(
    domain: Domain, problem: Problem, state: Iterable[str], action: str
) -> frozenset[str]:
    """The facts after an action, by the domain's own operators. It can stand in for a world."""
    if not isinstance(action, str | tuple):
        raise InputError(f"an action must be KIF text or a tuple, not {action!r}")
    now = problem._starting_from(state)
    return Situation(domain, now).after(TaskNetwork(subtasks=(action,)).subtasks)


class Actor:
    """Plans once, then repairs. The limits are those of `plan`, for each call that has to plan.

    `plan` is the current plan, of which `executed` moves were handed out.
    `repairs` counts the times that it was mended.
    """

    def __init__(
        self,
        domain: Domain,
        problem: Problem,
        *,
        time: float | None = None,
        states: int | None = None,
        memory: int | None = None,
        cancel: Signal | None = None,
    ) -> None:
        self.plan: Plan | None = None
        self.executed = 0
        self.repairs = 0
        self._domain = domain
        self._situation = Situation(domain, problem)
        self._expected: set[Term] = set()
        self._before: set[Term] | None = None
        self._limits: dict[str, Any] = {
            "time": time,
            "states": states,
            "memory": memory,
            "cancel": cancel,
        }
        Budget(**self._limits)  # bad limits are refused now, and not at the first action

    def act(self, state: Iterable[str]) -> str | None:
        """The next action, given all the facts that now hold; None when the tasks are done.

        Raises `NoPlanError` if there is no way on. The old plan stays, so a later call may succeed.
        """
        observed = self._situation.problem._starting_from(state)
        facts = set(map(parse_term, observed.state))
        if facts == self._before != self._expected:  # the last action did nothing: try it again
            self.executed, self._expected = self.executed - 1, facts
        elif self.plan is None or facts != self._expected:
            if self.plan is None:
                found = plan(self._domain, observed, **self._limits)
            else:
                found = repair(
                    self._domain,
                    self.plan,
                    state=observed.state,
                    executed=self.executed,
                    **self._limits,
                )
            if found.status != "solved" or found.problem is None:
                raise NoPlanError(found.reason)
            self.repairs += self.plan is not None
            self.plan, self.executed, self._expected = found, 0, facts
            self._situation = Situation(self._domain, found.problem)
        self._before = None
        if self.plan is None or self.executed == len(self.plan.moves):
            return None
        self._before = set(facts)
        action = self.plan.moves[self.executed]
        self._situation.apply(self._expected, parse_term(action))
        self.executed += 1
        return action
