"""Every error that htnggp raises, and the places in a file that they point to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

_EXCERPT_WIDTH = 120
_IN_FUNCTION, _IN_METHOD = "htnggp called ", "It was working on "


@dataclass(frozen=True, slots=True, order=True)
class Position:
    """A place in a file, counted from 1, with the text of its line."""

    file: str
    line: int
    column: int
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """What is wrong, what to do about it, and where."""

    cause: str
    cure: str = ""
    position: Position | None = None
    is_warning: bool = False

    def __str__(self) -> str:
        cause = f"warning: {self.cause}" if self.is_warning else self.cause
        if self.position is None:
            return f"{cause}; {self.cure}" if self.cure else cause
        # A sheet sent by a game manager is one long line: show the part that matters.
        column = self.position.column - 1
        skipped = max(0, column - _EXCERPT_WIDTH // 2)
        excerpt = self.position.text[skipped : skipped + _EXCERPT_WIDTH].rstrip()
        excerpt = "".join(letter if letter.isprintable() else " " for letter in excerpt)
        caret = f"{' ' * (column - skipped)}^ {self.cure}".rstrip()
        return f"{self.position}: {cause}\n{excerpt}\n{caret}"


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    """The cure for a name that may be misspelled."""
    similar = get_close_matches(name, list(known), n=1)
    return f"did you mean `{similar[0]}`?" if similar else otherwise


def note_function(error: Exception, function: str) -> None:
    """Say which of a caller's functions raised an error. Its type and its traceback stay."""
    error.add_note(f"{_IN_FUNCTION}{function}.")


def note_method(error: Exception, method: str | None, task: str) -> None:
    """Say where the planner was, if the error is from a caller's function and does not yet say."""
    if getattr(error, "__notes__", [""])[-1].startswith(_IN_FUNCTION):
        place = f"the method `{method}` of the task {task}" if method else "the problem's own tasks"
        error.add_note(f"{_IN_METHOD}{place}.")


class Error(Exception):
    """The base of every error of ours."""


class InputError(Error):
    """A file, term or argument that cannot be used. `diagnostics` lists each fault."""

    def __init__(
        self, cause: str | Sequence[Diagnostic], cure: str = "", position: Position | None = None
    ) -> None:
        faults = [Diagnostic(cause, cure, position)] if isinstance(cause, str) else cause
        self.diagnostics = tuple(faults)
        super().__init__("\n".join(map(str, self.diagnostics)))


class IllegalMoveError(Error):
    """A move that the rules do not allow in the state where it was played."""


class InvalidPlanError(Error):
    """A plan whose moves, tree, constraints or claimed score do not hold."""


class NoPlanError(Error):
    """An agent that must act has found no plan."""


class MissingExtraError(Error, ImportError):
    """An optional library is not installed. The message has the command that installs it."""


def missing_extra(library: str, extra: str) -> MissingExtraError:
    cure = f"in htnggp's folder, run pip install '.[{extra}]'"
    return MissingExtraError(f"{library} is not installed: {cure}")


class LimitError(Error):
    """Work that ran out of time, states or memory, or was cancelled."""
