"""How much is spent on searching again for a cheaper decomposition, and with which methods."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import AbstractContextManager
from itertools import islice
from math import inf
from typing import Any

from htnggp.budget import Budget
from htnggp.htn.derivations import Derivation, Instances, Refiner, ask, in_tree_order
from htnggp.htn.problems import PlanningProblem
from htnggp.htn.replaying import unwrapped

_SHARE, _SHARE_FOR_PROOF = 0.1, 0.92  # of the budget that is left
_STEPS = 3000
_STEPS_PER_NODE = 3  # with fewer, a search would hardly get through one plan


class OnlyMethods(Refiner):
    """Offers only instances of some methods."""

    origin = None

    def __init__(self, refiner: Refiner, methods: Collection[str | None]) -> None:
        self._refiner, self._methods = refiner, methods

    def refine(self, state: Any, task: Any, protected: Collection[Any]) -> Instances:
        for instance in ask([self._refiner], state, task, protected):
            if instance.method in self._methods:
                yield instance


class MostUrgent(Refiner):
    """Offers no instance whose method is listed after the first of the `proven` that applies."""

    origin = None

    def __init__(self, proven: Refiner, refiner: Refiner, problem: PlanningProblem) -> None:
        self._proven, self._refiner, self._problem = proven, refiner, problem

    def refine(self, state: Any, task: Any, protected: Collection[Any]) -> Instances:
        names = self._problem.method_names(unwrapped(task))
        first = next(self._proven.refine(state, unwrapped(task), protected), None)
        later = names[names.index(first.method) + 1 :] if first and first.method in names else ()
        for instance in ask([self._refiner], state, task, protected):
            if instance.method not in later:
                yield instance


def is_worth_shortening(found: Derivation) -> bool:
    most = _STEPS // _STEPS_PER_NODE
    return next(islice(in_tree_order(found), most, None), None) is None


def shortening_budget(
    budget: Budget, optimal: bool, has_costs: bool
) -> AbstractContextManager[None]:
    better = "cheaper" if has_costs else "shorter"
    budget.report(f"proving that no plan is {better}" if optimal else "shortening the plan")
    return budget.briefly(*((_SHARE_FOR_PROOF, inf) if optimal else (_SHARE, _STEPS)))
