"""Path planning: go to where a deed can be done, and do it. It is A* over walks and that deed."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from htnggp.circuit.ground_game import fact_of, set_bits
from htnggp.logic.terms import name_of
from htnggp.transfer.survey import WALKING, Deed, Survey, deed_done, is_possible

_WEIGHT = 3
_FAR = 1000
_DELAY = 20


class Leg(NamedTuple):
    """With no `deed`, the moves won the game."""

    moves: tuple[int, ...]
    end: int
    deed: Deed | None


def destinations(survey: Survey, deeds: Sequence[Deed], state: int) -> set[int]:
    """A location is known by the entity that stands there. With no deeds, it is the goal's own."""
    things, playground = survey.things, survey.playground
    deeds = deeds or _endings(survey)
    if not deeds:
        wires = playground.game.circuit.conjuncts(playground.heuristic_goal)
        asked = [fact_of(wire) for wire in wires if not wire & 1 and wire > 1]
        lacking = [n for n in asked if n < len(playground.game.facts) and not state >> n & 1]
        named = sum(1 << fact for fact in lacking) & things.places
        near = named or playground.facts_read(playground.game.next[fact] for fact in lacking)
        return {1 << fact for fact in set_bits(near & things.places)}
    found: set[int] = set()
    for deed in (deed for deed in deeds if is_possible(deed, state)):
        if deed.takes:
            found.update(things.sites[fact] for fact in deed.takes.facts if state >> fact & 1)
        elif playground.start & things.places in deed.places:  # so it works anywhere
            return set()
        else:
            found |= deed.places
    return found


def _endings(survey: Survey) -> list[Deed]:
    """The ways to leave a board that take more than a step."""
    return [d for d in survey.deeds if d.wins and d.action != WALKING and survey.things.places]


def _distances(survey: Survey, places: Collection[int]) -> dict[int, int]:
    distances, order = dict.fromkeys(places, 0), list(places)
    for place in order:
        for other in survey.paths[place]:
            if other not in distances:
                distances[other] = distances[place] + 1
                order.append(other)
    return distances


class _Option(NamedTuple):
    """Some `moves` to try at the end of a `path`, or all of them."""

    rank: float
    order: int
    state: int
    path: tuple[int, ...]
    follows_trail: bool = False
    moves: Sequence[int] | None = None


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
    afoot = survey.walks | survey.waits
    own = _moves_for(survey, deeds or _endings(survey))
    mobile = things.places | survey.moving if things.places else -1
    is_fixed = not survey.moving and bool(distances)
    outcomes = (playground.game.next[fact] for deed in deeds for fact in deed.outcome.facts)
    is_hunt = things.places and survey.moving and survey.moving & playground.facts_read(outcomes)
    order = count(0, -1)
    follows = bool(trail) and things.ranks.get(start & things.places) == trail[0]
    frontier = [_Option(0, 0, start, (), follows)]
    seen = {start & mobile}
    done: set[int] = set()
    while frontier:
        rank, _, state, path, follows, chosen = heappop(frontier)
        place, depth = state & things.places, len(path) + 1
        reached.add(place)
        legal = playground.view(state).legal
        is_there = not is_fixed or not distances.get(place, 1)
        steps = [move for move in legal if move in afoot and things.places]
        acts = [move for move in legal if move in own and move not in steps and is_there]
        later: list[int] = []
        follows = follows and depth < len(trail)
        if chosen is not None:
            moves = list(chosen)
        elif follows:  # the other moves wait until the trail has failed
            heappush(frontier, _Option(depth, next(order), state, path))
            ends = {move: survey.arrivals.get((place, move), place) for move in steps + acts}
            moves = [move for move, end in ends.items() if things.ranks[end] == trail[depth]]
            if depth + 1 < len(trail):
                moves = [move for move in moves if move in afoot] or moves
        elif is_hunt and not _is_in_danger(survey, state, steps):
            moves, later = steps, acts  # what moves is best dealt with when it is near
        else:
            moves = steps + acts
        if later:
            heappush(frontier, _Option(rank + _DELAY, next(order), state, path, moves=later))
        for move, after in zip(moves, playground.play([(state, m) for m in moves]), strict=True):
            view = playground.view(after)
            is_midway = follows and depth + 1 < len(trail) and move in afoot
            deed = None if is_midway else deed_done(survey, deeds, state, move, after)
            if view.is_won or (deed and not view.is_over):
                if after & ~playground.clock not in done:
                    done.add(after & ~playground.clock)
                    yield Leg((*path, move), after, deed)
            elif not view.is_over and not _is_wasteful(survey, state, move, after, is_thrifty):
                there = after & things.places
                goes_on = follows and things.ranks.get(there) == trail[depth]
                if after & mobile not in seen or goes_on:
                    seen.add(after & mobile)
                    estimate = _WEIGHT * distances.get(there, _FAR) if distances else 0
                    promise = -1 if goes_on else depth + estimate
                    heappush(frontier, _Option(promise, next(order), after, (*path, move), goes_on))
        yield None


def _moves_for(survey: Survey, deeds: Sequence[Deed]) -> Collection[int]:
    """On a board, any move of the same name may do a deed, from another place."""
    moves = survey.playground.game.moves
    if not survey.things.places:
        return {move for deed in deeds for move in deed.moves} or range(len(moves))
    names = {deed.action for deed in deeds}
    return {number for number, move in enumerate(moves) if name_of(move) in names}


def _is_in_danger(survey: Survey, state: int, steps: Sequence[int]) -> bool:
    playground = survey.playground
    ends = playground.play([(state, move) for move in steps])
    return any(playground.view(end).is_over for end in ends)


def _is_wasteful(survey: Survey, before: int, move: int, after: int, is_thrifty: bool) -> bool:
    if not survey.things.places:
        return False
    if move not in survey.walks and move not in survey.waits:
        return True
    changes = survey.things.changes(before, after) if is_thrifty else {}
    return any(way < 0 and thing.form == "quantity" for thing, way in changes.items())
