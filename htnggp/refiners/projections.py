"""The refiner that searches each subgoal in its own abstraction, where pieces share one gap.

`win` takes the goals in the order of `peeling`. Each `achieve` is searched in a projection that
sees only the gap and the pieces that the task names, and in which protected pieces are walls.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, pairwise
from math import inf

from htnggp.analysis.goal_literals import goal_literals
from htnggp.analysis.pebble_graph import Layout, PebbleGraph, Piece, Vertex
from htnggp.formats.gdl.keywords import TRUE
from htnggp.htn.derivations import Instances, MethodInstance, Refiner
from htnggp.logic.paths import cheapest_first, distances
from htnggp.logic.terms import Facts, Term, signature, variables
from htnggp.refiners.peeling import Peeling, Region
from htnggp.refiners.regression_nodes import NextGoal
from htnggp.refiners.tasks import ACHIEVE, WIN, achieve, agenda, conditions_of, playing

Projected = tuple[Vertex, ...]  # where the gap is, and then each piece that the projection sees

_WEIGHT = 3  # of a piece's distance, since the gap must go round it between its steps
_STATES_PER_TASK = 100_000
_SHARE = 0.3  # of the states that are left, for one search
_SETBACKS = 4
# A level is nearly solved if its pieces are so near home, on average and in all.
_NEAR, _NEAR_IN_ALL = 1.5, 60
_WEIGHT_AT_ONCE, _WORK_AT_ONCE = 2, 200_000  # states times pieces


class Projections(Refiner):
    """Refines `win`, and `achieve` for the places of pieces. It falls silent after a few setbacks.

    Once every piece is home, `afterwards` does what is left, such as a move that ends the game.
    """

    origin = "searched"

    def __init__(self, graph: PebbleGraph, afterwards: Refiner) -> None:
        self._graph, self._world, self._afterwards = graph, graph.model.world, afterwards
        self._goals = self._facts(goal_literals(graph.model, self._world.start))
        self._homes = graph.homes(self._goals)
        self._vertices = frozenset(graph.examples)
        self._gap_homes = self._homes_of_gap()
        self._peeling = Peeling(graph.neighbours, self._homes.values(), self._anchor())
        self._stuck = set[Vertex]()  # the homes that a search could not fill
        self._setbacks_left = _SETBACKS if self._homes and self._gap_homes else 0

    def _facts(self, literals: Iterable[Term]) -> list[Term]:
        conditions = map(self._world.read, literals)
        return [one[1] for one in conditions if signature(one) == TRUE and not variables(one)]

    def _homes_of_gap(self) -> Region:
        """Where the gap may end: at no piece's home, and where the goal asks for it, if it does."""
        examples, piece_of = self._graph.examples, self._graph.pieces.piece_of
        spare = self._vertices.difference(self._homes.values())
        for fact in (one for one in self._goals if piece_of(one) is None):
            spare = frozenset(one for one in spare if fact in examples[one]) or spare
        return spare

    def _anchor(self) -> Vertex:
        """The gap's home that is furthest from those of the pieces."""
        away = distances(self._homes.values(), self._graph.neighbours.__getitem__)
        return max(sorted(self._gap_homes), key=lambda one: away.get(one, 0), default=0)

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        if self._setbacks_left <= 0:
            return
        placed = self._graph.homes(self._facts(protected))
        free = self._vertices.difference(placed.values())
        if self._world.is_won(state) and task == WIN:
            yield playing(())
        elif self._homes.keys() <= placed.keys():
            yield from self._afterwards.refine(state, task, protected)
        elif (layout := self._graph.layout(state)) is None:
            return
        elif task == WIN:
            self._world.budget.count_subgoals(len(placed), len(self._homes))
            yield from () if placed else self._all_at_once(state, layout)
            yield from self._next_goals(layout, free)
        elif signature(task) == ACHIEVE:
            yield from self._ways(state, layout, self._facts(conditions_of(task)), free)

    def _all_at_once(self, state: Facts, layout: Layout) -> Iterator[MethodInstance]:
        """A brief search with every piece in sight. Peeling would stir a level nearly solved."""
        homes = self._homes
        distance = sum(self._distance(layout, piece) for piece in homes)
        if distance <= min(_NEAR * len(homes), _NEAR_IN_ALL):
            targets = {piece: frozenset([home]) for piece, home in homes.items()}
            routes = self._search(layout, self._gap_homes, targets, self._vertices, _WEIGHT_AT_ONCE)
            route = self._first(routes, _WORK_AT_ONCE // len(homes))
            if route and (moves := self._graph.moves(state, route)):
                yield playing(moves)

    def _distance(self, layout: Layout, piece: Piece) -> float:
        return self._graph.distances_from(self._homes[piece]).get(layout.at.get(piece, -1), inf)

    def _next_goals(self, layout: Layout, free: Region) -> Iterator[MethodInstance]:
        owners = {home: piece for piece, home in self._homes.items() if home in free}
        from_gap = self._graph.distances_from(layout.gap)

        def cost(home: Vertex) -> float:
            steps = self._distance(layout, owners[home])
            return steps and _WEIGHT * steps + from_gap.get(layout.at.get(owners[home], -1), inf)

        group = self._peeling.next_group(free, cost)
        yield self._network({owners[home] for home in group})
        # Later goals were out of reach while these were protected, so all are searched together.
        if not self._stuck & free <= group:
            group = self._peeling.closed(free, group | self._stuck)
            yield self._network({owners[home] for home in group})

    def _network(self, pieces: Collection[Piece]) -> MethodInstance:
        facts = (one for one in self._goals if self._graph.pieces.piece_of(one) in pieces)
        task = achieve(*(self._world.written((TRUE[0], fact)) for fact in facts))
        return NextGoal.of(agenda([task, WIN]))

    def _ways(
        self, state: Facts, layout: Layout, facts: Sequence[Term], free: Region
    ) -> Iterator[MethodInstance]:
        wanted = self._graph.homes(facts)
        if not wanted or not wanted.keys() <= layout.at.keys():
            return
        if (route := self._route(layout, wanted, free)) is None:
            self._stuck.update(wanted.values())
            self._setbacks_left -= 1
        elif (moves := self._graph.moves(state, route)) is None:
            self._setbacks_left = 0  # the graph is wrong, or the game is over
        else:
            yield playing(moves, method="in-projection")

    def _route(
        self, layout: Layout, wanted: Mapping[Piece, Vertex], free: Region
    ) -> list[Vertex] | None:
        """The gap's route, which brings the wanted pieces home and walls in no piece still needed.

        A piece that the route would wall in joins the projection, and the search is made again.
        """
        later = {one for one, home in self._homes.items() if home in free and one not in wanted}
        rest = free.difference(wanted.values())
        core = (self._peeling.core(rest) or rest) if later else self._gap_homes
        targets = {piece: frozenset([home]) for piece, home in wanted.items()}
        while True:
            routes = self._search(layout, core, targets, free, _WEIGHT)
            if (route := self._first(routes, _STATES_PER_TASK)) is None:
                if next(routes, None) is not None:  # with more pieces, it would be larger still
                    self._setbacks_left = 0
                return None
            lying = {vertex: piece for piece, vertex in layout.at.items()}
            for target, source in pairwise(route):
                lying[target] = lying.pop(source)
            walled_in = [lying[one] for one in sorted(rest - core) if lying[one] in later]
            if not walled_in:
                return route
            targets |= dict.fromkeys(walled_in, core)

    def _first(self, routes: Iterator[list[Vertex]], states: int) -> list[Vertex] | None:
        """The route that a search finds within so many states, and its share of those left."""
        allowance = min(states, int(_SHARE * max(self._world.budget.states_left, 0)))
        return next(filter(None, islice(routes, allowance)), None)

    def _search(
        self,
        layout: Layout,
        ends: Region,
        targets: Mapping[Piece, Region],
        free: Region,
        weight: float,
    ) -> Iterator[list[Vertex]]:
        """Weighted A* in the projection on the gap and the pieces that have `targets`.

        For each state it yields the gap's route, if the pieces are at their targets and the gap is
        at one of the `ends`; and else an empty one.
        """
        budget, graph = self._world.budget, self._graph
        around = cache(lambda one: [to for to in graph.neighbours[one] if to in free])
        tables = [distances(target, around) for target in targets.values()]
        goal = ends, *targets.values()

        def successors(node: Projected) -> Iterator[tuple[Vertex, Projected]]:
            gap, *pieces = node
            for source in around(gap):
                yield source, (source, *[gap if one == source else one for one in pieces])

        def heuristic(node: Projected) -> float:
            """The gap's way to the nearest piece that must move, and then each piece's way."""
            total, nearest, from_gap = 0.0, inf, graph.distances_from(node[0])
            for vertex, table in zip(node[1:], tables, strict=True):
                if steps := table.get(vertex, inf):
                    total += steps
                    nearest = min(nearest, from_gap.get(vertex, inf))
            return total and nearest + weight * (total - 1)

        start = layout.gap, *(layout.at[piece] for piece in targets)
        for path in cheapest_first([start], successors, heuristic):
            budget.charge("expanded")
            is_goal = all(one in target for one, target in zip(path.end, goal, strict=True))
            yield [layout.gap, *path.steps] if is_goal else []
