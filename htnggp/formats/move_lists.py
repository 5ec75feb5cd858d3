"""Lists of moves as planners print them: a number or a time before each, and a duration after."""

import re

from htnggp.files import Source

_LABEL = re.compile(r"\s*(?:step\s*)?\d+(?:(?:\.\d+)?\s*:|[.)](?=[\s(]))", re.IGNORECASE)
_DURATION = re.compile(r"\[[^\[\]]*\](?=\s*(?:;|$))")
_WORDS = re.compile(r"\s*[^\s(),;%]+(?:\s+[^\s(),;%]+)+(?=\s*(?:;|$))")


def bare_moves(source: Source) -> Source:
    """The moves alone, each in its own line and column, so that errors still point at them.

    It reads `0: (hop 2)`, `1. hop(2)`, `0.001: (hop 2) [1.000]` and `step 0: HOP 2`.
    """
    return Source(source.name, "\n".join(map(_bare_line, source.text.split("\n"))))


def _bare_line(line: str) -> str:
    label = _LABEL.match(line)
    if label is None:
        return line
    move = _DURATION.sub("", line[label.end() :], count=1)
    if words := _WORDS.match(move):
        return f"{'(':>{label.end()}}{words[0]})"
    return " " * label.end() + move
