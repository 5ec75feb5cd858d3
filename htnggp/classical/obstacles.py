"""Turns what blocks the way to a goal, such as a locked door, into a goal of its own."""

from __future__ import annotations

from functools import cache
from itertools import islice, pairwise
from math import inf

from htnggp.classical.conditions import Atom, Condition, ground, is_atom, opposite
from htnggp.classical.level import Level
from htnggp.classical.methods import LiftedMethods
from htnggp.classical.routes import Frontier
from htnggp.classical.world import ClassicalWorld
from htnggp.refiners.tasks import ACHIEVE

_MOST_GOALS, _MOST_INSTANCES = 200, 8


def as_literals(world: ClassicalWorld, condition: Condition) -> list[Condition]:
    """Literals of facts that would make a false condition true: one for each way a view holds."""
    if condition[0] != "not" or is_fact(world, condition[1]):
        return [condition]
    found = (
        next((opposite(part) for part in way if is_fact(world, part)), condition)
        for way in world.reasons(condition[1])
    )
    return list(dict.fromkeys(found))


def is_fact(world: ClassicalWorld, condition: Condition) -> bool:
    return is_atom(condition) and condition[0] in world.problem.fluents


def promote_obstacles(level: Level, methods: LiftedMethods, state: int) -> bool:
    """Opens a goal for each obstacle on the way to an open goal, and on the way to those in turn.

    A route passes only obstacles that some method applies to. True if any goal is new.
    """
    world, routes, goals = level.world, level.routes, level.goals
    world.visit(state)
    can_remove = cache(lambda one: all(map(methods.can_achieve, as_literals(world, one))))
    frontiers: dict[Frontier, Frontier] = {}

    def past_obstacles(place: Atom) -> Frontier:
        if (open_now := routes.towards(place)) not in frontiers:
            frontiers[open_now] = routes.past_obstacles(place, can_remove)
        return frontiers[open_now]

    pending, count = [*islice(goals.open, _MOST_GOALS)], len(goals.open)
    for goal in pending:
        places = [one for one in _places_for(level, methods, goal) if routes.may_be_blocked(one)]
        place = min(places, key=lambda one: past_obstacles(one).distance(one) or inf, default=None)
        if place is None or routes.towards(place).distance(place) is not None:
            continue
        for here, there in pairwise(past_obstacles(place).path(place) or ()):
            for obstacle in routes.obstacles(here, there) or ():
                for literal in as_literals(world, obstacle):
                    if literal not in goals.open:
                        goals.promote(literal)
                        pending.append(literal)
    return len(goals.open) > count


def _places_for(level: Level, methods: LiftedMethods, goal: Condition) -> list[Atom]:
    """Where the first method that applies to the goal could begin."""
    if level.routes.is_place(goal):
        return [goal]
    task = ACHIEVE[0], goal
    for method in methods.for_task(task):
        if rows := [*islice(method.rows(task), _MOST_INSTANCES)]:
            return [ground(place, row) for row in rows for place in method.places]
    return []
