"""Learned operators as a library stores them, with their evidence."""

from __future__ import annotations

from htnggp.model.tasks import Frozen, Operator, Sentence


class Evidence(Frozen):
    """How often it was tried, and how often a belief about it was wrong.

    `needed` lists the preconditions that a near miss showed to matter; the others were never seen
    to be false alone.
    """

    experiments: int
    counterexamples: int = 0
    needed: tuple[str, ...] = ()


class LearnedOperator(Operator):
    """`move` is legal where the precondition holds.

    With no move, it is an event: it just happens.
    """

    move: Sentence | None = None
    evidence: Evidence
