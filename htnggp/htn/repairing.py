"""`repair`: mend a plan for the state that was observed, keeping all that still holds."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import pairwise, takewhile
from typing import Any, Unpack, overload

from htnggp.budget import Budget, Progress, Signal
from htnggp.errors import InputError, LimitError
from htnggp.htn.conformance import problem_of
from htnggp.htn.derivations import Instances, Refiner, ask
from htnggp.htn.domain_problem import DomainProblem
from htnggp.htn.planning import Options, refusing_bare_goal, unread
from htnggp.htn.progression import ProgressionSearch
from htnggp.htn.python_plans import python_problem_of, state_after
from htnggp.htn.racing import Entrant
from htnggp.htn.replaying import (
    UNPLANNED,
    InOldOrder,
    OldPlan,
    OldTask,
    Replayed,
    ReplayWorld,
    change_of,
    unwrapped,
)
from htnggp.htn.restrictions import UNKNOWN
from htnggp.htn.searches import HEAD_START, Planner
from htnggp.htn.verification import check_shape, demands
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan
from htnggp.model.python_plan import PythonPlan
from htnggp.model.situation import Situation
from htnggp.model.tasks import GivenTerms

_STEPS_PER_OLD_TASK = 10


@overload
def repair(  # type: ignore[overload-overlap]
    domain: Domain,
    plan: Plan,
    *,
    state: GivenTerms | None = None,
    executed: int = 0,
    **options: Unpack[Options],
) -> Plan: ...


@overload
def repair(
    domain: object,
    plan: Plan,
    *,
    state: object = None,
    executed: int = 0,
    **options: Unpack[Options],
) -> PythonPlan: ...


def repair(
    domain: Any,
    plan: Plan,
    *,
    state: Any = None,
    executed: int = 0,
    optimal: bool = False,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """A plan for what is left to do, after `executed` moves, now that just the facts `state` hold.

    Its moves start from that state. `state` defaults to the one that the plan expects. Each node's
    `change` says whether it was kept, repaired or added. For a domain in Python, `state` is one of
    its states. With `optimal`, what is left is made as cheap as can be, and less may be kept.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    if not isinstance(domain, Domain):
        found = python_problem_of(domain, plan, state)
        check_repairable(plan, executed)
        if state is None:
            found.restart(state_after(found, plan, executed))
        return Repair(Planner(found, budget), plan, executed).run(optimal)
    problem = problem_of(plan)
    check_repairable(plan, executed)
    try:
        now = observed_problem(
            Situation(domain, problem, budget.check_clock), plan, state, executed
        )
        lifted = refusing_bare_goal(DomainProblem(domain, now, budget.check_clock))
    except LimitError as limit:
        return unread(budget, limit, problem)
    return Repair(Planner(lifted, budget), plan, executed, now.goal is not None).run(optimal)


def check_repairable(plan: Plan, executed: int) -> None:
    if plan.tree is None:
        raise InputError(f"there is no plan to repair: its status is {plan.status}")
    if not isinstance(executed, int) or not 0 <= executed <= len(plan.moves):
        raise InputError(
            f"executed must be a whole number from 0 to {len(plan.moves)}, not {executed!r}"
        )
    check_shape(plan.tree, plan.moves)
    demands(plan.tree)


def observed_problem(
    before: Situation, plan: Plan, state: GivenTerms | None, executed: int
) -> Problem:
    """The problem from the present state. It keeps the old objects, which old tasks may name."""
    observed = before.after(plan.moves[:executed]) if state is None else state
    constants = before.domain.constants
    objects = {name: kind for name, kind in before.objects.items() if name not in constants}
    return before.problem.model_copy(update={"objects": objects})._starting_from(observed)


class _Afresh(Refiner):
    """Has each remaining subtask of the root planned anew.

    A begun task may also go on with its own remaining subtasks, so it offers every repair.
    If the problem has a goal, and so a test of success, finished tasks may be done again too.
    """

    origin = None

    def __init__(self, methods: Refiner, root: OldTask, may_start_over: bool) -> None:
        self._methods = methods
        self._root = root
        self._may_start_over = may_start_over

    def refine(self, state: Any, task: Any, protected: Collection[Any]) -> Instances:
        if isinstance(task, OldTask) and task.is_begun:
            yield Replayed.of(task, [old if old.is_begun else old.task for old in task.children])
        if task is not self._root or self._may_start_over or not task.is_begun:
            yield from ask([self._methods], state, unwrapped(task), protected)


class Repair:
    """With `interrupts`, a method that is listed before the one in use takes over if it can."""

    def __init__(
        self,
        planner: Planner,
        plan: Plan,
        executed: int,
        has_goal: bool = False,
        interrupts: bool = False,
        checks_last: bool = False,
    ) -> None:
        self._planner, self._problem = planner, planner.problem
        self._interrupts = interrupts
        self._old_tasks = planner.problem.old_tasks(plan, executed, checks_last)
        self._was_interleaved = any(
            earlier.extent[1] > later.extent[0]
            for old in self._old_tasks
            for earlier, later in pairwise(old.children)
        )
        planner.root = root = self._old_tasks[-1]
        planner.world = ReplayWorld(planner.world)
        planner.adapt = lambda methods: _Afresh(methods, root, has_goal)
        effort = planner.effort
        planner.effort = lambda task: task.work if isinstance(task, OldTask) else effort(task)

    def _still_applies(self, state: Any, old: OldTask) -> bool:
        if state is UNKNOWN:
            return True
        return old.node.method != UNPLANNED and self._problem.still_applies(state, old)

    def _more_urgent(self, old: OldTask) -> Collection[str | None]:
        if not self._interrupts or old.parent is None:
            return ()
        return set(
            takewhile(lambda name: name != old.node.method, self._problem.method_names(old.task))
        )

    def _old_plan(self, world: ReplayWorld, interleave: bool) -> OldPlan:
        chain = [self._planner.methods(interleave)]
        return OldPlan(world, self._old_tasks, chain, self._still_applies, self._more_urgent)

    def _entrants(self) -> list[Entrant]:
        """Keeping the old tree has a head start; only planning afresh can prove that all fails."""
        planner, problem, world = self._planner, self._problem, self._planner.world
        assert isinstance(world, ReplayWorld)
        lead = HEAD_START + _STEPS_PER_OLD_TASK * len(self._old_tasks)
        in_blocks = problem.decomposition(world, self._old_plan(world, False))
        steps = in_blocks.run(planner.root, planner.start)
        entrants = [Entrant(steps, False, handicap=lead * self._was_interleaved)]
        planner.replays.append(in_blocks)
        if not problem.is_totally_ordered:
            world = InOldOrder(world)
            chain = [self._old_plan(world, True)]
            search = ProgressionSearch(world, chain, planner.effort, priced=problem.has_costs)
            steps = search.run(planner.root, (planner.start, 0))
            entrants.append(Entrant(steps, False, handicap=lead * (not self._was_interleaved)))
            planner.replays.append(search)
        afresh = planner.entrants()
        for entrant in afresh:
            entrant.handicap += 2 * lead
        return [*entrants, *afresh]

    def run(self, optimal: bool = False) -> Plan:
        return self._planner.plan(optimal, self._entrants(), change_of)
