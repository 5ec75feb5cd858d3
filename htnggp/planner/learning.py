"""Learning into a library: from levels that `learn` plays, and from plans that were repaired."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from math import inf

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError, LimitError
from htnggp.learning.library import Library, contents_of, entry_for, record
from htnggp.learning.methods.candidates import same_method
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import format_term
from htnggp.model.plan import Plan, Relearned, Stats
from htnggp.model.tasks import Method
from htnggp.planner.method_learner import MethodLearner, Study
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.shares import Share
from htnggp.worlds.game import Game

_FAIR_SHARES = 4  # one level may take so many times its even share of a limit
_SHARE_FOR_RELEARNING = 0.25  # of what a repair has left


def learn(
    games: Iterable[Game],
    library: Library,
    *,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> list[Study]:
    """Play the games, and add what they teach to the library. Call `library.save()` to keep it.

    `time` and `states` limit the whole call. With neither, each level may take 30 seconds.
    """
    budget = Budget(inf if time is None else time, states, memory, cancel, on_progress)
    levels = list(games) if isinstance(games, Iterable) and not isinstance(games, str) else [games]
    contents_of(library)
    for game in levels:
        if not isinstance(game, Game):
            raise InputError(f"expected a list of games, not {game!r}", "use `htnggp.load`")
        puzzle_engine(game)
    check_seed_and_jobs(seed, jobs)
    return [
        study(budget, game, library, len(levels) - number, seed, jobs)
        for number, game in enumerate(levels)
        if isinstance(game, Game)
    ]


def study(
    budget: Budget, game: Game, library: Library, levels_left: int, seed: int = 0, jobs: int = 1
) -> Study:
    """One level's turn, in a budget that `levels_left` levels share."""
    rulebook = puzzle_engine(game).rulebook
    known = entry_for(library, rulebook)
    seconds, states = budget.seconds, budget.states
    try:
        with Share(budget, min(1, _FAIR_SHARES / levels_left)) as own:
            learner = MethodLearner(game, known, own, seed, jobs)
            with suppress(LimitError):
                learner.study()
    except LimitError as limit:
        return Study(game.name, "unknown", f"{limit} before this level was begun")
    if learner.experience.game.operators:
        record(library, learner.experience)
    now = entry_for(library, rulebook)
    before, after = ([one.name for one in e.methods] if e else [] for e in (known, now))
    return replace(
        learner.report,
        added=tuple(name for name in after if name not in before),
        dropped=tuple(name for name in before if name not in after),
        states=budget.states - states,
        seconds=round(budget.seconds - seconds, 3),
    )


def relearn(game: Game, puzzle: Puzzle, plan: Plan, library: Library, seed: int = 0) -> Plan:
    """Add what a repaired plan teaches to the library. Returns the plan, with that `relearned`."""
    added = [node for node in plan.nodes if node.change == "added"]
    by_methods = {child for one in added if one.origin == "method" for child in one.children or ()}
    has_news = plan.relearned or any(not one.children and one.id not in by_methods for one in added)
    if plan.status != "solved" or not has_news:
        return plan
    known = entry_for(library, puzzle.engine.rulebook)
    with suppress(LimitError), Share(puzzle.budget, _SHARE_FOR_RELEARNING) as part:
        learner = MethodLearner(game, known, part, seed)
        with suppress(LimitError):
            learner.generalise(puzzle.monitor, plan)
        if learner.experience.game.operators:
            record(library, learner.experience)
    now = entry_for(library, puzzle.engine.rulebook)
    old = {one.name: one for one in known.methods} if known else {}
    methods = [
        Relearned(kind="method", name=one.name, reason=reason)
        for one in (now.methods if now else ())
        if (reason := _change(old.get(one.name), one))
    ]
    plan = plan._having(relearned=(*puzzle.relearned(), *methods) or None)
    return plan.model_copy(update={"stats": Stats.of(puzzle.budget)})


def _change(old: Method | None, new: Method) -> str | None:
    """What a method has gained, if anything."""
    if old is None:
        return f"a new way to {new.task}"
    before, after = (
        [*map(format_term, parts_of("and", read_formula(one.precondition))), *one.subtasks]
        for one in (old, new)
    )
    if gained := [part for part in after if part not in before]:
        return f"it gained {' '.join(gained)}"
    return None if same_method(old, new) else "it lost a condition or a constraint"
