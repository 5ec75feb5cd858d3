"""Turns a grid the right way up, from the directions that its moves name."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from htnggp.logic.terms import Term, format_term

Square = tuple[int, int]

SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
_WORDS = {
    (0, -1): ("north", "up", "ascend", "n"),
    (0, 1): ("south", "down", "descend", "s"),
    (1, 0): ("east", "right", "e"),
    (-1, 0): ("west", "left", "w"),
}
_DIRECTIONS = {word: way for way, words in _WORDS.items() for word in words}


def direction_of(move: Term) -> Square | None:
    """The one direction that a move names, as a step across and down."""
    words = re.findall(r"[A-Za-z][a-z]*\d*", format_term(move))
    ways = {_DIRECTIONS[word.lower()] for word in words if word.lower() in _DIRECTIONS}
    return ways.pop() if len(ways) == 1 else None


class Turn(NamedTuple):
    """Columns and rows may change places; then each may be reversed."""

    swaps: bool = False
    across: int = 1
    down: int = 1

    def of_step(self, step: Square) -> Square:
        x, y = step[::-1] if self.swaps else step
        return self.across * x, self.down * y

    def of(self, square: Square, size: Square) -> Square:
        (x, y), far = self.of_step(square), self.of_step((size[0] - 1, size[1] - 1))
        return x - min(0, far[0]), y - min(0, far[1])


def best_turn(seen: Iterable[tuple[Square, Square]], is_ambiguous: bool) -> Turn:
    """The turn under which most steps go as their moves say.

    In a sliding puzzle it `is_ambiguous` whether a move names the way of the tile or of the gap. A
    board is then not turned upside down to make them agree.
    """
    steps = [(way, ((x > 0) - (x < 0), (y > 0) - (y < 0))) for way, (x, y) in seen]
    turns = [Turn(*one) for one in product((False, True), (1, -1), (1, -1))]

    def agreement(turn: Turn) -> int:
        signs = (1, -1) if is_ambiguous else (1,)
        return max(
            sum(turn.of_step(step) == (s * x, s * y) for (x, y), step in steps) for s in signs
        )

    best = max(turns, key=lambda turn: (agreement(turn), turn.across + turn.down))
    return best if 4 * agreement(best) > 3 * len(steps) else Turn()
