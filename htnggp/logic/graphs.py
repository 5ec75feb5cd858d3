"""Strongly connected components (Tarjan 1972), without recursion.

Written here because every command needs it, and importing a graph library takes longer than
solving a small puzzle.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def components(
    roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> Iterator[list[Vertex]]:
    """The components that the roots reach, each after all those that it points to."""
    low: dict[Vertex, int] = {}
    unassigned: list[Vertex] = []
    path: list[tuple[Vertex, int, Iterator[Vertex]]] = []

    def enter(vertex: Vertex) -> None:
        low[vertex] = len(unassigned)
        path.append((vertex, len(unassigned), iter(successors(vertex))))
        unassigned.append(vertex)

    for root in roots:
        if root not in low:
            enter(root)
        while path:
            vertex, number, rest = path[-1]
            for successor in rest:
                if successor not in low:
                    enter(successor)
                    break
                if low[successor] < low[vertex]:
                    low[vertex] = low[successor]
            else:
                path.pop()
                if low[vertex] == number:
                    component = unassigned[number:]
                    del unassigned[number:]
                    for member in component:
                        low[member] = sys.maxsize
                    yield component
                else:
                    parent = path[-1][0]
                    low[parent] = min(low[parent], low[vertex])
