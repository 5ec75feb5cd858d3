"""Searches again for a decomposition with fewer actions, by branch and bound."""

from __future__ import annotations

from collections.abc import Collection
from math import inf
from typing import Any

from htnggp.budget import Budget
from htnggp.htn.derivations import Derivation, Instances, Refiner, actions_of, parents_first
from htnggp.htn.lifted import ROOT_TASK, START, DomainMethods, LiftedProblem, LiftedWorld
from htnggp.htn.lookahead import fewest_leaves
from htnggp.htn.progression import ProgressionSearch
from htnggp.htn.racing import Entrant, race

_SHARE, _SHARE_FOR_PROOF = 0.1, 0.92  # of the budget that is left
_STEPS = 3000
_STEPS_PER_NODE = 3  # with fewer, a search would hardly get through one plan


class _Restricted(Refiner):
    """Offers only instances of some methods."""

    origin = None

    def __init__(self, refiner: Refiner, methods: Collection[str | None]) -> None:
        self._refiner, self._methods, self.origin = refiner, methods, refiner.origin

    def refine(self, state: Any, task: Any, protected: Collection[Any]) -> Instances:
        for instance in self._refiner.refine(state, task, protected):
            if instance.method in self._methods:
                yield instance


def shortened(
    problem: LiftedProblem, methods: DomainMethods, found: Derivation, budget: Budget, optimal: bool
) -> tuple[Derivation, bool]:
    """The shortest derivation that it meets, and whether none can be shorter.

    The order of a domain's methods may be a preference. So unless the plan is to be `optimal`, no
    method is brought in that the first plan did without.
    """
    nodes = parents_first(found)
    if not optimal and _STEPS_PER_NODE * len(nodes) > _STEPS:
        return found, False
    used = {node.refinement.method for node in nodes if node.refinement}
    fewest = fewest_leaves(problem.schemas, problem.operators, empty=0)
    chain = [methods if optimal else _Restricted(methods, used)]
    search = ProgressionSearch(LiftedWorld(problem), chain, lambda task: fewest.get(task[0], 0))
    search.bound = len([*actions_of(found)])
    budget.report("proving that no plan is shorter" if optimal else "shortening the plan")
    with budget.briefly(*((_SHARE_FOR_PROOF, inf) if optimal else (_SHARE, _STEPS))):
        entrant = Entrant(search.run(ROOT_TASK, START), is_complete=True)
        while shorter := race([entrant], budget):
            found, search.bound = shorter, len([*actions_of(shorter)])
        return found, optimal
    return found, False
