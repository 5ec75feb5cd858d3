"""Chooses an agenda by trial: the one that loses the fewest levels, and takes the fewest moves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from htnggp.classical.dispatch import Play
from htnggp.classical.level import Level
from htnggp.learning.chains import agendas
from htnggp.learning.chains.agendas import Profile
from htnggp.model.library import Agenda, GoalOrder

_LEAST_GAIN = 0.01  # of the moves, for a change to be more than luck
_LEAST_GAIN_FOR_GATHERING = 0.06  # on a large level it may gather much that is never used
_LEVELS_TO_SHOW_PROMISE = 4


class _Score(NamedTuple):
    """Over some levels: those `lost`, their `unmet` goals, and the `moves` of the others."""

    lost: int = 0
    unmet: int = 0
    moves: float = 0


def _total(scores: Iterable[_Score]) -> _Score:
    return _Score(*map(sum, zip(*scores, strict=True)))


class HillClimb:
    """`best` is the best agenda so far for these levels, which `play` plays."""

    def __init__(
        self, play: Callable[[Level, Agenda], Play], levels: Sequence[Level], agenda: Agenda
    ) -> None:
        self._play, self.best = play, agenda
        self._scores = {level: self._score(level, agenda) for level in levels}

    @property
    def wins_all(self) -> bool:
        return not _total(self._scores.values()).lost

    def _score(self, level: Level, agenda: Agenda) -> _Score:
        play = self._play(level, agenda)
        return _Score(1, play.unmet) if play.unmet else _Score(moves=play.length)

    def gains(self, methods: Sequence[Profile], orders: Sequence[GoalOrder]) -> Iterator[Agenda]:
        """One pass over the kinds of change. It yields each agenda that is the best so far."""
        return self._among(self._changes(methods, orders))

    def quick_gains(self, orders: Sequence[GoalOrder]) -> Iterator[Agenda]:
        """The same for just a few changes, where a trial is dear."""
        yield from self._among(agendas.toggled(self.best, order) for order in orders)
        yield from self._among([agendas.backwards(self.best)])
        yield from self._among(agendas.other_ties(self.best))

    def _among(self, candidates: Iterable[Agenda]) -> Iterator[Agenda]:
        tried = {self.best}
        for agenda in candidates:
            if agenda not in tried and self._try(agenda):
                yield agenda
            tried.add(agenda)

    def _changes(self, methods: Sequence[Profile], orders: Sequence[GoalOrder]) -> Iterator[Agenda]:
        for order in [*orders, *orders]:
            yield agendas.toggled(self.best, order)
        yield from agendas.regular(self.best, methods)
        yield from agendas.other_ties(self.best)
        for method in methods:
            yield from agendas.moved(self.best, method)

    def _try(self, agenda: Agenda) -> bool:
        """The levels that were lost come first, and an agenda that shows no promise is given up."""
        levels = sorted(self._scores, key=lambda level: -self._scores[level].lost)
        scores: dict[Level, _Score] = {}
        for level in levels:
            scores[level] = self._score(level, agenda)
            new, old = (_total(own[one] for one in scores) for own in (scores, self._scores))
            if new.lost > old.lost or (len(scores) >= _LEVELS_TO_SHOW_PROMISE and new >= old):
                return False
        gathers_more = not set(agenda.gathering) <= set(self.best.gathering)
        gain = _LEAST_GAIN_FOR_GATHERING if gathers_more else _LEAST_GAIN
        if new >= old._replace(moves=old.moves * (1 - gain)):
            return False
        self.best, self._scores = agenda, scores
        return True
