"""Path planning: go to where a deed can be done, and do it. It is A* over walks and that deed."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from htnggp.analysis.dynamics import fact_of
from htnggp.logic.terms import name_of
from htnggp.transfer.survey import Deed, Survey, deed_done, is_possible

_WEIGHT = 3
_FAR = 1000


class Leg(NamedTuple):
    """With no `deed`, the moves won the game."""

    moves: tuple[int, ...]
    end: int
    deed: Deed | None


def destinations(survey: Survey, deeds: Sequence[Deed], state: int) -> set[int]:
    """A location is known by the entity that stands there. With no deeds, it is the goal's own."""
    things, playground = survey.things, survey.playground
    if not deeds:
        asked = (
            w for w in playground.game.circuit.conjuncts(playground.lure) if not w & 1 and w > 1
        )
        return {1 << fact_of(wire) for wire in asked if things.places >> fact_of(wire) & 1}
    found: set[int] = set()
    for deed in (deed for deed in deeds if is_possible(deed, state)):
        if deed.takes:
            found.update(things.sites[fact] for fact in deed.takes.facts if state >> fact & 1)
        elif playground.start & things.places in deed.places:  # so it works anywhere
            return set()
        else:
            found |= deed.places
    return found


def _distances(survey: Survey, places: Collection[int]) -> dict[int, int]:
    distances, order = dict.fromkeys(places, 0), list(places)
    for place in order:
        for other in survey.paths[place]:
            if other not in distances:
                distances[other] = distances[place] + 1
                order.append(other)
    return distances


def legs(
    survey: Survey,
    start: int,
    deeds: Sequence[Deed],
    trail: Sequence[tuple[int, ...]],
    is_thrifty: bool,
    reached: set[int],
) -> Iterator[Leg | None]:
    """Each way to do one of the deeds or to win, and None after each expansion.

    If `is_thrifty`, no quantity may fall on the way. It notes the places that it has `reached`.
    """
    playground, things = survey.playground, survey.things
    distances = _distances(survey, destinations(survey, deeds, start))
    names = {deed.action for deed in deeds}
    afoot = survey.walks | survey.waits
    own = {move for deed in deeds for move in deed.moves}
    mobile = things.places | survey.moving if things.places else -1
    is_fixed = not survey.moving and bool(distances)
    order = count()
    follows = bool(trail) and things.ranks.get(start & things.places) == trail[0]
    frontier: list[tuple[float, int, int, tuple[int, ...], bool]] = [(0, 0, start, (), follows)]
    seen = {start & mobile}
    done: set[int] = set()
    while frontier:
        _, _, state, path, follows = heappop(frontier)
        place = state & things.places
        reached.add(place)
        moves = playground.view(state).legal
        if things.places:
            acts = not is_fixed or not distances.get(place, 1)
            moves = [
                move
                for move in moves
                if move in afoot or (acts and name_of(playground.game.moves[move]) in names)
            ]
        elif deeds:
            moves = [move for move in moves if move in own]
        depth = len(path) + 1
        if follows and depth < len(trail):  # the other moves wait until the trail has failed
            heappush(frontier, (depth, next(order), state, path, False))
            ends = (survey.arrivals.get((place, move), place) for move in moves)
            moves = [
                m for m, end in zip(moves, ends, strict=True) if things.ranks[end] == trail[depth]
            ]
        for move, after in zip(moves, playground.play([(state, m) for m in moves]), strict=True):
            view = playground.view(after)
            deed = deed_done(survey, deeds, state, move, after)
            if view.is_won or (deed and not view.is_over):
                if after not in done:
                    done.add(after)
                    yield Leg((*path, move), after, deed)
            elif not view.is_over and not _is_wasteful(survey, state, move, after, is_thrifty):
                there = after & things.places
                goes_on = follows and depth < len(trail) and things.ranks.get(there) == trail[depth]
                if after & mobile not in seen or goes_on:
                    seen.add(after & mobile)
                    estimate = _WEIGHT * distances.get(there, _FAR) if distances else 0
                    rank = -1 if goes_on else depth + estimate
                    heappush(frontier, (rank, -next(order), after, (*path, move), goes_on))
        yield None


def _is_wasteful(survey: Survey, before: int, move: int, after: int, is_thrifty: bool) -> bool:
    if not survey.things.places:
        return False
    if move not in survey.walks and move not in survey.waits:
        return True
    changes = survey.things.changes(before, after) if is_thrifty else {}
    return any(way < 0 and thing.form == "quantity" for thing, way in changes.items())
