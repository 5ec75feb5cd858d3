"""`plan` and `plans`: the searches, side by side under one budget."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from itertools import islice
from typing import Any

from htnggp.budget import Budget, Progress, Signal
from htnggp.errors import InputError, LimitError
from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Obstacle, Refiner, deeper
from htnggp.htn.failures import describe, failure_of
from htnggp.htn.growing import grow_tree
from htnggp.htn.lifted import ROOT_TASK, START, DomainMethods, LiftedProblem, LiftedWorld
from htnggp.htn.progression import ProgressionSearch
from htnggp.htn.racing import Entrant, race
from htnggp.htn.replaying import unwrapped
from htnggp.htn.shortening import shortened
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Failure, Plan, Stats
from htnggp.model.situation import Situation
from htnggp.model.tree import Tree
from htnggp.worlds.protocol import World

_STEPS_PER_FACT = 5  # more head start for a large problem, whose plan may well be long
HEAD_START = 20_000  # steps
_STEPS_TO_EXPLAIN = 20_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Stop the garbage collector for a search, which keeps nearly all that it makes.

    Walking that again and again would be most of the time that a long plan takes.
    """
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


class Planner:
    """The worlds of one problem, and the way from a search's end to a `Plan`."""

    @collector_paused()
    def __init__(self, domain: Domain, problem: Problem, budget: Budget) -> None:
        self.budget = budget
        self.lifted = LiftedProblem(Situation(domain, problem), budget.check_clock)
        if not problem.tasks and problem.goal and self.lifted.is_short_of_goal():
            raise InputError(
                "the problem has no tasks, so nothing can reach its goal",
                "give it `tasks`, or plan for its goal alone with `htnggp.plan`",
            )
        self.world: World = LiftedWorld(self.lifted)
        self.blocks = DomainMethods(self.lifted, interleave=False)
        self.interleaved = DomainMethods(self.lifted, interleave=True)
        self.complete = self.interleaved  # the methods that give every plan
        if self.lifted.has_gaps:
            self.complete = DomainMethods(self.lifted, interleave=True, gaps=True)
        self._searches: list[Decomposition | ProgressionSearch] = []
        self._root: Any = ROOT_TASK
        self._adapt: Callable[[DomainMethods], Refiner] = lambda methods: methods

    def entrants(
        self,
        root: Any = ROOT_TASK,
        adapt: Callable[[DomainMethods], Refiner] = lambda methods: methods,
        effort: Callable[[Any], int] | None = None,
        distance: Callable[[Any], int] | None = None,
    ) -> list[Entrant]:
        """Searches from the root task. Repair has its own root, and adapts the methods to it."""
        self._root, self._adapt = root, adapt
        depth_first = Decomposition(self.world, [adapt(self.blocks)])
        problem = self.lifted.situation.problem
        lead = HEAD_START + _STEPS_PER_FACT * (len(problem.state) + len(problem.tasks))
        self._searches = [depth_first]
        entrants = [Entrant(depth_first.run(root, START), self.lifted.is_totally_ordered)]
        # Few plans need a gap, and gaps widen the search, so the one with them gets fewer turns.
        readings = dict.fromkeys([self.interleaved, self.complete])
        for methods, share in zip(readings, (1, 8), strict=False):
            search = ProgressionSearch(
                self.world,
                [adapt(methods)],
                effort or self.lifted.effort,
                distance or self.lifted.goals_left,
            )
            self._searches.append(search)
            steps = search.run(root, START)
            entrants.append(Entrant(steps, methods is self.complete, 8 * share, lead * share))
        return entrants

    def solved(self, tree: Tree, moves: list[str]) -> Plan:
        return self._plan(status="solved", moves=moves, root=tree.root, nodes=tree.nodes)

    @property
    def obstacle(self) -> Obstacle | None:
        return reduce(deeper, [search.obstacle for search in self._searches], None)

    def unsolved(self, limit: LimitError | None) -> Plan:
        failure = self._explain(self.obstacle)
        reason = f"{limit} before a plan was found" if limit else "no decomposition works"
        if failure:
            reason = f"{reason}; {describe(failure)}"
        elif not limit:
            reason = f"{reason}: every method for some task needs that task again"
        status = "unknown" if limit else "unsolvable"
        return self._plan(status=status, reason=reason, failure=failure)

    def _explain(self, obstacle: Obstacle | None) -> Failure | None:
        """Lookahead stops an attempt before its real obstacle, so search briefly without it."""
        methods = self._adapt(DomainMethods(self.lifted, interleave=False, foresight=False))
        search = Decomposition(self.world, [methods], shortfall=self.lifted.shortfall)
        steps = islice(search.run(self._root, START), _STEPS_TO_EXPLAIN)
        with suppress(LimitError):
            race([Entrant(steps, is_complete=True)], self.budget)
        if search.obstacle and (obstacle is None or search.obstacle.steps >= obstacle.steps):
            obstacle = search.obstacle
        if obstacle:
            obstacle.task, obstacle.subject = unwrapped(obstacle.task), unwrapped(obstacle.subject)
        with suppress(LimitError):
            return failure_of(self.lifted, obstacle) if obstacle else None
        return None

    def _plan(self, **fields: Any) -> Plan:
        return Plan(**fields, stats=Stats.of(self.budget), problem=self.lifted.situation.problem)

    @collector_paused()
    def short_plan(self, optimal: bool = False) -> Plan:
        self.budget.report("decomposing")
        try:
            derivation = race(self.entrants(), self.budget)
        except LimitError as limit:
            return self.unsolved(limit)
        if derivation is None:
            return self.unsolved(None)
        derivation, is_optimal = shortened(
            self.lifted, self.complete, derivation, self.budget, optimal
        )
        found = self.solved(*grow_tree(derivation, self.lifted.write))
        return found._having(optimal=is_optimal if optimal else None)


def plan(
    domain: Domain,
    problem: Problem,
    *,
    optimal: bool = False,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """Decompose the problem's tasks into actions. The limits are those of `htnggp.solve`.

    Without a plan, the status is `unsolvable` or `unknown`, and `reason` says what blocked it. With
    `optimal`, it goes on until a limit is reached or no plan can have fewer actions.
    """
    return Planner(domain, problem, Budget(time, states, memory, cancel, on_progress)).short_plan(
        optimal
    )


def plans(
    domain: Domain,
    problem: Problem,
    *,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
) -> Iterator[Plan]:
    """Each plan with a different sequence of moves, found only when it is asked for.

    The limits cover all of them, but the clock stops between plans. Reaching a limit raises
    `LimitError`, so the end of the iterator means that there are no more.
    """
    return _each_plan(Planner(domain, problem, Budget(time, states, memory, cancel)))


def _each_plan(planner: Planner) -> Iterator[Plan]:
    budget = planner.budget
    search = ProgressionSearch(
        planner.world, [planner.complete], planner.lifted.effort, every_plan=True
    )
    further = Entrant(search.run(ROOT_TASK, START), is_complete=True)
    first: list[str] | None = None
    while derivation := race(planner.entrants() if first is None else [further], budget):
        tree, moves = grow_tree(derivation, planner.lifted.write)
        if moves != first:
            first = moves[:] if first is None else first
            found = planner.solved(tree, moves)
            with budget.aside() as forgive:
                forgive()
                yield found
