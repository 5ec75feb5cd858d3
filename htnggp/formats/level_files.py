"""Where the boards and their titles are in a Sokoban file.

Nothing is validated here, so that a bad level keeps its number and spoils no other.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from htnggp.files import Source

Line = tuple[str, int]  # a text, and its offset in the source

_ROLE = re.compile(r"^[^;%\n]*?(?:\(\s*role\s+[^\s()]+\s*\)|\brole\()", re.I | re.M)
_XML_LEVELS = re.compile(r"<(?:SokobanLevels|LevelCollection|Level)[\s>]", re.I)
_COMMENT = re.compile(r";|::")
_ROW = re.compile(r"[-_ \t#@+$*.pPbB0-9()|]*[-_#@+$*.pPbB)|]")
_ROW_WITHOUT_WALL = re.compile(r"(?!\s*\d+\.$)[-_ \t@+$*.0-9]*[-_@+$*.]")
_DAMAGED_ROW = re.compile(r"[-_\s\d]*#")
_RUN_LENGTH_BOARD = re.compile(r"[-_\s\d(]*#\S*\|\S*#\S*\|\S*#\S*")
_PIECE = re.compile(r"[@+$pP|]")
_TITLE = re.compile(r"title\s*:(.*)", re.I)
_PROPERTY = re.compile(r"[\w -]+:(?:\s|$)|[lurdLURD]+$")
_FEWEST_ROWS = 3
_LONGEST_TITLE = 200


@dataclass(frozen=True)
class Drawing:
    """One level's board, as the file has it. It starts at `offset`."""

    source: Source
    offset: int
    lines: tuple[Line, ...]
    title: str


def find_drawings(source: Source) -> list[Drawing]:
    """Each level of the file, in order. A rule sheet has none."""
    text = source.text
    if text.lstrip().startswith("<") and _XML_LEVELS.search(text):
        from htnggp.formats.slc import read_slc

        return [Drawing(source, *level) for level in read_slc(source)]
    if "#" not in text or _ROLE.search(text):
        return []
    lines = text.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    rows = [_COMMENT.split(line, maxsplit=1)[0].rstrip() for line in lines]
    boards = list(_boards(rows))
    starts = [*(board.start for board in boards), len(lines)]
    stops = [0, *(board.stop for board in boards)]
    return [
        Drawing(
            source,
            offsets[board.start],
            tuple((rows[index], offsets[index]) for index in board if rows[index]),
            _title(lines[stops[number] : board.start], lines[board.stop : starts[number + 1]]),
        )
        for number, board in enumerate(boards)
    ]


def level_name(drawings: Sequence[Drawing], number: int) -> str:
    """The file, the level's number if there are several, and its title."""
    drawing = drawings[number - 1]
    title = "".join(filter(str.isprintable, " ".join(drawing.title.split())))[:_LONGEST_TITLE]
    place = f", level {number}" if len(drawings) > 1 else ""
    return drawing.source.name + place + (f": {title}" if title not in ("", str(number)) else "")


def _boards(rows: Sequence[str]) -> Iterator[range]:
    """The lines of each board. A ruler of `#`, or a heading between two of them, is not one."""
    start = 0
    while start < len(rows):
        stop = _board_stop(rows, start)
        sound = [row for row in rows[start:stop] if _is_row(row)]
        if (
            len(sound) >= _FEWEST_ROWS
            or any(map(_PIECE.search, sound))
            or any(_has_typo_among_pieces(row) for row in rows[start:stop] if sound)
            or _RUN_LENGTH_BOARD.fullmatch(rows[start])
        ):
            yield range(start, stop)
        start = max(stop, start + 1)


def _board_stop(rows: Sequence[str], start: int) -> int:
    """Rows with no wall, or with a wrong character, belong to the board that goes on below them."""
    if not (_is_row(rows[start]) or _is_edge(rows[start])):
        return start + bool(_RUN_LENGTH_BOARD.fullmatch(rows[start]))
    stop = start + 1
    for index in range(stop, len(rows)):
        row = rows[index]
        if _is_row(row) or _is_edge(row):
            stop = index + 1
        elif not (
            _ROW_WITHOUT_WALL.fullmatch(row) or (_DAMAGED_ROW.match(row) and row.count("#") > 1)
        ):
            break
    return stop


def _is_row(text: str) -> bool:
    return "#" in text and bool(_ROW.fullmatch(text))


def _is_edge(text: str) -> bool:
    """Whether the text is a row of wall, with one wrong character in it."""
    return text.count("#") > 2 and text.endswith("#") and len(re.findall(r"[^-_ \t#]", text)) == 1


def _has_typo_among_pieces(text: str) -> bool:
    return "$" in text and bool(re.search("[@+]", text))


def _title(before: Sequence[str], after: Sequence[str]) -> str:
    """A `Title:` below the board, or else the heading above it."""
    below, above = _paragraphs(after), _paragraphs(before)
    is_attached = bool(after and after[0].strip(" \t;:"))
    # A `Title:` that stands just above the next board is that board's.
    own = below if is_attached and len(below) == 1 or not after[-1:] else below[:-1] or below
    if after and after[-1].strip() and not (is_attached and len(below) == 1):
        own = below[:-1]
    for line in (line for paragraph in own for line in paragraph):
        if stated := _TITLE.match(line):
            return stated[1].strip()
    heading = above[-1] if above else []
    if before and before[-1].strip():
        for line in heading:
            if stated := _TITLE.match(line):
                return stated[1].strip()
    if not heading or _PROPERTY.match(heading[0]):
        return ""
    return heading[0]


def _paragraphs(lines: Sequence[str]) -> list[list[str]]:
    text = "\n".join(line.strip().lstrip(";:").strip() for line in lines)
    return [part.strip().split("\n") for part in text.split("\n\n") if part.strip()]
