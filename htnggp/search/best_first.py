"""Greedy best-first search with a closed set, a batch of the nearest states at a time.

It suits games with no step limit, where the same state comes up at many depths.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from htnggp.search.pools import Pool
from htnggp.search.space import Search, SearchProblem, Space

_NODES_PER_BATCH_NODE = 64  # batches start small, while greed matters more than throughput


def best_first(space: Space, problem: SearchProblem, pool: Pool | None = None) -> Search:
    """A caller that wants to look at the states afterwards gives its own `pool`."""
    may_speed_up = not space.is_fast and not problem.heuristic and pool is None
    pool = space.pool(problem) if pool is None else pool
    # For each distance, runs of nodes in the order they were met, with a bound on their depth.
    frontier: dict[int, deque[tuple[Sequence[int], int]]] = {0: deque([([0], 0)])}
    while frontier:
        if may_speed_up and space.is_fast:
            del pool, frontier
            return (yield from best_first(space, problem))
        wanted = min(pool.batch, len(pool) // _NODES_PER_BATCH_NODE + 1)
        batch: list[int] = []
        depth = 0
        while frontier and len(batch) < wanted:
            runs = frontier[nearest := min(frontier)]
            nodes, run_depth = runs.popleft()
            taken = wanted - len(batch)
            batch.extend(nodes[:taken])
            depth = max(depth, run_depth)
            if len(nodes) > taken:
                runs.appendleft((nodes[taken:], run_depth))
            elif not runs:
                del frontier[nearest]
        first = len(pool)
        yield from space.play(problem, pool, pool.options(batch), depth)
        for distance, nodes in pool.by_distance(first):
            frontier.setdefault(distance, deque()).append((nodes, depth + 1))
    return True
