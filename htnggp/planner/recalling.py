"""Solving with a library: a stored method for each task, and a search where none works."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice

from htnggp.analysis.action_model import Level
from htnggp.formats.gdl.keywords import GOAL
from htnggp.formats.gdl.rulebook import best_goal_value
from htnggp.formats.gdl.scores import score_of
from htnggp.htn.decomposition import Improviser
from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.learning.library import Library, entry_for
from htnggp.logic.terms import Facts, Term, signature, variables
from htnggp.model.library import Entry
from htnggp.model.shapes import Shape
from htnggp.model.tasks import Method
from htnggp.planner.puzzle import Puzzle
from htnggp.refiners.method_search import Improvised, outcomes, spoken
from htnggp.refiners.stored_methods import ACHIEVE, WIN, MethodWorld, as_subtask
from htnggp.refiners.tasks import moves_of

PATIENCE = 300  # steps, where search can take over
_PATIENCE_ALONE = 30_000
_SHARE = 0.1  # of the budget, for methods alone where search can take over
_SHARE_WITH_SEARCHES = 0.05
_STATES_PER_TASK = 20_000
_SEARCHES = 12
_FAILED_SEARCHES = 2
_SOLUTIONS_PER_TASK = 2


def target_of(puzzle: Puzzle) -> Term | None:
    """The caller's goal, or the best score that the rules mention. None if that is 0."""
    if puzzle.goal is not None:
        return puzzle.goal
    rulebook = puzzle.engine.rulebook
    best = best_goal_value(rulebook.domains_from(puzzle.start))
    return (GOAL[0], rulebook.roles[0], best) if best and score_of(best) else None


def world_of(puzzle: Puzzle, level: Level, methods: Sequence[Method], target: Term) -> MethodWorld:
    play = partial(puzzle.replay.step, check=puzzle.budget.check_clock)
    return MethodWorld(level, methods, target, play, puzzle.budget)


def wins(
    puzzle: Puzzle,
    world: MethodWorld,
    state: Facts,
    patience: int = PATIENCE,
    protected: Sequence[Term] = (),
    improvise: Improviser | None = None,
    share: float = 1,
) -> Iterator[Derivation]:
    for derivation, end in outcomes(world, WIN, state, protected, patience, improvise, share):
        is_over = puzzle.goal is not None or puzzle.replay.score(end) is not None
        if is_over and puzzle.engine.prover.holds(end, world.target, puzzle.budget.check_clock):
            yield derivation


def _open(puzzle: Puzzle, entry: Entry | None) -> MethodWorld | None:
    target = target_of(puzzle) if entry and entry.methods else None
    if entry is None or target is None:
        return None
    level = Level(puzzle.engine, entry.operators, puzzle.budget.check_clock)
    return world_of(puzzle, level, entry.methods, target)


def recall(puzzle: Puzzle, library: Library, search: bool) -> Derivation | None:
    """A win by the library's methods. With `search`, they get only a share of the budget."""
    world = _open(puzzle, entry_for(library, puzzle.engine.rulebook))
    if world is None:
        return None
    puzzle.budget.report("applying stored methods")
    attempts = [wins(puzzle, world, puzzle.start, _PATIENCE_ALONE)]
    if search:
        searcher = _Searcher(puzzle, world.level)
        attempts = [
            wins(puzzle, world, puzzle.start, share=_SHARE),
            wins(puzzle, world, puzzle.start, improvise=searcher, share=_SHARE_WITH_SEARCHES),
        ]
    found = next((derivation for attempt in attempts for derivation in attempt), None)
    return spoken(world.level, found) if found else None


def why_not_recalled(puzzle: Puzzle, library: Library) -> str:
    entry = entry_for(library, puzzle.engine.rulebook)
    if entry is None:
        return "the library knows no game with these dynamics, and search is off"
    if not entry.methods:
        return "the library has no methods for this game, and search is off"
    return "the library's methods do not win this level, and search is off"


class _Searcher:
    """The improviser. It soon stops, since the search for the whole game is still to come."""

    def __init__(self, puzzle: Puzzle, level: Level) -> None:
        self._puzzle = puzzle
        self._level = level
        self._searches = self._failures = 0

    def __call__(
        self, state: Facts, task: Term, protected: Collection[Term]
    ) -> Iterator[MethodInstance]:
        puzzle, level = self._puzzle, self._level
        is_spent = self._searches >= _SEARCHES or self._failures >= _FAILED_SEARCHES
        if is_spent or signature(task) != ACHIEVE or variables(task):
            return
        if level.holds(state, aim := level.read(task[1])):
            return
        self._searches += 1
        self._failures += 1
        kept = sorted((level.read(one) for one in protected if not variables(one)), key=str)
        allowance = min(
            _STATES_PER_TASK,
            int(puzzle.budget.states_left * _SHARE_WITH_SEARCHES / _FAILED_SEARCHES),
        )
        solutions = puzzle.solutions(state, aim, kept, allowance)
        for number, found in enumerate(islice(solutions, _SOLUTIONS_PER_TASK)):
            self._failures -= not number
            moves = list(map(as_subtask, moves_of(found)))
            yield Improvised(None, Shape.chain(len(moves)), moves, derivation=found)


def method_solutions(
    puzzle: Puzzle, library: Library, state: Facts, aim: Term | None, protected: Sequence[Term]
) -> Iterator[Derivation]:
    """As `Puzzle.solutions`, but by stored methods alone. It gives up soon, and never grounds."""
    world = _open(puzzle, entry_for(library, puzzle.engine.rulebook))
    if world is None:
        return
    level = world.level
    kept = [level.written(condition) for condition in protected]
    if aim is None:
        found = wins(puzzle, world, state, protected=kept)
    else:
        task = ACHIEVE[0], level.written(aim)
        found = (derivation for derivation, _ in outcomes(world, task, state, kept, PATIENCE))
    for derivation in found:
        whole = spoken(level, derivation)
        if whole.refinement and whole.refinement.method:  # not an aim that already holds
            yield whole
