"""Keys and doors: reach the exit of a square maze. Every door is in the way of the exit or a key.

The reference is optimal where a search finds it quickly. Else it fetches the nearest key first.
"""

from collections.abc import Container, Iterator
from itertools import pairwise
from random import Random

from families.family import Family, Level, axis, sheet
from families.paths import (
    Cell,
    cells,
    coordinates,
    direction,
    neighbours,
    place_name,
    shortest_path,
)

# Named rooms with links, and named doors that stand between two rooms.
WITH_ROOMS = """
    (role explorer)

    (<= (barred ?a ?b) (between ?door ?a ?b) (true (shut ?door)))
    (<= (legal explorer (go ?to)) (true (at ?from)) (link ?from ?to) (not (barred ?from ?to)))
    (<= (legal explorer (take ?key)) (true (at ?room)) (true (lying ?key ?room)))
    (<= (legal explorer (open ?door))
        (true (at ?room)) (between ?door ?room ?beyond) (true (shut ?door))
        (fits ?key ?door) (true (holding ?key)))

    (<= going (does explorer (go ?to)))
    (<= (next (at ?room)) (does explorer (go ?room)))
    (<= (next (at ?room)) (true (at ?room)) (not going))
    (<= (next (lying ?key ?room)) (true (lying ?key ?room)) (not (does explorer (take ?key))))
    (<= (next (holding ?key)) (does explorer (take ?key)))
    (<= (next (holding ?key)) (true (holding ?key)))
    (<= (next (shut ?door)) (true (shut ?door)) (not (does explorer (open ?door))))

    (<= unfinished (want ?room) (not (true (at ?room))))
    (<= terminal (not unfinished))
    (<= (goal explorer 100) (not unfinished))
    (<= (goal explorer 0) unfinished)
"""

# Coordinates, walls and compass moves. A gate fills a cell, and uses up the key of its colour.
WITH_COORDINATES = """
    (role player)

    (<= (way south ?r ?c ?s ?c) (succ ?r ?s) (index ?c) (not (wall-below ?r ?c)))
    (<= (way north ?s ?c ?r ?c) (succ ?r ?s) (index ?c) (not (wall-below ?r ?c)))
    (<= (way east ?r ?c ?r ?d) (succ ?c ?d) (index ?r) (not (wall-right ?r ?c)))
    (<= (way west ?r ?d ?r ?c) (succ ?c ?d) (index ?r) (not (wall-right ?r ?c)))
    (<= (facing ?dir ?s ?d) (true (cell ?r ?c)) (way ?dir ?r ?c ?s ?d))
    (<= (gated ?r ?c) (true (gate ?r ?c ?colour)))

    (<= (legal player (move ?dir)) (facing ?dir ?r ?c) (not (gated ?r ?c)))
    (<= (legal player grab) (true (cell ?r ?c)) (true (key ?r ?c ?colour)))
    (<= (legal player (unlock ?dir))
        (facing ?dir ?r ?c) (true (gate ?r ?c ?colour)) (true (pocket ?colour)))

    (<= (grabbed ?colour) (does player grab) (true (cell ?r ?c)) (true (key ?r ?c ?colour)))
    (<= (used ?colour) (does player (unlock ?dir)) (facing ?dir ?r ?c) (true (gate ?r ?c ?colour)))
    (<= (next (cell ?r ?c)) (does player (move ?dir)) (facing ?dir ?r ?c))
    (<= (next (cell ?r ?c)) (does player grab) (true (cell ?r ?c)))
    (<= (next (cell ?r ?c)) (does player (unlock ?dir)) (true (cell ?r ?c)))
    (<= (next (key ?r ?c ?colour)) (true (key ?r ?c ?colour)) (not (grabbed ?colour)))
    (<= (next (gate ?r ?c ?colour)) (true (gate ?r ?c ?colour)) (not (used ?colour)))
    (<= (next (pocket ?colour)) (grabbed ?colour))
    (<= (next (pocket ?colour)) (true (pocket ?colour)) (not (used ?colour)))

    (<= terminal outside)
    (<= (goal player 100) outside)
    (<= (goal player 0) (not outside))
"""

SPELLINGS = (
    {"go": "(go {room})", "take": "(take key{number})", "open": "(open door{number})"},
    {"go": "(move {way})", "take": "grab", "open": "(unlock {way})"},
)
SEARCH_LIMIT = 100_000

Progress = tuple[Cell, frozenset[int]]  # where the player is, and the keys found


