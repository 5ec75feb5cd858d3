"""Rush Hour: slide cars along their lanes, a cell a move, until the red one reaches the east wall.

A level grows one car at a time, each in the way of the best plan so far. The reference is optimal.
Cars are added only while a short search still finds it, so large boards are sparse, not harder.
"""

from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import NamedTuple

from families.family import Family, Level, axis, chain, conjunction, sheet
from families.paths import Cell, cells, coordinates, direction, place_name, shortest_path

# One fact for each car: the named square of its tail. The squares that it covers are derived.
WITH_TAILS = """
    (role driver)

    (<= (follows ?car ?a ?b) (runs ?car across) (left-of ?a ?b))
    (<= (follows ?car ?a ?b) (runs ?car down) (above ?a ?b))
    (<= (nose ?car ?b) (size ?car 2) (true (tail ?car ?a)) (follows ?car ?a ?b))
    (<= (nose ?car ?c)
        (size ?car 3) (true (tail ?car ?a)) (follows ?car ?a ?b) (follows ?car ?b ?c))
    (<= (taken ?a) (true (tail ?car ?a)))
    (<= (taken ?b) (true (tail ?car ?a)) (follows ?car ?a ?b))
    (<= (taken ?c) (nose ?car ?c))

    (<= (legal driver (advance ?car)) (nose ?car ?a) (follows ?car ?a ?b) (not (taken ?b)))
    (<= (legal driver (reverse ?car)) (true (tail ?car ?b)) (follows ?car ?a ?b) (not (taken ?a)))

    (<= (driven ?car) (does driver (advance ?car)))
    (<= (driven ?car) (does driver (reverse ?car)))
    (<= (next (tail ?car ?b))
        (does driver (advance ?car)) (true (tail ?car ?a)) (follows ?car ?a ?b))
    (<= (next (tail ?car ?a))
        (does driver (reverse ?car)) (true (tail ?car ?b)) (follows ?car ?a ?b))
    (<= (next (tail ?car ?a)) (true (tail ?car ?a)) (not (driven ?car)))

    (<= unfinished (want ?car ?a) (not (true (tail ?car ?a))))
    (<= terminal (not unfinished))
    (<= (goal driver 100) (not unfinished))
    (<= (goal driver 0) unfinished)
"""

# One fact for each cell, which holds a car or `empty`. A push fills one cell and empties another.
WITH_CELLS = """
    (role player)
    (allows horizontal east) (allows horizontal west)
    (allows vertical north) (allows vertical south)

    (<= (toward south ?r ?c ?s ?c) (succ ?r ?s) (index ?c))
    (<= (toward north ?s ?c ?r ?c) (succ ?r ?s) (index ?c))
    (<= (toward east ?r ?c ?r ?d) (succ ?c ?d) (index ?r))
    (<= (toward west ?r ?d ?r ?c) (succ ?c ?d) (index ?r))
    (<= (shadow ?v ?way ?s ?d)
        (lies ?v ?how) (allows ?how ?way) (true (cell ?r ?c ?v)) (toward ?way ?r ?c ?s ?d))
    (<= (legal player (push ?v ?way)) (shadow ?v ?way ?r ?c) (true (cell ?r ?c empty)))

    (<= (becomes ?r ?c ?v) (does player (push ?v ?way)) (shadow ?v ?way ?r ?c))
    (<= (becomes ?r ?c empty)
        (does player (push ?v ?way)) (true (cell ?r ?c ?v)) (not (shadow ?v ?way ?r ?c)))
    (<= (affected ?r ?c) (becomes ?r ?c ?x))
    (<= (next (cell ?r ?c ?x)) (becomes ?r ?c ?x))
    (<= (next (cell ?r ?c ?x)) (true (cell ?r ?c ?x)) (not (affected ?r ?c)))

    (<= terminal escaped)
    (<= (goal player 100) escaped)
    (<= (goal player 0) (not escaped))
"""

SEARCH_LIMIT = 3_000  # a car that makes the level harder than this is left out
TRIES_PER_SIDE = 5

Offsets = tuple[int, ...]  # how far along its lane each car's tail is; the red car is first


class Car(NamedTuple):
    is_horizontal: bool
    lane: int
    length: int
    start: int

    def covers(self, offset: int) -> list[Cell]:
        along = range(offset, offset + self.length)
        return [(self.lane, step) if self.is_horizontal else (step, self.lane) for step in along]


