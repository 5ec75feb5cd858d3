"""The last refiner of a chain: it does a task by state-space search on the circuit."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap

from htnggp.circuit.readings import FINAL
from htnggp.htn.derivations import Derivation, Instances, MethodInstance, Refiner
from htnggp.logic.terms import Facts, Term, name_of
from htnggp.refiners.finishing import Unfinished
from htnggp.refiners.ground_tasks import Effort, GroundTasks
from htnggp.refiners.tasks import FINISH, WIN, conditions_of, playing, with_walks_folded
from htnggp.search.beam import widening_beams
from htnggp.search.portfolio import PAUSE_COST
from htnggp.search.space import Path, PoolFullError, SearchProblem

_TASK_BEAM_WIDTH = 16


@dataclass(slots=True, eq=False)
class MacroPath(Unfinished):
    """Moves that a search over macro actions found. `arrivals` has the place of each walk."""

    arrivals: Sequence[Term | None] = ()

    def finished(self, derivation: Derivation) -> Derivation:
        return with_walks_folded(derivation, self.arrivals)


class CircuitSearch(Refiner):
    """Refines any task but `win` into the moves of a path that keeps what is protected."""

    origin = "searched"

    def __init__(self, ground: GroundTasks, effort: Effort) -> None:
        self._ground = ground
        self._effort = effort

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        for found in self._paths(state, task, protected):
            yield found
            self._effort.retries -= bool(found.subtasks)
            if self._effort.retries < 0:
                return

    def _problem(
        self, state: Facts, task: Term, protected: Collection[Term]
    ) -> SearchProblem | None:
        ground, circuit = self._ground, self._ground.space.circuit
        start, wanted = ground.encode(state), ground.wires(conditions_of(task))
        if start is None or None in wanted or not (wanted or name_of(task) == FINISH):
            return None
        ground.report_progress(start)
        target = circuit.all_of(wire or 0 for wire in wanted) if wanted else ground.whole.target
        # The engine enforces any protection that the circuit cannot express.
        maintain = circuit.all_of(sorted(w for w in ground.wires(protected) if w is not None))
        played = ground.world.path_to(state)
        return SearchProblem(
            start,
            None if played is None else tuple(map(ground.space.move_number, played)),
            target,
            maintain,
            ground.whole.heuristic_goal if target is None else target,
            ground.pruning(target) if ground.pruning and target is not None else None,
        )

    def _paths(
        self, state: Facts, task: Term, protected: Collection[Term]
    ) -> Iterator[MethodInstance]:
        space, effort = self._ground.space, self._effort
        if conditions_of(task) and self._ground.world.holds(state, task[1]):
            yield playing((), 0)
            return
        if task == WIN or (problem := self._problem(state, task, protected)) is None:
            return
        if (reading := space.read(problem)) & FINAL:
            if space.fulfils(problem, reading):
                yield playing((), 0)
            return
        search, spent = self._searches(problem), 0
        while effort.can_spend() and spent < effort.per_search:
            before, pause = space.budget.states, 0
            try:
                path, is_by_macros = next(search)
                pause = 0 if is_by_macros else PAUSE_COST
            except (StopIteration, PoolFullError):
                return
            finally:
                spent += space.budget.states - before
                effort.left -= space.budget.states - before + pause
            if path:
                moves = list(map(space.move_term, path))
                found = playing(moves, spent)
                if is_by_macros:
                    places = arrivals(self._ground, state, moves)
                    found = MacroPath(
                        "", found.shape, found.subtasks, states=spent, arrivals=places
                    )
                yield found
        effort.was_cut_short = True

    def _searches(self, problem: SearchProblem) -> Iterator[tuple[Path | None, bool]]:
        """Over macro actions; then, unless that tried everything, over single moves."""
        macros = self._ground.macros
        paths = macros.paths(problem) if macros else None
        while paths:
            try:
                yield next(paths), True
            except StopIteration as end:
                if end.value:
                    return
                break
        for path in widening_beams(self._ground.space, problem, _TASK_BEAM_WIDTH):
            yield path, False


def arrivals(ground: GroundTasks, state: Facts, moves: Sequence[Term]) -> list[Term | None]:
    """For each move, the place that it takes the agent to, if it changes nothing else."""
    if ground.macros is None:
        return [None] * len(moves)
    game = ground.space.game
    states = map(game.encode, accumulate(moves, ground.world.step, initial=state))
    places = starmap(ground.macros.layout.arrival, pairwise(states))
    return [None if at is None else ground.world.written(("true", game.facts[at])) for at in places]
