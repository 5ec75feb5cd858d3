"""Where a game's facts stand on a board, from the coordinates that analysis finds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from htnggp.analysis.structure import Board, Structure
from htnggp.budget import never
from htnggp.logic.terms import Facts, Term, format_term, signature
from htnggp.worlds.engine import Engine

_LONGEST_SIDE = 202
_LABEL_LENGTH = 3
_MOST_PER_SQUARE = 4
_SOKOBAN_FACTS = {("at", 2): "@", ("box", 2): "$"}
_SOKOBAN_SQUARES = {
    frozenset(): "#",
    frozenset(" "): " ",
    frozenset(" ."): ".",
    frozenset(" @"): "@",
    frozenset(" .@"): "+",
    frozenset(" $"): "$",
    frozenset(" .$"): "*",
}


class Spot(NamedTuple):
    """A piece on a square. `piece` is an index into a layout's pieces."""

    column: int
    row: int
    piece: int


class Piece(NamedTuple):
    """What is drawn. `kind` is `piece`, `blank` (it fills most of a board) or `ground` (fixed)."""

    name: str
    label: str
    kind: str


@dataclass(frozen=True)
class Layout:
    """How to draw a game. `spots` places facts, and `ground` what static relations show."""

    columns: list[str]
    rows: list[str]
    pieces: list[Piece]
    spots: dict[Term, Spot]
    ground: list[Spot]
    is_sokoban: bool = False


def layout_of(engine: Engine, seen: Facts, changing: Facts) -> Layout | None:
    """Lay out the facts that were `seen` in a play. None if the game has no board."""
    structure = Structure(engine, None, never, seen)
    static = {one.signature: one.rows for one in structure.relations}
    is_sokoban = set(map(signature, seen)) == _SOKOBAN_FACTS.keys()
    if is_sokoban and static.keys() >= {("floor", 2), ("target", 2)}:
        squares = [*static["floor", 2], *static["target", 2], *(fact[1:] for fact in seen)]
        if all(_is_small_number(value) for square in squares for value in square):
            return _sokoban(seen, static["floor", 2], static["target", 2])
    boards = structure.boards
    if not boards:
        return None
    main = max(boards.values(), key=lambda one: (one.is_full, len(structure.families[one.kind])))
    axes = [_axis(structure, main, offset) for offset in (0, 1)]
    for board in boards.values():
        if all(_scale(structure, board, n) == _scale(structure, main, n) for n in (0, 1)):
            axes = [_axis(structure, board, n, axes[n]) for n in (0, 1)]
    if max(map(len, axes)) > _LONGEST_SIDE:
        return None
    ranks = [{value: rank for rank, value in enumerate(axis)} for axis in axes]
    # A board that is listed whole is nearly always listed row by row.
    across, down = (1, 0) if main.is_full else (0, 1)

    def is_on(square: Sequence[Term]) -> bool:
        return square[0] in ranks[0] and square[1] in ranks[1]

    standing = {
        fact: (own.square(fact), format_term(own.piece(fact)))
        for fact in sorted(seen, key=format_term)
        if (own := boards.get(signature(fact))) and is_on(own.square(fact))
    }
    area = list(product(*axes))
    crowds = Counter(standing[fact][0] for fact in standing if fact in structure.start)
    if max(crowds.values(), default=0) > _MOST_PER_SQUARE:  # it has more than two coordinates
        return None
    fixed = list(_ground(structure, area))
    kinds = dict.fromkeys((name for _, name in (*fixed, *standing.values())), "ground")
    kinds |= {standing[fact][1]: "piece" for fact in standing if fact in changing}
    starting = Counter(standing[fact][1] for fact in standing if fact in structure.start)
    if main.is_full:
        kinds |= {name: "blank" if 2 * n > len(area) else "piece" for name, n in starting.items()}
    names = sorted(kinds, key=lambda name: (kinds[name] != "piece", _natural(name)))
    numbers = {name: number for number, name in enumerate(names)}

    def spot(square: Sequence[Term], name: str) -> Spot:
        return Spot(ranks[across][square[across]], ranks[down][square[down]], numbers[name])

    columns, rows = (list(map(format_term, axes[n])) for n in (across, down))
    pieces = list(map(Piece, names, _labels(names), map(kinds.__getitem__, names)))
    spots = {fact: spot(*where) for fact, where in standing.items()}
    return Layout(columns, rows, pieces, spots, [spot(*where) for where in fixed])


