"""What a library stores for one game."""

from __future__ import annotations

from typing import Literal

from pydantic import NonNegativeInt

from htnggp.model.operators import LearnedOperator
from htnggp.model.strategies import Strategy
from htnggp.model.tasks import Condition, Frozen, Method, Name, Sentence, Sentences


class Utility(Frozen):
    """`taught` counts the levels that gave the method, and `tried` those that put it to use.

    `saved` is its share of the states that search needed and methods did not, where it helped to
    win. `wasted` is its share of those spent on attempts that led nowhere.
    """

    taught: NonNegativeInt = 0
    tried: NonNegativeInt = 0
    saved: NonNegativeInt = 0
    wasted: NonNegativeInt = 0

    def __add__(self, other: Utility) -> Utility:
        return Utility(**{name: value + getattr(other, name) for name, value in self})


class StoredMethod(Method):
    """Methods are tried as listed. A new one goes before the first that has a higher `rank`."""

    rank: int | None = None
    evidence: Utility | None = None


class GoalOrder(Frozen):
    """A goal like `first` is settled before one like `then`, where the static condition holds."""

    first: Sentence
    then: Sentence
    precondition: Condition | None = None


class Agenda(Frozen):
    """How the methods for a level's goals take turns. It stands in for methods of `win`.

    An earlier one of the `tiers` goes first, however far its places are. A `gathering` method is
    used even where a shorter one applies. `ties` chooses among instances that are equally near.
    """

    orders: tuple[GoalOrder, ...] = ()
    tiers: tuple[tuple[Name, ...], ...] = ()
    gathering: tuple[Name, ...] = ()
    ties: Literal["first", "fewest-onward", "most-onward"] = "first"


class Entry(Frozen):
    """`dynamics` identifies the game. `dropped` methods wasted states and never helped to win."""

    name: str
    dynamics: Name
    levels: NonNegativeInt = 0
    predicates: tuple[str, ...] = ()
    views: Sentences = ()
    operators: tuple[LearnedOperator, ...] = ()
    methods: tuple[StoredMethod, ...] = ()
    dropped: tuple[StoredMethod, ...] = ()
    agenda: Agenda | None = None
    strategy: Strategy | None = None

    @property
    def unranked(self) -> list[StoredMethod]:
        """The methods that the agenda runs: a person's own, and the chains that were learned."""
        return [one for one in self.methods if one.rank is None]
