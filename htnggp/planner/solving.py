"""`solve`: open the puzzle, win it, and verify the tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError, LimitError
from htnggp.model.plan import Plan, Setting
from htnggp.planner.chains import recall, regress, why_not_recalled
from htnggp.planner.outcome import empty_plan, setting_of, verified_plan
from htnggp.planner.puzzle import Puzzle, UnsolvableError
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.transferring import by_analogy, by_survey
from htnggp.refiners.finishing import game_tree
from htnggp.worlds.game import Game

if TYPE_CHECKING:
    from htnggp.learning.library import Library
    from htnggp.transfer.translation import Controls


def solve(
    game: Game,
    *,
    state: Iterable[str] | None = None,
    goal: str | Iterable[str] | None = None,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    flat: bool = False,
    guidance: bool = True,
    library: Library | None = None,
    search: bool = True,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """Win a one-role game, or with `goal`, reach a state where those literals hold.

    It starts from `state`, or from the initial state. It stops after `time` seconds (30 unless
    `states` is given), after `states` states, or when `cancel` is set, and then returns the best
    plan so far. `memory` is in megabytes. `flat` turns decomposition off, and `guidance` lets
    analysis and experiments guide the searches. The methods in `library` are tried first, and
    without `search`, only they are. The library is never changed.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    return solve_within(
        budget,
        game,
        state=state,
        goal=goal,
        seed=seed,
        jobs=jobs,
        flat=flat,
        guidance=guidance,
        library=library,
        search=search,
    )


def solve_within(
    budget: Budget,
    game: Game,
    *,
    state: Iterable[str] | None = None,
    goal: str | Iterable[str] | None = None,
    seed: int = 0,
    jobs: int = 1,
    flat: bool = False,
    guidance: bool = True,
    library: Library | None = None,
    search: bool = True,
) -> Plan:
    engine = puzzle_engine(game)
    check_seed_and_jobs(seed, jobs)
    if not search and (library is None or flat):
        raise InputError(
            "without search, only stored methods can win",
            "give a library, and leave decomposition on",
        )
    start = None if state is None else engine.facts(state)
    condition = None if goal is None else engine.condition(goal)
    setting = setting_of(game, start, condition)
    try:
        start = engine.prover.initial(budget.check_clock) if start is None else start
    except LimitError as limit:
        return empty_plan(setting, budget, "unknown", f"{limit} before any plan was found")
    puzzle = Puzzle(engine, budget, start, condition, seed, guidance)
    return solve_puzzle(game, setting, puzzle, flat=flat, jobs=jobs, library=library, search=search)


def solve_puzzle(
    game: Game,
    setting: Setting,
    puzzle: Puzzle,
    *,
    flat: bool = False,
    jobs: int = 1,
    library: Library | None = None,
    search: bool = True,
    controls: Controls | None = None,
) -> Plan:
    try:
        derivation = None
        if library is not None and not flat:
            derivation = recall(puzzle, library, search)
            if derivation is None and not search:
                reason = why_not_recalled(puzzle, library)
                return empty_plan(setting, puzzle.budget, "unknown", reason)
            if derivation is None and (found := by_analogy(puzzle, library, controls)):
                plan = verified_plan(game, setting, puzzle, *game_tree(found[0]))
                return plan.model_copy(update={"analogies": tuple(found[1])})
        if derivation is None and not flat and puzzle.is_guided:
            derivation = by_survey(puzzle, is_before_regression=True) or regress(puzzle)
        derivation = derivation or puzzle.win(flat, jobs)
    except UnsolvableError as proof:
        return empty_plan(setting, puzzle.budget, "unsolvable", str(proof))
    except LimitError as limit:
        best = puzzle.best_so_far(flat)
        if best is None:
            reason = f"{limit} before any plan was found"
            return empty_plan(setting, puzzle.budget, "unknown", reason)
        score, derivation = best
        if score < puzzle.bound:
            reason = f"{limit} before a score of {puzzle.bound} was reached or ruled out"
            return verified_plan(game, setting, puzzle, *game_tree(derivation), "partial", reason)
    return verified_plan(game, setting, puzzle, *game_tree(derivation))
