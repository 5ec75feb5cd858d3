"""Decomposes `win` again under a bound on its length, with neighbouring subgoals done together."""

from __future__ import annotations

from collections.abc import Sequence

from htnggp.htn.derivations import Derivation, actions_of
from htnggp.logic.terms import Term
from htnggp.refiners.chain import outcomes
from htnggp.refiners.circuit_search import CircuitSearch
from htnggp.refiners.finishing import finished
from htnggp.refiners.ground_tasks import Effort, GroundTasks
from htnggp.refiners.tasks import FINISH, WIN, achieve, conditions_of, in_order

_GROUP_SIZES = (1, 2, 3)
_STATES = 30_000  # for one size


def regrouped(ground: GroundTasks, root: Derivation, most_moves: int) -> Derivation | None:
    """A finished tree with the subgoals of `root`, in their order, and a search for each group."""
    subgoals = [conditions_of(child.task) for _, child in root.children if child.refinement]
    for size in _GROUP_SIZES:
        groups = [sum(subgoals[at : at + size], ()) for at in range(0, len(subgoals), size)]
        tasks = [achieve(*group) for group in groups if group]
        if len(tasks) > 1 and (found := _searched(ground, [*tasks, FINISH], most_moves)):
            return found
    return None


def _searched(ground: GroundTasks, tasks: Sequence[Term], moves_left: int) -> Derivation | None:
    world, children = ground.world, list[Derivation]()
    search = CircuitSearch(ground, Effort(world.budget, _STATES, _STATES))
    state = world.start
    for task in tasks:
        found, state = next(outcomes(world, [search], task, state), (None, state))
        if found is None or (moves_left := moves_left - len([*actions_of(found)])) < 0:
            return None
        children.append(found)
        if world.is_won(state):
            return finished(world, in_order(WIN, children, search.origin))
    return None
