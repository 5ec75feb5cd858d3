"""Goal ordering by peeling: fill the outermost homes first, and keep the free region biconnected.

In a biconnected region the gap can go round any piece, and so can bring it anywhere. A home that
would be cut off from that region by filling another must therefore be filled together with it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence, Set

from htnggp.analysis.pebble_graph import Vertex
from htnggp.logic.paths import breadth_first, distances

Region = frozenset[Vertex]

_SMALL_GROUP = 2
_SMALLEST_CYCLE = 3


class Peeling:
    """Orders the `homes` of a graph, so that the free region shrinks toward the `anchor`."""

    def __init__(
        self, neighbours: Sequence[Sequence[Vertex]], homes: Collection[Vertex], anchor: Vertex
    ) -> None:
        self._neighbours, self._homes, self._anchor = neighbours, frozenset(homes), anchor
        self._depths = distances([anchor], neighbours.__getitem__)

    def next_group(self, free: Region, cost: Callable[[Vertex], float]) -> Region:
        """The homes to fill next: far from the anchor, few, and then of the least `cost`."""
        homes = free & self._homes
        if stranded := homes.difference(self._depths):
            return stranded

        def rank(home: Vertex) -> tuple[float, ...]:
            ways_in = sum(other in free for other in self._neighbours[home])
            return -self._depths[home], ways_in, cost(home), home

        groups = []
        for home in sorted(homes, key=rank):
            groups.append(self.closed(free, {home}))
            if len(groups[-1]) <= _SMALL_GROUP:
                break
        return min(groups, key=len)

    def closed(self, free: Region, filled: Set[Vertex]) -> Region:
        """These homes, and those that filling them would cut off."""
        return (free & self._homes) - self.core(free - filled)

    def core(self, free: Region) -> Region:
        """Where pieces can still be brought anywhere, with the way from there to the anchor."""
        if self._anchor not in free:
            return frozenset()
        block = max(self._blocks(free), key=len, default=frozenset())
        if len(block) < _SMALLEST_CYCLE:
            return frozenset()
        ways = breadth_first(
            [self._anchor], lambda one: ((to, to) for to in self._neighbours[one] if to in free)
        )
        return block.union(next(way for way in ways if way.end in block).nodes)

    def _blocks(self, free: Region) -> Iterator[Region]:
        """The biconnected components that the anchor reaches (Hopcroft and Tarjan)."""
        number, low = {self._anchor: 0}, {self._anchor: 0}
        unassigned, trail = [self._anchor], [(self._anchor, iter(self._neighbours[self._anchor]))]
        while trail:
            vertex, others = trail[-1]
            other = next((one for one in others if one in free), None)
            if other in number:
                low[vertex] = min(low[vertex], number[other])
            elif other is not None:
                number[other] = low[other] = len(number)
                unassigned.append(other)
                trail.append((other, iter(self._neighbours[other])))
            elif trail.pop() and trail:
                parent = trail[-1][0]
                low[parent] = min(low[parent], low[vertex])
                if low[vertex] >= number[parent]:  # only the parent joins it to the rest
                    first = unassigned.index(vertex)
                    yield frozenset([parent, *unassigned[first:]])
                    del unassigned[first:]
