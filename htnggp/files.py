"""Text in from files as people save them, and out so that a failed write loses nothing."""

from __future__ import annotations

import codecs
import os
import re
import sys
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from htnggp.errors import InputError, Position

FilePath = str | os.PathLike[str]

_MAX_TEXT_BYTES = 8 * 2**20
_MAX_PROBLEM_BYTES = 64 * 2**20
_MAX_JSON_BYTES = 2**30
_JSON_START = re.compile(rb"[\s\0\xbb\xbf\xef\xfe\xff]*{")  # after a mark, in any encoding
_TELLING_LETTERS = 20_000
_COMMENT = re.compile(r"(?m)^[ \t]*[;%].*")
_HDDL = re.compile(r"\(\s*define\s*\(\s*(domain|problem)\s", re.IGNORECASE)
_SHOP = re.compile(r"(?:\(in-package[^()]*\)\s*)?\(\s*def(domain|problem)\s", re.IGNORECASE)
_FORMAT = re.compile(r'"format"\s*:\s*"htnggp-([a-z-]+)"')
_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~).*\n(?=\s*(?:[{\[]|//))")
_FOREIGN_COMMENTS = re.compile(r"(?:\s|(?://|#)[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_MARKUP = re.compile(r"<[!?a-zA-Z]")

# UTF-32's marks come first, since one of them starts with one of UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(frozen=True)
class Source:
    """A text and the name that errors give it."""

    name: str
    text: str

    @classmethod
    def of(cls, name: str, text: str) -> Source:
        """A source with one kind of line end, and no marks of byte order, pages or its end."""
        text = re.sub("\r\n?", "\n", text).replace("\ufeff", "").rstrip("\x1a")
        return cls(name, re.sub("(?m)^\f+", "", text) if "\f" in text else text)

    @cached_property
    def kind(self) -> str | None:
        """What the text is, if plainly neither rules nor moves: a file is easily mistaken."""
        start = _COMMENT.sub("", self.text[:_TELLING_LETTERS]).lstrip()
        if found := _HDDL.match(start):
            return f"an HDDL {found[1].lower()}"
        if found := _SHOP.match(start):
            return f"a SHOP {found[1].lower()}"
        if "{" in (start[:1], self.opening):
            found = _FORMAT.search(start)
            return f"a saved {found[1]}" if found else "JSON"
        return "a web page or XML" if _MARKUP.match(start) else None

    @cached_property
    def opening(self) -> str:
        """Its first character, past a fence or comments, so that JSON in them is known as JSON."""
        text = self.text.lstrip()[:_TELLING_LETTERS]
        if text[:1] not in "{[(" and (fence := _FENCE.search(text)):
            text = text[fence.end() :]
        return _FOREIGN_COMMENTS.sub("", text, count=1)[:1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def offset(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column - 1

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        end = self.text.find("\n", start)
        text = self.text[start : end if end >= 0 else None]
        return Position(self.name, line, offset - start + 1, text)


def path_name(path: FilePath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path or a name, not {path!r}")
    return os.fspath(path)


def read_source(path: FilePath) -> Source:
    """Read a file, or standard input for `-`."""
    name = path_name(path)
    try:
        if name == "-":
            return _read("<stdin>", sys.stdin.buffer)
        with open(path, "rb") as stream:
            return _read(name, stream)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from error


def _read(name: str, stream: BinaryIO) -> Source:
    """Read a stream up to a limit, which is higher for a PDDL problem or for JSON."""
    data, limit = stream.read(_MAX_TEXT_BYTES + 1), _MAX_TEXT_BYTES
    if len(data) > limit:
        limit = _limit_for(data)
        data += stream.read(limit + 1 - len(data))
    if len(data) > limit:
        raise InputError(f"{name} is too large", f"the limit is {limit // 2**20:,} MB")
    return _decode(name, data)


def _limit_for(start: bytes) -> int:
    if _JSON_START.match(start):
        return _MAX_JSON_BYTES
    letters = start[: 4 * _TELLING_LETTERS].decode("ascii", "ignore").replace("\0", "")
    is_problem = Source.of("", letters).kind == "an HDDL problem"
    return _MAX_PROBLEM_BYTES if is_problem else _MAX_TEXT_BYTES


def _decode(name: str, data: bytes) -> Source:
    encoding = next((codec for mark, codec in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and data[:2].count(0) == 1:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    if "\0" in text:
        raise InputError(f"{name} is not a text file")
    return Source.of(name, text)


def check_writable(path: FilePath | None, inputs: Iterable[str | None] = ()) -> None:
    """Refuse a place that plainly cannot take a file, before long work is done for it."""
    if path is None or (name := path_name(path)) == "-":
        return
    if not os.path.isdir(os.path.dirname(name) or "."):
        raise InputError(f"cannot write {name}: its folder does not exist")
    if os.path.isdir(name):
        raise InputError(f"cannot write {name}: it is a folder")
    if os.path.isfile(name) and any(_is_read_from(one, name) for one in inputs if one):
        raise InputError(f"{name} is an input, and would be overwritten", "choose another name")


def _is_read_from(source: str, file: str) -> bool:
    with suppress(OSError, ValueError):  # a bundled name, or a standard input that is no file
        status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return os.path.samestat(status, os.stat(file))
    return False


def check_apart(path: str | None, others: Iterable[str]) -> None:
    """Refuse a place that the same command fills with something else, even if it is yet empty."""
    if path and os.path.realpath(path) in map(os.path.realpath, filter(None, others)):
        raise InputError(f"{path} is named twice, and would be overwritten", "name two files")


def write_text(path: FilePath, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: FilePath, data: bytes) -> None:
    """Write the whole of it, or leave the file as it was."""
    target = Path(path_name(path))
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a pipe or device cannot be replaced
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror}") from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def bundled_folder(name: str) -> Path:
    """Where the bundled `games` or `domains` are: in the package, or in a checkout beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
