"""The faults that make a domain or a problem meaningless, each with its place."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from htnggp.errors import Diagnostic, InputError
from htnggp.logic.terms import Term

Owner = tuple[str, int]  # a field of the domain or problem, and an index in it
_FAULTS_SHOWN = 10


class Fault(NamedTuple):
    owner: Owner
    place: str
    term: Term | None
    cause: str
    cure: str


class DomainError(InputError):
    """A domain's or a problem's `faults`, to which a file's reader can add lines and columns."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__([Diagnostic(f"{one.place}: {one.cause}", one.cure) for one in faults])
        self.faults = faults

    def __reduce__(self) -> tuple[type[DomainError], tuple[Sequence[Fault]]]:
        return DomainError, (self.faults,)


def refuse(faults: Iterable[Fault]) -> None:
    if found := list(dict.fromkeys(faults)):
        raise DomainError(found[:_FAULTS_SHOWN])


class Place(NamedTuple):
    owner: Owner
    name: str
    scope: Mapping[str, str]

    def fault(self, term: Term | None, cause: str, cure: str) -> Fault:
        return Fault(self.owner, self.name, term, cause, cure)

    def within(self, part: str) -> Place:
        return self._replace(name=f"{self.name}, {part}")
