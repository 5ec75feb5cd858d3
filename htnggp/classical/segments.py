"""A segment is the part of a method that is done in one turn. The HTN engine carries it out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

from htnggp.classical.conditions import Condition, Values, bound
from htnggp.classical.methods import LiftedMethod, LiftedMethods
from htnggp.classical.world import START, Transition
from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Derivation, Instances, MethodInstance, Refiner, actions_of
from htnggp.logic.terms import substitute
from htnggp.model.shapes import Shape
from htnggp.model.tree import Origin

_ROOT = "the segment"  # no symbol holds a space
_PATIENCE, _STEPS_PER_MOVE, _STEPS_PER_GOAL = 200, 20, 10  # steps of the engine
_chain = cache(Shape.chain)


class Segment(NamedTuple):
    """Moves made by a `method` with these `values`. The derivation's children are its subtasks."""

    method: LiftedMethod
    values: Values
    is_whole: bool
    derivation: Derivation
    transitions: Sequence[Transition]

    @property
    def end(self) -> int:
        return self.transitions[-1].after

    @property
    def goal(self) -> Condition:
        return bound(self.method.goal, self.values)


class _Given(Refiner):
    origin: Origin | None = "method"

    def __init__(self, instance: MethodInstance) -> None:
        self._instance = instance

    def refine(self, state: int, task: Any, protected: Collection[Any]) -> Instances:
        if task == _ROOT:
            yield self._instance


def perform(
    methods: LiftedMethods, method: LiftedMethod, values: Values, state: int, is_whole: bool
) -> Segment | None:
    """Does a method's first segment, or if `is_whole`, all of it. None if no move comes of it."""
    world = methods.routes.world
    subtasks = [substitute(one, values) for one in (method.segment, method.subtasks)[is_whole]]
    instance = MethodInstance(method.name, _chain(len(subtasks)), subtasks)
    if is_whole:
        instance.shape, instance.literals = method.schema.shape, method.literals(values)
    search = Decomposition(world, [_Given(instance), methods])
    patience = _PATIENCE + _STEPS_PER_GOAL * len(world.problem.goals)
    for steps, derivation in enumerate(search.run(_ROOT, state)):
        if derivation is not None:
            transitions = world.transitions(state, (one[1] for one in actions_of(derivation)))
            return (
                Segment(method, values, is_whole, derivation, transitions) if transitions else None
            )
        world.poll()
        if steps > patience + _STEPS_PER_MOVE * search.furthest:
            break
    return None


def replayed(
    methods: LiftedMethods, segments: Sequence[Segment], state: int = START
) -> list[Segment] | None:
    """The segments done again from a state, each by the route that is then shortest."""
    found: list[Segment] = []
    for old in segments:
        is_same = old.transitions[0].before == state
        new = old if is_same else perform(methods, old.method, old.values, state, old.is_whole)
        if new is None:
            return None
        found.append(new)
        state = new.end
    return found
