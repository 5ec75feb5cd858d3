"""A layout: the squares of a board, and the piece that each fact puts on one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from htnggp.logic.terms import Facts, Term
from htnggp.views.scenes.compass import Square
from htnggp.views.scenes.scene import labels, named_blank, natural

Kind = Literal["piece", "blank", "ground"]
Played = Sequence[tuple[Term, Facts]]  # each move, with the facts that it made true


class Spot(NamedTuple):
    """A piece on a square. `piece` is an index into a layout's pieces."""

    column: int
    row: int
    piece: int


class Piece(NamedTuple):
    """What is drawn. A `blank` stands for an empty square, and `ground` never moves."""

    name: str
    label: str
    kind: Kind
    family: str | None = None


@dataclass(frozen=True)
class Layout:
    """How to draw a game. `spots` places facts, and `ground` what static relations show.

    If it `is_full`, each square but the `missing` has just one fact. `blocks` is the size of the
    inner grids of a nested one. `moved` gives a fact as it would be on another square.
    """

    columns: list[str]
    rows: list[str]
    pieces: list[Piece]
    spots: dict[Term, Spot]
    ground: list[Spot]
    is_sokoban: bool = False
    is_full: bool = False
    missing: Collection[Square] = ()
    blocks: Square | None = None
    names: Mapping[Square, str] = field(default_factory=dict)
    moved: Callable[[Term, Square], Term] | None = None

    def name_of(self, square: Square) -> str:
        return self.names.get(square) or f"{self.columns[square[0]]} {self.rows[square[1]]}"


def pieces_of(kinds: Mapping[str, Kind]) -> tuple[list[Piece], dict[str, int]]:
    names = sorted(kinds, key=lambda name: (kinds[name] != "piece", natural(name)))
    pairs = zip(names, labels(names), strict=True)
    # Of a numbered series, such as the squares of a river, some that never move are alike.
    series = {_stem(name) for name in names if kinds[name] == "ground" and " " not in name}
    pieces = [
        Piece(name, label, kinds[name], _stem(name) if _stem(name) in series else _family(name))
        for name, label in pairs
    ]
    return pieces, {name: number for number, name in enumerate(names)}


def _stem(name: str) -> str:
    return name.rstrip("0123456789") or name


def _family(name: str) -> str:
    return name if name.startswith(("no ", "(")) else name.rpartition(" ")[2]


def blanks(own: Mapping[Term, tuple[object, str]], start: Facts, played: Played) -> list[str]:
    """The value that means an empty square: by its name, or else by how it behaves."""
    counts = Counter(name for fact, (_, name) in own.items() if fact in start)
    if named := named_blank({name for _, name in own.values()}):
        return [named]
    left, written = Counter[str](), Counter[str]()
    for move, come in played:
        new = dict(own[fact] for fact in come if fact in own)
        written.update(set(new.values()) if len(new) == 2 else ())
        squares = [move[n : n + 2] for n in range(1, len(move) - 1) if move[n : n + 2] in new]
        left.update([new[squares[0]]] if squares[1:] else ())
    if len(left) == 1:  # what a piece leaves behind on the first square that its move names
        return list(left)
    if len(gaps := [name for name, n in written.items() if n == len(played) > 2]) == 1:
        return gaps
    return [name for name, n in counts.items() if 2 * n > counts.total()]
