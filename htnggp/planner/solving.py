"""`solve`: open the puzzle, win it, and verify the tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError, LimitError
from htnggp.files import FilePath, read_source
from htnggp.htn.derivations import Derivation
from htnggp.learning.library import entry_for
from htnggp.learning.simulators.simulator import Simulator
from htnggp.logic.terms import Term
from htnggp.model.plan import Plan, Setting
from htnggp.planner.advice import advised, has_own_methods, regress_with_advice
from htnggp.planner.chains import regress
from htnggp.planner.diagnosis import diagnosis
from htnggp.planner.drafts import Draft
from htnggp.planner.method_transfer import by_transferred_methods
from htnggp.planner.outcome import empty_plan, setting_of
from htnggp.planner.packing import by_packing
from htnggp.planner.puzzle import Puzzle, UnsolvableError
from htnggp.planner.recalling import recall, why_not_recalled
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.self_teaching import by_own_methods
from htnggp.planner.transferring import by_analogy, by_survey
from htnggp.worlds.game import Game

if TYPE_CHECKING:
    from htnggp.learning.library import Library
    from htnggp.transfer.translation import Controls


def solve(
    game: Game | Simulator,
    *,
    state: Iterable[str] | Any = None,
    goal: str | Iterable[str] | None = None,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    flat: bool = False,
    guidance: bool = True,
    library: Library | None = None,
    methods: FilePath | None = None,
    search: bool = True,
    shorten: bool = True,
    optimal: bool = False,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """Win a one-role game, or with `goal`, reach a state where those literals hold.

    It starts from `state`, or from the initial state. It stops after `time` seconds (30 unless
    `states` is given), after `states` states, or when `cancel` is set, and then returns the best
    plan so far. `memory` is in megabytes. `flat` turns decomposition off, and `guidance` lets
    analysis and experiments guide the searches. The methods in `library` are tried first, and
    without `search`, only they are. The library is never changed. `methods` is a file of your own
    methods, as `show` prints them, which come before the library's.

    With `shorten`, a modest share of the budget goes to making the first win shorter. With
    `optimal`, that goes on until a limit is reached or no plan can be shorter, and the plan's
    `optimal` says which.

    In a `Simulator`, operators are first learned by experiment, and `state` is one of its own.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    if isinstance(game, Simulator):
        # Imported here, since it plans by this module.
        from htnggp.planner.simulator_planner import SimulatorPlanner

        if flat or methods is not None or not (guidance and shorten):
            cause = "`flat`, `methods`, `guidance` and `shorten` are for games"
            raise InputError(cause, "leave them out for a simulator")
        planner = SimulatorPlanner(game, library, seed)
        return planner.solve_within(budget, state=state, goal=goal, search=search, optimal=optimal)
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
        methods=methods,
        search=search,
        shorten=shorten,
        optimal=optimal,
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
    methods: FilePath | None = None,
    search: bool = True,
    shorten: bool = True,
    optimal: bool = False,
) -> Plan:
    engine = puzzle_engine(game)
    check_seed_and_jobs(seed, jobs)
    if methods is not None and flat:
        raise InputError("a flat search uses no methods", "leave decomposition on")
    if not search and ((library is None and methods is None) or flat):
        raise InputError(
            "without search, only stored methods can win",
            "give a library or methods, and leave decomposition on",
        )
    if optimal and not (search and shorten):
        raise InputError("only a search can prove a plan optimal", "leave search and shortening on")
    start = None if state is None else engine.facts(state)
    condition = None if goal is None else engine.condition(goal)
    setting = setting_of(game, start, condition)
    try:
        start = engine.prover.initial(budget.check_clock) if start is None else start
        puzzle = Puzzle(engine, budget, start, condition, seed, guidance)
        if methods is not None:
            library = advised(puzzle, read_source(methods), library, search)
    except LimitError as limit:
        return empty_plan(setting, budget, "unknown", f"{limit} before any plan was found")
    return solve_puzzle(
        game,
        setting,
        puzzle,
        flat=flat,
        jobs=jobs,
        library=library,
        search=search,
        shorten=shorten,
        optimal=optimal,
    )


def solve_puzzle(
    game: Game,
    setting: Setting,
    puzzle: Puzzle,
    *,
    flat: bool = False,
    jobs: int = 1,
    library: Library | None = None,
    search: bool = True,
    shorten: bool = True,
    optimal: bool = False,
    controls: Controls | None = None,
) -> Plan:
    found: Derivation | list[Term] | None = None
    analogies = None
    try:
        if optimal:
            found = puzzle.win_breadth_first()
        is_advised = library is not None and has_own_methods(puzzle, library)
        if found is None and puzzle.is_guided and search and not is_advised:
            found = by_packing(puzzle, None if flat else library, flat, jobs, shorten)
        if found is None and library is not None and not flat:
            found = recall(puzzle, library, search, shorten)
            drawn = None if found else by_transferred_methods(puzzle, library, search, shorten)
            if drawn:
                found, analogies = drawn[0], tuple(drawn[1])
            if found is None and not search:
                entry, failure = entry_for(library, puzzle.engine.rulebook), puzzle.failure
                lost = empty_plan(
                    setting, puzzle.budget, "unknown", why_not_recalled(entry, failure)
                )
                return lost.model_copy(update={"failure": failure})
            found = found or regress_with_advice(puzzle, library)
            if found is None and (drawn := by_analogy(puzzle, library, controls)):
                found, analogies = drawn[0], tuple(drawn[1])
        is_recalled = found is not None and not puzzle.is_rough
        if found is None and puzzle.is_guided and is_advised:
            found = by_packing(puzzle, None, flat, jobs, shorten)
        if found is None and not flat and puzzle.is_guided:
            found = by_survey(puzzle, is_before_regression=True) or regress(
                puzzle, teach=by_own_methods
            )
        if found is None:
            found = puzzle.win(flat, jobs)
    except UnsolvableError as proof:
        reason = "; ".join(filter(None, [str(proof), diagnosis(puzzle, proof.is_by_search)]))
        return empty_plan(setting, puzzle.budget, "unsolvable", reason)
    except LimitError as limit:
        best = puzzle.best_so_far()
        if best is None:
            reason = f"{limit} before any plan was found"
            return empty_plan(setting, puzzle.budget, "unknown", reason)
        (score, found), is_recalled = best, False
        if score < puzzle.bound:
            reason = f"{limit} before a score of {puzzle.bound} was reached or ruled out"
            return Draft(puzzle, found, flat).plan(game, setting, reason)
    draft = Draft(puzzle, found, flat)
    if shorten:
        draft.shorten(optimal, may_search=optimal or not is_recalled)
    plan = draft.plan(game, setting)._having(optimal=draft.is_optimal if optimal else None)
    return plan.model_copy(update={"analogies": analogies if draft.has_tree else None})
