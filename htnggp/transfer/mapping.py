"""Structure mapping (Falkenhainer, Forbus and Gentner 1989), by greedy merge.

Two statements may match if their types are the same or, by *minimal ascension*, have the same
parent. Their arguments then correspond, one to one. An action is a predicate of its game's own, so
no type aligns it: *metamapping* does, by what is said of it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from htnggp.model.statements import HIERARCHY, Statement
from htnggp.model.strategies import is_about_action

_ASCENDED = 0.7  # the weight of a match by minimal ascension
_TRICKLE = 0.5  # the share of its neighbours' support that a pair of items inherits
_DEPTH = 4
_SEEDS = 6
_SYSTEMATICITY = 0.2  # for each other match that shares an item with a match

Pair = tuple[str, str]


class Match(NamedTuple):
    source: Statement
    target: Statement
    weight: float
    pairs: tuple[Pair, ...]


@dataclass(frozen=True)
class Mapping:
    """`similarity` is the share of the source's statements that match, by weight.

    `inferences` are the others that touch a mapped item: what the source would lead one to expect.
    """

    items: dict[str, str]
    matches: list[Match]
    inferences: list[Statement]
    score: float
    similarity: float


def match(
    source: Sequence[Statement],
    target: Sequence[Statement],
    minimal_ascension: bool = True,
    metamapping: bool = True,
    hierarchy: dict[str, str] = HIERARCHY,
) -> Mapping:
    """The best mapping that is found. `hierarchy` gives the parent of each type that has one."""
    usable = [one for one in source if metamapping or not is_about_action(one)]
    matches = list(_hypotheses(usable, target, hierarchy if minimal_ascension else {}))
    by_pair: defaultdict[Pair, list[Match]] = defaultdict(list)
    for one in matches:
        for pair in one.pairs:
            by_pair[pair].append(one)
    support = _support(by_pair)
    seeds = sorted(support, key=lambda pair: -support[pair])[:_SEEDS]
    options = [
        _evaluated(source, usable, matches, _merged(seed, by_pair, support)) for seed in seeds
    ]
    return max(options, key=lambda one: one.score, default=Mapping({}, [], [], 0, 0))


def _hypotheses(
    source: Sequence[Statement], target: Sequence[Statement], parents: dict[str, str]
) -> Iterator[Match]:
    for own in source:
        parent = parents.get(own.type, "statement")
        for other in target:
            is_close = parent != "statement" and parent == parents.get(other.type)
            if (own.type == other.type or is_close) and len(own.about) == len(other.about):
                pairs = list(zip(own.about, other.about, strict=True))
                numbers = [pair for pair in pairs[1:] if pair[0].isdecimal()]
                if all(one == two for one, two in numbers):  # a number stands for itself
                    items = tuple(pair for pair in pairs if pair not in numbers)
                    yield Match(own, other, 1 if own.type == other.type else _ASCENDED, items)


def _support(by_pair: dict[Pair, list[Match]]) -> dict[Pair, float]:
    """Systematicity: a pair is supported by its matches, and by that of their other pairs."""
    support = dict.fromkeys(by_pair, 0.0)
    for _ in range(_DEPTH):
        earlier, support = support, {}
        for pair, matches in by_pair.items():
            best: defaultdict[Statement, float] = defaultdict(float)
            for one in matches:
                inherited = sum(earlier[other] for other in one.pairs if other != pair)
                best[one.source] = max(best[one.source], one.weight * (1 + _TRICKLE * inherited))
            support[pair] = sum(best.values())
    return support


def _merged(seed: Pair, by_pair: dict[Pair, list[Match]], support: dict[Pair, float]) -> set[Pair]:
    """Pairs that complete a match with those already chosen go first."""
    chosen: set[Pair] = set()
    free = list(support)

    def promise(pair: Pair) -> tuple[int, float]:
        linked = (one for one in by_pair[pair] if not chosen.isdisjoint(one.pairs))
        return len({one.source for one in linked}), support[pair]

    while free:
        pair = max(free, key=promise) if chosen else seed
        chosen.add(pair)
        free = [other for other in free if other[0] != pair[0] and other[1] != pair[1]]
    return chosen


def _evaluated(
    source: Sequence[Statement],
    usable: Sequence[Statement],
    matches: Sequence[Match],
    pairs: set[Pair],
) -> Mapping:
    """Parallel connectivity: a match counts only if all its arguments correspond."""
    whole = sorted((one for one in matches if pairs.issuperset(one.pairs)), key=lambda m: m.weight)
    kept = list({one.source: one for one in whole}.values())
    uses = Counter(pair for one in kept for pair in one.pairs)
    items, matched = dict(uses.keys()), {one.source for one in kept}
    return Mapping(
        items,
        kept,
        [one for one in source if one not in matched and not items.keys().isdisjoint(one.about)],
        sum(m.weight * (1 + _SYSTEMATICITY * sum(uses[p] - 1 for p in m.pairs)) for m in kept),
        sum(one.weight for one in kept) / len(usable),
    )
