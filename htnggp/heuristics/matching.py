"""The minimum-matching heuristic, and deadlocks, from pattern databases of one or two pieces.

A *piece* is a fact that macro actions move from spot to spot, and a *slot* is a set of spots of
which the goal wants one filled. Where pieces only ever get in the way, what one or two of them
cannot do alone they cannot do in company. The databases (Culberson and Schaeffer 1998) are built
backward from the slots, on an empty board.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import combinations, permutations, product
from math import inf, perm
from operator import getitem, or_
from typing import NamedTuple

from htnggp.analysis.agent_abstraction import AgentAbstraction, CnfGoal, GroundOperator, bits
from htnggp.budget import Budget
from htnggp.logic.graphs import components
from htnggp.logic.paths import breadth_first

_FAR = 10_000  # the distance to a slot that cannot be reached
_MAX_PERMUTATIONS = 24  # with more, loading a solver for the assignment pays
_USES_PER_PAIR = 0.5


class _Position(NamedTuple):
    """A board, where the agent can have walked from, and the macros that can have led there."""

    board: int
    reach: bytearray
    macros: list[GroundOperator]


class PatternDatabase:
    """Distances and deadlocks in one *zone*: spots that pieces leave only for a deadlock.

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
        self._abstraction = abstraction
        self._budget = budget
        self._positions: dict[int, list[_Position]] = {}
        self._distances: dict[int, dict[int, int]] = {}
        self._costs: dict[int, int] = {}
        self._pairs: dict[int, bytes] | None = None
        # The database of pairs waits until the search has cost about as much as it will.
        self._uses_left = _USES_PER_PAIR * spots.bit_count() ** 2 / 2

    def _position(self, board: int, place: int) -> _Position:
        known = self._positions.setdefault(board, [])
        for position in known:
            if position.reach[place]:
                return position
        backward, budget = self._abstraction.backward, self._budget
        budget.check()
        reach = backward.reach(board, place)
        known.append(_Position(board, reach, backward.macros(board, reach)))
        budget.spend("reachability", backward.places - reach.count(0))
        budget.spend("experiments", len(known[-1].macros))
        return known[-1]

    def _retrace(self, boards: Iterable[int]) -> Iterator[tuple[int, bytearray, int]]:
        """Each position from which one of the boards can be reached, and in how many macros."""

        def earlier(position: _Position) -> list[tuple[None, _Position]]:
            board, _, macros = position
            return [(None, self._position(board ^ macro.flips, macro.end)) for macro in macros]

        ends = (
            self._position(board, place)
            for board in boards
            for place, barred in enumerate(self._abstraction.blockers)
            if not board & barred
        )
        for path in breadth_first(ends, earlier, key=id):
            yield path.end.board, path.end.reach, int(path.cost)

    def distances(self, slot: int) -> dict[int, int]:
        """The fewest macro actions that take a lone piece from each spot into the slot."""
        if slot not in self._distances:
            found: dict[int, int] = {}
            for spot, _, distance in self._retrace(bits(slot)):
                found.setdefault(spot, distance)
            self._distances[slot] = found
        return self._distances[slot]

    @cached_property
    def _rows(self) -> dict[int, list[int]]:
        tables = list(map(self.distances, self.slots))
        return {spot: [table.get(spot, _FAR) for table in tables] for spot in bits(self.spots)}

    def cost(self, board: int) -> int:
        """The fewest macro actions, if each piece went unhindered to a slot of its own."""
        pieces = board & self.spots
        if pieces not in self._costs:
            self._costs[pieces] = least_assignment([self._rows[piece] for piece in bits(pieces)])
        return self._costs[pieces]

    def is_deadlock(self, board: int, moved: int, place: int) -> bool:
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
        self._positions = {one: own for one, own in self._positions.items() if one not in pairs}
        return pairs


class MatchingHeuristic:
    """Matches pieces to the slots of one goal, zone by zone. A zone is built when first asked."""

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

    def rise(self, board: int, macro: GroundOperator) -> float:
        """How much further from the goal a macro action takes the board. Only one zone changes."""
        after, zone = board ^ macro.flips, self._zone_of.get(macro.value)
        if zone is None:
            return 0
        moved = after & macro.flips
        if not moved & zone.spots and (
            self._is_full or (after & zone.spots).bit_count() < len(zone.slots)
        ):
            return inf
        cost = zone.cost(after)
        if cost >= _FAR or (moved & zone.spots and zone.is_deadlock(after, moved, macro.end)):
            return inf
        return cost - zone.cost(board)

    def distance(self, slots: Sequence[int], board: int) -> float:
        """The fewest macro actions that fill just these slots."""
        zones = [zone for slot in slots for zone in self.zones(slot)[:1]]
        tables = [
            zone.distances(slot & zone.spots) for zone, slot in zip(zones, slots, strict=False)
        ]
        pieces = bits(board & sum({zone.spots for zone in zones}))
        cost = least_assignment([[table.get(piece, _FAR) for piece in pieces] for table in tables])
        return cost if cost < _FAR else inf


def moves_pieces(abstraction: AgentAbstraction) -> bool:
    """Whether every macro action just moves pieces, and no step needs one that it leaves."""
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
