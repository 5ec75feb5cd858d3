"""Estimates of the distance to a goal, and tests for dead ends, that any search can take."""

from collections.abc import Callable
from typing import Any, TypeAlias

# From a state to an estimate of the moves that are left. It is infinite at a dead end.
Heuristic: TypeAlias = Callable[[Any], float]
