"""Rows of text, lined up in columns."""

from __future__ import annotations

from collections.abc import Sequence


def table_text(rows: Sequence[Sequence[object]]) -> str:
    """The first column is set to the left, and the others to the right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in cells
    )
