"""Visit-all: step on every cell of a square grid. The reference visits each once, so is optimal."""

from itertools import pairwise
from random import Random

from families.family import Family, Level, chain, conjunction, sheet, step_counter
from families.paths import Cell, cells, coordinates, direction, neighbours, place_name

# Named places with links, and `visited` facts that pile up.
WITH_LINKS = """
    (role rover)

    (<= (legal rover (move ?from ?to)) (true (at ?from)) (link ?from ?to))

    (<= (next (at ?to)) (does rover (move ?from ?to)))
    (<= (next (visited ?to)) (does rover (move ?from ?to)))
    (<= (next (visited ?place)) (true (visited ?place)))

    (<= unfinished (want ?place) (not (true (visited ?place))))
    (<= terminal (not unfinished))
    (<= (goal rover 100) (not unfinished))
    (<= (goal rover 0) unfinished)
"""

# Coordinates, compass moves, a colour for each cell, a spelled-out goal, and a step counter.
WITH_PAINT = """
    (role painter)

    (<= (ahead north ?r ?c) (true (brush ?s ?c)) (succ ?r ?s))
    (<= (ahead south ?r ?c) (true (brush ?s ?c)) (succ ?s ?r))
    (<= (ahead west ?r ?c) (true (brush ?r ?d)) (succ ?c ?d))
    (<= (ahead east ?r ?c) (true (brush ?r ?d)) (succ ?d ?c))
    (<= (legal painter ?way) (ahead ?way ?r ?c))

    (<= (affected ?r ?c) (does painter ?way) (ahead ?way ?r ?c))
    (<= (next (brush ?r ?c)) (affected ?r ?c))
    (<= (next (cell ?r ?c black)) (affected ?r ?c))
    (<= (next (cell ?r ?c ?colour)) (true (cell ?r ?c ?colour)) (not (affected ?r ?c)))
    (<= (next (step ?t)) (true (step ?s)) (tick ?s ?t))

    (<= terminal painted)
    (<= terminal (true (step ?s)) (limit ?s))
    (<= (goal painter 100) painted)
    (<= (goal painter 0) (not painted))
"""


def hamiltonian_path(side: int, chance: Random) -> list[Cell]:
    """A walk through every cell, from a random start: a snake, changed by backbite moves."""
    path = sorted(cells(side), key=lambda cell: (cell[0], cell[1] if cell[0] % 2 else -cell[1]))
    for _ in range(4 * side * side):
        bitten = path.index(chance.choice(neighbours(path[0], side)))
        path[:bitten] = reversed(path[:bitten])
    return path


def spot(cell: Cell) -> str:
    return place_name("spot", cell)


def generate(size: int, chance: Random, encoding: int) -> Level:
    path = hamiltonian_path(size, chance)
    start = path[0]
    if encoding == 0:
        moves = [f"(move {spot(cell)} {spot(to)})" for cell, to in pairwise(path)]
        facts = [f"(init (at {spot(start)})) (init (visited {spot(start)}))"]
        for cell in cells(size):
            links = (f"(link {spot(cell)} {spot(to)})" for to in neighbours(cell, size))
            facts.append(" ".join([f"(want {spot(cell)})", *links]))
        return Level(sheet(WITH_LINKS, facts), moves, is_optimal=True)
    moves = [direction(cell, to) for cell, to in pairwise(path)]
    facts = [*chain("succ", range(1, size + 1)), f"(init (brush {coordinates(start)}))"]
    for cell in cells(size):
        facts.append(f"(init (cell {coordinates(cell)} {'black' if cell == start else 'white'}))")
    facts.append(conjunction("painted", (f"(cell {coordinates(c)} black)" for c in cells(size))))
    return Level(sheet(WITH_PAINT, facts + step_counter(moves)), moves, is_optimal=True)


VISIT_ALL = Family(generate, "cells a side", smallest=2, small=3, medium=6, large=20)
