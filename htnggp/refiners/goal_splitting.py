"""The refiner that splits a goal into subgoals by the ground rules, for search to achieve."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from itertools import islice

from htnggp.circuit.gates import Wire
from htnggp.htn.derivations import Instances, Refiner
from htnggp.logic.terms import Facts, Term, signature
from htnggp.refiners.agendas import agendas
from htnggp.refiners.ground_tasks import Effort, GroundTasks
from htnggp.refiners.packing import by_zone
from htnggp.refiners.tasks import ACHIEVE, FINISH, WIN, achieve

_WAYS_TRIED = 3
_RETRIES_PER_NETWORK = 3  # other solutions of earlier tasks, before the order changes
_MAX_LISTED_DONE = 8  # more subgoals that already hold are left to the closing task


class GoalSplitting(Refiner):
    """Refines `win`, or a task whose condition is a view, into one task for each of its parts."""

    origin = "searched"

    def __init__(self, ground: GroundTasks, effort: Effort) -> None:
        self._ground = ground
        self._effort = effort

    def _truth(self, state: int) -> Callable[[Wire], bool]:
        space = self._ground.space
        return space.circuit.truth(space.game.slices([state]))

    def refine(self, facts: Facts, task: Term, protected: Collection[Term]) -> Instances:
        ground, effort, literals = self._ground, self._effort, self._ground.goals
        if task != WIN:
            whole = ground.subgoal(task[1]) if signature(task) == ACHIEVE else None
            if whole is None or not whole.literal or ground.world.holds(facts, task[1]):
                return
            literals = [whole.literal]
        if (state := ground.encode(facts)) is None:
            return
        holds = self._truth(state)
        ways = (way for literal in literals for way in ground.splitter.ways(literal, holds))
        # Below the root, the task's own search must still get its turn.
        floor = 0 if task == WIN else max(0, effort.left - 2 * effort.per_search)
        for way in islice(ways, _WAYS_TRIED if task == WIN else 1):
            ground.parts = way if task == WIN else ground.parts
            done = [subgoal for subgoal in way if holds(subgoal.wire)]
            unlisted = set(done if len(done) > _MAX_LISTED_DONE else ())
            listed = [subgoal for subgoal in way if subgoal not in unlisted]
            zones = by_zone(ground.macros, state, ground.splitter.in_stages(listed, holds))
            groups = {ground.condition(one): n for n, zone in enumerate(zones) for one in zone}
            fragile = ground.splitter.irrecoverable(unlisted)
            kept = [ground.condition(one) for one in done if one.wire in fragile]
            tasks = [*([achieve(*kept)] if kept else ()), *map(achieve, groups)]
            ending: list[Term] = [FINISH] if task == WIN else [(FINISH, task[1])] * bool(unlisted)
            yield from agendas(tasks, ending, partial(self._may_go_on, floor), groups)

    def _may_go_on(self, floor: int, checks: int) -> bool:
        self._effort.left -= checks
        self._effort.retries = _RETRIES_PER_NETWORK
        return self._effort.can_spend(floor)
