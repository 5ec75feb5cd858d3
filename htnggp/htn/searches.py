"""A problem's searches, side by side under one budget, and the way from their end to a `Plan`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import Any

from htnggp.budget import Budget
from htnggp.errors import LimitError, note_method
from htnggp.htn.cheapest import CheapestFirst
from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import (
    Derivation,
    Obstacle,
    Refiner,
    actions_of,
    cost_of,
    deeper,
    in_tree_order,
    parents_first,
)
from htnggp.htn.failures import describe
from htnggp.htn.growing import grow_tree
from htnggp.htn.problems import PlanningProblem
from htnggp.htn.progression import Pricing, ProgressionSearch
from htnggp.htn.racing import Entrant, race
from htnggp.htn.replaying import UNPLANNED, unwrapped
from htnggp.htn.restrictions import UNKNOWN, WAITING, RestrictedWorld, Restrictions, UpToSensing
from htnggp.htn.shortening import MostUrgent, OnlyMethods, is_worth_shortening, shortening_budget
from htnggp.logic.arithmetic import plain
from htnggp.model.plan import Failure, Plan, Stats
from htnggp.model.python_plan import PythonPlan
from htnggp.model.tree import Change
from htnggp.worlds.protocol import World

HEAD_START = 20_000  # steps
_STEPS_PER_FACT = 5  # more head start for a large problem, whose plan may well be long
_STEPS_TO_EXPLAIN = 20_000
_NO_RESTRICTIONS = Restrictions()

Search = Decomposition | ProgressionSearch


class Planner:
    """Repair and verification give it another `world` and `root`, and `adapt` the methods to it."""

    def __init__(
        self, problem: PlanningProblem, budget: Budget, rules: Restrictions = _NO_RESTRICTIONS
    ) -> None:
        self.problem, self.budget = problem, budget
        self.world: World = problem.world
        self.root, self.start = problem.root, problem.start
        self.adapt: Callable[[Any], Refiner] = lambda methods: methods
        self.effort: Callable[[Any], int] = problem.effort
        self.distance: Callable[[Any], int] = self._goals_left
        self.keeps_urgency = False  # whether the order of methods outranks their cost
        self.searches: list[Search] = []
        self.replays: list[Search] = []  # a repair's own, whose obstacles explain nothing
        self.found: Derivation | None = None
        self._rules = rules
        problem.check_with(budget.check_clock)
        if rules.bans or rules.senses:
            self.world = RestrictedWorld(self.world, problem.identity, rules)

    def _goals_left(self, state: Any) -> int:
        return 0 if state is UNKNOWN else self.problem.goals_left(state)

    def methods(
        self, interleave: bool = False, foresight: bool = True, gaps: bool = False
    ) -> Refiner:
        if self._rules.senses:  # lookahead would rule out what sensing may yet show
            return UpToSensing(self.problem.methods(interleave, False, gaps))
        return self.problem.methods(interleave, foresight, gaps)

    def all_methods(self) -> Refiner:
        """The reading of the methods that gives every plan."""
        return self.methods(interleave=True, gaps=self.problem.has_gaps)

    def progression(self, methods: Refiner, **options: Any) -> ProgressionSearch:
        priced = self.problem.has_costs or self.problem.is_depth_first
        options = {"effort": self.effort, "priced": priced, **options}
        self.searches.append(search := ProgressionSearch(self.world, [methods], **options))
        return search

    def entrants(self) -> list[Entrant]:
        """Searches from the root task, of which one can prove that there is no plan."""
        problem = self.problem
        depth_first = problem.decomposition(self.world, self.adapt(self.methods()))
        self.searches.append(depth_first)
        entrants = [Entrant(depth_first.run(self.root, self.start), problem.is_totally_ordered)]
        lead = HEAD_START + _STEPS_PER_FACT * problem.size
        # Few plans need a gap, and gaps widen the search, so the one with them gets fewer turns.
        readings = [(False, 1), (True, 8)][: 0 if problem.is_depth_first else 1 + problem.has_gaps]
        for gaps, share in readings:
            methods = self.adapt(self.methods(interleave=True, gaps=gaps))
            steps = self.progression(methods, distance=self.distance).run(self.root, self.start)
            entrants.append(Entrant(steps, gaps == problem.has_gaps, 8 * share, lead * share))
        return entrants

    def race(self, entrants: list[Entrant]) -> Derivation | None:
        """The next derivation. An error in a caller's function says where its search was."""
        try:
            return race(entrants, self.budget)
        except Exception as error:
            for search in (*self.replays, *self.searches):
                if search.has_crashed and search.place and search.place[1]:
                    note_method(
                        error, self._method_name(*search.place), self.write(search.place[0])
                    )
            raise

    def _method_name(self, task: Any, instance: Any) -> str | None:
        return None if unwrapped(task) == self.problem.root else instance.method

    def write(self, value: Any) -> str:
        return self.problem.write(unwrapped(value))

    def first_moves(self) -> list[str]:
        """Those of the best plan so far, or else of the attempt that is under way."""
        if self.found:
            actions = (one for one in in_tree_order(self.found) if one.refinement is None)
            ordered = sorted(actions, key=lambda one: one.position or 0)
            return [self.problem.write(unwrapped(one.task)) for one in ordered]
        searches = (*self.replays, *self.searches)
        search = next((one for one in searches if isinstance(one, Decomposition)), None)
        return [self.problem.write(unwrapped(a)) for a in search.first_actions()] if search else []

    def plan(
        self,
        optimal: bool = False,
        entrants: list[Entrant] | None = None,
        change: Callable[[Derivation], Change] | None = None,
    ) -> Plan:
        """The first plan that is found, made cheaper. A repair, which has a `change`, is kept."""
        self.budget.report("repairing" if change else "decomposing")
        try:
            found = self.race(entrants := entrants or self.entrants())
        except LimitError as limit:
            return self._unsolved(limit)
        if found is None:
            return self._unsolved(None)
        for search in (*self.replays, *self.searches):
            if isinstance(search, Decomposition):
                search.forget_attempt()
                search.free(self.budget.pause)
        self.found, is_optimal = found, False
        entrants.clear()
        if optimal or (self.problem.is_shortened and not change and is_worth_shortening(found)):
            found, is_optimal = self._cheaper(found, optimal)
        return self.solved(found, change)._having(optimal=is_optimal if optimal else None)

    def _cheaper(self, found: Derivation, optimal: bool) -> tuple[Derivation, bool]:
        """The cheapest derivation that branch and bound meets, and whether none can be cheaper.

        The order of a domain's methods may be a preference. So unless the plan is to be `optimal`,
        no method is brought in that the first plan did without.
        """
        problem, bound = self.problem, cost_of(found)
        used = {one.refinement.method for one in parents_first(found) if one.refinement}

        def offered(methods: Refiner) -> Refiner:
            if self.keeps_urgency and optimal:
                return MostUrgent(OnlyMethods(methods, used), self.adapt(methods), problem)
            return self.adapt(methods) if optimal else OnlyMethods(methods, used)

        least, unit = problem.least_costs(), abs(bound) / max(1, len([*actions_of(found)])) or 1
        pricing = Pricing(lambda task: least(unwrapped(task)), float(unit), problem.costs_only_grow)
        if is_repair := self.root is not problem.root:  # a begun task has less left to do
            pricing = pricing._replace(least=lambda task: 0)
        effort = self.effort if problem.has_costs or is_repair else least
        searches: list[Any] = [
            self.progression(offered(self.all_methods()), effort=effort, pricing=pricing)
        ]
        if optimal and problem.is_totally_ordered and problem.costs_only_grow:
            searches.append(CheapestFirst(self.world, [offered(self.methods())]))
            self.searches.append(searches[-1])
        entrants = [Entrant(one.run(self.root, self.start), is_complete=True) for one in searches]
        with shortening_budget(self.budget, optimal, problem.has_costs):
            cheaper: Derivation | None = found
            while cheaper:
                self.found = found = cheaper
                for search in searches:
                    search.bound = cost_of(found)
                cheaper = self.race(entrants)
            return found, optimal and not (problem.doubt or self.keeps_urgency)
        return found, False

    def solved(
        self, derivation: Derivation, change: Callable[[Derivation], Change] | None = None
    ) -> Plan:
        write = self.write if change else self.problem.write
        tree, moves = grow_tree(derivation, write, change, self.budget.pause)
        fields: dict[str, Any] = {"status": "solved", "root": tree.root, "nodes": tree.nodes}
        if self._rules.senses and any(node.method == UNPLANNED for node in tree.nodes):
            fields |= {"status": "partial", "reason": WAITING}
        stats = Stats.of(self.budget)
        plan = self.problem.plan(derivation, unwrapped, moves=moves, stats=stats, **fields)
        return plan._having(cost=plain(cost_of(derivation)) if self.problem.has_costs else None)

    @property
    def obstacle(self) -> Obstacle | None:
        return reduce(deeper, [search.obstacle for search in self.searches], None)

    def _unsolved(self, limit: LimitError | None) -> Plan:
        first_moves, doubt = self.first_moves() if limit else None, self.problem.doubt
        failure = self._explain(self.obstacle)
        reason = f"{limit} before a plan was found" if limit else "no decomposition works"
        if doubt and not limit:
            reason = f"no plan was found, which is no proof, as {doubt}"
        if failure:
            reason = f"{reason}; {describe(failure)}"
        elif not limit:
            reason = f"{reason}: every method for some task needs that task again"
        status, stats = "unknown" if limit or doubt else "unsolvable", Stats.of(self.budget)
        plan = self.problem.plan(
            None, unwrapped, status=status, reason=reason, failure=failure, stats=stats
        )
        if isinstance(plan, PythonPlan):
            plan._met_limit = limit is not None
        return plan._having(first_moves=first_moves or None)

    def _explain(self, obstacle: Obstacle | None) -> Failure | None:
        """Lookahead stops an attempt before its real obstacle, so search briefly without it."""
        if not self.problem.is_depth_first:
            methods = self.adapt(self.methods(foresight=False))
            search = self.problem.decomposition(self.world, methods, explains=True)
            self.searches.append(search)
            steps = islice(search.run(self.root, self.start), _STEPS_TO_EXPLAIN)
            with suppress(LimitError):
                self.race([Entrant(steps, is_complete=True)])
            if search.obstacle and (obstacle is None or search.obstacle.steps >= obstacle.steps):
                obstacle = search.obstacle
        if obstacle:
            obstacle.task, obstacle.subject = unwrapped(obstacle.task), unwrapped(obstacle.subject)
        with suppress(LimitError):
            return self.problem.failure(obstacle) if obstacle else None
        return None
