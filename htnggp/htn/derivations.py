"""Task networks as the engine uses them: a shape that many instances share, and its contents.

Tasks, literals and states are whatever hashable values a world chooses.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from htnggp.model.shapes import Shape
from htnggp.model.tree import Origin


@dataclass(slots=True, eq=False)
class MethodInstance:
    """A ground instance of a method. `literals` has one entry for each span of the shape.

    The engine notes in `furthest` how many subtasks it got past, so that a world can offer a better
    network next.
    """

    method: str | None
    shape: Shape
    subtasks: Sequence[Any]
    literals: Sequence[Any] = ()
    origin: Origin | None = "method"
    states: int | None = None  # that a search spent to find it
    penalty: int = 0  # in steps, where a search weighs refinements
    furthest: int = 0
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
    it is needed only where subtasks interleave.
    """

    task: Any
    refinement: MethodInstance | None = None
    children: Sequence[tuple[int, Derivation]] = ()
    position: int | None = None


class World(Protocol):
    """What the engine plans over."""

    def is_primitive(self, task: Any) -> bool: ...

    def apply(self, state: Any, action: Any) -> Any | None:
        """The state after the action, or None if it does not apply."""

    def holds(self, state: Any, literal: Any) -> bool: ...

    def refinements(
        self, state: Any, task: Any, protected: Collection[Any]
    ) -> Iterable[MethodInstance]:
        """The methods that apply, best first. `protected` must hold throughout the task."""

    def extensions(self, state: Any, refinement: MethodInstance) -> Iterable[MethodInstance]:
        return refinement.extensions(state)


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
