"""The path finder: lazy searches of any graph that is given by a function.

`successors(node)` yields pairs of a step and the node that it leads to. A search yields one `Path`
to each node, and asks for no more successors than its caller has used, so a caller stops it by
leaving the loop. Nodes with the same `key` count as one, as states do that differ only in a clock.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any, Generic, TypeVar

Node = TypeVar("Node")
Step = TypeVar("Step")


@dataclass(slots=True, eq=False, repr=False)
class Path(Generic[Node, Step]):
    """A way from a start to `end`. `last` is the path before its last step, and that step."""

    end: Node
    cost: float = 0
    last: tuple[Path[Node, Step], Step] | None = None

    @property
    def steps(self) -> list[Step]:
        return [step for _, step in self._links()]

    @property
    def nodes(self) -> list[Node]:
        """From the start to the end, with both."""
        return [*(before.end for before, _ in self._links()), self.end]

    def _links(self) -> list[tuple[Path[Node, Step], Step]]:
        links, path = [], self
        while path.last is not None:
            links.append(path.last)
            path = path.last[0]
        return links[::-1]


def _itself(node: Any) -> Any:
    return node


def breadth_first(
    starts: Iterable[Node],
    successors: Callable[[Node], Iterable[tuple[Step, Node]]],
    key: Callable[[Node], Hashable] = _itself,
) -> Iterator[Path[Node, Step]]:
    """A path with the fewest steps to each node, the nearest first, beginning with the starts."""
    firsts = {key(start): Path[Node, Step](start) for start in starts}
    seen, frontier = set(firsts), deque(firsts.values())
    yield from firsts.values()
    while frontier:
        path = frontier.popleft()
        for step, node in successors(path.end):
            if (name := key(node)) not in seen:
                seen.add(name)
                frontier.append(Path(node, path.cost + 1, (path, step)))
                yield frontier[-1]


def cheapest_first(
    starts: Iterable[Node],
    successors: Callable[[Node], Iterable[tuple[Step, Node]]],
    heuristic: Callable[[Node], float] = lambda _: 0,
    key: Callable[[Node], Hashable] = _itself,
    cost: Callable[[Step], float] = lambda _: 1,
) -> Iterator[Path[Node, Step]]:
    """A*: a path to each node, in order of its cost plus the heuristic, which prunes if infinite.

    Among equals the longest goes first, so that on open ground it looks only where it walks.
    """
    frontier: list[tuple[float, float, int, Path[Node, Step]]] = []
    closed, order = set[Hashable](), count()

    def enqueue(path: Path[Node, Step]) -> None:
        if key(path.end) not in closed and (estimate := heuristic(path.end)) < inf:
            heappush(frontier, (path.cost + estimate, -path.cost, next(order), path))

    for start in starts:
        enqueue(Path(start))
    while frontier:
        path = heappop(frontier)[-1]
        if (name := key(path.end)) not in closed:
            closed.add(name)
            yield path
            for step, node in successors(path.end):
                enqueue(Path(node, path.cost + cost(step), (path, step)))


def from_both_ends(
    start: Node, end: Node, successors: Callable[[Node], Iterable[tuple[Step, Node]]]
) -> list[Node] | None:
    """The nodes of a short path, in a graph where every step can also be taken backwards."""
    reached: tuple[dict[Node, Path[Node, Step]], ...] = {}, {}
    for paths in zip(*(breadth_first([one], successors) for one in (start, end)), strict=False):
        for side, path in enumerate(paths):
            reached[side][path.end] = path
            if path.end in reached[not side]:
                return reached[0][path.end].nodes + reached[1][path.end].nodes[-2::-1]
    return None


def distances(
    starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]
) -> dict[Node, int]:
    """The fewest steps from any of the starts to each node that they reach, the nearest first."""
    found = dict.fromkeys(starts, 0)
    order = list(found)
    for node in order:
        for neighbour in neighbours(node):
            if neighbour not in found:
                found[neighbour] = found[node] + 1
                order.append(neighbour)
    return found
