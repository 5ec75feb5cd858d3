"""The record of a match, and its results with confidence intervals."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, mean
from typing import Literal

from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.model.stored import Stored
from htnggp.model.tasks import Frozen

FaultKind = Literal["late", "illegal", "not ready"]

_Z = NormalDist().inv_cdf(0.975)


class Fault(Frozen):
    """A late or illegal answer. `player` is a place in the players, and `step` one in `moves`."""

    step: int
    player: int
    kind: FaultKind
    detail: str


class PlayedGame(Frozen):
    """One game's record. `roles`, `scores` and `seconds` are by player; joint moves, by role."""

    roles: list[str]
    scores: list[int]
    ending: Literal["terminal", "dead end", "cut off"]
    seconds: list[float]
    faults: list[Fault]
    moves: list[list[str]]


class Result(Frozen):
    """How one player did. `interval` holds its true mean score with 95% confidence."""

    player: str
    mean: float
    interval: tuple[float, float]
    wins: int
    draws: int
    losses: int
    late: int
    illegal: int


class Match(Stored):
    """The result of `htnggp.match`. `scores` has a list for each game, by player."""

    format: Literal["htnggp-match"] = "htnggp-match"
    version: Literal[1] = 1
    game: str
    roles: list[str]
    players: list[str]
    start_clock: float | None = None
    play_clock: float | None = None
    seed: int
    scores: list[list[int]]
    results: list[Result]
    games: list[PlayedGame]


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """A 95% interval for a share (Wilson 1927). Draws vary less than wins and losses would."""
    spread = _Z**2 / trials
    middle = (share + spread / 2) / (1 + spread)
    reach = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def results_of(players: Sequence[str], games: Sequence[PlayedGame]) -> list[Result]:
    results = []
    for place, name in enumerate(players if games else ()):
        average = mean(game.scores[place] for game in games)
        low, high = wilson_interval(average / TOP_SCORE, len(games))
        outcomes = [_outcome(game.scores, place) for game in games]
        faults = [one.kind for game in games for one in game.faults if one.player == place]
        results.append(
            Result(
                player=name,
                mean=round(average, 2),
                interval=(round(low * TOP_SCORE, 2), round(high * TOP_SCORE, 2)),
                wins=outcomes.count("win"),
                draws=outcomes.count("draw"),
                losses=outcomes.count("loss"),
                late=faults.count("late"),
                illegal=faults.count("illegal"),
            )
        )
    return results


def _outcome(scores: Sequence[int], place: int) -> str:
    """To win is to score more than all others; or, alone, to score 100."""
    if scores[place] < (max(scores) if len(scores) > 1 else TOP_SCORE):
        return "loss"
    return "win" if scores.count(scores[place]) == 1 else "draw"
