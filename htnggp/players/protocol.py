"""The messages of the GGP match protocol, read and written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from htnggp.errors import InputError
from htnggp.logic.terms import Term, format_term, name_of

MAX_MESSAGE_BYTES = 4 * 2**20
_LONGEST_CLOCK = 1e6
_TOKEN = re.compile(r";[^\n]*|[()]|[^\s();]+")
_CALL = re.compile(r"\(\s*([^\s();]+)\s*\)")
_FORMS = {
    "info": "",
    "ping": "",
    "start": "ID ROLE (RULES) STARTCLOCK PLAYCLOCK",
    "play": "ID (MOVES)",
    "stop": "ID (MOVES)",
    "abort": "ID",
    "preview": "(RULES) CLOCK",
}


@dataclass(frozen=True)
class Message:
    """`verb` is in lower case, and `parts` are the texts that follow it."""

    verb: str
    parts: tuple[str, ...] = ()


def read_message(text: str) -> Message:
    if not text.strip():
        return Message("info")
    whole = _items(text)
    parts = items_of(whole[0]) if len(whole) == 1 else []
    verb = parts[0].lower() if parts else ""
    if verb not in _FORMS:
        raise InputError(
            "this is not a message of the match protocol", f"start with one of: {', '.join(_FORMS)}"
        )
    if len(parts) - 1 != len(_FORMS[verb].split()):
        raise InputError(f"write this message as ({f'{verb} {_FORMS[verb]}'.strip()})")
    return Message(verb, tuple(parts[1:]))


def _items(text: str) -> list[str]:
    items, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        if token[0][0] != ";":
            start = start if depth else token.start()
            depth += (token[0] == "(") - (token[0] == ")")
            if depth < 0:
                raise InputError("the message has a `)` too many")
            if not depth:
                items.append(text[start : token.end()])
    if depth:
        raise InputError("the message lacks a `)`")
    return items


def inside(group: str) -> str:
    if not group.startswith("("):
        raise InputError(f"expected a list in parentheses, not `{group[:40]}`")
    return group[1:-1]


def items_of(group: str) -> list[str]:
    return _items(inside(group))


def read_clock(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = -1
    if not 0 <= seconds <= _LONGEST_CLOCK:
        raise InputError(f"`{text[:40]}` is not a clock", "give a number of seconds")
    return seconds


def write_moves(moves: Sequence[Term] | None) -> str:
    return "nil" if moves is None else f"({' '.join(map(format_term, moves))})"


class Accent:
    """Writes a move as the manager's rules do, even where it holds a keyword or `(name)`."""

    def __init__(self, rules: str) -> None:
        called = _CALL.sub(" ", rules)
        self._spellings: dict[str, str] = {
            word.lower(): word for word in reversed(_TOKEN.findall(called))
        }
        for word in _CALL.findall(rules):
            self._spellings.setdefault(word.lower(), f"({word})")

    def write(self, move: Term) -> str:
        if isinstance(move, str):
            return self._spellings.get(move.lower(), move)
        return f"({' '.join([self.write(name_of(move)), *map(self.write, move[1:])])})"
