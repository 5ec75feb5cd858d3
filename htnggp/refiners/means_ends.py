"""The refiner for preconditions that get in each other's way, by means-ends analysis.

Regression achieves a move's preconditions one by one, and protects each. Here they are one task.
It makes the move that its dearest condition needs, and begins again. That may undo another
condition for a while, as when a tower is moved aside. Each round must be cheaper than the last.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from math import inf

from htnggp.analysis.achievers import Achiever
from htnggp.analysis.action_schemas import ANY_MOVE
from htnggp.analysis.causal_links import is_fact
from htnggp.analysis.goal_literals import goal_literals
from htnggp.htn.derivations import Derivation, Instances, Refiner
from htnggp.logic.terms import Facts, Term, name_of, signature
from htnggp.model.shapes import Shape
from htnggp.refiners.finishing import Unfinished
from htnggp.refiners.regression import Regression
from htnggp.refiners.regression_nodes import Parts, in_turn
from htnggp.refiners.tasks import ACHIEVE, WIN, achieve, conditions_of, in_order, playing
from htnggp.worlds.game_world import as_action

_MOST_CONDITIONS = 40


@dataclass(slots=True, eq=False)
class Round(Unfinished):
    """Preconditions, the move that makes `goal` true, and then the same task again.

    In the tree, the rounds are siblings.
    """

    goal: Term = ""

    def finished(self, derivation: Derivation) -> Derivation:
        preconditions, move, rest = (child for _, child in derivation.children)
        steps = [preconditions, move] if preconditions.children else [move]
        first = in_order(achieve(self.goal), steps, self.origin)
        return in_order(derivation.task, [first, *(one for _, one in rest.children)], self.origin)


class MeansEnds(Refiner):
    """Refines `win` and `achieve`. It offers one way, and never takes a step back."""

    origin = "searched"

    def __init__(self, regression: Regression) -> None:
        self._regression = regression
        self._model = regression.achievers.model
        self._bounds: dict[Term, float] = {}  # on the cost of a task's next round

    def _goal_facts(self, state: Facts, protected: Collection[Term]) -> list[Term]:
        """The goal, with each view replaced by the facts that would make it true most cheaply."""
        pending = list(map(self._model.world.read, goal_literals(self._model, state)))[::-1]
        if len(pending) > _MOST_CONDITIONS:
            return []
        plan = self._regression.relaxed(state, pending, protected, lambda condition, way: True)
        found: dict[Term, None] = {}
        while pending and len(found) <= _MOST_CONDITIONS:
            goal = pending.pop()
            ways = () if is_fact(goal) else plan.achievers.of(goal, state)
            holding = (one for one in ways if not any(map(plan.cost, one.conditions)))
            way = plan.best.get(goal) if ways and plan.cost(goal) else next(holding, None)
            if way and goal not in found and name_of(goal) != "not":
                pending += way.conditions
            found[goal] = None
        return list(filter(is_fact, found))

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        world = self._model.world
        if task == WIN and (goals := self._goal_facts(state, protected)):
            yield Parts.of(in_turn("", [achieve(*map(world.written, goals))]))
        if signature(task) != ACHIEVE:
            return
        wanted = list(map(world.read, conditions_of(task)))
        unmet = [one for one in wanted if not world.holds(state, one)]
        if not unmet:
            yield playing(())
        if not unmet or len(wanted) > _MOST_CONDITIONS:
            return

        def allows(condition: Term, way: Achiever) -> bool:
            return condition not in unmet or set(wanted).isdisjoint(way.broken())

        plan = self._regression.relaxed(state, unmet, protected, allows)
        goal = max(unmet, key=plan.cost)
        way = plan.best.get(goal)
        if way is None or way.move is None or way.move == ANY_MOVE:
            return
        needs = plan.parts(way.conditions)
        if needs and plan.cost(goal) < self._bounds.get(task, inf):
            first = achieve(*map(world.written, needs))
            self._bounds[task] = self._bounds[first] = plan.cost(goal)
            world.budget.charge("expanded")
            subtasks = [first, as_action(way.move), task]
            yield Round("", Shape.chain(3), subtasks, goal=world.written(goal))
