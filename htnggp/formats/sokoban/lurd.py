"""Sokoban solutions as LURD: a letter for each step's direction, a capital if it pushes."""

import re
from collections.abc import Iterable

from htnggp.errors import InputError
from htnggp.files import Source
from htnggp.formats.sokoban.run_lengths import expand

_WAYS = ("left", "up", "right", "down")
_MOVES = {way[0]: f"(move {way})" for way in _WAYS}
_MOVES |= {way[0].upper(): f"(push {way})" for way in _WAYS}
_LETTERS = {move: letter for letter, move in _MOVES.items()}
_COMMENT_OR_LETTER = re.compile(r"(?:;|::)[^\n]*|([^\s*])")  # a `*` marks where play stands
_MOST_MOVES = 1_000_000


def lurd_text(moves: Iterable[str]) -> str:
    return "".join(_LETTERS[move] for move in moves)


def other_case(move: str) -> str:
    """The push for a step, or the step for a push."""
    return _MOVES[_LETTERS[move].swapcase()]


def is_lurd(text: str) -> bool:
    """Whether a level's moves are meant as LURD, and not as terms or JSON."""
    letters = "".join(_COMMENT_OR_LETTER.findall(text)).lower()
    return not letters.startswith("[") and "move" not in letters and "push" not in letters


def read_lurd(source: Source) -> list[str]:
    """The moves in KIF. A line may end anywhere, even inside a run length."""
    marks = [(one[1], one.start()) for one in _COMMENT_OR_LETTER.finditer(source.text) if one[1]]
    for letter, offset in marks:
        if letter not in _MOVES and letter not in "0123456789()":
            cure = "use l, u, r and d, with capitals for pushes"
            raise InputError(f"{letter!r} is not a LURD move", cure, source.position(offset))
    return [_MOVES[letter] for letter, _ in expand(source, marks, _MOST_MOVES)]
