"""Trials with and without a source library, and the regret between their learning curves.

A learner goes on from where its last trial stopped. So its score after a trial is the best whole
game that it has found within that many allowances of states.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, inf, sqrt
from statistics import mean, stdev

from htnggp.analysis.recognition import fingerprint
from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.experiments.scenarios import ALLOWANCE, MOST_TRIALS
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.learning.entries import Experience
from htnggp.learning.library import Library, record
from htnggp.model.library import Entry
from htnggp.planner.outcome import setting_of
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.solving import solve_puzzle
from htnggp.planner.transferring import learn_strategy
from htnggp.transfer.translation import Controls
from htnggp.worlds.game import Game

_STATES_FOR_A_SOURCE = 200_000_000


@dataclass(frozen=True)
class Run:
    """`curve[n]` is the score after trial `n + 1`. It stops at the top score, or at the cap."""

    curve: list[int]
    states: int
    seconds: float

    def score(self, trial: int) -> int:
        return self.curve[min(trial, len(self.curve) - 1)]


class _Logbook(Budget):
    """Notes how many states it took to reach each score."""

    def __init__(self, states: int) -> None:
        self.records: list[tuple[int, int]] = []
        super().__init__(inf, states)

    @property
    def score(self) -> int | None:
        return self.records[-1][1] if self.records else None

    @score.setter
    def score(self, score: int | None) -> None:
        if score is not None:
            self.records.append((self.states, score))


def _puzzle(game: Game, budget: Budget, seed: int) -> Puzzle:
    engine = puzzle_engine(game)
    return Puzzle(engine, budget, engine.prover.initial(), seed=seed)


def source_entry(game: Game) -> Entry:
    """The part of `learn` that transfer uses: win the game, and keep the strategy."""
    puzzle = _puzzle(game, Budget(states=_STATES_FOR_A_SOURCE), 0)
    plan = solve_puzzle(game, setting_of(game, None, None), puzzle, shorten=False)
    if plan.status != "solved":
        raise LimitError(f"the source {game.name} was not won: {plan.reason}")
    strategy = learn_strategy(puzzle, plan.moves)
    return Entry(name=game.name, dynamics=fingerprint(puzzle.engine.rulebook), strategy=strategy)


def library_of(entries: Iterable[Entry]) -> Library:
    library = Library()
    for entry in entries:
        record(library, Experience(entry))
    return library


def run(rules: str, seed: int, library: Library | None, controls: Controls | None = None) -> Run:
    """The rules are read and ground anew, off the clock, so that no arm gains from another."""
    game = Game(rules)
    engine = puzzle_engine(game)
    engine.ground(engine.prover.initial(), Budget.unlimited())
    budget = _Logbook(ALLOWANCE * MOST_TRIALS)
    puzzle, setting = _puzzle(game, budget, seed), setting_of(game, None, None)
    plan = solve_puzzle(game, setting, puzzle, library=library, shorten=False, controls=controls)
    is_top = plan.score == TOP_SCORE
    trials = min(MOST_TRIALS, ceil(budget.states / ALLOWANCE)) if is_top else MOST_TRIALS
    partial = [(states, score) for states, score in budget.records if score < TOP_SCORE]
    curve = [
        max((score for states, score in partial if states <= trial * ALLOWANCE), default=0)
        for trial in range(1, trials + 1)
    ]
    return Run([*curve[:-1], TOP_SCORE] if is_top else curve, budget.states, budget.seconds)


def regret(transfer: Run, alone: Run) -> float:
    """100 times the area between the curves, over the box that bounds them.

    The box reaches from a score of 0, where both begin, to the last trial and the highest score.
    """
    trials = range(max(len(transfer.curve), len(alone.curve)))
    box = len(trials) * max(transfer.curve[-1], alone.curve[-1])
    return 100 * sum(transfer.score(n) - alone.score(n) for n in trials) / box if box else 0


def interval(values: Sequence[float]) -> tuple[float, float | None]:
    """The mean, and half the width of its 95% confidence interval by Student's t."""
    from scipy.stats import t

    if len(values) < 2:
        return mean(values), None
    return mean(values), float(t.ppf(0.975, len(values) - 1)) * stdev(values) / sqrt(len(values))
