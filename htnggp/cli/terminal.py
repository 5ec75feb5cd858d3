"""Results to standard output; progress, notices and warnings to standard error; Ctrl-C."""

from __future__ import annotations

import json
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os.path import getsize, isfile
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from htnggp.budget import Budget, Progress
from htnggp.errors import Diagnostic, InputError
from htnggp.files import check_writable, write_text
from htnggp.views.words import printable

if TYPE_CHECKING:
    from rich.status import Status

    from htnggp.model.plan import Plan

NOT_DONE, BAD_INPUT, INTERRUPTED = 1, 2, 130
PICTURE_FORMATS = {".html": "html", ".htm": "html", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid"}

_SCREEN_LINES = 50
_QUIET_SECONDS = 0.5  # a quick command shows no progress, and never imports Rich


def say(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    """Print what is not a result. Like `say`, it spells out control characters."""
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value))


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        note(str(diagnostic))


def diagnostic_json(diagnostic: Diagnostic) -> dict[str, object]:
    place = diagnostic.position
    where = {"file": place.file, "line": place.line, "column": place.column} if place else {}
    return {**where, "cause": diagnostic.cause, "cure": diagnostic.cure}


class Run:
    """One command's budget, with a line of progress while it lasts."""

    def __init__(self, time: float | None, states: int | None, memory: int | None) -> None:
        self.interrupted = threading.Event()
        self.budget = Budget(time, states, memory, self.interrupted, self.show)
        self._status: Status | None = None
        self._is_over = False

    def show(self, progress: Progress) -> None:
        if progress.is_notice:
            note(f"htnggp: {progress.activity}")
        elif progress.seconds > _QUIET_SECONDS and sys.stderr.isatty() and not self._is_over:
            from rich.console import Console
            from rich.text import Text

            if self._status is None:
                self._status = Console(stderr=True).status("")
                self._status.start()
            best = "" if progress.score is None else f", best score {progress.score}"
            states = f"{progress.states:,} states, " if progress.states else ""
            line = f"{progress.activity}: {states}{progress.seconds:.0f} s{best}"
            self._status.update(Text(printable(line)))

    def exit_if_interrupted(self) -> None:
        if self.interrupted.is_set():
            raise Exit(INTERRUPTED)

    def end_progress(self) -> None:
        self._is_over = True
        if self._status is not None:
            self._status.stop()


@contextmanager
def running(time: float | None, states: int | None, memory: int | None) -> Iterator[Run]:
    """Give a command its `Run`. One Ctrl-C cancels the work, but prints its best; two quit."""
    run = Run(time, states, memory)

    def interrupt(*_: object) -> None:
        run.interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    is_main = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGINT, interrupt) if is_main else None
    try:
        yield run
    finally:
        run.end_progress()
        if previous is not None:
            signal.signal(signal.SIGINT, previous)


def emit(text: str, output: str | None) -> None:
    """Write text, with a final line end, to a file or to standard output.

    A file or a pipe gets the very text. On a terminal, control characters are spelled out.
    """
    text = text if text.endswith("\n") or not text else f"{text}\n"
    if output is None or output == "-":
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    else:
        write_text(output, text)


def check_plan_file(output: str | None, inputs: Iterable[str | None]) -> None:
    if Path(output or "").suffix.lower() in PICTURE_FORMATS:
        cure = f"save it as plan.json, and run `htnggp show plan.json -o {output}`"
        raise InputError(f"a plan is saved as JSON, which {output} would not show", cure)
    check_writable(output, inputs)


def deliver(plan: Plan, text: str, output: str | None, run: Run) -> None:
    """Save a plan, print it, and exit with its status. It is printed even if saving fails.

    Only a solved plan replaces what a file holds.
    """
    try:
        if output is not None and output != "-":
            if plan.status != "solved" and isfile(output) and getsize(output):
                note(f"htnggp: {output} is left as it was, since the result is {plan.status}")
            else:
                plan.save(output)
    except InputError as error:
        warn(error.diagnostics)
        raise Exit(BAD_INPUT) from error
    finally:
        emit(printable(text), None)
        if sys.stdout.isatty() and not text.startswith("{") and text.count("\n") > _SCREEN_LINES:
            note(text.partition("\n")[0])  # the summary, which has scrolled away
    run.exit_if_interrupted()
    if plan.status != "solved":
        raise Exit(NOT_DONE)
