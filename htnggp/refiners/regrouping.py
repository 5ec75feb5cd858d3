"""Decomposes `win` again under a bound on its length, with neighbouring subgoals done together."""

from __future__ import annotations

from collections.abc import Sequence

from htnggp.htn.derivations import Derivation, actions_of
from htnggp.logic.terms import Facts, Term
from htnggp.refiners.chain import outcomes
from htnggp.refiners.circuit_search import CircuitSearch
from htnggp.refiners.finishing import finished
from htnggp.refiners.ground_tasks import Effort, GroundTasks
from htnggp.refiners.tasks import FINISH, WIN, achieve, conditions_of, in_order

_GROUP_SIZES = (1, 2, 3)
_MOST_TASKS = 100
_RETRIES = 30
_STATES = 30_000  # for one size


def regrouped(ground: GroundTasks, root: Derivation, most_moves: int) -> Derivation | None:
    """A finished tree with the subgoals of `root`, in their order, and a search for each group."""
    subgoals = [conditions_of(child.task) for _, child in root.children if child.refinement]
    for size in _GROUP_SIZES:
        groups = [sum(subgoals[at : at + size], ()) for at in range(0, len(subgoals), size)]
        tasks = [achieve(*group) for group in groups if group]
        if 1 < len(tasks) <= _MOST_TASKS and (
            found := _searched(ground, [*tasks, FINISH], most_moves)
        ):
            return found
    return None


def _searched(ground: GroundTasks, tasks: Sequence[Term], most_moves: int) -> Derivation | None:
    world = ground.world
    search = CircuitSearch(ground, Effort(world.budget, _STATES, _STATES, retries=_RETRIES))

    def rest(done: int, state: Facts, moves_left: int) -> list[Derivation] | None:
        if world.is_won(state):
            return []
        for found, end in outcomes(world, [search], tasks[done], state) if tasks[done:] else ():
            if (left := moves_left - len([*actions_of(found)])) < 0:
                break  # later solutions are no shorter
            if (later := rest(done + 1, end, left)) is not None:
                return [found, *later]
        return None

    children = rest(0, world.start, most_moves)
    return finished(world, in_order(WIN, children, search.origin)) if children else None
