"""What an actor takes the state to be, and how it plans from there.

A change is any value that is toggled: a fact that came or went, or a variable with its value.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

from htnggp.budget import Budget
from htnggp.errors import InputError
from htnggp.htn.problems import PlanningProblem
from htnggp.htn.python_plans import actions_in
from htnggp.htn.python_problem import PythonProblem
from htnggp.htn.repairing import Repair
from htnggp.htn.restrictions import Restrictions
from htnggp.htn.searches import Planner
from htnggp.logic.terms import Term, format_term, parse_term
from htnggp.model.plan import Plan
from htnggp.worlds.python_world import action_identity, task_text
from htnggp.worlds.snapshots import StateSnapshot
from htnggp.worlds.state_variables import differences, is_quantity

Changes = set[Any]
WHERE = " where"  # `(WHERE move fact ...)` bans a move only in the states that have those facts


class Prediction(NamedTuple):
    """What an action should change. `quantity` gives a change's variable and its number."""

    changes: Changes
    quantity: Callable[[Any], tuple[Any, Any] | None] | None = None

    def is_unmet(self, seen: Changes) -> bool:
        """Whether the action did nothing.

        Numbers count only if nothing else was to change, since a failed move may drain a battery.
        They may be noisy, so one has changed if it is nearer to its new value than to its old.
        """
        quantity = self.quantity or (lambda change: None)
        if signs := {one for one in self.changes if quantity(one) is None}:
            return signs.isdisjoint(seen)
        old, new, now = (
            dict(filter(None, map(quantity, own)))
            for own in (self.changes & seen, self.changes - seen, seen - self.changes)
        )
        return bool(self.changes) and all(
            name in new and name in now and abs(now[name] - value) < abs(now[name] - new[name])
            for name, value in old.items()
        )


class Request(NamedTuple):
    """What to plan: afresh, or else by mending `plan` after so many moves."""

    budget: Budget
    plan: Plan | None
    executed: int
    bans: Collection[Term]
    sensed: Collection[Term]
    optimal: bool
    interrupts: bool

    @property
    def is_afresh(self) -> bool:
        """Whether to keep nothing, where no method is more urgent than another."""
        return self.plan is None or self.optimal or self.interrupts


class Belief(ABC):
    """Each way of changing it returns the changes that matter to a plan."""

    @abstractmethod
    def observe(self, state: Any) -> Changes: ...

    def change(self, added: Any, removed: Any) -> Changes:
        raise InputError("only a state of facts can be changed by facts", "give the whole state")

    @abstractmethod
    def predict(self, plan: Plan, step: int) -> Prediction | None:
        """What a move would change now, or None if it does not apply."""

    @abstractmethod
    def assume(self) -> Changes:
        """Take the latest prediction as what happened."""

    @abstractmethod
    def planning(self, request: Request) -> Callable[[], Plan]:
        """The work of planning from the present state, which later changes must not disturb."""

    @abstractmethod
    def read_ban(self, action: Any) -> Term:
        """An action that the caller gives, as `identity` would give it."""

    def identity(self, plan: Plan, step: int) -> Term:
        """A move as a term, or as a tuple like one, that equals only that of the same move."""
        return parse_term(plan.moves[step])

    def write_ban(self, ban: Any) -> str:
        return format_term(ban)

    def action(self, plan: Plan, step: int) -> Any:
        """A move as the caller takes it."""
        return plan.moves[step]

    def assign(self, tasks: Any) -> None:
        raise InputError("only an `Actor` in a domain with methods has tasks")

    def senses(self) -> Collection[str]:
        return ()

    def is_over(self) -> bool | None:
        """Whether there is nothing more to do, where the state alone can tell."""
        return None

    def failure_ban(self, move: Term) -> Term:
        """What to ban of a move that failed in the present state."""
        return move


def fulfil(problem: PlanningProblem, request: Request, has_goal: bool = False) -> Plan:
    rules = Restrictions(request.bans, problem.senses(), request.sensed)
    planner = Planner(problem, request.budget, rules)
    planner.keeps_urgency = request.interrupts
    if request.plan is None:
        found = planner.plan(request.optimal)
    else:
        repair = Repair(planner, request.plan, request.executed, has_goal, request.interrupts, True)
        found = repair.run(request.optimal)
    if found.status == "unsolvable" and request.sensed:  # what was sensed may yet change
        return fulfil(problem, request._replace(sensed=()), has_goal)
    return found


def _quantity(change: tuple[Any, Any]) -> tuple[Any, Any] | None:
    return change if is_quantity(change[1]) else None


class PythonBelief(Belief):
    """A copy of the caller's own state."""

    def __init__(self, domain: Any, state: Any, tasks: Any) -> None:
        self._problem = PythonProblem(domain, state, [] if tasks is None else tasks)
        self._has_tasks = tasks is not None
        self._state = self._problem.start
        self._expected: tuple[StateSnapshot, Changes] | None = None
        self._actions: tuple[Plan | None, list[Any]] = None, []

    def observe(self, state: Any) -> Changes:
        before, self._state = self._state, StateSnapshot.of_copy(state)
        expected, self._expected = self._expected, None
        if expected and expected[0] == self._state:
            return expected[1]
        return set() if before == self._state else differences(before.value, self._state.value)

    def action(self, plan: Plan, step: int) -> Any:
        if self._actions[0] is not plan:
            self._actions = plan, actions_in(plan)
        return tuple(self._actions[1][step])

    def predict(self, plan: Plan, step: int) -> Prediction | None:
        self._expected = None
        after = self._problem.world.apply(self._state, self._problem.item(self.action(plan, step)))
        if after is None:
            return None
        self._expected = after, differences(self._state.value, after.value)
        return Prediction(self._expected[1], _quantity)

    def assume(self) -> Changes:
        (self._state, changes), self._expected = self._expected or (self._state, set()), None
        return changes

    def planning(self, request: Request) -> Callable[[], Plan]:
        if not self._has_tasks and request.plan is None:
            raise InputError("the actor has no tasks", "give it `tasks=`, or call `assign`")
        self._problem.restart(self._state.value)
        return partial(fulfil, self._problem, request)

    def read_ban(self, action: Any) -> Term:
        item = (action,) if isinstance(action, str) else action
        if not self._problem.world.is_primitive(self._problem.item(item)):
            raise InputError(f"{action!r} is a task, and only an action can be banned")
        ban: Term = action_identity(item)
        return ban

    def identity(self, plan: Plan, step: int) -> Term:
        return self.read_ban(self.action(plan, step))

    def write_ban(self, ban: Any) -> str:
        parts = [ban] if isinstance(ban, str) else ban
        return task_text(tuple(one if isinstance(one, str) else one.value[0] for one in parts))

    def assign(self, tasks: Any) -> None:
        self._problem.assign(tasks)
        self._has_tasks = True

    def senses(self) -> Collection[str]:
        return self._problem.senses()
