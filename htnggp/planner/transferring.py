"""Solving by analogy: elaborate, match, translate, and try the steps out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from htnggp.analysis.dynamics import latches
from htnggp.analysis.structure import Structure
from htnggp.budget import Budget, Progress, Signal
from htnggp.htn.derivations import Derivation, actions_of
from htnggp.learning.library import Library, contents_of
from htnggp.logic.clauses import join
from htnggp.logic.terms import parse_term
from htnggp.model.analogies import Analogy
from htnggp.model.strategies import Strategy
from htnggp.planner.puzzle import Puzzle, UnsolvableError
from htnggp.planner.replay import puzzle_engine
from htnggp.transfer.elaboration import Case
from htnggp.transfer.extraction import strategy_of
from htnggp.transfer.hypotheses import Done, try_out
from htnggp.transfer.outcomes import aims
from htnggp.transfer.playground import Playground
from htnggp.transfer.survey import Deed, Survey
from htnggp.transfer.things import Things, find_places
from htnggp.transfer.translation import Controls, Hypothesis, translate
from htnggp.transfer.trees import borrowed_tree
from htnggp.worlds.game import Game

_ALLOWANCES = (5_000, 60_000)  # states
_SHARE = 0.2  # of the states and the time that are left
_NO_CONTROLS = Controls()

Sources = Sequence[tuple[str, Strategy]]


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
    """The analogies to the library's closest games, each with its strategy translated.

    There are none if no game is close. `solve` with a library tries the strategy out.
    """
    return analogies_within(Budget(time, states, memory, cancel, on_progress), game, library)[0]


def analogies_within(budget: Budget, game: Game, library: Library) -> tuple[list[Analogy], str]:
    """If there are none, the text says why."""
    engine, sources = puzzle_engine(game), sources_of(library)
    if not sources:
        return [], "the library has no strategy: that takes a won game with things to collect"
    puzzle = Puzzle(engine, budget, engine.prover.initial(budget.check_clock))
    try:
        found = _match(puzzle, sources)
    except UnsolvableError as proof:
        return [], str(proof)
    if found and found[1]:
        return found[1], ""
    if puzzle.circuit_space is None:
        return [], f"{game.name} cannot be surveyed, since it does not ground within the limits"
    return [], f"{game.name} is not close to {' or '.join(name for name, _ in sources)}"


def sources_of(library: Library) -> Sources:
    return [(entry.name, entry.strategy) for entry in contents_of(library).games if entry.strategy]


def _survey(puzzle: Puzzle, wanted: Callable[[bool], bool]) -> Survey | None:
    """The cheapest tests come first. `wanted` is told whether the player walks."""
    space = puzzle.circuit_space
    if space is None or puzzle.goal is not None or not any(latches(space.game)):
        return None
    game, budget = space.game, puzzle.budget
    playground = Playground(game, game.encode(puzzle.start), game.scores[0][space.bound], budget)
    if not wanted(bool(places := find_places(playground))):
        return None
    budget.report("surveying the level")
    structure = Structure(puzzle.engine, game, budget.check_clock)
    return Survey(playground, Things(playground, structure, places))


def learn_strategy(puzzle: Puzzle, moves: Sequence[str]) -> Strategy | None:
    """From moves that reach the best score that the rules mention."""
    survey = _survey(puzzle, lambda walks: True)
    if survey is None:
        return None
    numbers = {move: number for number, move in enumerate(survey.playground.game.moves)}
    return strategy_of(survey, [numbers[parse_term(move)] for move in moves])


def _match(
    puzzle: Puzzle, sources: Sources, controls: Controls = _NO_CONTROLS
) -> tuple[Survey, list[Analogy], list[Hypothesis]] | None:
    kinds = {strategy.walks for _, strategy in sources}
    survey = _survey(puzzle, kinds.__contains__) if sources else None
    if survey is None:
        return None
    alike = [source for source in sources if source[1].walks == bool(survey.things.places)]
    return survey, *translate(alike, Case(survey), controls)


def attempts(
    puzzle: Puzzle, sources: Sources, controls: Controls = _NO_CONTROLS
) -> Iterator[tuple[Derivation, list[Analogy]] | None]:
    """A brief try of the closest strategies, and then a long one. None says that one has failed."""
    found = _match(puzzle, sources, controls)
    if found is not None and found[2]:
        survey, drawn, hypotheses = found
        for allowance in _ALLOWANCES:
            puzzle.budget.report("trying a strategy from another game")
            done = _attempt(puzzle, survey, hypotheses, allowance)
            yield (borrowed_tree(puzzle.engine, survey, done, drawn), drawn) if done else None


def _attempt(
    puzzle: Puzzle, survey: Survey, hypotheses: Sequence[Hypothesis], allowance: int
) -> Sequence[Done] | None:
    budget, game = puzzle.budget, survey.playground.game
    numbers = {move: number for number, move in enumerate(game.moves)}
    until = budget.states + min(allowance, int(_SHARE * budget.states_left))
    deadline = budget.deadline(_SHARE)

    def states_left() -> int:
        return until - budget.states if budget.seconds < deadline else 0

    def relearn(state: int, deeds: Sequence[Deed]) -> tuple[int, ...] | None:
        aim = join("or", dict.fromkeys(aims(survey, deeds, state))) if deeds else None
        for way in puzzle.solutions(game.decode(state), aim, (), states_left() * 3 // 4):
            return tuple(numbers[move] for move in actions_of(way))
        return None

    return try_out(survey, hypotheses, relearn, lambda: states_left() > 0)
