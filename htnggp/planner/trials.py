"""Methods on trial: they try a level alone, and each is credited with what it saved or wasted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from htnggp.model.library import Utility
from htnggp.model.tasks import Method
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.recalling import wins
from htnggp.refiners.method_search import parents_first
from htnggp.refiners.stored_methods import MethodWorld


class Trial:
    """`moves` is None if the methods did not win."""

    def __init__(self, puzzle: Puzzle, world: MethodWorld, methods: Sequence[Method]) -> None:
        before = puzzle.budget.states
        found = next(wins(puzzle, world, puzzle.start, share=0.3), None)
        refinements = [one.refinement for one in parents_first(found)] if found else []
        self.moves = refinements.count(None) if found else None
        self._methods = methods
        self._tried = world.tried
        self._used = Counter(one.method for one in refinements if one and one.method in world.tried)
        self._spent = puzzle.budget.states - before
        self._lost = max(0, self._spent - len(refinements))

    def tallies(self, searched: int) -> tuple[tuple[Method, Utility], ...]:
        """`searched` is how many states search took on the same level."""
        vain = {name: max(0, number - self._used[name]) for name, number in self._tried.items()}
        saved = max(0, searched - self._spent) // max(1, len(self._used))
        cost = max(1, self._lost / max(1, sum(vain.values())))
        return tuple(
            (
                method,
                Utility(
                    tried=1, saved=saved * (name in self._used), wasted=round(cost * vain[name])
                ),
            )
            for method in self._methods
            if (name := method.name) in vain
        )
