"""One call of `learn`: each level in turn, a review of each course, and a trial of the result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from htnggp.budget import Budget
from htnggp.classical.diagnosis import describe
from htnggp.errors import LimitError
from htnggp.learning.entries import Experience
from htnggp.learning.library import Library, contents_of, record
from htnggp.model.library import Entry
from htnggp.model.plan import Failure, Status
from htnggp.planner.courses import Enrolment
from htnggp.planner.shares import Share

Level = TypeVar("Level")

_FAIR_SHARES = 4  # one level may take so many times its even share of a limit
_SHARE_FOR_REVIEW = 0.7  # of what is left; the rest is for the trial
_SECONDS_FOR_REVIEW, _SECONDS_FOR_TRIAL = 120, 5


@dataclass(frozen=True)
class Study:
    """What came of one level. `recalled` says that methods won it before it was learned from.

    `added` and `dropped` name methods. `taught_strategy` says that other games can use the win.
    `wins_alone` says that methods win it with no search once all is learned; else see `stuck`.
    It is None if a limit ended that trial.
    """

    game: str
    status: Status
    reason: str | None = None
    moves: int | None = None
    recalled: bool = False
    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    taught_strategy: bool = False
    states: int = 0
    seconds: float = 0
    wins_alone: bool | None = False
    stuck: str | None = None


class Studies(Generic[Level]):
    """Learns from levels into the library. A subclass says how a level is played."""

    def __init__(self, budget: Budget, library: Library) -> None:
        self.budget, self.library = budget, library
        self._enrolments: dict[str, Enrolment] = {}

    def name_of(self, level: Level) -> str:
        raise NotImplementedError

    def dynamics_of(self, level: Level) -> str:
        raise NotImplementedError

    def learn_from(
        self, level: Level, known: Entry | None, enrolment: Enrolment, budget: Budget
    ) -> tuple[Study, Experience]:
        raise NotImplementedError

    def play_alone(self, level: Level, budget: Budget) -> tuple[int | None, Failure | None]:
        """The moves of a win by the library's methods with no search, or where they stick."""
        raise NotImplementedError

    def of_all(self, levels: Sequence[Level]) -> list[Study]:
        return self.concluded(levels, list(self.in_turn(levels)))

    def in_turn(self, levels: Sequence[Level]) -> Iterator[Study]:
        """Studies each level when its report is asked for."""
        for number, level in enumerate(levels):
            self.budget.activity = f"learning from level {number + 1} of {len(levels)}"
            yield self._study(level, len(levels) - number)

    def _entry(self, dynamics: str) -> Entry | None:
        return contents_of(self.library).entry(dynamics)

    def _study(self, level: Level, levels_left: int) -> Study:
        budget, dynamics = self.budget, self.dynamics_of(level)
        known, seconds, states = self._entry(dynamics), budget.seconds, budget.states
        if dynamics not in self._enrolments:
            self._enrolments[dynamics] = Enrolment(known)
        try:
            with Share(budget, min(1, _FAIR_SHARES / levels_left)) as own:
                report, experience = self.learn_from(level, known, self._enrolments[dynamics], own)
        except LimitError as limit:
            return Study(self.name_of(level), "unknown", f"{limit} before this level was begun")
        if experience.game.operators:
            record(self.library, experience)
        before, after = _names(known), _names(self._entry(dynamics))
        return replace(
            report,
            added=tuple(name for name in after if name not in before),
            dropped=tuple(name for name in before if name not in after),
            states=budget.states - states,
            seconds=round(budget.seconds - seconds, 3),
        )

    def concluded(self, levels: Sequence[Level], studies: Sequence[Study]) -> list[Study]:
        """Reviews each course, and adds to each study whether the methods now win it alone."""
        self.budget.activity = "choosing the agenda"
        for dynamics, enrolment in self._enrolments.items():
            if (entry := self._entry(dynamics)) and enrolment.has_won:
                self._review(entry, enrolment)
        self.budget.activity = "trying the methods alone"
        return [self._tried(*pair) for pair in zip(levels, studies, strict=False)]

    def _review(self, entry: Entry, enrolment: Enrolment) -> None:
        with suppress(LimitError):
            share = Share(
                self.budget, _SHARE_FOR_REVIEW, most_seconds=self._at_most(_SECONDS_FOR_REVIEW)
            )
            with share as part:
                enrolment.course.charge(part)
                enrolment.course.review()
        record(self.library, enrolment.added_to(Experience(entry, levels=0)))

    def _at_most(self, seconds: float) -> float | None:
        return None if self.budget.counts_states else seconds

    def _tried(self, level: Level, study: Study) -> Study:
        if study.status == "unsolvable":
            return study
        try:
            with Share(self.budget, 1, most_seconds=self._at_most(_SECONDS_FOR_TRIAL)) as part:
                moves, failure = self.play_alone(level, part)
        except LimitError as limit:
            return replace(study, wins_alone=None, stuck=f"{limit} before their trial ended")
        if moves is None:
            enrolment = self._enrolments[self.dynamics_of(level)]
            if enrolment.misfit and not enrolment.has_won:
                failure = enrolment.misfit
            return replace(study, stuck=describe(failure) if failure else "no method applies")
        if study.status != "solved":
            study = replace(study, status="solved", reason=None, moves=moves)
        return replace(study, wins_alone=True)


def _names(entry: Entry | None) -> list[str]:
    return [one.name for one in entry.methods] if entry else []
