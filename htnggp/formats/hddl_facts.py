"""Reads the facts of a large problem quickly.

A problem may list hundreds of thousands of facts, on which the general parser would spend most of a
minute. So the plain facts at the start of `:init` are cut out by a pattern, and it gets the rest.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from htnggp.errors import InputError
from htnggp.files import Source
from htnggp.logic.expressions import Expression, read_expressions

_WORD = r"[^\s();:][^\s();]*+"
_COMMENT = r";[^\n]*+"
_FACT = rf"\(\s*+((?!not[\s)]){_WORD}(?:\s++{_WORD})*+)\s*+\)"
_INIT = re.compile(rf"{_COMMENT}|(\(\s*:init)(?=[\s(;])", re.IGNORECASE)
_RUN = re.compile(rf"(?:\s++|{_COMMENT}|{_FACT})*+", re.IGNORECASE)
_EACH = re.compile(rf"{_COMMENT}|{_FACT}", re.IGNORECASE)


class PlainFacts(NamedTuple):
    """A stretch of a text that holds only flat facts and comments, in the section at `section`."""

    section: int
    start: int
    end: int

    @classmethod
    def of(cls, text: str) -> PlainFacts:
        """Those that begin the `:init` section. With no such section, the stretch is empty."""
        init = next((found for found in _INIT.finditer(text) if found[1]), None)
        run = _RUN.match(text, init.end()) if init else None
        return cls(init.start(), *run.span()) if init and run else cls(0, 0, 0)

    def listed(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each fact's offset, and its words."""
        for found in _EACH.finditer(text, self.start, self.end):
            if words := found[1]:
                yield found.start(), words.split()

    def other_expressions(self, source: Source) -> list[Expression]:
        """The source's expressions, at their own offsets, as if these facts were not there."""
        lines = source.text[self.start : self.end].split("\n")
        blank = "\n".join(" " * len(line) for line in lines)
        rest = Source(source.name, source.text[: self.start] + blank + source.text[self.end :])
        try:
            return read_expressions(rest)
        except InputError as error:
            fault = error.diagnostics[0]
            place = fault.position or source.position(0)
            position = source.position(source.offset(place.line, place.column))
            raise InputError(fault.cause, fault.cure, position) from None
