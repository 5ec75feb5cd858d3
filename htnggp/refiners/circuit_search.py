"""A ground game as a world for the HTN engine.

A task's methods are made on demand, by regression: its subgoals in a promising order. When the
engine gets stuck on one, the next method moves that subgoal earlier, or merges it with the one
before. A task whose methods all fail, or that has none, gets a search of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from math import inf

from htnggp.analysis.interference import Interference
from htnggp.analysis.subgoals import Regression, Subgoal
from htnggp.circuit.gates import Wire
from htnggp.circuit.readings import FINAL
from htnggp.circuit.tape import Tape, assemble, transpose
from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Derivation, MethodInstance, World
from htnggp.logic.terms import Term
from htnggp.refiners.packing import by_zone
from htnggp.refiners.tasks import WIN, GameTask, Routed, achieve, agenda, sequence
from htnggp.search.macro_space import MacroSpace
from htnggp.search.portfolio import PAUSE_COST, widening_beams
from htnggp.search.space import CircuitSpace, Path, PoolFullError, Pruning, SearchProblem

_WAYS_TRIED = 3
_SEARCHES_PER_ALLOWANCE = 8  # one task may take this fraction of the allowance
_RETRIES_PER_NETWORK = 3  # other solutions of earlier tasks, before the order changes
_MAX_LISTED_DONE = 8  # more subgoals that already hold are left to the closing task
_TASK_BEAM_WIDTH = 16
_SHARE_OF_TIME = 0.2  # of what is left, for one round of decomposition


@dataclass(frozen=True)
class Position:
    """A state, with the moves that first led to it from the start, if they are known."""

    state: int
    moves: Path | None = field(compare=False, default=())


class GameWorld(World):
    """`whole` is the quest for the whole game, and `goals` are ground atoms that each win it."""

    def __init__(
        self,
        space: CircuitSpace,
        whole: SearchProblem,
        goals: Sequence[int],
        pruning: Callable[[Wire], Pruning | None],
        macros: MacroSpace | None,
    ) -> None:
        self.was_cut_short = False
        self._space = space
        self._whole = whole
        self._goals = goals
        self._pruning = pruning
        self._macros = macros
        self._regression = Regression(space.game, space.circuit)
        self._tapes: dict[Wire, Tape] = {}
        self._latest: tuple[int, list[int]] = -1, []
        self._left = self._per_search = self._retries = 0
        self._deadline = inf

    @cached_property
    def _interference(self) -> Interference:
        return Interference(self._space.game, self._space.circuit, self._space.budget.check_clock)

    def decompose(self, allowance: int) -> Derivation | None:
        """Win within about so many states. `was_cut_short` then says whether more could help."""
        self._left, self._per_search = allowance, allowance // _SEARCHES_PER_ALLOWANCE
        self.was_cut_short = False
        budget = self._space.budget
        self._deadline = budget.deadline(_SHARE_OF_TIME)
        assert isinstance(self._whole.start, int)
        for derivation in Decomposition(self, self._search).run(WIN, Position(self._whole.start)):
            if derivation:
                return derivation
            budget.check()
        return None

    def subgoal(self, formula: Term) -> Subgoal | None:
        return self._regression.of_formula(formula)

    def subgoals(self, position: Position) -> list[Subgoal]:
        """Those of the nearest way to win, in a promising order."""
        holds = self._space.circuit.truth(self._inputs(position))
        for goal in self._goals:
            way = next(self._regression.ways(goal, holds), None)
            groups = self._grouped(position, way or self._regression.sole_subgoal(goal), holds)
            return [subgoal for group in groups for subgoal in group]
        return []

    def _grouped(
        self, position: Position, subgoals: Sequence[Subgoal], holds: Callable[[Wire], bool]
    ) -> list[list[Subgoal]]:
        ordered = self._interference.order(subgoals, holds)
        return by_zone(self._macros, position.state, ordered) if self._macros else [ordered]

    def solutions(
        self, position: Position, task: GameTask, protected: Collection[Subgoal], allowance: int
    ) -> Iterator[Derivation]:
        """Ways to do one task by a search of its own, within about so many states."""
        for found in self._paths(position, task, protected, allowance, lambda: True):
            yield Derivation(task, found, list(enumerate(map(Derivation, found.subtasks))))

    def _can_spend(self, floor: int = 0) -> bool:
        return self._left > floor and self._space.budget.seconds < self._deadline

    def is_primitive(self, task: object) -> bool:
        return isinstance(task, int)

    def _inputs(self, position: Position) -> list[int]:
        if self._latest[0] != position.state:
            self._latest = position.state, self._space.game.slices([position.state])
        return self._latest[1]

    def apply(self, position: Position, move: int) -> Position:
        """Only searches supply moves, so each is legal."""
        game = self._space.game
        self._space.budget.spend("replay")
        inputs = self._inputs(position)[:]
        inputs[len(game.facts) + move] = 1
        moves = None if position.moves is None else (*position.moves, move)
        return Position(transpose(game.next_tape.run(inputs, 1), 1)[0], moves)

    def holds(self, position: Position, subgoal: Subgoal) -> bool:
        if subgoal.wire not in self._tapes:
            self._tapes[subgoal.wire] = assemble(self._space.circuit, [subgoal.wire])
        return bool(self._tapes[subgoal.wire].run(self._inputs(position), 1)[0])

    def refinements(
        self, position: Position, task: GameTask, protected: Collection[Subgoal]
    ) -> Iterator[MethodInstance]:
        literals = self._goals if task == WIN else [goal.literal for goal in task.subgoals]
        if task != WIN and (
            task.name == "finish" or len(literals) > 1 or self.holds(position, task.subgoals[0])
        ):
            return

        holds = self._space.circuit.truth(self._inputs(position))
        ways = (way for literal in literals for way in self._regression.ways(literal, holds))
        # Below the root, the task's own search must still get its turn.
        floor = 0 if task == WIN else max(0, self._left - 2 * self._per_search)
        for way in islice(ways, _WAYS_TRIED if task == WIN else 1):
            done = [subgoal for subgoal in way if holds(subgoal.wire)]
            unlisted = set(done if len(done) > _MAX_LISTED_DONE else ())
            listed = [subgoal for subgoal in way if subgoal not in unlisted]
            groups = self._grouped(position, listed, holds)
            group_of = {goal: number for number, group in enumerate(groups) for goal in group}
            tasks = list(map(achieve, group_of))
            kept = [
                goal
                for goal in done
                if goal in unlisted and self._interference.is_irrecoverable(goal.wire)
            ]
            ending = [GameTask("finish", task.subgoals)] if task == WIN or unlisted else []
            tasks = [achieve(*kept), *tasks] if kept else tasks
            yield from self._agendas(tasks, ending, group_of, floor)

    def _agendas(
        self, tasks: list[GameTask], ending: list[GameTask], groups: dict[Subgoal, int], floor: int
    ) -> Iterator[MethodInstance]:
        """A task changes places only within its group, so that other groups need no new search."""
        promoted: set[GameTask] = set()
        best, best_progress = tasks, -1
        while len(tasks) > 1:
            if not self._can_spend(floor):
                self.was_cut_short = True
                return
            self._retries = _RETRIES_PER_NETWORK
            network = agenda([*tasks, *ending], "searched")
            yield network
            self._left -= len(tasks) * network.furthest  # each task checks all the protections
            progress = sum(len(task.subgoals) for task in tasks[: network.furthest])
            if progress >= best_progress:
                best, best_progress, stuck = tasks, progress, min(network.furthest, len(tasks) - 1)
            numbers = [groups.get(task.subgoals[0], 0) for task in best]
            own = [index for index, number in enumerate(numbers) if number == numbers[stuck]]
            low, high = (own[0], own[-1]) if len(own) > 1 else (0, len(best) - 1)
            if best[stuck] not in promoted:
                # Stuck on the first task, the only other order is to put it off.
                promoted.add(best[stuck])
                tasks = best[:stuck] + best[stuck + 1 :]
                tasks.insert(low if stuck > low else high, best[stuck])
            else:
                first = max(stuck - 1, low)
                merged = achieve(*best[first].subgoals, *best[first + 1].subgoals)
                tasks = [*best[:first], merged, *best[first + 2 :]]
                promoted.add(merged)
                best_progress = -1

    def _search(
        self, position: Position, task: GameTask, protected: Collection[Subgoal]
    ) -> Iterator[MethodInstance]:
        if task == WIN:
            return
        for found in self._paths(position, task, protected, self._per_search, self._can_spend):
            yield found
            self._retries -= bool(found.subtasks)
            if self._retries < 0:
                return

    def _paths(
        self,
        position: Position,
        task: GameTask,
        protected: Collection[Subgoal],
        allowance: int,
        can_spend: Callable[[], bool],
    ) -> Iterator[MethodInstance]:
        space, circuit = self._space, self._space.circuit
        if task.subgoals and all(self.holds(position, subgoal) for subgoal in task.subgoals):
            yield sequence((), "searched", 0)
            return
        target = self._whole.target
        if task.subgoals:
            target = circuit.all_of(goal.wire for goal in task.subgoals)
        maintain = circuit.all_of(goal.wire for goal in protected)
        heuristic_goal = self._whole.heuristic_goal if target is None else target
        problem = SearchProblem(
            position.state,
            position.moves,
            target,
            maintain,
            heuristic_goal,
            None if target is None else self._pruning(target),
        )
        if (reading := space.read(problem)) & FINAL:
            if space.fulfils(problem, reading):
                yield sequence((), "searched", 0)
            return
        search, spent = self._searches(problem), 0
        while can_spend() and spent < allowance:
            before, pause = space.budget.states, 0
            try:
                path, is_compound = next(search)
                pause = 0 if is_compound else PAUSE_COST
            except (StopIteration, PoolFullError):
                return
            finally:
                spent += space.budget.states - before
                self._left -= space.budget.states - before + pause
            if path:
                found = sequence(path, "searched", spent)
                yield Routed.of(found) if is_compound else found
        self.was_cut_short = True

    def _searches(self, problem: SearchProblem) -> Iterator[tuple[Path | None, bool]]:
        """Over compound moves; then, unless that tried everything, over single moves."""
        paths = self._macros.paths(problem) if self._macros else None
        while paths:
            try:
                yield next(paths), True
            except StopIteration as end:
                if end.value:
                    return
                break
        for path in widening_beams(self._space, problem, _TASK_BEAM_WIDTH):
            yield path, False
