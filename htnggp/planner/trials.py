"""Methods on trial: they try a level alone, and each is credited with what it saved or wasted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from htnggp.analysis.action_model import ActionModel
from htnggp.htn.derivations import parents_first
from htnggp.model.library import Utility
from htnggp.model.tasks import Method
from htnggp.refiners.chain import wins
from htnggp.refiners.stored_methods import StoredMethods


class MethodTrial:
    """`moves` is None if the methods did not win."""

    def __init__(self, model: ActionModel, methods: Sequence[Method]) -> None:
        world, refiner = model.world, StoredMethods(model, methods)
        before = world.budget.states
        found = next(wins(world, [refiner], world.start, share=0.3), None)
        refinements = [one.refinement for one in parents_first(found)] if found else []
        self.moves = refinements.count(None) if found else None
        self._methods = methods
        self._tried = refiner.tried
        self._used = Counter(
            one.method for one in refinements if one and one.method in refiner.tried
        )
        self._spent = world.budget.states - before
        self._lost = max(0, self._spent - len(refinements))

    def tallies(self, searched: int) -> tuple[tuple[Method, Utility], ...]:
        """`searched` is how many states search took on the same level."""
        vain = {name: max(0, number - self._used[name]) for name, number in self._tried.items()}
        saved = max(1, (searched - self._spent) // max(1, len(self._used)))  # a win always counts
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