class Maze:
    """A tree of cells, with numbered doors that each bar the way into a cell, and their keys."""

    def __init__(self, side: int, chance: Random) -> None:
        self.start = chance.choice(cells(side))
        self.links: dict[Cell, list[Cell]] = {self.start: []}
        self.doors: dict[Cell, int] = {}
        self.keys: dict[Cell, int] = {}
        self.carve(side, chance)
        self.exit = self.reachable()[-1]
        for number in range(1, side // 2 + 1):
            self.add_door(number, chance)

    def carve(self, side: int, chance: Random) -> None:
        growing = [self.start]
        while growing:
            # Mostly the newest cell, for corridors; at times any, for branches.
            cell = growing[-1] if chance.random() < 0.75 else chance.choice(growing)
            fresh = [other for other in neighbours(cell, side) if other not in self.links]
            if fresh:
                growing.append(chance.choice(fresh))
                self.links[cell].append(growing[-1])
                self.links[growing[-1]] = [cell]  # so a cell's first link leads to the start
            else:
                growing.remove(cell)

    def add_door(self, number: int, chance: Random) -> None:
        """Bars the way to the exit or to a key, and leaves the new key where it can be had."""
        needed = {cell for target in (self.exit, *self.keys) for cell in self.way_to(target)}
        sites = sorted(needed - {self.start, *self.doors, *self.keys})
        for site in chance.sample(sites, len(sites)):
            self.doors[site] = number
            taken = {*self.doors, *self.keys}
            if free := [cell for cell in self.reachable() if cell not in taken]:
                self.keys[chance.choice(free)] = number
                return
            del self.doors[site]

    def way_to(self, target: Cell) -> list[Cell]:
        return shortest_path(self.start, self.links.__getitem__, lambda cell: cell == target)

    def exits(self, cell: Cell, held: Container[int]) -> list[Cell]:
        return [to for to in self.links[cell] if to not in self.doors or self.doors[to] in held]

    def reachable(self) -> list[Cell]:
        """The cells that a player who takes every key can reach, the nearest first."""
        held: set[int] = set()
        while True:
            found, seen = [self.start], {self.start}
            for cell in found:
                found += [to for to in self.exits(cell, held) if to not in seen]
                seen.update(self.links[cell])
            keys = {self.keys[cell] for cell in found if cell in self.keys}
            if keys == held:
                return found
            held = keys

    def successors(self, progress: Progress) -> Iterator[Progress]:
        cell, held = progress
        for to in self.exits(cell, held):
            yield to, (held | {self.keys[to]} if to in self.keys else held)

    def route(self) -> tuple[list[Cell], bool]:
        """A winning walk, and whether none is shorter. Every win takes all keys and doors."""
        held = frozenset([self.keys[self.start]] if self.start in self.keys else [])
        path = [(self.start, held)]
        best = shortest_path(path[0], self.successors, lambda p: p[0] == self.exit, SEARCH_LIMIT)
        path = best or path
        while path[-1][0] != self.exit:
            path += self.to_next_find(path[-1])[1:]
        return [cell for cell, _ in path], bool(best)

    def to_next_find(self, now: Progress) -> list[Progress]:
        return shortest_path(now, self.successors, lambda p: p[1] != now[1] or p[0] == self.exit)


def spell(maze: Maze, route: list[Cell], spelling: dict[str, str]) -> list[str]:
    keys, doors, moves = dict(maze.keys), dict(maze.doors), []
    for cell, to in pairwise(route):
        way = direction(cell, to)
        if cell in keys:
            moves.append(spelling["take"].format(number=keys.pop(cell)))
        if to in doors:
            moves.append(spelling["open"].format(number=doors.pop(to), way=way))
        moves.append(spelling["go"].format(room=room(to), way=way))
    return moves


def room(cell: Cell) -> str:
    return place_name("room", cell)


def room_facts(maze: Maze) -> Iterator[str]:
    yield f"(init (at {room(maze.start)})) (want {room(maze.exit)})"
    for cell, number in maze.doors.items():
        yield f"(between door{number} {room(maze.links[cell][0])} {room(cell)})"
        yield f"(init (shut door{number})) (fits key{number} door{number})"
    for cell, number in maze.keys.items():
        yield f"(init (lying key{number} {room(cell)}))"
    for cell in sorted(maze.links):
        yield " ".join(f"(link {room(cell)} {room(to)})" for to in sorted(maze.links[cell]))


def coordinate_facts(maze: Maze, side: int) -> Iterator[str]:
    yield f"(init (cell {coordinates(maze.start)}))"
    yield f"(<= outside (true (cell {coordinates(maze.exit)})))"
    for relation, placed in (("gate", maze.doors), ("key", maze.keys)):
        for cell, number in placed.items():
            yield f"(init ({relation} {coordinates(cell)} colour{number}))"
    yield from axis(side)
    for row, column in cells(side):
        for wall, to in (("wall-below", (row + 1, column)), ("wall-right", (row, column + 1))):
            if to not in maze.links[row, column]:
                yield f"({wall} {row} {column})"


def generate(size: int, chance: Random, encoding: int) -> Level:
    maze = Maze(size, chance)
    route, is_optimal = maze.route()
    moves = spell(maze, route, SPELLINGS[encoding])
    if encoding == 0:
        return Level(sheet(WITH_ROOMS, room_facts(maze)), moves, is_optimal)
    return Level(sheet(WITH_COORDINATES, coordinate_facts(maze, size)), moves, is_optimal)


KEYS = Family(generate, "cells a side", smallest=2, small=4, medium=10, large=20)
