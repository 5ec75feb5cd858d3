"""Retrieves the closest strategies, and translates their steps into the target's own terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from htnggp.model.analogies import Analogy, Borrowing, Correspondence
from htnggp.model.statements import HIERARCHY, Statement
from htnggp.model.strategies import Strategy, StrategyStep, is_about_action
from htnggp.transfer.elaboration import Case, family
from htnggp.transfer.mapping import Mapping, match

_LEAST_SIMILARITY = 0.5
_MOST_SOURCES = 2
_PURPOSES = ("overcomes", "restores", "wanted")


@dataclass(frozen=True)
class Controls:
    """Ways to spoil an analogy, for experiments. `shuffle` is a seed."""

    minimal_ascension: bool = True
    metamapping: bool = True
    shuffle: int | None = None


def translate(
    sources: Sequence[tuple[str, Strategy]], case: Case, controls: Controls
) -> list[tuple[Analogy, Strategy]]:
    """The closest of the named strategies, each with the analogy to it.

    A second source is matched with what the first left over, and must serve a purpose there.
    """
    left, unused = case.statements, [one for one in sources if one[1].walks == case.walks]
    analogies: list[tuple[Analogy, Strategy]] = []
    while unused and len(analogies) < _MOST_SOURCES:
        mappings = [
            match(strategy.statements, left, controls.minimal_ascension, controls.metamapping)
            for _, strategy in unused
        ]
        close = [
            number
            for number, one in enumerate(mappings)
            if one.similarity >= _LEAST_SIMILARITY and (not analogies or _has_purpose(one))
        ]
        if not close:
            break
        best = max(close, key=lambda n: _closeness(mappings[n], unused[n][1], case.needed))
        (name, strategy), mapping = unused.pop(best), mappings[best]
        left = [one for one in left if set(one.about).isdisjoint(mapping.items.values())]
        if controls.shuffle is not None:
            mapping = _shuffled(mapping, case, Random(controls.shuffle))
        analogies.append((_analogy(name, strategy, mapping, case), strategy))
    return analogies


def _closeness(mapping: Mapping, source: Strategy, needed: set[str]) -> float:
    """A large source matches much by chance. Only what the target needs counts."""
    useful = sum(one.weight for one in mapping.matches if one.target.about[0] in needed)
    return useful**2 / len(source.statements)


def _has_purpose(mapping: Mapping) -> bool:
    return any(family(one.target.type) in _PURPOSES for one in mapping.matches)


def _shuffled(mapping: Mapping, case: Case, chance: Random) -> Mapping:
    """Actions still stand for actions, and features for features."""
    swaps: dict[str, str] = {}
    for is_action in (True, False):
        names = [name for name in case.classes if bool(case.actions(name)) == is_action]
        swaps.update(zip(names, chance.sample(names, len(names)), strict=True))
    return replace(mapping, items={own: swaps[other] for own, other in mapping.items.items()})


def _translated(step: StrategyStep, strategy: Strategy, mapping: Mapping, case: Case) -> Borrowing:
    """An action with no counterpart is a skolem, which resolves by the feature that it acts on."""
    names = [mapping.items[step.action]] if step.action in mapping.items else []
    for own in strategy.statements:
        if own.about[0] == step.action and HIERARCHY.get(own.type) != "requires":
            names += [
                other.about[0]
                for other in case.statements
                if len(own.about) == len(other.about) == 2
                and mapping.items.get(own.about[1]) == other.about[1]
                and own.type == other.type
            ]
    is_kept = names and names[0] in case.needed and case.actions(names[0])
    return Borrowing(source=step.action, target=names[0] if is_kept else None, repeats=step.repeats)


def _expected(statement: Statement, mapping: Mapping) -> str:
    about = (mapping.items.get(name, f"skolem of {name}") for name in statement.about)
    return f"{statement.type}[{' | '.join(about)}]"


def _correspondences(strategy: Strategy, mapping: Mapping) -> Iterator[Correspondence]:
    for own, other in mapping.items.items():
        matches = [one for one in mapping.matches if (own, other) in one.pairs]
        is_action = any(one.about[0] == own and is_about_action(one) for one in strategy.statements)
        is_same = all(one.source.type == one.target.type for one in matches)
        kinds = (dict.fromkeys([one.source.type, one.target.type]) for one in matches)
        yield Correspondence(
            source=own,
            target=other,
            by="metamapping" if is_action else "identity" if is_same else "minimal ascension",
            support=tuple(dict.fromkeys(" ~ ".join(pair) for pair in kinds)),
        )


def _analogy(name: str, strategy: Strategy, mapping: Mapping, case: Case) -> Analogy:
    return Analogy(
        source=name,
        similarity=round(mapping.similarity, 2),
        correspondences=tuple(_correspondences(strategy, mapping)),
        inferences=tuple(_expected(one, mapping) for one in mapping.inferences),
        steps=tuple(_translated(step, strategy, mapping, case) for step in strategy.steps),
    )
