"""Sliding tiles on a square board, from any position that can be solved.

The reference is optimal up to 3 by 3. On a larger board it places row after row, as a person does.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, pairwise
from random import Random

from families.family import Family, Level, chain, conjunction, sheet, step_counter
from families.paths import (
    Cell,
    cells,
    coordinates,
    direction,
    distance,
    neighbours,
    place_name,
    shortest_path,
)

# Named tiles on named squares, a fact for the gap, and a table of where each tile belongs.
WITH_SQUARES = """
    (role solver)

    (<= (legal solver (slide ?tile ?from ?to))
        (true (gap ?to)) (link ?from ?to) (true (on ?tile ?from)))

    (<= (slid ?tile) (does solver (slide ?tile ?from ?to)))
    (<= (next (gap ?from)) (does solver (slide ?tile ?from ?to)))
    (<= (next (on ?tile ?to)) (does solver (slide ?tile ?from ?to)))
    (<= (next (on ?tile ?square)) (true (on ?tile ?square)) (not (slid ?tile)))

    (<= unfinished (want ?tile ?square) (not (true (on ?tile ?square))))
    (<= terminal (not unfinished))
    (<= (goal solver 100) (not unfinished))
    (<= (goal solver 0) unfinished)
"""

# A board of cells in which the blank moves by the compass, a spelled-out goal, and a step counter.
WITH_BOARD = """
    (role player)

    (<= (beside north ?r ?c) (true (cell ?s ?c blank)) (succ ?r ?s))
    (<= (beside south ?r ?c) (true (cell ?s ?c blank)) (succ ?s ?r))
    (<= (beside west ?r ?c) (true (cell ?r ?d blank)) (succ ?c ?d))
    (<= (beside east ?r ?c) (true (cell ?r ?d blank)) (succ ?d ?c))
    (<= (legal player ?way) (beside ?way ?r ?c))

    (<= (affected ?r ?c) (does player ?way) (beside ?way ?r ?c))
    (<= (next (cell ?r ?c blank)) (affected ?r ?c))
    (<= (next (cell ?r ?c ?n)) (true (cell ?r ?c blank)) (affected ?s ?d) (true (cell ?s ?d ?n)))
    (<= (next (cell ?r ?c ?n)) (true (cell ?r ?c ?n)) (distinct ?n blank) (not (affected ?r ?c)))
    (<= (next (step ?t)) (true (step ?s)) (tick ?s ?t))

    (<= terminal in-order)
    (<= terminal (true (step ?s)) (limit ?s))
    (<= (goal player 100) in-order)
    (<= (goal player 0) (not in-order))
"""

BLANK = 0
MOVES_PER_CELL = 4  # to advance one tile, the blank must go round it

Places = tuple[Cell, ...]  # of the blank, and then of the tiles that a search follows


def shuffled(side: int, chance: Random) -> dict[Cell, int]:
    """A random board that is not solved, and whose parity lets it be."""
    blank_last = [*range(1, side * side), BLANK]
    while True:
        order = chance.sample(blank_last, len(blank_last))
        inversions = sum(first > second > BLANK for first, second in combinations(order, 2))
        rows_below_blank = side - 1 - order.index(BLANK) // side
        if order != blank_last and (inversions + rows_below_blank * (side - 1)) % 2 == 0:
            return dict(zip(cells(side), order, strict=True))


class Solver:
    """Puts tiles in their places, a few at a time, and records each slide."""

    def __init__(self, board: dict[Cell, int], side: int) -> None:
        self.side = side
        self.board = dict(board)
        self.homes = dict(enumerate(cells(side)[:-1], 1))
        self.slides: list[tuple[int, Cell, Cell]] = []  # a tile, from where, and to where

    def solve(self) -> None:
        side, free = self.side, set(self.board)
        for row in range(side - 3):
            line = [row * side + column for column in range(1, side + 1)]
            for tile in line[:-2]:
                self.place([tile], free)
                free.remove(self.homes[tile])
            self.place_pair(line[-2], line[-1], free)
        # The last three rows go column by column, and the last 3 by 3 in the fewest moves.
        for column in range(1, side - 2):
            top, middle, bottom = (row * side + column for row in range(side - 3, side))
            self.place([top], free)
            free.remove(self.homes[top])
            self.place_pair(middle, bottom, free)
        self.place([tile for tile, home in self.homes.items() if home in free], free)

    def place_pair(self, first: int, last: int, free: set[Cell]) -> None:
        """The last two tiles of a line must turn into place together."""
        row, column = self.homes[last]
        window = {cell for cell in free if abs(cell[0] - row) <= 2 and abs(cell[1] - column) <= 2}
        self.place([first], free)
        self.shift([last], free - {self.homes[first]}, window.issuperset)
        self.place([first, last], window)
        free -= {self.homes[first], self.homes[last]}

    def place(self, tiles: list[int], free: set[Cell]) -> None:
        homes = tuple(self.homes[tile] for tile in tiles)
        self.shift(tiles, free, lambda places: places[1:] == homes)

    def shift(self, tiles: list[int], free: set[Cell], is_goal: Callable[[Places], bool]) -> None:
        """Moves the blank within the free cells, until it and the tiles lie as the goal asks."""
        homes = [self.homes[tile] for tile in tiles]
        around = {cell: [to for to in neighbours(cell, self.side) if to in free] for cell in free}

        def successors(places: Places) -> Iterator[Places]:
            blank, *others = places
            for to in around[blank]:
                yield (to, *(blank if cell == to else cell for cell in others))

        def heuristic(places: Places) -> int:
            away = sum(map(distance, places[1:], homes))
            return away if len(tiles) > 1 else MOVES_PER_CELL * away + distance(*places)

        where = {tile: cell for cell, tile in self.board.items()}
        start = tuple(where[tile] for tile in (BLANK, *tiles))
        path = shortest_path(start, successors, is_goal, heuristic=heuristic)
        for blank, source in pairwise(places[0] for places in path):
            tile = self.board[source]
            self.board[blank], self.board[source] = tile, BLANK
            if self.slides[-1:] == [(tile, blank, source)]:
                self.slides.pop()  # one stage began by undoing the end of the last
            else:
                self.slides.append((tile, source, blank))


def square(cell: Cell) -> str:
    return place_name("square", cell)


def generate(size: int, chance: Random, encoding: int) -> Level:
    board = shuffled(size, chance)
    solver = Solver(board, size)
    solver.solve()
    if encoding == 0:
        moves = [f"(slide tile{tile} {square(a)} {square(b)})" for tile, a, b in solver.slides]
        facts = [
            f"(init (on tile{tile} {square(cell)}))" if tile else f"(init (gap {square(cell)}))"
            for cell, tile in board.items()
        ]
        facts += [f"(want tile{tile} {square(home)})" for tile, home in solver.homes.items()]
        for cell in board:
            links = (f"(link {square(cell)} {square(to)})" for to in neighbours(cell, size))
            facts.append(" ".join(links))
        return Level(sheet(WITH_SQUARES, facts), moves, is_optimal=size <= 3)
    moves = [direction(blank, source) for _, source, blank in solver.slides]
    facts = chain("succ", range(1, size + 1))
    facts += [f"(init (cell {coordinates(cell)} {board[cell] or 'blank'}))" for cell in board]
    goal = (f"(cell {coordinates(home)} {tile})" for tile, home in solver.homes.items())
    facts.append(conjunction("in-order", goal))
    return Level(sheet(WITH_BOARD, facts + step_counter(moves)), moves, is_optimal=size <= 3)


SLIDING_TILES = Family(generate, "cells a side", smallest=2, small=3, medium=3, large=7)
