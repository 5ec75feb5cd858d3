"""The additive heuristic (Bonet and Geffner 2001), computed backward from the goals.

Conditions are expanded in the order of the least that a plan through them could cost, so a goal
that is near is estimated without looking at the rest of the game.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from heapq import heappop, heappush
from itertools import count
from math import inf

from htnggp.analysis.achievers import Achiever, Achievers
from htnggp.formats.gdl.keywords import TRUE
from htnggp.logic.clauses import CONNECTIVES
from htnggp.logic.terms import Facts, Term, name_of, signature, variables

_FURTHER_WORK = 2  # once every goal is reached, it looks for cheaper ways until it has done so much
_LEAST_FURTHER_WORK = 500
_WORK_TO_MAKE = 4  # an achiever, where weighing one is 1

Allows = Callable[[Term, Achiever], bool]


class RelaxedPlan:
    """The cheapest way to each goal from a state, if no move made anything false.

    `best` has the achiever of each condition that is false. `allows` says whether an achiever of a
    condition may be used, and `choices` counts those that could be used at once.
    `work`, of at most `most_work`, counts the achievers that were made or `weighed`.
    """

    def __init__(
        self,
        achievers: Achievers,
        state: Facts,
        goals: Sequence[Term],
        allows: Allows,
        most_work: float,
    ) -> None:
        self.best: dict[Term, Achiever] = {}
        self.choices = Counter[Term]()
        self.work = self.weighed = 0
        self._holds = achievers.model.world.holds
        self.achievers = achievers
        self.state = state
        self._costs: dict[Term, float] = {}
        self._users: defaultdict[Term, list[tuple[Term, Achiever]]] = defaultdict(list)
        self._order = count()
        frontier = [(0, next(self._order), goal) for goal in goals if self.cost(goal)]
        expanded: set[Term] = set()
        dearest = inf
        while frontier and self.work < most_work:
            bound, _, condition = heappop(frontier)
            if bound >= dearest:
                break
            if condition in expanded:
                continue
            expanded.add(condition)
            made = achievers.made
            ways = [way for way in achievers.of(condition, state) if allows(condition, way)]
            self.work += _WORK_TO_MAKE * (achievers.made - made)
            for open_conditions, least in self._weigh(condition, ways):
                for other in open_conditions:
                    heappush(frontier, (bound + least, next(self._order), other))
            if len(expanded) % len(goals):  # each look at the goals is shared by as many steps
                continue
            was_open, dearest = dearest == inf, max(map(self.cost, goals))
            if was_open and dearest < inf:
                most_work = min(most_work, _FURTHER_WORK * self.work + _LEAST_FURTHER_WORK)
        self.is_dead_end = not frontier and inf in map(self.cost, goals)

    def cost(self, condition: Term) -> float:
        """In moves. It is 0 for what holds, and infinite for what is out of reach."""
        if condition not in self._costs:
            self._costs[condition] = 0 if self._holds(self.state, condition) else inf
        return self._costs[condition]

    def _weigh(self, condition: Term, ways: Sequence[Achiever]) -> list[tuple[list[Term], int]]:
        """For each way, its false conditions, and the least that all but one of them add."""
        self.work += len(ways) + 1
        self.weighed += len(ways) + 1
        weighed = [(way, list(filter(self.cost, way.conditions))) for way in ways]
        ready = [pair for pair in weighed if not pair[1]]
        self.choices[condition] = len(ready)
        for way, open_conditions in ready[:1] or weighed:
            for other in open_conditions:
                self._users[other].append((condition, way))
            self._offer(condition, way)
        return [(own, len(own) - (way.move is None)) for way, own in (() if ready else weighed)]

    def _total(self, way: Achiever) -> float:
        # A view costs a little, so that only what holds is free.
        return (1 if way.move is not None else 1e-3) + sum(map(self.cost, way.conditions))

    def _offer(self, condition: Term, way: Achiever) -> None:
        """Take the way if it is cheaper, and pass the saving on to what needs the condition."""
        offers = [(self._total(way), 0, condition, way)]
        while offers:
            cost, _, condition, way = heappop(offers)
            if cost < self._costs[condition]:
                self._costs[condition], self.best[condition] = cost, way
                for user, other in self._users[condition]:
                    if (total := self._total(other)) < self._costs[user]:
                        heappush(offers, (total, next(self._order), user, other))

    def support(self, condition: Term) -> Collection[Term]:
        """Every condition that the cheapest way to this one rests on."""
        found: dict[Term, None] = {}
        pending = [condition]
        while pending:
            way = self._way(pending.pop())
            for other in way.conditions if way else ():
                if other not in found:
                    found[other] = None
                    pending.append(other)
        return found

    def opened(self, condition: Term) -> list[Term]:
        """The condition as ground literals: a formula gives way to its best achiever's parts.

        So does a view that is only another name for them.
        """
        if self._is_literal(condition):
            return [condition]
        way = self._way(condition)
        return [one for part in (way.conditions if way else ()) for one in self.opened(part)]

    def parts(self, conditions: Sequence[Term]) -> list[Term]:
        """The conditions `opened`, without those that follow from more specific ones."""
        found = dict.fromkeys(one for one in conditions if name_of(one) in ("true", "not"))
        formulas = [one for one in conditions if one not in found]
        for formula in sorted(formulas, key=lambda one: len(self.achievers.of(one, self.state))):
            if not self._follows(formula, found):
                found |= dict.fromkeys(self.opened(formula))
        return list(dict.fromkeys(part for one in found for part in self.opened(one)))

    def _follows(self, condition: Term, facts: Collection[Term]) -> bool:
        if name_of(condition) in ("true", "not") or self.achievers.model.is_recursive(condition):
            return condition in facts
        return any(
            all(self._follows(one, facts) for one in way.conditions)
            for way in self.achievers.of(condition, self.state)
        )

    def _way(self, condition: Term) -> Achiever | None:
        """Its best achiever, or for a formula that holds already, the parts that make it true."""
        if self.cost(condition) or self._is_literal(condition):
            return self.best.get(condition)
        if name_of(condition) == "exists" and signature(condition[2]) == TRUE:
            return None  # any value of a state variable will do
        ways = self.achievers.of(condition, self.state)
        return next((way for way in ways if not any(map(self.cost, way.conditions))), None)

    def _is_literal(self, condition: Term) -> bool:
        model = self.achievers.model
        if signature(condition) == TRUE:
            return True
        if model.is_view(condition) and not model.is_recursive(condition):
            return not self.achievers.is_alias(condition, self.state)
        atom = condition[1] if name_of(condition) == "not" else condition
        return name_of(atom) not in CONNECTIVES and not variables(atom)
