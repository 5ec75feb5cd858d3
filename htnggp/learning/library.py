"""The library: one file of what was learned, for each game by its dynamics.

A library in memory keeps the experiences that it has not yet saved. Saving takes a lock, reads the
file again, and applies them to what is there. So what another writer or an editor did in between
is kept, and counts add up.
"""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from htnggp.analysis.recognition import fingerprint
from htnggp.errors import Diagnostic, InputError
from htnggp.files import FilePath, Source, check_writable, read_source, write_text
from htnggp.formats.domain_files import bundled_files
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.learning.entries import Experience
from htnggp.learning.entry_faults import entry_faults, without_faults
from htnggp.model.library import Entry
from htnggp.model.stored import Stored

_SECONDS_TO_WAIT = 60
_FAULTS_SHOWN = 10
_FIRST_FIELDS = ("name", "move", "task", "parameters", "precondition", "subtasks")


class Contents(Stored):
    """`merged` names the tasks of batches whose experience is in `games`."""

    format: Literal["htnggp-library"] = "htnggp-library"
    version: Literal[1, 2] = 1
    description: str | None = None
    games: tuple[Entry, ...] = ()
    merged: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        faults = [fault for entry in self.games for fault in entry_faults(entry)]
        if len({entry.dynamics for entry in self.games}) < len(self.games):
            faults.append(Diagnostic("two games have the same `dynamics`", "keep one of them"))
        if faults:
            raise InputError(faults[:_FAULTS_SHOWN])
        return self

    def entry(self, dynamics: str) -> Entry | None:
        return next((entry for entry in self.games if entry.dynamics == dynamics), None)

    def after(self, experiences: Sequence[Experience]) -> Contents:
        games = {entry.dynamics: entry for entry in self.games}
        for one in experiences:
            games[one.game.dynamics] = without_faults(one.applied_to(games.get(one.game.dynamics)))
        version = 2 if any(entry.agenda for entry in games.values()) else self.version
        return self.model_copy(update={"games": tuple(games.values()), "version": version})

    def to_json(self) -> str:
        return _laid_out(self.model_dump(mode="json", exclude_none=True), "") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    """A line for each field, constraint and view, so that a small change is a small diff."""
    inner = f"{indent}  "
    if isinstance(value, dict) and value.keys() & {"format", "name", "steps", "tiers"}:
        first = () if "format" in value else _FIRST_FIELDS
        names = [name for name in dict.fromkeys([*first, *value]) if name in value]
        names = [name for name in names if value[name] not in ({}, []) or name == "games"]
        lines = (f'{inner}"{name}": {_laid_out(value[name], inner)}' for name in names)
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(one, dict) or "(<= " in one for one in value):
        return "[\n" + ",\n".join(inner + _laid_out(one, inner) for one in value) + f"\n{indent}]"
    return json.dumps(value)


class Library:
    """Operators, methods and evidence. `Library()` is empty, and has no file until it is saved.

    Threads may share a library, and processes may share its file.
    """

    def __init__(self) -> None:
        self._path: Path | None = None
        self._contents = Contents()
        self._unsaved: list[Experience] = []
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @classmethod
    def open(cls, path: FilePath) -> Library:
        """A missing file gives the bundled library of that name, or an empty one."""
        library = cls()
        library._path = _checked(path)
        is_bundled = os.fspath(path).endswith(".library") and not os.path.exists(path)
        start = bundled_files().get(os.fspath(path)) if is_bundled else None
        library._contents = _read(start or path) or library._contents
        return library

    def save(self, path: FilePath | None = None) -> None:
        """Add what was learned since the last save to the library's file, or to the one at `path`.

        A new file gets the whole library. The file is written whole or not at all.
        """
        target = self._path if path is None else _checked(path)
        if target is None:
            raise InputError("this library has no file", "call `save(path)`")
        with self._lock, _locked(target):
            stored = _read(target)
            is_own = self._path in (None, target)
            if stored and stored.games and not is_own:
                raise InputError(
                    f"{target} holds another library", "save to a new file, or open that one"
                )
            contents = stored.after(self._unsaved) if stored and is_own else self._contents
            if contents != stored:
                write_text(target, contents.to_json())
            if is_own:
                self._path, self._contents, self._unsaved = target, contents, []

    def __repr__(self) -> str:
        games = self._contents.games
        return f"<Library of {len(games)} games, {sum(len(one.methods) for one in games)} methods>"


def _checked(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike) or os.fspath(path) in ("", "-") or "\0" in str(path):
        raise InputError(f"a library needs the path of a file, not {path!r}")
    return Path(os.path.realpath(path))


def _read(path: FilePath) -> Contents | None:
    if not os.path.exists(path):
        return None
    source = read_source(path)
    return Contents._from_source(source) if source.text.strip() else None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies."""
    from filelock import FileLock, Timeout

    check_writable(path)
    lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=_SECONDS_TO_WAIT)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another process has kept {path} locked", "try again later") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


def merge_into(path: FilePath, experiences: Mapping[str, Experience]) -> Contents:
    """Add the experience of each task that the file does not name yet, and return what it holds.

    The names are written with what they added, so no kill can make a task count twice.
    """
    target = _checked(path)
    with _locked(target):
        stored = _read(target)
        contents = stored or Contents()
        known = set(contents.merged or ())
        if fresh := {task: one for task, one in experiences.items() if task not in known}:
            merged = (*(contents.merged or ()), *fresh)
            contents = contents.after(list(fresh.values())).model_copy(update={"merged": merged})
        if contents is not stored:
            write_text(target, contents.to_json())
    return contents


def library_from(source: Source) -> Library:
    return library_with(Contents._from_source(source))


def library_with(contents: Contents) -> Library:
    """A library with no file of its own."""
    library = Library()
    library._contents = contents
    return library


def unsaved_in(library: Library) -> tuple[Experience, ...]:
    return tuple(library._unsaved)


def contents_of(library: Library) -> Contents:
    if not isinstance(library, Library):
        raise InputError(f"expected a Library, not {library!r}", "use `htnggp.Library.open(path)`")
    return library._contents


def entry_for(library: Library, rulebook: Rulebook) -> Entry | None:
    return contents_of(library).entry(fingerprint(rulebook))


def record(library: Library, experience: Experience) -> None:
    with library._lock:
        library._contents = library._contents.after([experience])
        library._unsaved.append(experience)
