"""A strategy: what a won level teaches in a form that another game can be matched with."""

from __future__ import annotations

from typing import Self

from pydantic import NonNegativeInt, model_validator

from htnggp.htn.models import Frozen
from htnggp.learning.report import Statement


class Step(Frozen):
    """Do one of the deeds of a class; if it `repeats`, again for as long as that is possible.

    `trail` lists the squares that the player passed, as ranks along the board's axes.
    """

    deed: str
    repeats: bool = False
    trail: tuple[tuple[NonNegativeInt, ...], ...] = ()


class Strategy(Frozen):
    """The steps that a win needed, and what analysis says of the deeds and things in them."""

    walks: bool
    steps: tuple[Step, ...]
    statements: tuple[Statement, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        known = {name for statement in self.statements for name in statement.about}
        for step in self.steps:
            if step.deed not in known:
                raise ValueError(f"no statement is about the step `{step.deed}`")
        return self
