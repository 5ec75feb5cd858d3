"""The constraints of a task network, compiled into the checks that each subtask needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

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
        if self.kind == "before":
            return range(last, last + 1)
        return range(first, (first if self.kind == "after" else last) + 1)


class SubtaskChecks(NamedTuple):
    """The spans to check before, during and after one subtask, by index."""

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
        self._steps: dict[int, SubtaskChecks] = {}

    @classmethod
    def chain(cls, size: int, spans: Sequence[Span] = ()) -> Shape:
        return cls(size, pairwise(range(size)), spans)

    def only_step(self, done: int) -> SubtaskChecks:
        """In a total order, what follows the first `done` subtasks."""
        if done not in self._steps:
            self._steps[done] = self.step(done, range(done), range(done + 1))
        return self._steps[done]

    def steps(self, done: Progress) -> Iterator[SubtaskChecks]:
        """In a partial order, each subtask that may come next."""
        for subtask, predecessors in enumerate(self.predecessors):
            if subtask not in done and predecessors.issubset(done):
                yield self.step(subtask, done, frozenset(done) | {subtask})

    def step(self, subtask: int, done: Progress, then: Progress) -> SubtaskChecks:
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
        return SubtaskChecks(subtask, then, tuple(before), tuple(during), tuple(after))


def implied_orderings(spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    return ((before, after) for _, start, end in spans for before in start for after in end)
