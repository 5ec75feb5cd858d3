"""Run-length text, as Sokoban boards and solutions use it: `3#` is `###`, `2(ul)` is `ulul`."""

from __future__ import annotations

from collections.abc import Iterable

from htnggp.errors import InputError
from htnggp.files import Source

Mark = tuple[str, int]  # a character, and its offset in the source


def expand(source: Source, marks: Iterable[Mark], limit: int) -> list[Mark]:
    """The marks with every run written out. More than `limit` are refused before they are made."""

    def fault(offset: int, cause: str, cure: str) -> InputError:
        return InputError(cause, cure, source.position(offset))

    written: list[Mark] = []
    groups: list[tuple[int, int, int]] = []  # of each open bracket: its start, count and offset
    count: int | None = None
    counted_at = 0
    for letter, offset in marks:
        if count is None:
            counted_at = offset
        if letter in "0123456789":
            count = min(10 * (count or 0) + int(letter), limit + 1)
            continue
        if count == 0:
            raise fault(counted_at, "a run length is 0", "use 1 or more")
        if letter == "(":
            groups.append((len(written), count or 1, counted_at))
            count = None
            continue
        if letter != ")":
            start, times = len(written), count or 1
            written.append((letter, offset))
        elif count is not None:
            break
        elif groups:
            start, times, counted_at = groups.pop()
        else:
            raise fault(offset, "this `)` closes nothing", "remove it, or add a `(`")
        if start + (len(written) - start) * times > limit:
            cause = "this run length is too large" if times > 1 else "the text is too long"
            raise fault(counted_at, cause, f"at most {limit:,} characters are written out")
        if times > 1:
            written += written[start:] * (times - 1)
        count = None
    if count is not None:
        raise fault(counted_at, "a run length has nothing to repeat", "put it before a character")
    if groups:
        raise fault(groups[-1][2], "this `(` is never closed", "add a `)`")
    return written
