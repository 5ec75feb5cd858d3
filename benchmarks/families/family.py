"""What every family shares: its types, and the parts of a rule sheet that any author writes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from textwrap import dedent

ENCODINGS = (0, 1)


@dataclass(frozen=True)
class Level:
    """A one-player rule sheet, with a win to measure plans against."""

    rules: str
    reference: list[str]
    is_optimal: bool  # true only where no win can be shorter than the reference


@dataclass(frozen=True)
class Family:
    """Makes levels of any size. A size and a seed give the same puzzle in both encodings."""

    generate: Callable[[int, Random, int], Level]
    unit: str  # what the size counts
    smallest: int
    small: int  # to learn on
    medium: int  # to judge the length of plans on
    large: int  # to win with what was learned

    def level(self, size: int, seed: int = 0, encoding: int = 0) -> Level:
        if size < self.smallest:
            raise ValueError(f"the size ({self.unit}) must be at least {self.smallest}, not {size}")
        if encoding not in ENCODINGS:
            raise ValueError(f"the encoding must be 0 or 1, not {encoding}")
        return self.generate(size, Random(f"{size} {seed}"), encoding)


def names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def chain(relation: str, items: Iterable[object]) -> list[str]:
    """The facts that relate each item to the next."""
    return [f"({relation} {first} {second})" for first, second in pairwise(items)]


def axis(side: int) -> list[str]:
    """The facts that count a grid's rows and columns."""
    numbers = range(1, side + 1)
    return [*(f"(index {number})" for number in numbers), *chain("succ", numbers)]


def conjunction(head: str, facts: Iterable[str]) -> str:
    """A rule that spells out a goal: `head` holds when each of the facts is true."""
    return f"(<= {head}" + "".join(f"\n    (true {fact})" for fact in facts) + ")"


def step_counter(reference: list[str]) -> list[str]:
    """The facts of a step counter, which leaves room for three times the reference's moves."""
    limit = 50 * (3 * len(reference) // 50 + 1)
    return ["(init (step 0))", f"(limit {limit})", *chain("tick", range(limit + 1))]


def sheet(dynamics: str, facts: Iterable[str]) -> str:
    """The rules that all levels share, and then one level's own."""
    return dedent(dynamics).lstrip() + "\n; This level\n" + "\n".join(facts) + "\n"
