"""The relaxed plans that guide regression, as a heuristic for state-space search."""

from __future__ import annotations

from htnggp.analysis.achievers import Achievers
from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import goal_literals
from htnggp.heuristics import Heuristic
from htnggp.heuristics.relaxation import RelaxedPlan
from htnggp.logic.terms import Facts, Term

_MOST_WORK = 20_000  # achievers weighed for one state
_OUT_OF_REACH = 100  # moves; it is finite, since learned operators may lack an effect


def relaxed_plan(achievers: Achievers, state: Facts, goals: list[Term]) -> RelaxedPlan:
    """With nothing protected."""
    return RelaxedPlan(achievers, state, goals, lambda *_: True, _MOST_WORK)


def additive_heuristic(model: ActionModel) -> Heuristic:
    """The sum over the goal's literals of the moves that each needs if nothing is made false."""
    achievers, world = Achievers(model), model.world

    def estimate(state: Facts) -> float:
        goals = list(map(world.read, goal_literals(model, state)))
        plan = relaxed_plan(achievers, state, goals)
        return sum(min(plan.cost(goal), _OUT_OF_REACH) for goal in goals)

    return estimate
