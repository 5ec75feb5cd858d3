"""Finds the facts that are quantities, and draws each as a gauge."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from htnggp.logic.arithmetic import number_of
from htnggp.logic.terms import Signature, Term, arguments, format_term, name_of, signature
from htnggp.model.numerics import is_value
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.scene import Gauge, Mark, Scene

Reading = tuple[Term, str, float, str]  # a fact, its gauge's name, the value and its text


def add_gauges(scene: Scene, play: Play, places: Callable[[Signature], bool]) -> None:
    """`places` says whether a kind of fact tells where something is, and so is no quantity."""
    readings: defaultdict[str, list[Reading]] = defaultdict(list)
    for kind in list(play.kinds):
        is_free = not any(fact in scene.marks for fact in play.kinds[kind])
        for reading in _readings(play, kind) if is_free and not places(kind) else ():
            readings[reading[1]].append(reading)
    for name, own in readings.items():
        values = [value for _, _, value, _ in own]
        for fact, _, value, text in own:
            scene.marks[fact].append(Mark("gauge", 0, len(scene.gauges), (value, text)))
        scene.gauges.append(Gauge(name, min(0, *values), max(values)))


def _readings(play: Play, kind: Signature) -> Iterator[Reading]:
    facts = play.kinds[kind]
    if kind == ("=", 2):
        changed = {fact[1] for fact in facts if fact in play.changing}
        for fact in (one for one in facts if is_value(one) and one[1] in changed):
            value = float(number_of(fact[2]) or 0)
            yield fact, format_term(fact[1]).strip("()"), value, f"{value:.6g}"
        return
    first = first_quantity(play, kind)
    for position in range(first, kind[1] + 1) if first and play.changes(kind) else ():
        ranks = _ranks(play, kind, position) or {}
        which = [f"#{position - first + 1}"] if first < kind[1] else []
        for fact in facts:
            name = " ".join([name_of(fact), *map(format_term, fact[1:first]), *which])
            yield fact, name, ranks[fact[position]], format_term(fact[position])


def first_quantity(play: Play, kind: Signature) -> int:
    """The first of the last arguments that are quantities, which always have one value; or 0."""
    first = kind[1] + 1
    while first > 1 and _ranks(play, kind, first - 1) is not None:
        first -= 1
    options = range(first, kind[1] + 1)
    return next((one for one in options if play.is_always_set(kind, *range(1, one))), 0)


def _ranks(play: Play, kind: Signature, position: int) -> dict[Term, float] | None:
    """An argument's values as numbers: their own, or their places in a chain."""
    values = play.values(kind, position)
    numbers = {value: number_of(value) for value in values}
    if None not in numbers.values():
        # Numbers that no chain counts, and that also stand first, are names: (on 1 2).
        is_second = kind[1] == position == 2 and not numbers.keys().isdisjoint(play.values(kind, 1))
        if is_second and play.structure and not play.structure.scale(kind, 1):
            return None
        return {value: float(number or 0) for value, number in numbers.items()}
    if play.structure is None or position < kind[1] or len(values) < 2:
        return None
    scale = play.structure.scale(kind, position - 1)
    is_counted = kind in play.clocks or any(one.kind == kind for one in play.structure.quantities)
    return {value: float(scale[value]) for value in values} if scale and is_counted else None


def is_conserved(play: Play, kind: Signature, positions: Collection[int]) -> bool:
    """Whether these arguments are amounts that only move between facts, as on two river banks."""

    def total(state: Collection[Term], position: int) -> object:
        own = [
            number_of(arguments(fact)[position - 1]) for fact in state if signature(fact) == kind
        ]
        return None if None in own or len(own) < 2 else sum(own)  # type: ignore[arg-type]

    totals = [{total(state, position) for state in play.states} for position in positions]
    return len(play.states) > 2 and all(len(own) == 1 and None not in own for own in totals)
