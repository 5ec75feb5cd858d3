"""`repair`: mend a plan for the state that was observed, keeping all that still holds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from typing import Any

from htnggp.budget import Budget, Progress, Signal
from htnggp.errors import InputError, LimitError
from htnggp.htn.conformance import problem_of
from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Instances, Refiner, ask
from htnggp.htn.growing import grow_tree
from htnggp.htn.lifted import ROOT_TASK, START
from htnggp.htn.planning import HEAD_START, Planner, collector_paused
from htnggp.htn.progression import ProgressionSearch
from htnggp.htn.racing import Entrant, race
from htnggp.htn.replaying import (
    InOldOrder,
    OldPlan,
    OldTask,
    Replayed,
    ReplayWorld,
    change_of,
    remainder,
    unwrapped,
)
from htnggp.htn.verification import check_shape, demands
from htnggp.model.domain import Domain
from htnggp.model.plan import Plan
from htnggp.model.situation import Situation
from htnggp.model.tree import Tree

_STEPS_PER_OLD_TASK = 10


def repair(
    domain: Domain,
    plan: Plan,
    *,
    state: Iterable[str] | None = None,
    executed: int = 0,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """A plan for what is left to do, after `executed` moves, now that just the facts `state` hold.

    Its moves start from that state. `state` defaults to the one that the plan expects. Each node's
    `change` says whether it was kept, repaired or added.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    problem, tree = problem_of(plan), plan.tree
    if tree is None:
        raise InputError(f"there is no plan to repair: its status is {plan.status}")
    if not isinstance(executed, int) or not 0 <= executed <= len(plan.moves):
        raise InputError(
            f"executed must be a whole number from 0 to {len(plan.moves)}, not {executed!r}"
        )
    check_shape(tree, plan.moves)
    demands(tree)
    before = Situation(domain, problem)
    observed = before.after(plan.moves[:executed]) if state is None else state
    objects = {name: kind for name, kind in before.objects.items() if name not in domain.constants}
    now = problem.model_copy(update={"objects": objects})._starting_from(observed)
    return _Repair(Planner(domain, now, budget), tree, executed).run()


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


class _Repair:
    def __init__(self, planner: Planner, tree: Tree, executed: int) -> None:
        lifted = planner.lifted
        self._planner = planner
        self._old_tasks = remainder(
            tree,
            executed,
            lambda node: ROOT_TASK if node.id == tree.root else lifted.read_task(node.task),
            lifted.read_literal,
        )
        self._root = self._old_tasks[-1]
        self._was_interleaved = any(
            earlier.extent[1] > later.extent[0]
            for old in self._old_tasks
            for earlier, later in pairwise(old.children)
        )

    def _effort(self, task: Any) -> int:
        return task.work if isinstance(task, OldTask) else self._planner.lifted.effort(task)

    def _entrants(self) -> list[Entrant]:
        """Keeping the old tree has a head start; only planning afresh can prove that all fails."""
        planner, root = self._planner, self._root
        may_start_over = planner.lifted.situation.problem.goal is not None
        lead = HEAD_START + _STEPS_PER_OLD_TASK * len(self._old_tasks)
        planner.world = world = ReplayWorld(planner.world)
        in_blocks = Decomposition(world, [OldPlan(world, self._old_tasks, [planner.blocks])])
        entrants = [
            Entrant(in_blocks.run(root, START), False, handicap=lead * self._was_interleaved)
        ]
        if not planner.lifted.is_totally_ordered:
            world = InOldOrder(world)
            chain = [OldPlan(world, self._old_tasks, [planner.interleaved])]
            steps = ProgressionSearch(world, chain, self._effort).run(root, (START, 0))
            entrants.append(Entrant(steps, False, handicap=lead * (not self._was_interleaved)))
        afresh = planner.entrants(
            root, lambda methods: _Afresh(methods, root, may_start_over), self._effort
        )
        for entrant in afresh:
            entrant.handicap += 2 * lead
        return [*entrants, *afresh]

    @collector_paused()
    def run(self) -> Plan:
        planner = self._planner
        planner.budget.report("repairing")
        try:
            derivation = race(self._entrants(), planner.budget)
        except LimitError as limit:
            return planner.unsolved(limit)
        if derivation is None:
            return planner.unsolved(None)
        return planner.solved(
            *grow_tree(derivation, lambda value: planner.lifted.write(unwrapped(value)), change_of)
        )
