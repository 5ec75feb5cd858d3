"""Small pieces of wording and layout. This imports nothing heavy, so any command may use it."""

import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """The text with control characters spelled out, so that no symbol can command a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def table_text(rows: Sequence[Sequence[object]]) -> str:
    """The first column is set to the left, and the others to the right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in cells
    )
