"""Gives places their sites: the squares of a grid if their roads make one, or else a map."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from htnggp.logic.terms import Term, format_term
from htnggp.views.scenes.compass import Square, best_turn, direction_of
from htnggp.views.scenes.placement import are_neighbours, as_path, in_rows, on_grid, spread
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.positions import Positions
from htnggp.views.scenes.scene import Mark, Scene, Site

_MOST_ON_A_SQUARE = 4
_MOST_NAMED = 16  # so few places have room for their names, unless they fill a rectangle


class Sites:
    """`numbers` has the site of each place. `doors` are pairs of places that no wall parts."""

    def __init__(
        self, scene: Scene, play: Play, found: Positions, doors: Collection[frozenset[Term]]
    ) -> None:
        self.numbers: dict[Term, int] = {}
        self._scene, self._play, self._found, self._doors = scene, play, found, doors

    def lay_out(self, places: Sequence[Term]) -> None:
        ranks = {place: rank for rank, place in enumerate(places)}

        def numbered(roads: Collection[tuple[Term, Term]]) -> list[tuple[int, int]]:
            pairs = ((ranks[a], ranks[b]) for a, b in roads if a != b and {a, b} <= ranks.keys())
            return sorted({(min(pair), max(pair)) for pair in pairs})

        roads = numbered(self._found.roads)
        squares = on_grid(list(map(format_term, places)), roads)
        if squares and self._suits_a_grid(squares):
            self._add_grid(dict(zip(self._turned(places, squares), places, strict=True)))
            return
        if not squares:
            roads = numbered([*self._found.roads, *self._unlisted_roads()])
            order = as_path(len(places), roads)
            squares = self._line(places, order) if order else spread(len(places), roads)
        self._scene.kind, self._scene.roads = "map", roads
        self._scene.one_way = [(ranks[a], ranks[b]) for a, b in self._one_way_roads()]
        for place, (x, y) in zip(places, squares, strict=True):
            self.numbers[place] = self._scene.site(Site(format_term(place), x, y))

    def _unlisted_roads(self) -> list[tuple[Term, Term]]:
        """Those that the plan takes to places which no listed road reaches."""
        joined = {place for road in self._found.roads for place in road}
        return [road for road in self._found.travelled if joined and set(road) - joined]

    def _one_way_roads(self) -> list[tuple[Term, Term]]:
        """Those listed in one direction only, if the plan's journeys bear that out."""
        found = self._found
        single = [
            (a, b)
            for a, b in found.roads
            if (b, a) not in found.roads and {a, b} <= found.places.keys()
        ]
        is_chain = len(single) == len(found.roads) < len(found.places)  # floors are listed so
        is_reversed = any((b, a) in found.travelled for a, b in single)
        is_known = found.has_listed_roads and found.travelled and not is_chain
        return single if is_known and not is_reversed else []

    def _suits_a_grid(self, squares: Sequence[Square]) -> bool:
        width, height = _size(squares)
        where, places = self._found.where, self._found.places
        loads = (Counter(where[f][1] for f in state if f in where) for state in self._play.states)
        most = max((n for own in loads for at, n in own.items() if at in places), default=0)
        is_shaped = len(squares) > _MOST_NAMED or len(squares) == width * height
        return is_shaped and most <= _MOST_ON_A_SQUARE

    def _journeys(self) -> Iterator[tuple[Square, Term, Term]]:
        """Each time that a move names a direction, with the places that it joins."""
        where = self._found.where
        for move, gone, come in self._play.steps:
            if way := direction_of(move):
                left, entered = (dict(where[f] for f in own if f in where) for own in (gone, come))
                movers = left.keys() & entered.keys()
                for thing in movers & self._found.agents or movers:
                    yield way, left[thing], entered[thing]

    def _line(self, places: Sequence[Term], order: list[int]) -> list[Square]:
        """Floors stand one above another, if the moves between them say up and down.

        Where no move names a direction, the line begins at the end that is nearer to the agent.
        """
        ranks = {places[place]: rank for rank, place in enumerate(order)}
        journeys = [
            (way, ranks[b] - ranks[a]) for way, a, b in self._journeys() if {a, b} <= ranks.keys()
        ]
        across, down = (sum(way[n] * length for way, length in journeys) for n in (0, 1))
        starts = dict(self._found.where[f] for f in self._play.start if f in self._found.where)
        first = min((ranks.get(starts.get(one, ""), 0) for one in self._found.agents), default=0)
        is_reversed = (down or across or len(order) - 2 * first) < 0
        return in_rows(order[::-1] if is_reversed else order, 1 if down else 0)

    def _turned(self, places: Sequence[Term], squares: Sequence[Square]) -> list[Square]:
        found, at = self._found, dict(zip(places, squares, strict=True))
        seen = [
            (way, (at[b][0] - at[a][0], at[b][1] - at[a][1]))
            for way, a, b in self._journeys()
            if {a, b} <= at.keys()
        ]
        turn = best_turn(seen, is_ambiguous=all(map(found.is_gap, found.agents)))
        size = _size(squares)
        return [turn.of(square, size) for square in squares]

    def _add_grid(self, places: dict[Square, Term]) -> None:
        scene, (width, height) = self._scene, _size(places)
        scene.kind, scene.columns, scene.rows = "grid", [""] * width, [""] * height
        # Roads that were only travelled, and not listed, say nothing of walls or missing squares.
        is_listed = self._found.has_listed_roads
        for y, x in product(range(height), range(width)):
            name = format_term(places[x, y]) if (x, y) in places else "" if is_listed else " "
            number = scene.site(Site(name, x, y))
            if (x, y) in places:
                self.numbers[places[x, y]] = number
        passable = {*map(frozenset, self._found.roads), *self._doors}
        at = {place: square for square, place in places.items()}
        steps = [are_neighbours(at[a], at[b]) for a, b in self._found.roads if {a, b} <= at.keys()]
        has_walls = is_listed and 2 * sum(steps) > len(steps)  # a knight's board has none
        for (x, y), place in places.items() if has_walls else ():
            for other in filter(None, map(places.get, [(x + 1, y), (x, y + 1)])):
                if frozenset((place, other)) not in passable:
                    ends = self.numbers[place], self.numbers[other]
                    scene.fixed.append(Mark("side", scene.look("wall", "wall"), *ends))


def _size(squares: Collection[Square]) -> Square:
    return 1 + max(x for x, _ in squares), 1 + max(y for _, y in squares)
