"""`analogies`: which of a library's games is like this one, and what it would carry over."""

from __future__ import annotations

from collections.abc import Callable

from htnggp.budget import Budget, Progress, Signal
from htnggp.learning.library import Library, entry_for
from htnggp.model.analogies import Analogy
from htnggp.planner.method_transfer import by_transferred_methods, method_sources
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.transferring import strategy_analogies, strategy_sources
from htnggp.worlds.game import Game


def analogies(
    game: Game,
    library: Library,
    *,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> list[Analogy]:
    """The analogy to a game whose methods win this one, or else those to the closest strategies.

    There are none if no game is close. A strategy is only translated: `solve` tries it out.
    """
    return analogies_within(Budget(time, states, memory, cancel, on_progress), game, library)[0]


def analogies_within(budget: Budget, game: Game, library: Library) -> tuple[list[Analogy], str]:
    """If there are none, the text says why."""
    engine, sources = puzzle_engine(game), strategy_sources(library)
    puzzle = Puzzle(engine, budget, engine.prover.initial(budget.check_clock))
    teachers = [entry.name for entry in method_sources(library)]
    own = entry_for(library, engine.rulebook)
    if drawn := by_transferred_methods(puzzle, library, search=bool(sources), shorten=False):
        return drawn[1], ""
    if own and own.methods and not sources:
        return [], f"the library has methods of its own for {game.name}"
    if teachers and not sources:
        return [], f"the methods of {' or '.join(teachers)} do not carry over to {game.name}"
    if not sources:
        return [], "the library has no strategy: that takes a won game with things to collect"
    return strategy_analogies(puzzle, game.name, sources)
