"""`plan`, `plans` and `Planning`, for a domain of either kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypedDict, Unpack, overload

from htnggp.budget import Budget, Check, Progress, Signal
from htnggp.errors import InputError, LimitError
from htnggp.htn.domain_problem import DomainProblem
from htnggp.htn.problems import PlanningProblem
from htnggp.htn.python_problem import PythonProblem
from htnggp.htn.racing import Entrant
from htnggp.htn.searches import Planner
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan, Stats
from htnggp.model.python_plan import PythonPlan
from htnggp.slices import Slices, check_slice
from htnggp.worlds.snapshots import StateSnapshot


class Limits(TypedDict, total=False):
    time: float | None
    states: int | None
    memory: int | None
    cancel: Signal | None


class Options(Limits, total=False):
    optimal: bool
    on_progress: Callable[[Progress], object] | None


def problem_for(
    domain: Any, problem: Any, tasks: Sequence[Any] | None, check: Check
) -> PlanningProblem:
    """A `Domain` takes a `Problem`. One in Python takes a state, and `tasks`."""
    if not isinstance(domain, Domain):
        return PythonProblem(domain, problem, tasks)
    if tasks is not None:
        raise InputError("a `Domain` takes its tasks in its `Problem`", "leave `tasks=` out")
    return refusing_bare_goal(DomainProblem(domain, problem, check))


def refusing_bare_goal(found: DomainProblem) -> DomainProblem:
    problem = found.situation.problem
    if not problem.tasks and problem.goal and found.lifted.is_short_of_goal():
        raise InputError(
            "the problem has no tasks, so nothing can reach its goal",
            "give it `tasks`, or plan for its goal alone with `htnggp.plan`",
        )
    return found


def unread(budget: Budget, limit: LimitError, problem: Problem) -> Plan:
    """The plan for a problem that a limit came before the reading of."""
    reason = f"{limit} while the problem was read"
    found = Plan._trusted(status="unknown", reason=reason, moves=[], stats=Stats.of(budget))
    return found.model_copy(update={"problem": problem, "version": problem.version})


def decompose(
    budget: Budget,
    domain: Any,
    problem: Any,
    tasks: Sequence[Any] | None = None,
    optimal: bool = False,
    note: Callable[[Planner], object] = id,
) -> Plan:
    try:
        planner = Planner(problem_for(domain, problem, tasks, budget.check_clock), budget)
    except LimitError as limit:
        return unread(budget, limit, problem)
    note(planner)
    return planner.plan(optimal)


@overload
def plan(domain: Domain, problem: Problem, **options: Unpack[Options]) -> Plan: ...


@overload
def plan(
    domain: object, problem: object, *, tasks: Sequence[Any], **options: Unpack[Options]
) -> PythonPlan: ...


def plan(
    domain: Any,
    problem: Any,
    *,
    tasks: Sequence[Any] | None = None,
    optimal: bool = False,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """Decompose the problem's tasks into actions. The limits are those of `htnggp.solve`.

    For a domain in Python, `problem` is the state, and `tasks` the to-do list. Without a plan, the
    status is `unsolvable` or `unknown`, and `reason` says what blocked it. With `optimal`, it goes
    on until a limit is reached or no plan can cost less.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    return decompose(budget, domain, problem, tasks, optimal)


class Planning:
    """The work of one call of `plan`, to be done a slice at a time. It takes the same arguments.

    Only the slices count against `time`. `plan` is None until the work is done.
    """

    def __init__(
        self,
        domain: object,
        problem: object,
        *,
        tasks: Sequence[Any] | None = None,
        optimal: bool = False,
        time: float | None = None,
        states: int | None = None,
        memory: int | None = None,
        cancel: Signal | None = None,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> None:
        self.plan: Plan | None = None
        self._planners: list[Planner] = []
        self._error: Exception | None = None
        budget = Budget(time, states, memory, cancel, on_progress)
        if not isinstance(domain, Domain):  # the caller's state may change before the first slice
            state = (
                problem if isinstance(problem, Problem) else StateSnapshot.of_copy(problem).value
            )
            self._planners.append(Planner(PythonProblem(domain, state, tasks), budget))
            work = partial(self._planners[0].plan, optimal)
        else:
            work = partial(
                decompose, budget, domain, problem, tasks, optimal, self._planners.append
            )
        self._slices = Slices(budget, work)

    def run(self, seconds: float | None = None) -> Plan | None:
        """Plan for about so long, or else to the end. Gives the plan once there is one."""
        check_slice("a slice", seconds)
        if self._error:
            raise self._error
        if self.plan is None:
            try:
                self.plan = self._slices.run(seconds)
            except Exception as error:
                self._error = error
                raise
        return self.plan

    @property
    def first_moves(self) -> list[str]:
        """The moves of the attempt that is under way. The search may yet take them back."""
        if self.plan is not None:
            return self.plan.first_moves or self.plan.moves
        return self._planners[0].first_moves() if self._planners else []


@overload
def plans(domain: Domain, problem: Problem, **limits: Unpack[Limits]) -> Iterator[Plan]: ...


@overload
def plans(
    domain: object, problem: object, *, tasks: Sequence[Any], **limits: Unpack[Limits]
) -> Iterator[PythonPlan]: ...


def plans(
    domain: Any,
    problem: Any,
    *,
    tasks: Sequence[Any] | None = None,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
) -> Iterator[Plan]:
    """Each plan with a different sequence of moves, found only when it is asked for.

    The limits cover all of them, but the clock stops between plans. Reaching a limit raises
    `LimitError`, so the end of the iterator means that there are no more.
    """
    budget = Budget(time, states, memory, cancel)
    return _each_plan(Planner(problem_for(domain, problem, tasks, budget.check_clock), budget))


def _each_plan(planner: Planner) -> Iterator[Plan]:
    search = planner.progression(planner.all_methods(), every_plan=True)
    further = Entrant(search.run(planner.root, planner.start), is_complete=True)
    first: list[str] | None = None
    while derivation := planner.race(planner.entrants() if first is None else [further]):
        found = planner.solved(derivation)
        if found.moves != first:
            first = found.moves[:] if first is None else first
            with planner.budget.aside() as forgive:
                forgive()
                yield found
    if planner.problem.doubt:
        raise LimitError(f"there may be more plans, as {planner.problem.doubt}")
