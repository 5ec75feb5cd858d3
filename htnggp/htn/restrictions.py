"""What an actor's plans must keep to: actions that are banned, and actions that sense.

Nothing is known of the state after an action that senses. There every action is taken to apply,
and every task is left unplanned, until the actor has seen what happened.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from htnggp.htn.derivations import Instances, MethodInstance, Refiner, ask
from htnggp.htn.replaying import UNPLANNED
from htnggp.logic.terms import Term, is_variable, name_of
from htnggp.model.shapes import Shape
from htnggp.worlds.protocol import World

UNKNOWN = "unknown state"
WAITING = "some tasks wait for what an action senses"


def is_banned(action: Any, bans: Collection[Any]) -> bool:
    """A ban is an action's name alone, or an action in which a variable stands for anything."""

    def fits(ban: Any) -> bool:
        bound: dict[str, Any] = {}
        return len(ban) == len(action) and all(
            part == (bound.setdefault(own, part) if is_variable(own) else own)
            for own, part in zip(ban, action, strict=True)
        )

    names = [name_of(action)]
    return any(
        ban in names if isinstance(ban, str) else action not in names and fits(ban) for ban in bans
    )


class Restrictions(NamedTuple):
    """The actions with the names in `senses` end a plan, but for those that were just `sensed`."""

    bans: Collection[Term] = ()
    senses: Collection[str] = ()
    sensed: Collection[Term] = ()


class RestrictedWorld(World):
    """`term` tells one action from every other."""

    def __init__(self, world: World, term: Callable[[Any], Term], rules: Restrictions) -> None:
        self._world, self._term, self._rules = world, term, rules

    def is_primitive(self, task: Any) -> bool:
        return self._world.is_primitive(task)

    def apply(self, state: Any, action: Any) -> Any | None:
        if state is UNKNOWN:
            return UNKNOWN
        term, rules = self._term(action), self._rules
        after = None if is_banned(term, rules.bans) else self._world.apply(state, action)
        is_last = after is not None and name_of(term) in rules.senses and term not in rules.sensed
        return UNKNOWN if is_last else after

    def holds(self, state: Any, literal: Any) -> bool:
        return state is UNKNOWN or self._world.holds(state, literal)

    def cost(self, state: Any, action: Any, after: Any) -> Any:
        if state is not UNKNOWN and after is UNKNOWN:
            after = self._world.apply(state, action)
        return 0 if state is UNKNOWN else self._world.cost(state, action, after)


class UpToSensing(Refiner):
    """Refines a task by the `methods` only where the state is known."""

    origin = None

    def __init__(self, methods: Refiner) -> None:
        self._methods = methods
        self._unplanned = MethodInstance(UNPLANNED, Shape.chain(0), ())

    def refine(self, state: Any, task: Any, protected: Collection[Any]) -> Instances:
        if state is UNKNOWN:
            yield self._unplanned
        else:
            yield from ask([self._methods], state, task, protected)
