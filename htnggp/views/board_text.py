"""A state as text: its board, and the facts that are not on it."""

from __future__ import annotations

from htnggp.logic.terms import Facts, format_term
from htnggp.views.scenes.layouts import Layout, Piece

_SOKOBAN_SQUARES = {
    frozenset(): "#",
    frozenset(" "): " ",
    frozenset(" ."): ".",
    frozenset(" @"): "@",
    frozenset(" .@"): "+",
    frozenset(" $"): "$",
    frozenset(" .$"): "*",
}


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
