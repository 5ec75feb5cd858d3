"""Walks that always go where the fewest ways lead on (Warnsdorff 1823)."""

from __future__ import annotations

from collections import Counter

from htnggp.search.space import Search, SearchProblem, Space

_WALKS = 30
_LONGEST_WALK = 5000
_MOST_OPTIONS = 32  # beyond so many, being hemmed in is not the danger


def tours(space: Space, problem: SearchProblem) -> Search:
    """Ties fall by chance, so each walk differs. It stops once walks no longer run into an end."""
    for _ in range(_WALKS):
        pool = space.pool(problem)
        yield from space.play(problem, pool, pool.options([0]), 0)
        children = list(range(1, len(pool)))
        for depth in range(1, _LONGEST_WALK):
            if len(children) > _MOST_OPTIONS:
                return False
            if not children:
                break
            first = len(pool)
            yield from space.play(problem, pool, pool.options(children), depth)
            parents = {node: pool.link(node)[0] for node in range(first, len(pool))}
            ways = Counter(parents.values())
            chosen = min(ways, key=lambda child: (ways[child], space.chance.random()), default=None)
            children = [node for node, parent in parents.items() if parent == chosen]
        else:
            return False
    return False
