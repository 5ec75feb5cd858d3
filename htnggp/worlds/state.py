"""A state of a game, as callers see it."""

from collections.abc import Iterator, Set

from htnggp.errors import InputError
from htnggp.logic.terms import Facts, format_term, parse_term


class State(Set[str]):
    """An immutable set of facts, each a KIF term such as `"(cell 1 1 b)"`. It can be a dict key.

    Set operations give plain sets of strings, which `Game.state` turns into a state again.
    """

    __slots__ = ("_facts",)

    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    @classmethod
    def _from_iterable(cls, facts: Iterator[str]) -> frozenset[str]:  # type: ignore[override]
        return frozenset(facts)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(map(format_term, self._facts)))

    def __len__(self) -> int:
        return len(self._facts)

    def __contains__(self, fact: object) -> bool:
        try:
            return isinstance(fact, str) and parse_term(fact) in self._facts
        except InputError:
            return False

    def __eq__(self, other: object) -> bool:
        return self._facts == other._facts if isinstance(other, State) else super().__eq__(other)

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __repr__(self) -> str:
        return f"State({' '.join(self)})"
