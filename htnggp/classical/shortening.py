"""Shortens a win by methods: drops idle segments, breaks ties in other ways, and reorders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf
from random import Random
from typing import NamedTuple

from htnggp.classical.conditions import Condition, atom_of, bound
from htnggp.classical.dispatch import Dispatcher
from htnggp.classical.methods import LiftedMethods
from htnggp.classical.obstacles import is_fact
from htnggp.classical.segments import Segment, perform, replayed

_MOST_SEGMENTS, _WIDTH = 64, 24
_MOST_PLAYS, _PLAYS_ALIKE = 12, 3


def trimmed(methods: LiftedMethods, segments: Sequence[Segment]) -> Sequence[Segment]:
    """The segments from which a causal link leads to a goal, if they still win in fewer moves."""
    needed = _needed(methods, segments)
    if not needed or len(needed) == len(segments):
        return segments
    world, found = (
        methods.routes.world,
        replayed(methods, needed, segments[0].transitions[0].before),
    )
    if not found or not all(world.holds(found[-1].end, goal) for goal in world.problem.goals):
        return segments
    return min(segments, found, key=_length)


def _needed(methods: LiftedMethods, segments: Sequence[Segment]) -> list[Segment]:
    """Places are left out of the links, since routes are found anew.

    A change to a fact behind a view is taken to be needed.
    """
    routes, world = methods.routes, methods.routes.world
    tests = [part for one in world.problem.actions for part in one.precondition]
    views = [part for part in tests if not is_fact(world, atom_of(part))]
    behind_views = set().union(*map(world.problem.behind, views))
    wanted: set[Condition] = set(world.problem.goals)
    kept = []
    for segment in reversed(segments):
        made = [literal for step in segment.transitions for literal in step.made_true()]
        if wanted.isdisjoint(made) and not any(
            atom_of(one)[0] in behind_views and not routes.is_place(atom_of(one)) for one in made
        ):
            continue
        kept.append(segment)
        for step in reversed(segment.transitions):
            wanted.difference_update(step.made_true())
            needs = (bound(part, step.values) for part in step.action.precondition)
            wanted.update(one for one in needs if not routes.is_place(atom_of(one)))
    return kept[::-1]


def other_plays(dispatcher: Dispatcher, segments: Sequence[Segment]) -> Iterator[Sequence[Segment]]:
    """Each win that is the shortest so far, of plays that break ties at random.

    It ends once a few in a row are just as long, since ties then matter little.
    """
    chance, best, alike = Random(0), _length(segments), 0
    for _ in range(_MOST_PLAYS if len(segments) <= _MOST_SEGMENTS else 0):
        play = dispatcher.play(chance=chance)
        found = () if play.unmet else trimmed(dispatcher.methods, play.segments)
        alike = alike + 1 if _length(found) == _length(segments) else 0
        if alike == _PLAYS_ALIKE:
            return
        if 0 < _length(found) < best:
            best = _length(found)
            yield found


def reordered(methods: LiftedMethods, segments: Sequence[Segment]) -> Sequence[Segment]:
    """The same segments in an order with less walking, if a beam over their orders finds one.

    The nearest place is not always the best to go to next. Only a play of few segments is tried.
    """
    world, walked = methods.routes.world, sum(len(one.transitions) - 1 for one in segments)
    if (
        not walked
        or len(segments) > _MOST_SEGMENTS
        or not all(s.method.is_direct for s in segments)
    ):
        return segments
    beam = [_Order(0, segments[0].transitions[0].before, (), tuple(segments))]
    for _ in segments:
        world.budget.check()
        options = sorted(_extensions(methods, beam), key=lambda option: option[0])
        found: dict[int, _Order] = {}
        for cost, order, old in options:
            new = perform(methods, old.method, old.values, order.state, old.is_whole)
            if new and new.end not in found:
                rest = tuple(one for one in order.rest if one is not old)
                found[new.end] = _Order(cost, new.end, (*order.done, new), rest)
            if len(found) >= _WIDTH:
                break
        beam = list(found.values())
    wins = (one for one in beam if all(world.holds(one.state, g) for g in world.problem.goals))
    return min([segments, *(one.done for one in wins)], key=_length)


class _Order(NamedTuple):
    walked: float
    state: int
    done: tuple[Segment, ...]
    rest: tuple[Segment, ...]


def _extensions(
    methods: LiftedMethods, beam: Sequence[_Order]
) -> Iterator[tuple[float, _Order, Segment]]:
    for order in beam:
        methods.routes.world.visit(order.state)
        for one in order.rest:
            distance = one.method.distance(one.values) if one.method.holds_for(one.values) else inf
            if distance < inf:
                yield order.walked + distance, order, one


def _length(segments: Sequence[Segment]) -> int:
    return sum(len(one.transitions) for one in segments)
