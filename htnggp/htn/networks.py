"""Task networks as the engine uses them: a shape that many instances share, and its contents.

Tasks, literals and states are whatever hashable values a world chooses.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

Change: TypeAlias = Literal["kept", "repaired", "added"]
Origin: TypeAlias = Literal["method", "transferred", "searched", "explained"]
Progress: TypeAlias = range | frozenset[int]  # the subtasks that are done


class Span(NamedTuple):
    """Where a network's literal must hold: `before` has only `end`, `after` only `start`."""

    kind: Literal["before", "after", "between"]
    start: tuple[int, ...] = ()
    end: tuple[int, ...] = ()

    def gaps(self, size: int) -> range:
        """In a chain of `size` subtasks, how many are done at each state that it covers."""
        first = max(self.start) + 1 if self.start else size if self.kind == "after" else 0
        last = min(self.end) if self.end else 0 if self.kind == "before" else size
        return range(
            last if self.kind == "before" else first, (first if self.kind == "after" else last) + 1
        )


class Step(NamedTuple):
    """Doing one subtask: the spans to check before it, during it and after it, by index."""

    subtask: int
    progress: Progress
    before: tuple[int, ...]
    during: tuple[int, ...]
    after: tuple[int, ...]


class Shape:
    """The constraints on `size` subtasks. Each ordering must go from a lower index to a higher."""

    def __init__(
        self, size: int, orderings: Iterable[tuple[int, int]], spans: Sequence[Span] = ()
    ) -> None:
        self.size = size
        self.orderings = tuple(orderings)
        self.spans = tuple(spans)
        self.predecessors: list[set[int]] = [set() for _ in range(size)]
        for before, after in (*self.orderings, *implied_orderings(spans)):
            self.predecessors[after].add(before)
        self.is_total = all(index - 1 in self.predecessors[index] for index in range(1, size))
        self.start: Progress = range(0) if self.is_total else frozenset()
        self.on_entry = tuple(
            number
            for number, (kind, start, end) in enumerate(spans)
            if not size or (not start if kind == "between" else kind == "before" and not end)
        )
        self._steps: dict[int, Step] = {}

    @classmethod
    def chain(cls, size: int, spans: Sequence[Span] = ()) -> Shape:
        return cls(size, pairwise(range(size)), spans)

    def only_step(self, done: int) -> Step:
        """In a total order, what follows the first `done` subtasks."""
        if done not in self._steps:
            self._steps[done] = self.step(done, range(done), range(done + 1))
        return self._steps[done]

    def steps(self, done: Progress) -> Iterator[Step]:
        """In a partial order, each subtask that may come next."""
        for subtask, predecessors in enumerate(self.predecessors):
            if subtask not in done and predecessors.issubset(done):
                yield self.step(subtask, done, frozenset(done) | {subtask})

    def step(self, subtask: int, done: Progress, then: Progress) -> Step:
        before, during, after = [], [], []
        for number, (kind, start, end) in enumerate(self.spans):
            if kind == "before":
                if subtask in end and not any(other in done for other in end):
                    before.append(number)
            elif subtask in start:
                if all(other in then for other in start):
                    after.append(number)
            elif kind == "after":
                if not start and len(then) == self.size:
                    after.append(number)
            elif all(other in done for other in start) and not any(other in then for other in end):
                during.append(number)
        return Step(subtask, then, tuple(before), tuple(during), tuple(after))


def implied_orderings(spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    return ((before, after) for _, start, end in spans for before in start for after in end)


@dataclass(slots=True, eq=False)
class Refinement:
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

    def extensions(self, state: Any) -> Iterable[Refinement]:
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
    refinement: Refinement | None = None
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
    ) -> Iterable[Refinement]:
        """The methods that apply, best first. `protected` must hold throughout the task."""

    def extensions(self, state: Any, refinement: Refinement) -> Iterable[Refinement]:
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
    refinement: Refinement | None
    shortfall: tuple[int, int] = (1, 0)  # the less, the nearer an action came to applying


def deeper(known: Obstacle | None, other: Obstacle | None) -> Obstacle | None:
    """After as many actions, a false condition says more than a task with no method."""
    if known is None or other is None:
        return known or other
    return min(
        known, other, key=lambda one: (-one.steps, one.kind == "task", -one.depth, one.shortfall)
    )
