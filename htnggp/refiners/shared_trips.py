"""The refiner that lets goals share a trip: it takes the nearest step toward any of them.

A *step* is a move of a goal's relaxed plan that is not a walk, such as loading a package. It is
*within reach* if walks alone give it what it needs. What a step gains is reserved for its goal, so
that no other goal takes the same hand or tool.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from math import inf
from typing import NamedTuple

from htnggp.analysis.achievers import Achiever
from htnggp.analysis.action_schemas import ANY_MOVE
from htnggp.analysis.goal_literals import unmet_goals
from htnggp.formats.gdl.keywords import TRUE
from htnggp.heuristics.relaxation import RelaxedPlan
from htnggp.htn.derivations import Instances, Refiner
from htnggp.logic.terms import Facts, Term, signature
from htnggp.refiners.regression import MOST_GOALS, Regression, affordable_goals
from htnggp.refiners.regression_nodes import NextGoal, NextStep
from htnggp.refiners.tasks import WIN, achieve, agenda


class Step(NamedTuple):
    """A `condition` that the later step `user` needs, on the way to `goal`.

    The goal is `steps_after` steps further. It takes a `walk` of so many moves to its `place`,
    where `company` steps wait in all.
    """

    condition: Term
    user: Term | None
    goal: Term
    steps_after: int = 0
    walk: int = 0
    place: Term | None = None
    company: int = 0


Policy = Callable[[Step], tuple[float, ...]]  # the least step is taken


def nearest_first(step: Step) -> tuple[float, ...]:
    return step.walk, -step.company, step.steps_after


def gather_first(step: Step) -> tuple[float, ...]:
    """Do all that can be done on the spot. Then go where the most is still to follow."""
    return (
        (0, step.steps_after) if not step.walk else (1, -step.steps_after, step.walk, -step.company)
    )


class SharedTrips(Refiner):
    """Refines `win`. It never takes a step back, so it fails where goals threaten each other."""

    origin = "searched"

    def __init__(self, regression: Regression, policy: Policy) -> None:
        self._regression = regression
        self._model = regression.achievers.model
        self._policy = policy
        self._reserved: dict[Term, Step] = {}  # by the fact that was gained
        self._taken: set[Term] = set()
        self._goals_weighed = MOST_GOALS
        self._capacity = inf  # how many goals can be under way at once
        self.had_choice = False

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        world = self._model.world
        if task != WIN or world.score(state, world.check) is not None or world.is_won(state):
            return
        unmet = unmet_goals(self._model, state)
        self._reserved = {
            fact: step
            for fact, step in self._reserved.items()
            if fact in state and step.goal in unmet
        }
        begun = {step.goal for step in self._reserved.values()}
        room = 0 if len(begun) >= self._capacity else self._goals_weighed
        others = [goal for goal in unmet if goal not in begun][:room]
        unmet = [*(goal for goal in unmet if goal in begun), *others]
        plan = self._regression.relaxed(state, unmet, protected, self._respects_reservations)
        steps = [step for goal in unmet for step in self._within_reach(plan, goal)]
        if not steps or not (self._taken or any(step.user or step.walk for step in steps)):
            return  # there is no trip to share
        if others and begun and min(map(plan.cost, others)) == inf:
            self._capacity = len(begun)
        elif others:
            self._goals_weighed = affordable_goals(len(unmet), plan)
        self.had_choice |= len(steps) > 1
        waiting = Counter(step.place for step in steps)
        step = min((one._replace(company=waiting[one.place]) for one in steps), key=self._policy)
        if (step.condition, step.goal) in self._taken:
            return
        self._taken.add((step.condition, step.goal))
        world.budget.charge("expanded")
        tasks = [achieve(world.written(step.condition)), WIN]
        if step.user is None:
            yield NextGoal.of(agenda(tasks))
        else:
            self._reserve(step, plan)
            network = agenda(tasks, unprotected=[0])
            parts = network.shape, network.subtasks, network.literals
            yield NextStep("", *parts, goal=world.written(step.goal))

    def _reserve(self, step: Step, plan: RelaxedPlan) -> None:
        """Keep for the step's user what the step gains, and what the user will use up."""
        is_position = self._model.invariants.is_position
        used_up = [fact for fact in plan.best[step.user or ""].deletes if not is_position(fact)]
        self._reserved |= dict.fromkeys([step.condition[-1], *used_up], step)

    def _respects_reservations(self, condition: Term, way: Achiever) -> bool:
        owners = (self._reserved[fact] for fact in way.deletes if fact in self._reserved)
        return all(step.user == condition for step in owners)

    def _within_reach(self, plan: RelaxedPlan, goal: Term) -> Iterator[Step]:
        steps = [Step(goal, None, goal)] if plan.cost(goal) < inf else []
        seen = {goal}
        for step in steps:
            if plan.best[step.condition].move == ANY_MOVE:
                return
            walks, earlier = self._needs(plan, step.condition, goal)
            if not earlier:
                walks = [one for one in walks if plan.best[one].move is not None]
                yield step._replace(walk=len(walks), place=walks[0] if walks else None)
            for need in [need for need in earlier if need not in seen]:
                seen.add(need)
                steps.append(Step(need, step.condition, goal, step.steps_after + 1))

    def _needs(self, plan: RelaxedPlan, step: Term, goal: Term) -> tuple[list[Term], list[Term]]:
        """The walks that lead to a step, and the earlier steps that it or they need."""
        walks, earlier, seen = [step], list[Term](), {step}
        for condition in walks:
            for need in plan.parts(plan.best[condition].conditions):
                if need not in seen and plan.cost(need):
                    seen.add(need)
                    (walks if self._is_walk(plan, need, goal) else earlier).append(need)
        return walks[1:], earlier

    def _is_walk(self, plan: RelaxedPlan, condition: Term, goal: Term) -> bool:
        """Whether it only puts the agent or a vehicle somewhere, or is a view."""
        way, invariants = plan.best[condition], self._model.invariants
        if way.move is None or way.move == ANY_MOVE or signature(condition) != TRUE:
            return way.move is None
        if (agent := invariants.agent) and agent.variable.has(condition[1]):
            return True
        if agent and any(agent.variable.has(one[-1]) for one in plan.parts(way.conditions)):
            return False
        return invariants.is_position(condition[1]) and not invariants.clash(condition, goal)
