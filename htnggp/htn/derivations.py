"""What the engine works with: method instances, the refiners that offer them, and derivations.

Tasks, literals and states are whatever hashable values a world chooses.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from htnggp.model.shapes import Shape
from htnggp.model.tree import Origin


@dataclass(slots=True, eq=False)
class MethodInstance:
    """A ground instance of a method. `literals` has one entry for each span of the shape."""

    method: str | None
    shape: Shape
    subtasks: Sequence[Any]
    literals: Sequence[Any] = ()
    origin: Origin | None = None  # the engine stamps it
    states: int | None = None  # that a search spent to find it
    penalty: int = 0  # in steps, where a search weighs refinements
    listed: Sequence[int | None] | None = None  # each subtask's index as its method lists them

    def extensions(self, state: Any) -> Iterable[MethodInstance]:
        """In a total order, `subtasks` may stop short. These instances then go further."""
        return ()

    def details(self) -> dict[str, Any]:
        """More fields for its node in a tree. Constraints here come before those of the shape."""
        return {}


class Derivation(NamedTuple):
    """How a task was done: for each subtask's index, its derivation, in the order they began.

    An action has no refinement. `position` counts the actions before an action or an empty task;
    it is needed only where subtasks interleave. A search that is `priced` also gives each action
    its `cost`, and the state at its `end`.
    """

    task: Any
    refinement: MethodInstance | None = None
    children: Sequence[tuple[int, Derivation]] = ()
    position: int | None = None
    cost: Any = 1
    end: Any = None


def parents_first(derivation: Derivation) -> list[Derivation]:
    found = [derivation]
    for one in found:
        found += [child for _, child in one.children]
    return found


def in_tree_order(derivation: Derivation) -> Iterator[Derivation]:
    """Each task before its subtasks, as the nodes of its tree are numbered."""
    pending = [derivation]
    while pending:
        yield (one := pending.pop())
        pending += [child for _, child in reversed(one.children)]


def actions_of(derivation: Derivation) -> Iterator[Any]:
    """The actions, in the order of their tasks."""
    return (one.task for one in in_tree_order(derivation) if one.refinement is None)


def length_of(derivation: Derivation) -> int:
    return sum(1 for _ in actions_of(derivation))


def cost_of(derivation: Derivation) -> Any:
    return sum(one.cost for one in parents_first(derivation) if one.refinement is None)


class Setback(NamedTuple):
    """Why the engine asks for another instance: the last one got past only `done` subtasks.

    `kind` and `subject` are those of the latest `Obstacle` among its own steps, if there was one.
    """

    done: int
    kind: str | None = None
    subject: Any = None


Instances: TypeAlias = Generator[MethodInstance, Setback, None]


class Refiner(Protocol):
    """One source of method instances. Without an `origin`, each of them keeps the one it has."""

    origin: Origin | None

    def refine(self, state: Any, task: Any, protected: Collection[Any]) -> Instances:
        """The instances that apply, best first. `protected` must hold throughout the task."""


def ask(
    chain: Iterable[Refiner],
    state: Any,
    task: Any,
    protected: Collection[Any],
    setback: Callable[[], Setback] = lambda: Setback(0),
) -> Instances:
    """Each refiner's instances in turn, stamped with its origin. It is told of each `setback`."""
    for refiner in chain:
        instances, origin = refiner.refine(state, task, protected), refiner.origin
        instance = next(instances, None)
        while instance is not None:
            instance.origin = origin or instance.origin
            yield instance
            try:
                instance = instances.send(setback())
            except StopIteration:
                break


@dataclass(slots=True)
class Obstacle:
    """What stopped an attempt in `state`, after so many actions, in `refinement` of `task`.

    `subject` is an action that did not apply, a task with no method that did, or a false literal.
    """

    steps: int
    depth: int
    state: Any
    kind: Literal["action", "task", "before", "after", "between"]
    subject: Any
    task: Any
    refinement: MethodInstance | None
    shortfall: tuple[int, int] = (1, 0)  # the less, the nearer an action came to applying


def deeper(known: Obstacle | None, other: Obstacle | None) -> Obstacle | None:
    """After as many actions, a false condition says more than a task with no method."""
    if known is None or other is None:
        return known or other
    return min(
        known, other, key=lambda one: (-one.steps, one.kind == "task", -one.depth, one.shortfall)
    )
