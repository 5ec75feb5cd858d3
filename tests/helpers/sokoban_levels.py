"""Sokoban with no solver: the boards of a collection, a judge of moves, and seeded edits."""

import random
import re
from dataclasses import replace
from pathlib import Path

from htnggp.files import read_source
from htnggp.formats.sokoban.boards import Board


def drawings(path: Path) -> list[str]:
    """The boards of a plain collection, found without htnggp's reader."""
    return re.findall(r"(?:^ *#.*\n)+", read_source(path).text + "\n", re.MULTILINE)


def wins(drawing: str, letters: str) -> bool:
    """Plain Sokoban, which shares no code with htnggp. The letters' case is ignored."""
    rows = enumerate(drawing.splitlines())
    grid = {complex(x, y): mark for y, row in rows for x, mark in enumerate(row)}
    (player,) = (square for square, mark in grid.items() if mark in "@+")
    boxes = {square for square, mark in grid.items() if mark in "$*"}
    for letter in letters.lower():
        way = {"l": -1, "r": 1, "u": -1j, "d": 1j}[letter]
        player += way
        if grid[player] == "#":
            return False
        if player in boxes:
            if grid[player + way] == "#" or player + way in boxes:
                return False
            boxes ^= {player, player + way}
    return all(grid[box] in ".*+" for box in boxes)


EDITS = ("box", "goal", "wall", "player")


def neighbours(square: tuple[int, int]) -> set[tuple[int, int]]:
    x, y = square
    return {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)}


def edited(board: Board, edit: str, chance: random.Random) -> Board | None:
    """The player moves anywhere. A box, a goal or a wall moves by one square."""
    free = board.floor - board.boxes - {board.player}
    if edit == "player":
        return replace(board, player=chance.choice(sorted(free))) if free else None
    walls = set().union(*map(neighbours, board.floor)) - board.floor
    pieces, room = {
        "box": (board.boxes, free),
        "goal": (board.targets, board.floor - board.targets),
        "wall": ({wall for wall in walls if min(wall) > 0}, free - board.targets),
    }[edit]
    shifts = sorted((here, there) for here in pieces for there in neighbours(here) & room)
    if not shifts:
        return None
    field = {"box": "boxes", "goal": "targets", "wall": "floor"}[edit]
    return replace(board, **{field: getattr(board, field) ^ set(chance.choice(shifts))})
