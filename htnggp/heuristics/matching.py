"""Distances and dead positions, learned by experiments with one or two pieces on an empty board.

A *piece* is a fact that deeds move from spot to spot, and a *slot* is a set of spots of which the
goal wants one filled. Where pieces only ever get in the way, what one or two of them cannot do
alone they cannot do in company. The experiments run backward from the slots, as for a pattern
database (Culberson and Schaeffer 1998).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import combinations, permutations, product
from math import perm
from operator import getitem, or_

from htnggp.analysis.agent_abstraction import AgentAbstraction, CnfGoal, GroundOperator, bits
from htnggp.budget import Budget
from htnggp.logic.graphs import components

FAR = 10_000  # the distance to a slot that cannot be reached
_MAX_PERMUTATIONS = 24  # with more, loading a solver for the assignment pays
_USES_PER_PAIR = 0.5


class PatternDatabase:
    """Spots that pieces never leave but to die, with their slots.

    It `is_full` if every piece in it must end in a slot.
    """

    def __init__(
        self,
        abstraction: AgentAbstraction,
        spots: int,
        slots: Sequence[int],
        is_full: bool,
        budget: Budget,
    ) -> None:
        self.spots = spots
        self.slots = slots
        self.is_full = is_full
        self._terrain = abstraction
        self._budget = budget
        self._regions: dict[int, list[tuple[bytearray, list[GroundOperator]]]] = {}
        self._distances: dict[int, dict[int, int]] = {}
        self._costs: dict[int, int] = {}
        self._pairs: dict[int, bytes] | None = None
        # Experiments on pairs wait until the search has cost about as much as they will.
        self._uses_left = _USES_PER_PAIR * spots.bit_count() ** 2 / 2

    def _region(self, board: int, place: int) -> tuple[bytearray, list[GroundOperator]]:
        """Where the player can have walked from, and the deeds that can have led there."""
        known = self._regions.setdefault(board, [])
        for region in known:
            if region[0][place]:
                return region
        backward, budget = self._terrain.backward, self._budget
        budget.check()
        reach = backward.reach(board, place)
        known.append((reach, backward.macros(board, reach)))
        budget.spend("reachability", backward.places - reach.count(0))
        budget.spend("experiments", len(known[-1][1]))
        return known[-1]

    def _retrace(self, boards: Iterable[int]) -> Iterator[tuple[int, bytearray, int]]:
        """Each position from which one of the boards can be reached, and in how many deeds."""
        blockers = self._terrain.blockers
        layer = [
            (board, place)
            for board in boards
            for place in range(self._terrain.places)
            if not board & blockers[place]
        ]
        seen, distance = set[int](), 0
        while layer:
            earlier = []
            for board, place in layer:
                reach, macros = self._region(board, place)
                if id(reach) not in seen:
                    seen.add(id(reach))
                    yield board, reach, distance
                    earlier += [(board ^ macro.flips, macro.end) for macro in macros]
            layer, distance = earlier, distance + 1

    def distances(self, slot: int) -> dict[int, int]:
        """The fewest deeds that take a lone piece from each spot into the slot."""
        if slot not in self._distances:
            found: dict[int, int] = {}
            for spot, _, distance in self._retrace(bits(slot)):
                found.setdefault(spot, distance)
            self._distances[slot] = found
        return self._distances[slot]

    @cached_property
    def _rows(self) -> dict[int, list[int]]:
        tables = list(map(self.distances, self.slots))
        return {spot: [table.get(spot, FAR) for table in tables] for spot in bits(self.spots)}

    def cost(self, board: int) -> int:
        """The fewest deeds, if each piece went to a slot of its own with no other in its way."""
        pieces = board & self.spots
        if pieces not in self._costs:
            self._costs[pieces] = least_assignment([self._rows[piece] for piece in bits(pieces)])
        return self._costs[pieces]

    def is_dead(self, board: int, moved: int, place: int) -> bool:
        """Whether the piece that just moved, and some other, can never both reach slots."""
        if self._pairs is None:
            self._uses_left -= 1
            if self._uses_left > 0 or not self.is_full:
                return False
            self._pairs = self._living_pairs()
        pairs = self._pairs
        for other in bits(board & self.spots ^ moved):
            if (places := pairs.get(moved | other)) is None or not places[place]:
                return True
        return False

    def _living_pairs(self) -> dict[int, bytes]:
        ends = (product(bits(a), bits(b)) for a, b in combinations(self.slots, 2))
        pairs: dict[int, bytes] = {}
        for board, reach, _ in self._retrace({a | b for own in ends for a, b in own if a != b}):
            pairs[board] = bytes(map(or_, pairs[board], reach) if board in pairs else reach)
        self._regions = {board: own for board, own in self._regions.items() if board not in pairs}
        return pairs


class MatchingHeuristic:
    """The zones of a terrain, for one goal. Each runs its experiments when it is first asked."""

    def __init__(
        self, abstraction: AgentAbstraction, board: int, goal: CnfGoal, budget: Budget
    ) -> None:
        neighbours: defaultdict[int, list[int]] = defaultdict(list)
        sources: defaultdict[int, list[int]] = defaultdict(list)
        for step in abstraction.steps:
            if step.flips.bit_count() == 2:
                sources[step.flips ^ step.value].append(step.value)
        self.spots = reduce(or_, (step.flips for step in abstraction.steps), 0)
        slots = [slot & self.spots for slot in goal.slots if not slot & board & ~self.spots]
        self.count = max(1, (board & self.spots).bit_count())
        self._is_full = len(slots) >= self.count
        if not slots and goal.mask & self.spots:  # the goal says only where no piece may be
            slots, self._is_full = bits(self.spots & ~goal.mask), True
        living = [spot for slot in slots for spot in bits(slot)]
        for slot in slots:
            for spot in bits(slot):
                neighbours[spot].append(slot & -slot)
                neighbours[slot & -slot].append(spot)
        for spot in living:
            for source in sources[spot]:
                if source not in neighbours:
                    living.append(source)
                neighbours[source].append(spot)
                neighbours[spot].append(source)
        self._zone_of: dict[int, PatternDatabase] = {}
        for spots in map(sum, components(living, neighbours.__getitem__)):
            own = [slot for slot in slots if slot & spots]
            zone = PatternDatabase(abstraction, spots, own, self._is_full, budget)
            self._zone_of.update(dict.fromkeys(bits(spots), zone))

    def zones(self, facts: int) -> list[PatternDatabase]:
        return list(dict.fromkeys(filter(None, map(self._zone_of.get, bits(facts)))))

    def rise(self, board: int, macro: GroundOperator) -> int | None:
        """How much further from the goal a deed takes the board. None if it is then dead."""
        after = board ^ macro.flips
        zone = self._zone_of.get(macro.value)
        if zone is None:
            return 0
        moved = after & macro.flips
        if not moved & zone.spots and (
            self._is_full or (after & zone.spots).bit_count() < len(zone.slots)
        ):
            return None
        cost = zone.cost(after)
        if cost >= FAR or (moved & zone.spots and zone.is_dead(after, moved, macro.end)):
            return None
        return cost - zone.cost(board)

    def distance(self, board: int, slots: Sequence[int]) -> int:
        """The fewest deeds to fill just these slots."""
        zones = [zone for slot in slots for zone in self.zones(slot)[:1]]
        tables = [
            zone.distances(slot & zone.spots) for zone, slot in zip(zones, slots, strict=False)
        ]
        pieces = bits(board & sum({zone.spots for zone in zones}))
        return least_assignment([[table.get(piece, FAR) for piece in pieces] for table in tables])


def moves_pieces(abstraction: AgentAbstraction) -> bool:
    """Whether every deed just moves pieces, and no step needs a piece that it does not move."""
    return any(step.flips for step in abstraction.steps) and all(
        step.value == step.flips & step.value
        and 2 * step.value.bit_count() == step.flips.bit_count()
        for step in abstraction.steps
    )


def least_assignment(costs: Sequence[Sequence[int]]) -> int:
    """The least sum that matches rows and columns one to one, until one kind runs out."""
    if not costs or not costs[0]:
        return 0
    if len(costs) > len(costs[0]):
        costs = list(zip(*costs, strict=True))
    rows, columns = len(costs), len(costs[0])
    if rows == 1:
        return min(costs[0])
    if perm(columns, rows) <= _MAX_PERMUTATIONS:
        return min(
            [sum(map(getitem, costs, order)) for order in permutations(range(columns), rows)]
        )
    from scipy.optimize import linear_sum_assignment

    chosen = linear_sum_assignment(costs)[1].tolist()
    return sum(map(getitem, costs, chosen))
