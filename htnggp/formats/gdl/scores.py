"""What goal values are worth."""

import re
from collections.abc import Iterable

from htnggp.logic.terms import Term

TOP_SCORE = 100

_SCORE = re.compile("0*(100|[0-9]{1,2})")


def score_of(value: Term) -> int | None:
    """The number that a goal value spells, if it is one from 0 to 100."""
    match = _SCORE.fullmatch(value) if isinstance(value, str) else None
    return int(match[1]) if match else None


def best_score(values: Iterable[Term]) -> int:
    """The score for a role's goal values: the highest, or 0 if there is none."""
    return max((score_of(value) or 0 for value in values), default=0)
