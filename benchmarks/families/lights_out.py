"""Lights Out on a square board: a press flips a light and its neighbours, and all must go out.

The reference is optimal, but on the rare sizes (30 is the first) that have very many solutions.
"""

from random import Random

from families.family import Family, Level, axis, conjunction, sheet, step_counter
from families.paths import Cell, cells, coordinates, neighbours, place_name

# Named lamps with a table of wires, and a fact only for a lamp that is lit.
WITH_WIRES = """
    (role electrician)

    (<= (legal electrician (toggle ?switch)) (lamp ?switch))

    (<= (next (lit ?lamp))
        (does electrician (toggle ?switch)) (wire ?switch ?lamp) (not (true (lit ?lamp))))
    (<= (next (lit ?lamp))
        (does electrician (toggle ?switch)) (true (lit ?lamp)) (not (wire ?switch ?lamp)))

    (<= unfinished (lamp ?lamp) (true (lit ?lamp)))
    (<= terminal (not unfinished))
    (<= (goal electrician 100) (not unfinished))
    (<= (goal electrician 0) unfinished)
"""

# Cells that are `on` or `off`, neighbours by arithmetic, a spelled-out goal, and a step counter.
WITH_CELLS = """
    (role player)
    (inverse on off) (inverse off on)

    (<= (near ?i ?j) (succ ?i ?j))
    (<= (near ?i ?j) (succ ?j ?i))
    (<= (legal player (press ?r ?c)) (index ?r) (index ?c))

    (<= (affected ?r ?c) (does player (press ?r ?c)))
    (<= (affected ?s ?c) (does player (press ?r ?c)) (near ?r ?s))
    (<= (affected ?r ?d) (does player (press ?r ?c)) (near ?c ?d))
    (<= (next (cell ?r ?c ?new)) (affected ?r ?c) (true (cell ?r ?c ?old)) (inverse ?old ?new))
    (<= (next (cell ?r ?c ?old)) (true (cell ?r ?c ?old)) (not (affected ?r ?c)))
    (<= (next (step ?t)) (true (step ?s)) (tick ?s ?t))

    (<= terminal dark)
    (<= terminal (true (step ?s)) (limit ?s))
    (<= (goal player 100) dark)
    (<= (goal player 0) (not dark))
"""

MOST_QUIET_PATTERNS = 16  # each doubles the solutions to compare


def flipped(cell: Cell, side: int) -> list[Cell]:
    return [cell, *neighbours(cell, side)]


def quiet_patterns(side: int) -> list[int]:
    """A basis of the sets of presses that change nothing, by Gaussian elimination on bit masks."""
    bits = {cell: 1 << number for number, cell in enumerate(cells(side))}
    pivots: dict[int, tuple[int, int]] = {}  # by highest light: lights, and presses that flip them
    patterns = []
    for cell, presses in bits.items():
        lights = sum(bits[light] for light in flipped(cell, side))
        while lights.bit_length() in pivots:
            pivot_lights, pivot_presses = pivots[lights.bit_length()]
            lights ^= pivot_lights
            presses ^= pivot_presses
        if lights:
            pivots[lights.bit_length()] = lights, presses
        else:
            patterns.append(presses)
    return patterns


def random_presses(side: int, chance: Random) -> tuple[list[Cell], bool]:
    """Presses that light something, and whether no fewer would light the same."""
    patterns = quiet_patterns(side)
    while True:
        equivalents = [chance.getrandbits(side * side)]
        for pattern in patterns[:MOST_QUIET_PATTERNS]:
            equivalents += [presses ^ pattern for presses in equivalents]
        if fewest := min(equivalents, key=int.bit_count):
            pressed = [cell for number, cell in enumerate(cells(side)) if fewest >> number & 1]
            return pressed, len(patterns) <= MOST_QUIET_PATTERNS


def lamp(cell: Cell) -> str:
    return place_name("lamp", cell)


def generate(size: int, chance: Random, encoding: int) -> Level:
    presses, is_optimal = random_presses(size, chance)
    lit: set[Cell] = set()
    for press in presses:
        lit ^= set(flipped(press, size))
    if encoding == 0:
        moves = [f"(toggle {lamp(cell)})" for cell in presses]
        facts = [f"(init (lit {lamp(cell)}))" for cell in sorted(lit)]
        for cell in cells(size):
            wires = (f"(wire {lamp(cell)} {lamp(other)})" for other in flipped(cell, size))
            facts.append(" ".join([f"(lamp {lamp(cell)})", *wires]))
        return Level(sheet(WITH_WIRES, facts), moves, is_optimal)
    moves = [f"(press {coordinates(cell)})" for cell in presses]
    facts = axis(size)
    for cell in cells(size):
        facts.append(f"(init (cell {coordinates(cell)} {'on' if cell in lit else 'off'}))")
    facts.append(conjunction("dark", (f"(cell {coordinates(cell)} off)" for cell in cells(size))))
    return Level(sheet(WITH_CELLS, facts + step_counter(moves)), moves, is_optimal)


LIGHTS_OUT = Family(generate, "cells a side", smallest=2, small=3, medium=5, large=10)
