"""How a plan's strategy came from another game, as a plan file records it."""

from __future__ import annotations

from typing import Literal

from htnggp.model.tasks import Frozen


class Correspondence(Frozen):
    """`support` lists the types of the statements that match. `a ~ b` is a match by ascension."""

    source: str
    target: str
    by: Literal["identity", "minimal ascension", "metamapping"]
    support: tuple[str, ...]


class Borrowing(Frozen):
    """A step of the source's strategy. With no `target`, it was dropped."""

    source: str
    target: str | None = None
    repeats: bool = False


class Analogy(Frozen):
    """`inferences` are what the source leads one to expect, but the target has not shown."""

    source: str
    similarity: float
    correspondences: tuple[Correspondence, ...] = ()
    inferences: tuple[str, ...] = ()
    steps: tuple[Borrowing, ...] = ()
