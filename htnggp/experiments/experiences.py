"""What a level taught, as plain data: a row keeps it until a library has taken it in."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import AfterValidator, PlainSerializer, WrapSerializer

from htnggp.learning.entries import Experience
from htnggp.learning.methods.candidates import MethodCandidate
from htnggp.learning.methods.traces import Taught
from htnggp.logic.terms import format_term, parse_term
from htnggp.model.library import Entry, Utility
from htnggp.model.tasks import Frozen, Method, Sentence

_Term = Annotated[Sentence, AfterValidator(parse_term), PlainSerializer(format_term)]
_SORTED = WrapSerializer(lambda items, write: sorted(write(items)))


class _StoredCandidate(Frozen):
    """The fields of a `MethodCandidate`, with its terms stored as text."""

    aim: _Term
    move: _Term
    guards: tuple[_Term, ...]
    needs: tuple[_Term, ...]
    orderings: Annotated[frozenset[tuple[_Term, _Term]], _SORTED]
    kept: Annotated[frozenset[_Term], _SORTED]
    late: Annotated[frozenset[str], _SORTED]
    ties: Annotated[frozenset[tuple[_Term, _Term]], _SORTED]


class StoredExperience(Frozen):
    game: Entry
    revises: bool
    taught: list[tuple[Method, int, _StoredCandidate | None]]
    tallies: tuple[tuple[Method, Utility], ...]
    outdated: tuple[Method, ...] | None = None

    @classmethod
    def of(cls, experience: Experience) -> Self:
        taught = [
            (method, rank, _StoredCandidate._trusted(**vars(candidate)) if candidate else None)
            for method, rank, candidate in experience.taught
        ]
        game, tallies = experience.game, experience.tallies
        revises, outdated = experience.revises, experience.outdated or None
        return cls(game=game, revises=revises, taught=taught, tallies=tallies, outdated=outdated)

    def experience(self) -> Experience:
        taught = tuple(
            Taught(method, rank, MethodCandidate(**dict(stored)) if stored else None)
            for method, rank, stored in self.taught
        )
        return Experience(self.game, self.revises, taught, self.tallies, self.outdated or ())
