"""A batch's results: one row for each task, and the JSON Lines file that they stream to."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal

from htnggp.errors import InputError
from htnggp.experiments.experiences import StoredExperience
from htnggp.experiments.trials import Run
from htnggp.files import Source, check_writable
from htnggp.model.plan import Status
from htnggp.model.stored import Stored

Kind = Literal["solve", "learn", "transfer"]

_OPENING = b'{"format": "htnggp-batch"'


class Row(Stored):
    """One task's result. `task` identifies the inputs and the settings, and `length` counts moves.

    The status `invalid` is for bad input, and `failed` for a task that crashed. Only a row whose
    experience holds an agenda has version 2.
    """

    format: Literal["htnggp-batch"] = "htnggp-batch"
    version: Literal[1, 2] = 1
    task: str
    kind: Kind
    game: str
    level: int | None = None
    seed: int
    settings: dict[str, Any]
    status: Status | Literal["measured", "invalid", "failed"] = "unknown"
    reason: str | None = None
    score: int | None = None
    length: int | None = None
    states: int | None = None
    seconds: float | None = None
    recalled: bool | None = None
    moves: list[str] | None = None
    plan: dict[str, Any] | None = None
    experience: StoredExperience | None = None
    runs: dict[str, Run] | None = None

    def having(self, **fields: Any) -> Row:
        return self.model_copy(update=fields)

    def data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class ResultsFile:
    """A batch's file of rows, which a kill at any moment leaves readable."""

    def __init__(self, name: str, stream: BinaryIO) -> None:
        self._name, self._stream = name, stream

    def rows(self) -> Iterator[Row]:
        """The rows so far. Read all before appending: this checks the file, and mends its end."""
        self._stream.seek(0)
        with open(self._stream.fileno(), "rb", closefd=False) as lines:
            end, line = 0, b"\n"
            for number, line in enumerate(lines, 1):
                if _is_torn(line):
                    self._stream.truncate(end)
                    return
                end += len(line)
                if line.strip():
                    yield self._row(line.removeprefix(codecs.BOM_UTF8), number)
        if not line.endswith(b"\n"):
            self._write(b"\n")

    def _row(self, line: bytes, number: int) -> Row:
        data = _parsed(line)
        if not isinstance(data, dict) or data.get("format") != "htnggp-batch":
            cure = "give -o another file" if number == 1 else "mend or delete that line"
            raise InputError(f"line {number} of {self._name} is not a row of a batch", cure)
        return Row._from_source(Source(f"line {number} of {self._name}", json.dumps(data)))

    def append(self, row: Row) -> None:
        self._write(json.dumps(row.data()).encode() + b"\n")

    def _write(self, data: bytes) -> None:
        with _writing(self._name):
            while data:
                data = data[self._stream.write(data) :]
            os.fsync(self._stream.fileno())


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _is_torn(line: bytes) -> bool:
    """Whether it is the start of a row, as a kill or a full disk leaves it."""
    is_ours = _OPENING.startswith(line[: len(_OPENING)])
    return is_ours and not line.endswith(b"\n") and _parsed(line) is None


@contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from error


@contextmanager
def results_file(name: str) -> Iterator[ResultsFile]:
    """The file, for this run alone. The system frees the lock when its holder dies."""
    from filelock import FileLock, Timeout

    check_writable(name)
    path = Path(os.path.realpath(name))
    if name in ("", "-") or (os.path.exists(name) and not path.is_file()):
        cure = "name a plain file, or use --json to print the rows"
        raise InputError(f"a batch cannot read its rows back from `{name}`", cure)
    with ExitStack() as stack:
        with _writing(name):
            try:
                stack.enter_context(FileLock(path.with_name(f".{path.name}.lock"), timeout=0))
            except Timeout:
                cure = "wait for it, or give -o another file"
                raise InputError(f"another batch is writing to {name}", cure) from None
            stream = stack.enter_context(path.open("a+b", buffering=0))
        yield ResultsFile(name, stream)
