"""The messages of the GGP match protocol, read and written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from htnggp.errors import InputError
from htnggp.formats.gdl.keywords import KEYWORDS
from htnggp.logic.terms import Term, format_term, name_of, unused_name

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


class Message(NamedTuple):
    """A manager's message: its `verb` in lower case, and the texts that follow it."""

    verb: str
    parts: tuple[str, ...] = ()


def read_message(text: str) -> Message:
    if not text.strip():
        return Message("info")
    whole = _items(text)
    parts = items_of(whole[0]) if len(whole) == 1 else []
    verb = parts[0].lower() if parts else ""
    if verb not in _FORMS:
        cure = f"start with one of: {', '.join(_FORMS)}"
        raise InputError("this is not a message of the match protocol", cure)
    wanted = len(_FORMS[verb].split())
    if verb == "start":  # some managers add arguments of their own
        parts = parts[: 1 + wanted]
    if len(parts) - 1 != wanted:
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


class ManagerSpelling:
    """Translates between the manager's spelling and ours.

    A manager that ignores case sends each word in one spelling. So two spellings are two words, as
    they are to ggp-base, and the later gets a new name in `rules`, which is the text to play by.
    A move is written back as the manager's rules have it, even a keyword or `(name)` in it.
    """

    def __init__(self, rules: str) -> None:
        words = dict.fromkeys(_TOKEN.findall(rules))
        taken = {word.lower() for word in words}
        firsts = {word.lower(): word for word in reversed(words)}
        self._renamed: dict[str, str] = {}
        for word in words:
            if word != firsts[word.lower()] and word.lower() not in KEYWORDS and word[0] != ";":
                self._renamed[word] = unused_name(word.lower(), taken)
                taken.add(self._renamed[word])
        self.rules = self.read(rules)
        bare = set(_TOKEN.findall(_CALL.sub(" ", rules)))
        self._spellings = {
            self.read(word).lower(): word if word in bare else f"({word})"
            for word in reversed(words)
        }

    def read(self, text: str) -> str:
        return _TOKEN.sub(lambda word: self._renamed.get(word[0], word[0]), text)

    def write(self, move: Term) -> str:
        if isinstance(move, str):
            return self._spellings.get(move.lower(), move)
        return f"({' '.join([self.write(name_of(move)), *map(self.write, move[1:])])})"