def _ground(
    structure: Structure, squares: Sequence[tuple[Term, ...]]
) -> Iterator[tuple[tuple[Term, ...], str]]:
    """A static relation that covers most of the board, such as a floor, is shown by its gaps."""
    for one in structure.relations:
        name, rows = one.signature[0], set(one.rows)
        if rows <= set(squares) and {"successor", "transitive"}.isdisjoint(one.properties):
            is_rare = 2 * len(rows) <= len(squares)
            marked = (square for square in squares if (square in rows) == is_rare)
            yield from ((square, name if is_rare else f"no {name}") for square in marked)


def _is_small_number(value: Term) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[0-9]{1,3}", value))


def _natural(name: str) -> tuple[int, str]:
    return len(name) if name.isdigit() else _LONGEST_SIDE, name


def _scale(structure: Structure, board: Board, offset: int) -> dict[Term, int] | None:
    return structure.scale(board.kind, board.axis + offset)


def _axis(structure: Structure, board: Board, offset: int, more: Iterable[Term] = ()) -> list[Term]:
    """The values in order, with those between them that the play never used."""
    values = structure.values(board.kind, board.axis + offset).union(more)
    if scale := _scale(structure, board, offset):
        low, high = min(scale[value] for value in values), max(scale[value] for value in values)
        possible = structure.possible_values(board.kind, board.axis + offset)
        ranks = [scale[value] for value in possible if value in scale]
        if len(possible) < len(scale):  # the chain also counts something else, such as time
            low, high = min(low, *ranks), max(high, *ranks)
        elif len(scale) <= 2 * (high + 1):
            low, high = 0, len(scale) - 1
        return list(scale)[low : high + 1]
    return sorted(values, key=lambda value: _natural(format_term(value)))


def _labels(names: Sequence[str]) -> list[str]:
    """Short and distinct: the name, or its first letters and last digit, or a number."""
    labels: dict[str, None] = {}
    for number, name in enumerate(names):
        word = re.sub(r"\W", "", name) or "?"
        capitals = word[0] + "".join(filter(str.isupper, word[1:]))[:1]
        options = [
            *([name] if len(name) <= _LABEL_LENGTH else []),
            *([word[0] + word[-1]] if word[-1].isdigit() else []),
            *([capitals] if len(capitals) > 1 else []),
            word[:2],
            word[:3],
            f"#{number}",
        ]
        labels[next(option for option in options if option not in labels)] = None
    return list(labels)


def _sokoban(
    seen: Facts, floor: Sequence[Sequence[Term]], targets: Sequence[Sequence[Term]]
) -> Layout:
    def spot(square: Sequence[Term], piece: int) -> Spot:
        return Spot(int(str(square[0])), int(str(square[1])), piece)

    spots = {fact: spot(fact[1:], list(_SOKOBAN_FACTS).index(signature(fact))) for fact in seen}
    ground = [*(spot(square, 2) for square in floor), *(spot(square, 3) for square in targets)]
    width, height = (max(one[n] for one in (*ground, *spots.values())) + 2 for n in (0, 1))
    pieces = [
        Piece("player", "@", "piece"),
        Piece("box", "$", "piece"),
        Piece("floor", " ", "ground"),
        Piece("target", ".", "ground"),
    ]
    columns, rows = (list(map(str, range(size))) for size in (width, height))
    return Layout(columns, rows, pieces, spots, ground, is_sokoban=True)


def board_lines(layout: Layout | None, state: Facts) -> list[str]:
    """The board, then the facts that are not on it."""
    spots = layout.spots if layout else {}
    others = sorted(format_term(fact) for fact in state if fact not in spots)
    if layout is None:
        return others
    squares: list[list[list[Piece]]] = [[[] for _ in layout.columns] for _ in layout.rows]
    for spot in sorted([*layout.ground, *(spots[fact] for fact in state if fact in spots)]):
        squares[spot.row][spot.column].append(layout.pieces[spot.piece])
    if layout.is_sokoban:
        marks = ((frozenset(one.label for one in square) for square in row) for row in squares)
        return ["".join(_SOKOBAN_SQUARES.get(square, "?") for square in row) for row in marks]
    cells = [
        ["+".join(one.label for one in square if one.kind != "blank") or "." for square in row]
        for row in squares
    ]
    table = [["", *layout.columns], *([n, *row] for n, row in zip(layout.rows, cells, strict=True))]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    key = ", ".join(f"{one.label} {one.name}" for one in layout.pieces if one.label != one.name)
    lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
    return [*lines, *filter(None, [key, " ".join(others)])]
