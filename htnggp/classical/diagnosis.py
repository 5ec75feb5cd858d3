"""Says where methods stuck: the task, the method that came nearest, and the condition it lacked."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from htnggp.classical.conditions import (
    Condition,
    UnsupportedError,
    Values,
    bound,
    ground,
    is_atom,
    text_of,
)
from htnggp.classical.dispatch import Play
from htnggp.classical.level import Level
from htnggp.classical.methods import WALK, LiftedMethod, LiftedMethods
from htnggp.classical.queries import Query
from htnggp.classical.routes import reachable
from htnggp.logic.patterns import free_variables, match
from htnggp.model.plan import Failure
from htnggp.refiners.tasks import ACHIEVE, WIN


def failure_of(level: Level, methods: LiftedMethods, play: Play) -> Failure:
    """For a play that has just been lost."""
    level.world.visit(play.end)
    goals = level.goals
    goal = next(one for own in (sorted(goals.promoted), goals.open) for one in own)
    task = f"({ACHIEVE[0]} {text_of(goal)})"
    if level.routes.is_place(goal):
        return Failure(
            task=task, method=WALK, kind="route", condition=text_of(goal), moves=play.length
        )
    faults = list(_faults(level, methods, goal))
    if not faults:
        return Failure(task=task, kind="task", moves=play.length)
    _, method, kind, condition = max(faults, key=lambda fault: fault[0])
    text = text_of(condition) if condition else None
    return Failure(task=task, method=method, kind=kind, condition=text, moves=play.length)


def _faults(
    level: Level, methods: LiftedMethods, goal: Condition
) -> Iterator[tuple[float, str, str, Condition | None]]:
    """For each method of the goal: the share of its conditions that hold, and what is wrong."""
    task = ACHIEVE[0], goal
    for method in methods.for_task(task):
        given: Any = match(method.head, task)
        if given is not None:
            yield _fault(level, method, given)


def _fault(
    level: Level, method: LiftedMethod, given: Values
) -> tuple[float, str, str, Condition | None]:
    def rank(part: Condition) -> tuple[bool, bool]:
        """First, what says whether the method is meant for such a goal at all."""
        is_fixed = not level.world.problem.behind(part) and given.keys() >= {*free_variables(part)}
        return not is_fixed, not is_atom(part)

    parts, values = sorted(method.conditions, key=rank), given
    places = {reachable(one): one for one in map(method.goes_to, method.subtasks) if one}
    for count, part in enumerate(parts):
        found = Query(level.world, parts[: count + 1], given).first(given)
        if found is None:
            kind = "route" if part in places else "precondition"
            return count / len(parts), method.name, kind, bound(places.get(part, part), values)
        values = found
    for place in (ground(one, values) for one in method.places):
        if level.routes.towards(place).distance(place) is None:
            return 1, method.name, "route", place
    return 0.99, method.name, "progress", None


def misfit(fault: UnsupportedError) -> Failure:
    """For a level that is not a classical problem."""
    return Failure(task=WIN, kind="form", condition=str(fault), moves=0)


def describe(failure: Failure) -> str:
    if failure.kind == "form":
        return f"chains of moves do not fit it, since {failure.condition}"
    start = (
        f"after {failure.moves} move{'s' * (failure.moves != 1)} they are stuck on {failure.task}"
    )
    if failure.kind == "rules":
        end = (
            f"refuse move {failure.moves + 1}, {failure.action}" if failure.action else "see no win"
        )
        return f"they reach the goals by the operators, but the rules {end}"
    if failure.kind == "move":
        return f"{start}: `{failure.method}` plays {failure.action}, which is not legal"
    if failure.kind == "task":
        return f"{start}, which has no method"
    if failure.kind == "route":
        return f"{start}: no route leads to {failure.condition}"
    if failure.kind == "progress":
        return f"{start}: `{failure.method}` applies, but leads nowhere new"
    return f"{start}: `{failure.method}` needs {failure.condition}"
