"""A strategy: what a won level teaches in a form that another game can be matched with."""

from __future__ import annotations

from typing import Self

from pydantic import NonNegativeInt, model_validator

from htnggp.model.statements import Statement
from htnggp.model.tasks import Frozen

_OF_A_THING = ("resource", "wanted", "vital", "deadly", "blocking", "harmful")
_ARITIES = {
    **dict.fromkeys([*_OF_A_THING, "walks-onto", "takes"], 1),
    **dict.fromkeys(["acquires", "stocks-up", "gives-up", "wields", "consumes", "ranks"], 2),
    **dict.fromkeys(["removes", "disarms", "weakens", "restores", "drains"], 2),
}


def is_about_deed(statement: Statement) -> bool:
    return statement.type not in _OF_A_THING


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
        for one in self.statements:
            if one.type not in _ARITIES:
                raise ValueError(f"`{one.type}` is none of the types {', '.join(_ARITIES)}")
            if len(one.about) != (arity := _ARITIES[one.type]):
                raise ValueError(f"`{one.type}` takes {arity} in `about`, not {len(one.about)}")
        if not self.steps:
            raise ValueError("a strategy needs a step")
        deeds = {one.about[0] for one in self.statements if is_about_deed(one)}
        for step in self.steps:
            if step.deed not in deeds:
                raise ValueError(f"no statement says that the step `{step.deed}` is a deed")
        return self
