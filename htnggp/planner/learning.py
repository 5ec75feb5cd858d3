"""`learn`: play each level, and add what it teaches to a library."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from math import inf

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError, LimitError
from htnggp.learning.library import Library, contents_of, entry_for, record
from htnggp.planner.method_learner import MethodLearner, Study
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.shares import Share
from htnggp.worlds.game import Game

_FAIR_SHARES = 4  # one level may take so many times its even share of a limit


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
            student = MethodLearner(game, known, own, seed, jobs)
            with suppress(LimitError):
                student.work()
    except LimitError as limit:
        return Study(game.name, "unknown", f"{limit} before this level was begun")
    if student.experience.game.operators:
        record(library, student.experience)
    now = entry_for(library, rulebook)
    before, after = ([one.name for one in e.methods] if e else [] for e in (known, now))
    return replace(
        student.report,
        added=tuple(name for name in after if name not in before),
        dropped=tuple(name for name in before if name not in after),
        states=budget.states - states,
        seconds=round(budget.seconds - seconds, 3),
    )