def solve(cars: list[Car], side: int) -> list[Offsets]:
    """The positions of a shortest win; empty if none is found within the limit."""
    bits = {cell: 1 << number for number, cell in enumerate(cells(side))}
    masks = [
        {at: sum(bits[cell] for cell in car.covers(at)) for at in range(1, side - car.length + 2)}
        for car in cars
    ]
    out = side - 1
    ahead = {at: sum(bits[cars[0].lane, c] for c in range(at + 2, side + 1)) for at in masks[0]}

    def occupied(offsets: Offsets) -> int:
        return sum(map(dict.__getitem__, masks, offsets))

    def successors(offsets: Offsets) -> Iterator[Offsets]:
        everyone = occupied(offsets)
        for number, at in enumerate(offsets):
            own = masks[number]
            for to in (at - 1, at + 1):
                if to in own and not own[to] & (everyone - own[at]):
                    yield (*offsets[:number], to, *offsets[number + 1 :])

    def heuristic(offsets: Offsets) -> int:
        blockers = (occupied(offsets) & ahead[offsets[0]]).bit_count()
        return out - offsets[0] + blockers

    start = tuple(car.start for car in cars)
    return shortest_path(start, successors, lambda at: at[0] == out, SEARCH_LIMIT, heuristic)


def covered(cars: list[Car], positions: list[Offsets]) -> set[Cell]:
    return {
        cell
        for offsets in positions
        for car, offset in zip(cars, offsets, strict=True)
        for cell in car.covers(offset)
    }


def traffic_jam(side: int, chance: Random) -> tuple[list[Car], list[Offsets]]:
    red = Car(is_horizontal=True, lane=(side + 1) // 2, length=2, start=1)
    candidates = [
        Car(is_horizontal, lane, length, start)
        for is_horizontal in (True, False)
        for length in (2, 3)
        for lane, start in cells(side)
        if start + length <= side + 1 and not (is_horizontal and lane == red.lane)
    ]
    chance.shuffle(candidates)
    cars = [red]
    path = solve(cars, side)
    for _ in range(TRIES_PER_SIDE * side):
        taken, swept = covered(cars, path[:1]), covered(cars, path)
        candidates = [car for car in candidates if taken.isdisjoint(car.covers(car.start))]
        blocker = next((car for car in candidates if swept & set(car.covers(car.start))), None)
        if blocker is None:
            break
        candidates.remove(blocker)
        if harder := solve([*cars, blocker], side):
            cars, path = [*cars, blocker], harder
    return cars, path


def slides(cars: dict[str, Car], path: list[Offsets]) -> Iterator[tuple[str, Cell, Cell]]:
    """For each move, the car and where its tail was and is."""
    for before, after in pairwise(path):
        for (name, car), old, new in zip(cars.items(), before, after, strict=True):
            if old != new:
                yield name, car.covers(old)[0], car.covers(new)[0]


def bay(cell: Cell) -> str:
    return place_name("bay", cell)


def tail_facts(cars: dict[str, Car], side: int) -> Iterator[str]:
    numbers = range(1, side + 1)
    for lane in numbers:
        yield " ".join(chain("left-of", (bay((lane, column)) for column in numbers)))
        yield " ".join(chain("above", (bay((row, lane)) for row in numbers)))
    for name, car in cars.items():
        way = "across" if car.is_horizontal else "down"
        tail = bay(car.covers(car.start)[0])
        yield f"(runs {name} {way}) (size {name} {car.length}) (init (tail {name} {tail}))"
    yield f"(want red {bay((cars['red'].lane, side - 1))})"


def cell_facts(cars: dict[str, Car], side: int) -> Iterator[str]:
    yield from axis(side)
    board = dict.fromkeys(cells(side), "empty")
    for name, car in cars.items():
        yield f"(lies {name} {'horizontal' if car.is_horizontal else 'vertical'})"
        board.update(dict.fromkeys(car.covers(car.start), name))
    yield from (f"(init (cell {coordinates(cell)} {name}))" for cell, name in board.items())
    at_exit = cars["red"].covers(side - 1)
    yield conjunction("escaped", (f"(cell {coordinates(cell)} red)" for cell in at_exit))


def generate(size: int, chance: Random, encoding: int) -> Level:
    jam, path = traffic_jam(size, chance)
    cars = {f"car{number}" if number else "red": car for number, car in enumerate(jam)}
    if encoding == 0:
        moves = [
            f"({'advance' if new > old else 'reverse'} {name})"
            for name, old, new in slides(cars, path)
        ]
        return Level(sheet(WITH_TAILS, tail_facts(cars, size)), moves, is_optimal=True)
    moves = [f"(push {name} {direction(old, new)})" for name, old, new in slides(cars, path)]
    return Level(sheet(WITH_CELLS, cell_facts(cars, size)), moves, is_optimal=True)


RUSH_HOUR = Family(generate, "cells a side", smallest=4, small=5, medium=6, large=8)
