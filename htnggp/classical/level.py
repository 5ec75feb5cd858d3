"""One level, with all that its plays share: the world, its routes, its goals, compiled methods."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from htnggp.classical.conditions import Atom, text_of
from htnggp.classical.goals import Goals, Pair
from htnggp.classical.methods import WALK, LiftedMethod, compiled, steps_in
from htnggp.classical.routes import Routes
from htnggp.classical.world import ClassicalWorld
from htnggp.model.library import GoalOrder
from htnggp.model.tasks import Method


class Level:
    """Its routes are those of the stepping methods among `methods`.

    `walks` are the built-in methods that only take a mover somewhere.
    """

    def __init__(self, world: ClassicalWorld, methods: Iterable[Method]) -> None:
        self.world = world
        self.goals = Goals(world)
        self.routes = Routes(world, list(steps_in(methods, world)))
        self._compiled: dict[int, tuple[Method, list[LiftedMethod]]] = {}
        self._pairs = cache(lambda order: list(self.goals.pairs(order)))
        places = {step.there[0]: step.there for step in self.routes.steps}
        self.walks = [one for place in places.values() for one in self.compiled(_walk(place))]

    def compiled(self, method: Method) -> list[LiftedMethod]:
        if id(method) not in self._compiled:  # holding the method keeps its id its own
            self._compiled[id(method)] = method, compiled(method, self.routes)
        return self._compiled[id(method)][1]

    def pairs(self, orders: Sequence[GoalOrder]) -> list[Pair]:
        return [pair for order in orders for pair in self._pairs(order)]


def _walk(place: Atom) -> Method:
    task = f"(achieve {text_of((place[0], *(f'?{n}' for n in range(1, len(place)))))})"
    return Method(name=WALK, task=task, subtasks=(task,))
