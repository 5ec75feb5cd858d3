"""What a level taught, as plain data: a row keeps it until a library has taken it in."""

from __future__ import annotations

from typing import Self

from htnggp.learning.entries import Experience
from htnggp.learning.methods.candidates import MethodCandidate
from htnggp.learning.methods.traces import Taught
from htnggp.logic.terms import Term, format_term, parse_term
from htnggp.model.library import Entry, Utility
from htnggp.model.tasks import Frozen, Method, Sentence

_Pairs = list[tuple[Sentence, Sentence]]


def _written(pairs: frozenset[tuple[Term, Term]]) -> _Pairs:
    return sorted((format_term(first), format_term(second)) for first, second in pairs)


def _read(pairs: _Pairs) -> frozenset[tuple[Term, Term]]:
    return frozenset((parse_term(first), parse_term(second)) for first, second in pairs)


class _StoredLesson(Frozen):
    aim: Sentence
    move: Sentence
    guards: list[Sentence]
    needs: list[Sentence]
    orderings: _Pairs
    kept: list[Sentence]
    late: list[str]
    ties: _Pairs

    @classmethod
    def of(cls, lesson: MethodCandidate) -> Self:
        return cls(
            aim=format_term(lesson.aim),
            move=format_term(lesson.move),
            guards=list(map(format_term, lesson.guards)),
            needs=list(map(format_term, lesson.needs)),
            orderings=_written(lesson.orderings),
            kept=sorted(map(format_term, lesson.kept)),
            late=sorted(lesson.late),
            ties=_written(lesson.ties),
        )

    def lesson(self) -> MethodCandidate:
        return MethodCandidate(
            parse_term(self.aim),
            parse_term(self.move),
            tuple(map(parse_term, self.guards)),
            tuple(map(parse_term, self.needs)),
            _read(self.orderings),
            frozenset(map(parse_term, self.kept)),
            frozenset(self.late),
            _read(self.ties),
        )


class StoredExperience(Frozen):
    game: Entry
    revises: bool
    taught: list[tuple[Method, int, _StoredLesson | None]]
    tallies: tuple[tuple[Method, Utility], ...]

    @classmethod
    def of(cls, experience: Experience) -> Self:
        taught = [
            (method, rank, _StoredLesson.of(lesson) if lesson else None)
            for method, rank, lesson in experience.taught
        ]
        game, tallies = experience.game, experience.tallies
        return cls(game=game, revises=experience.revises, taught=taught, tallies=tallies)

    def experience(self) -> Experience:
        taught = tuple(
            Taught(method, rank, stored.lesson() if stored else None)
            for method, rank, stored in self.taught
        )
        return Experience(self.game, self.revises, taught, self.tallies)
