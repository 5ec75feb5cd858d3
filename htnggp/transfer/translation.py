"""Retrieval of the closest strategies, and their steps in the target's own terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from htnggp.model.analogies import Analogy, Borrowing, Correspondence
from htnggp.model.statements import HIERARCHY, Statement
from htnggp.model.strategies import Step, Strategy, is_about_deed
from htnggp.transfer.elaboration import Case, family
from htnggp.transfer.mapping import Mapping, match
from htnggp.transfer.survey import Deed

_LEAST_SIMILARITY = 0.5
_MOST_SOURCES = 2
_PURPOSES = ("overcomes", "restores", "wanted")


@dataclass(frozen=True)
class Controls:
    """Ways to spoil an analogy, for experiments. `shuffle` is a seed."""

    minimal_ascension: bool = True
    metamapping: bool = True
    shuffle: int | None = None


class Hypothesis(NamedTuple):
    """A `step` of a source's strategy, which in the target is one of `deeds`."""

    step: Step
    name: str
    deeds: tuple[Deed, ...]


def translate(
    sources: Sequence[tuple[str, Strategy]], case: Case, controls: Controls
) -> tuple[list[Analogy], list[Hypothesis]]:
    """A second source is matched with what the first left over, and must serve a purpose there."""
    left, unused, needed = case.statements, list(sources), _needed(case)
    analogies: list[Analogy] = []
    hypotheses: list[Hypothesis] = []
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
        best = max(close, key=lambda n: _closeness(mappings[n], unused[n][1], needed))
        (name, strategy), mapping = unused.pop(best), mappings[best]
        left = [one for one in left if set(one.about).isdisjoint(mapping.items.values())]
        if controls.shuffle is not None:
            mapping = _shuffled(mapping, case, Random(controls.shuffle))
        own = [_translated(step, strategy, mapping, case) for step in strategy.steps]
        own = [one if one.name in needed else one._replace(name="", deeds=()) for one in own]
        analogies.append(_analogy(name, strategy, mapping, own))
        hypotheses += [one for one in own if one.deeds]
    return analogies, hypotheses


def _closeness(mapping: Mapping, source: Strategy, needed: set[str]) -> float:
    """A large source matches much by chance. Only what the target needs counts."""
    useful = sum(one.weight for one in mapping.matches if one.target.about[0] in needed)
    return useful**2 / len(source.statements)


def _has_purpose(mapping: Mapping) -> bool:
    return any(family(one.target.type) in _PURPOSES for one in mapping.matches)


def _shuffled(mapping: Mapping, case: Case, chance: Random) -> Mapping:
    """Deeds still stand for deeds, and things for things."""
    swaps: dict[str, str] = {}
    for is_deed in (True, False):
        names = [name for name in case.classes if bool(case.deeds(name)) == is_deed]
        swaps.update(zip(names, chance.sample(names, len(names)), strict=True))
    return replace(mapping, items={own: swaps[other] for own, other in mapping.items.items()})


def _translated(step: Step, strategy: Strategy, mapping: Mapping, case: Case) -> Hypothesis:
    """A deed with no counterpart is a skolem. It resolves by way of the thing that it acts on."""
    names = [mapping.items[step.deed]] if step.deed in mapping.items else []
    for own in strategy.statements:
        if own.about[0] == step.deed and HIERARCHY.get(own.type) != "requires":
            names += [
                other.about[0]
                for other in case.statements
                if len(own.about) == len(other.about) == 2
                and mapping.items.get(own.about[1]) == other.about[1]
                and own.type == other.type
            ]
    name = names[0] if names else ""
    return Hypothesis(step, name, tuple(case.deeds(name)))


def _needed(case: Case) -> set[str]:
    """The deeds and things that lead to something which is wanted, restored or overcome."""
    links = [(family(one.type), *one.about) for one in case.statements if len(one.about) == 2]
    needed = {one.about[0] for one in case.statements if one.type in ("wanted", "ranks")}
    needed.update(name for kind, *names in links if kind in _PURPOSES for name in names)
    for _ in links:
        needed.update(thing for kind, deed, thing in links if kind == "requires" and deed in needed)
        needed.update(deed for kind, deed, thing in links if kind == "gains" and thing in needed)
    return needed


def _said(statement: Statement) -> str:
    return f"{statement.type}[{' | '.join(statement.about)}]"


def _correspondences(strategy: Strategy, mapping: Mapping) -> Iterator[Correspondence]:
    for own, other in mapping.items.items():
        matches = [one for one in mapping.matches if (own, other) in one.pairs]
        is_deed = any(one.about[0] == own and is_about_deed(one) for one in strategy.statements)
        is_same = all(one.source.type == one.target.type for one in matches)
        kinds = (dict.fromkeys([one.source.type, one.target.type]) for one in matches)
        yield Correspondence(
            source=own,
            target=other,
            by="metamapping" if is_deed else "identity" if is_same else "minimal ascension",
            support=tuple(dict.fromkeys(" ~ ".join(pair) for pair in kinds)),
        )


def _analogy(
    name: str, strategy: Strategy, mapping: Mapping, hypotheses: Sequence[Hypothesis]
) -> Analogy:
    expected = (
        one.model_copy(
            update={"about": [mapping.items.get(n, f"skolem of {n}") for n in one.about]}
        )
        for one in mapping.inferences
    )
    return Analogy(
        source=name,
        similarity=round(mapping.similarity, 2),
        correspondences=tuple(_correspondences(strategy, mapping)),
        inferences=tuple(map(_said, expected)),
        steps=tuple(
            Borrowing(source=one.step.deed, target=one.name or None, repeats=one.step.repeats)
            for one in hypotheses
        ),
    )
