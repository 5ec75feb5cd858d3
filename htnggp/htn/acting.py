"""The acting loop: act, observe, and repair the plan when the world disagrees with it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Generic, TypeVar, overload

from htnggp.budget import Budget
from htnggp.errors import IllegalMoveError, InputError, NoPlanError
from htnggp.htn.beliefs import WHERE, Belief, Changes, Prediction, Request
from htnggp.htn.fact_beliefs import sentences
from htnggp.htn.python_problem import PythonProblem
from htnggp.htn.restrictions import WAITING, is_banned
from htnggp.logic.terms import Term, name_of
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan
from htnggp.model.situation import Situation
from htnggp.model.tasks import GivenTerm, GivenTerms
from htnggp.slices import Slices, check_slice

Action = TypeVar("Action")
OwnState = TypeVar("OwnState")


@overload
def next_state(
    domain: Domain, problem: Problem, state: GivenTerms, action: GivenTerm
) -> frozenset[str]: ...


@overload
def next_state(domain: object, problem: None, state: OwnState, action: Any) -> OwnState: ...


def next_state(domain: Any, problem: Any, state: Any, action: Any) -> Any:
    """The state after an action, by the domain's own operators. It can stand in for a world.

    A domain in Python needs no `problem`.
    """
    if not isinstance(domain, Domain):
        own = PythonProblem(domain, state, [])
        task = own.item(action)
        if not own.world.is_primitive(task) or (after := own.world.apply(own.start, task)) is None:
            raise IllegalMoveError(f"{own.write(task)} does not apply")
        return after.value
    if not isinstance(action, str | tuple):
        raise InputError(f"an action must be KIF text or a tuple, not {action!r}")
    now = problem._starting_from(state) if isinstance(problem, Problem) else problem
    return Situation(domain, now).after(sentences([action], "an action"))


@dataclass
class _Attempt:
    """An action that was handed out. `has_worked` is set if the caller said how it went."""

    move: Term
    prediction: Prediction | None
    has_worked: bool | None = None


class ActingLoop(Generic[Action]):
    """Plans once, hands out one action at a time, and repairs when the state is not as expected.

    `plan` is the current plan, of which `executed` moves were handed out. `repairs` counts the
    times that it was mended. `finished` is true once a step has found nothing left to do.
    """

    def __init__(
        self,
        belief: Belief,
        budget: Callable[[], Budget],
        optimal: bool,
        interrupt: bool,
        retries: int | None,
        frame: float | None,
    ) -> None:
        budget()  # bad limits are refused now, and not at the first action
        check_slice("frame", frame)
        if retries is not None and not (isinstance(retries, int) and retries >= 0):
            raise InputError(f"retries must be a whole number from 0, not {retries!r}")
        self.plan: Plan | None = None
        self.executed = 0
        self.repairs = 0
        self.finished = False
        self._belief, self._budget = belief, budget
        self._optimal, self._interrupt = optimal, interrupt
        self._retries, self._frame = retries, frame
        self._bans: dict[Term, None] = {}
        self._sensed: set[Term] = set()
        self._attempt: _Attempt | None = None
        self._failures: tuple[Term | None, int] = None, 0  # of one move, in a row
        self._changes: Changes = set()  # since the last step
        self._surprises: Changes = set()  # how the state differs from what the plan expects
        self._must_plan = True
        self._planning: tuple[Slices[Plan], Changes] | None = None  # and the surprises it is for

    def step(
        self,
        state: Any = None,
        *,
        added: GivenTerms | None = None,
        removed: GivenTerms | None = None,
    ) -> Action | None:
        """The next action. None if it has `finished`, or needs another `frame` to plan.

        Give the whole `state`, or the facts that were `added` and `removed` since the last step.
        With neither, the last action is taken to have worked. Raises `NoPlanError` if there is no
        way on; the old plan stays, so a later call may succeed.
        """
        return self._step(state, added, removed, self._frame)

    def succeeded(self) -> None:
        """Report that the last action had its effects, so that they need not be passed."""
        self._verdict(True)
        self._changes ^= self._belief.assume()

    def failed(self) -> None:
        """Report that the last action failed. It is tried `retries` more times, and then banned."""
        self._count_failure(self._verdict(False))

    def ban(self, action: Any) -> None:
        """Plan without an action until it is unbanned. A variable in it stands for any object."""
        self._ban(self._belief.read_ban(action))

    def unban(self, action: Any = None) -> None:
        """Allow an action again, or else all of them."""
        given = None if action is None else [self._belief.read_ban(action)]
        for ban in [one for one in self._bans if given is None or is_banned(_move(one), given)]:
            del self._bans[ban]

    @property
    def banned(self) -> list[str]:
        return [self._belief.write_ban(_move(ban)) for ban in self._bans]

    def replan(self) -> None:
        """Check the plan at the next step, as if the state had changed."""
        self._stop_planning()
        self._must_plan, self.finished = True, False

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no planning under way, and begins that again."""
        surprises = self._surprises ^ (self._planning[1] if self._planning else set())
        return {**vars(self), "_planning": None, "_surprises": surprises}

    def _start_over(self) -> None:
        self.replan()
        self.plan, self.executed = None, 0

    def _verdict(self, has_worked: bool) -> _Attempt:
        if self._attempt is None or self._attempt.has_worked is not None:
            raise InputError(
                "no action waits for a report", "report on each one once, after `step`"
            )
        self._attempt.has_worked = has_worked
        return self._attempt

    def _ban(self, ban: Term) -> None:
        self._bans[ban] = None
        steps = range(max(0, self.executed - 1), len(self.plan.moves)) if self.plan else ()
        left = (self._belief.identity(self.plan, step) for step in steps if self.plan)
        if self._planning or any(is_banned(move, [_move(ban)]) for move in left):
            self.replan()

    def _step(self, state: Any, added: Any, removed: Any, frame: float | None) -> Action | None:
        if state is not None:
            self._changes ^= self._belief.observe(state)
        if added is not None or removed is not None:
            self._changes ^= self._belief.change(added or (), removed or ())
        elif state is None and self._attempt and self._attempt.has_worked is None:
            self.succeeded()
        self._take_stock()
        self.finished = bool(self._belief.is_over())
        while not self.finished:
            is_new = bool(self._planning or self._must_plan or self._surprises)
            if is_new and not self._plan(frame):
                return None
            assert self.plan is not None
            prediction = None
            if has_move := self.executed < len(self.plan.moves):
                prediction = self._belief.predict(self.plan, self.executed)
            # A plan that took several frames is used at once if it can be, and mended a step later.
            if prediction or (has_move and is_new and not self._surprises):
                return self._hand_out(self.plan, prediction)
            if has_move or (self._belief.is_over() is False and (self._surprises or not is_new)):
                self._must_plan = True
                if is_new and frame is not None:
                    return None
            elif self._belief.is_over() is False:
                raise NoPlanError(self.plan.reason)
            else:
                self.finished = True
        return None

    def _hand_out(self, plan: Plan, prediction: Prediction | None) -> Action:
        action: Action = self._belief.action(plan, self.executed)
        self._attempt = _Attempt(self._belief.identity(plan, self.executed), prediction)
        self.executed += 1
        return action

    def _take_stock(self) -> None:
        """Judge the last action, and note what else has changed."""
        attempt, changes = self._attempt, self._changes
        self._attempt, self._changes = None, set()
        self._surprises ^= changes
        if attempt is None:
            return
        prediction = attempt.prediction or Prediction(set())
        if attempt.has_worked is False:
            self.executed = max(0, self.executed - 1)
            return
        if attempt.has_worked is None and prediction.is_unmet(changes):
            self.executed = max(0, self.executed - 1)
            self._count_failure(attempt)
            return
        self._surprises ^= prediction.changes
        self._failures = None, 0
        has_sensed = name_of(attempt.move) in self._belief.senses()
        self._sensed = self._sensed | {attempt.move} if has_sensed else set()
        self._must_plan |= has_sensed or attempt.prediction is None

    def _count_failure(self, attempt: _Attempt) -> None:
        count = 1 + (self._failures[1] if self._failures[0] == attempt.move else 0)
        self._failures = attempt.move, count
        # An action that has shown no effect yet may only be slow.
        by_default = 0 if attempt.has_worked is False else inf
        if count > (by_default if self._retries is None else self._retries):
            self._failures = None, 0
            self._ban(self._belief.failure_ban(attempt.move))

    def _stop_planning(self) -> None:
        if self._planning:
            self._surprises ^= self._planning[1]
        self._planning = None

    def _plan(self, frame: float | None) -> bool:
        """Plan for one frame. Returns whether there is now a new plan."""
        if self._planning is None:
            budget, bans = self._budget(), list(self._bans)
            options = self._optimal, self._interrupt
            request = Request(budget, self.plan, self.executed, bans, set(self._sensed), *options)
            self._planning = Slices(budget, self._belief.planning(request)), self._surprises
            self._surprises = set()
        try:
            found = self._planning[0].run(frame)
            if found is None:
                return False
            if found.status in ("unknown", "unsolvable"):
                banned = f"; banned: {' '.join(self.banned)}" if self._bans else ""
                raise NoPlanError(f"{found.reason}{banned}")
        except BaseException:
            self._stop_planning()
            raise
        self.repairs += self.plan is not None and self.plan.reason != WAITING
        self.plan, self.executed, self._planning, self._must_plan = found, 0, None, False
        return True


def _move(ban: Term) -> Term:
    return ban[1] if name_of(ban) == WHERE else ban
