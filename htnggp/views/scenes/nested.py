"""Lays out a board of three or four coordinates, such as a sudoku's, as a grid of grids."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product

from htnggp.analysis.structure import Structure
from htnggp.logic.terms import Term, format_term
from htnggp.views.scenes.layouts import Layout, Spot, blanks, pieces_of
from htnggp.views.scenes.scene import natural


def nested_layout(structure: Structure) -> Layout | None:
    """None unless the start lists every square of such a board."""
    for (_, arity), facts in structure.families.items():
        listed = sorted((fact[1:-1] for fact in facts if fact in structure.start), key=format_term)
        axes = [
            sorted(set(own), key=lambda one: natural(format_term(one)))
            for own in zip(*listed, strict=True)
        ]
        if arity not in (4, 5) or min(map(len, axes), default=0) < 2:
            continue
        if listed != sorted(product(*axes), key=format_term):
            continue
        own = {fact: (fact[1:-1], format_term(fact[-1])) for fact in facts}
        blank = blanks(own, structure.start, ())
        down, across = _nesting([fact for fact in facts if own[fact][1] not in blank], arity - 1)
        columns, rows = (list(product(*(axes[n] for n in side))) for side in (across, down))
        pieces, numbers = pieces_of(
            {n: "blank" if n in blank else "piece" for _, n in own.values()}
        )
        places = {
            square: (
                columns.index(tuple(square[n] for n in across)),
                rows.index(tuple(square[n] for n in down)),
            )
            for square in listed
        }
        return Layout(
            [".".join(map(format_term, one)) for one in columns],
            [".".join(map(format_term, one)) for one in rows],
            pieces,
            {f: Spot(*places[sq], numbers[name]) for f, (sq, name) in own.items() if sq in places},
            [],
            is_full=True,
            blocks=(len(axes[across[-1]]), len(axes[down[-1]])),
            names={place: " ".join(map(format_term, square)) for square, place in places.items()},
        )
    return None


def _nesting(filled: Sequence[Term], size: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The coordinates that make a row and a column, the outer one first.

    In a sudoku, no value repeats in a row, a column or a block. The block shares one with each.
    """
    if size == 3:
        return (1,), (0, 2)

    def has_no_repeats(pair: tuple[int, int]) -> bool:
        return len({(fact[pair[0] + 1], fact[pair[1] + 1], fact[-1]) for fact in filled}) == len(
            filled
        )

    units = [set(pair) for pair in combinations(range(size), 2) if has_no_repeats(pair)]
    for block in units if len(units) == 3 else ():
        lines = [(*(block & one), *(one - block)) for one in units if len(block & one) == 1]
        if len(lines) == 2:
            return min(lines), max(lines)
    return (0, 2), (1, 3)
