"""The levels of an .slc file: XML with a `Level` element for each, and an `L` for each row.

The lenient HTML parser reads it. That parser never fetches a DTD or expands a declared entity,
and a stray `&` or a missing end tag costs no level.
"""

from html.parser import HTMLParser

from htnggp.errors import InputError
from htnggp.files import Source


class _Levels(HTMLParser):
    def __init__(self, source: Source) -> None:
        super().__init__()
        self.levels: list[tuple[int, list[tuple[str, int]], str]] = []
        self._source = source
        self._row: list[tuple[str, int]] | None = None  # the level's rows, while one is open

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        line, column = self.getpos()
        offset = self._source.offset(line, column + 1)
        self._row = None
        if tag == "level":
            self.levels.append((offset, [], dict(attrs).get("id") or ""))
        elif tag == "l" and self.levels:
            self._row = self.levels[-1][1]
            self._row.append(("", offset + len(self.get_starttag_text() or "")))

    def handle_endtag(self, tag: str) -> None:
        self._row = None

    def handle_data(self, data: str) -> None:
        if self._row:
            text, offset = self._row[-1]
            self._row[-1] = (text + data, offset)

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))


def read_slc(source: Source) -> list[tuple[int, tuple[tuple[str, int], ...], str]]:
    """Of each level: its offset, its rows with their offsets, and its title."""
    parser = _Levels(source)
    try:
        parser.feed(source.text)
        parser.close()
    except (AssertionError, ValueError) as error:  # how the parser refuses a declaration or number
        line, column = parser.getpos()
        position = source.position(source.offset(line, column + 1))
        raise InputError("this XML cannot be read", "mend or remove it", position) from error
    if not parser.levels:
        cure = "write a `Level` element, with an `L` for each row"
        raise InputError("this collection has no levels", cure, source.position(0))
    return [
        (offset, tuple((text.rstrip(), start) for text, start in rows), title)
        for offset, rows, title in parser.levels
    ]
