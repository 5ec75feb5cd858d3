"""`Actor`: the acting loop for a domain of any kind."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError
from htnggp.htn.acting import ActingLoop
from htnggp.htn.beliefs import Belief, PythonBelief, Request
from htnggp.htn.conformance import problem_of
from htnggp.htn.fact_beliefs import FactBelief
from htnggp.htn.python_plans import python_problem_of
from htnggp.htn.repairing import check_repairable
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan
from htnggp.model.python_plan import whole_values

if TYPE_CHECKING:
    from htnggp.learning.library import Library


class Actor(ActingLoop[Any]):
    """Acts on a problem, or on a plan that was made for one. Its options are those of `Agent`.

    For a domain in Python, `problem` is the state, and `tasks` the to-do list. The limits are those
    of `plan`, for each time that it has to plan. A `library` serves a goal with no tasks.
    """

    def __init__(
        self,
        domain: object,
        problem: object,
        *,
        tasks: Sequence[Any] | None = None,
        library: Library | None = None,
        optimal: bool = False,
        interrupt: bool = False,
        retries: int | None = None,
        frame: float | None = None,
        time: float | None = None,
        states: int | None = None,
        memory: int | None = None,
        seed: int = 0,
        jobs: int = 1,
        cancel: Signal | None = None,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> None:
        check_seed_and_jobs(seed, jobs)
        budget = partial(Budget, time, states, memory, cancel, on_progress)
        belief = _belief(domain, problem, tasks, library)
        super().__init__(belief, budget, optimal, interrupt, retries, frame)
        if isinstance(problem, Plan):
            check_repairable(problem, 0)
            self.plan, self._must_plan = problem, False

    def act(self, state: Any) -> Any:
        """As `step`, but it plans to the end. So None always means that it has finished."""
        return self._step(state, None, None, None)

    def assign(self, tasks: Any) -> None:
        """Drop the plan, and take up these tasks from the present state."""
        self._stop_planning()
        self._belief.assign(tasks)
        self._start_over()


def _belief(domain: Any, problem: Any, tasks: Any, library: Library | None) -> Belief:
    plan = problem if isinstance(problem, Plan) else None
    if isinstance(domain, Domain):
        problem = problem_of(plan) if plan else problem
        if tasks is not None:
            raise InputError("a `Domain` takes its tasks in its `Problem`", "leave `tasks=` out")
        if isinstance(problem, Problem) and problem._is_classical():
            return _GoalBelief(domain, problem, library)
    if library is not None:
        cause = "a library's methods are for a problem with a goal and no tasks"
        raise InputError(cause, "this one is planned by its domain's methods, so leave it out")
    if isinstance(domain, Domain):
        return FactBelief(domain, problem)
    if plan:
        whole_values(plan)
    return PythonBelief(
        domain, python_problem_of(domain, plan).start.value if plan else problem, tasks
    )


class _GoalBelief(FactBelief):
    """For a problem with a goal and no tasks."""

    def __init__(self, domain: Domain, problem: Problem, library: Library | None) -> None:
        super().__init__(domain, problem)
        self._library = library

    def planning(self, request: Request) -> Callable[[], Plan]:
        return partial(self._plan_for_goal, self.problem_now(), request)

    def _plan_for_goal(self, problem: Problem, request: Request) -> Plan:
        # These load far more than a domain with methods needs.
        from htnggp.planner.bans import domain_without
        from htnggp.planner.domains import plan_within
        from htnggp.planner.goal_repair import repair_goal_plan

        budget, domain = request.budget, domain_without(self._domain, request.bans)
        if request.is_afresh:
            return plan_within(budget, domain, problem, self._library, True, request.optimal)
        assert request.plan is not None
        return repair_goal_plan(
            budget, domain, request.plan, problem, request.executed, self._library
        )

    def assign(self, tasks: Any) -> None:
        Belief.assign(self, tasks)

    def senses(self) -> Collection[str]:
        return ()
