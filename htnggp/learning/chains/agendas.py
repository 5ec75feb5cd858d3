"""The agendas that a hill climb tries: a few of a regular form, and the neighbours of the best."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from htnggp.learning.chains.writing import moves_of
from htnggp.logic.terms import name_of, parse_term, signature
from htnggp.model.library import Agenda, GoalOrder
from htnggp.model.tasks import Method
from htnggp.refiners.tasks import ACHIEVE


class Profile(NamedTuple):
    """A method for a goal: how many moves it lists, and the kind of the last of them."""

    name: str
    length: int
    last_move: str


def profiles(methods: Iterable[Method]) -> list[Profile]:
    """Of the methods for goals, which leaves out the steps of routes."""
    return [
        Profile(one.name, len(moves), name_of(moves[-1]) if moves else "")
        for one in methods
        if signature(parse_term(one.task)) == ACHIEVE
        if not (moves := moves_of(one)) or one.subtasks[-1] != one.task
    ]


def renamed(agenda: Agenda, names: Mapping[str, str]) -> Agenda:
    tiers = ([names.get(one, one) for one in tier] for tier in agenda.tiers)
    return _with(agenda, tiers, gathering=tuple(names.get(one, one) for one in agenda.gathering))


def _with(agenda: Agenda, tiers: Iterable[Iterable[str]], **changes: object) -> Agenda:
    kept = tuple(filter(None, map(tuple, tiers)))
    return agenda.model_copy(update={"tiers": kept, **changes})


def extended(agenda: Agenda, methods: Sequence[Profile]) -> Agenda:
    """The agenda for just these methods. A new one joins the tier of the one most like it.

    Those that make no move of their own come last.
    """
    profiles = {one.name: one for one in methods}
    tiers = [[name for name in tier if name in profiles] for tier in agenda.tiers]
    for new in methods:
        if any(new.name in tier for tier in tiers):
            continue
        alike = [
            (
                profiles[name].last_move != new.last_move,
                abs(profiles[name].length - new.length),
                n,
                k,
            )
            for n, tier in enumerate(tiers)
            for k, name in enumerate(tier)
            if bool(profiles[name].length) == bool(new.length)
        ]
        if alike:
            *_, tier, index = min(alike)
            tiers[tier].insert(
                index + (profiles[tiers[tier][index]].length <= new.length), new.name
            )
        else:
            tiers.insert(0 if new.length else len(tiers), [new.name])
    gathering = tuple(name for name in agenda.gathering if name in profiles)
    return _with(agenda, tiers, gathering=gathering)


def deferred(agenda: Agenda, preferred: Container[str]) -> Agenda:
    """With all but the preferred methods in one last tier."""
    others = [name for tier in agenda.tiers for name in tier if name not in preferred]
    tiers = ([name for name in tier if name in preferred] for tier in agenda.tiers)
    return _with(agenda, [*tiers, others])


def regular(agenda: Agenda, methods: Sequence[Profile]) -> Iterator[Agenda]:
    """Short or long methods first; in one tier, or one for each length; with gathering or none."""
    moving = [one for one in methods if one.length]
    rest = [one.name for one in methods if not one.length]
    kinds = list(dict.fromkeys(one.last_move for one in moving))
    for favourite in (None, *(kinds if kinds[1:] else ())):
        for sign, is_strict in ((1, False), (-1, False), (1, True), (-1, True)):

            def rank(
                one: Profile, first: str | None = favourite, by: int = sign
            ) -> tuple[bool, int]:
                return one.last_move != first, by * one.length

            tiers = _grouped(sorted(moving, key=rank), rank, 1 + is_strict)
            for gathering in ((), tuple(one.name for one in moving if one.length > 1)):
                yield _with(agenda, [*tiers, rest], gathering=gathering)


def _grouped(
    methods: Sequence[Profile], rank: Callable[[Profile], tuple[bool, int]], parts: int
) -> list[list[str]]:
    return [[one.name for one in own] for _, own in groupby(methods, lambda m: rank(m)[:parts])]


def toggled(agenda: Agenda, order: GoalOrder) -> Agenda:
    """With this order of goals if it was without, and else without."""
    others = tuple(one for one in agenda.orders if one != order)
    orders = others if order in agenda.orders else (*others, order)
    return agenda.model_copy(update={"orders": orders})


def backwards(agenda: Agenda) -> Agenda:
    """With the methods of each tier in the other order."""
    return _with(agenda, (tier[::-1] for tier in agenda.tiers))


def other_ties(agenda: Agenda) -> Iterator[Agenda]:
    for ties in ("first", "fewest-onward", "most-onward"):
        yield agenda.model_copy(update={"ties": ties})


def moved(agenda: Agenda, method: Profile) -> Iterator[Agenda]:
    """With one method gathering or not, at an end of some tier, or in a tier of its own."""
    name = method.name
    if method.length > 1:
        gathering = tuple(sorted({*agenda.gathering} ^ {name}))
        yield agenda.model_copy(update={"gathering": gathering})
    tiers = list(filter(None, ([one for one in tier if one != name] for tier in agenda.tiers)))
    for index in range(len(tiers) + 1):
        yield _with(agenda, [*tiers[:index], [name], *tiers[index:]])
    for index, tier in enumerate(tiers):
        for joined in ([name, *tier], [*tier, name]):
            yield _with(agenda, [*tiers[:index], joined, *tiers[index + 1 :]])
