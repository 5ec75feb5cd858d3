"""A strategy: what a won level teaches in a form that another game can be matched with."""

from __future__ import annotations

from typing import Self

from pydantic import Field, NonNegativeInt, model_serializer, model_validator

from htnggp.model.statements import Statement
from htnggp.model.tasks import Frozen

_OF_A_FEATURE = ("resource", "wanted", "vital", "deadly", "blocking", "harmful")
_ARITIES = {
    **dict.fromkeys([*_OF_A_FEATURE, "walks-onto", "takes"], 1),
    **dict.fromkeys(["acquires", "stocks-up", "gives-up", "wields", "consumes", "ranks"], 2),
    **dict.fromkeys(["removes", "disarms", "weakens", "restores", "drains"], 2),
}


def is_about_action(statement: Statement) -> bool:
    return statement.type not in _OF_A_FEATURE


class StrategyStep(Frozen):
    """Do an `action` of a class; if it `repeats`, again for as long as that is possible.

    `route` lists the squares that the agent passed, as ranks along the board's axes.
    """

    action: str = Field(alias="deed")
    repeats: bool = False
    route: tuple[tuple[NonNegativeInt, ...], ...] = Field((), alias="trail")

    @model_serializer
    def _as_stored(self) -> dict[str, object]:
        return {"deed": self.action, "repeats": self.repeats, "trail": self.route}


class Strategy(Frozen):
    """The steps that a win needed, and what analysis says of the actions and features in them."""

    walks: bool
    steps: tuple[StrategyStep, ...]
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
        actions = {one.about[0] for one in self.statements if is_about_action(one)}
        for step in self.steps:
            if step.action not in actions:
                raise ValueError(f"no statement says that the step `{step.action}` is an action")
        return self
