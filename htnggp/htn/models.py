"""Tasks, operators, methods and task networks (Ghallab, Nau and Traverso 2004, section 11.5).

Tasks and conditions are KIF text, such as `"(on ?x table)"`. A constraint names subtasks by their
index in a network, and by their id in a plan tree.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError

from htnggp.errors import Diagnostic, InputError
from htnggp.logic.terms import format_term, parse_term

_FAULTS_SHOWN = 5


class Frozen(BaseModel):
    """An immutable model that refuses unknown fields, and raises `InputError` for bad ones."""

    # Schemas are built on first use, so that importing costs little.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise describe_faults(type(self).__name__, error) from None

    # Pydantic may then validate nested models itself, and report the whole path to a fault.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]


def describe_faults(subject: str, error: ValidationError) -> InputError:
    faults = []
    for fault in error.errors(include_url=False)[:_FAULTS_SHOWN]:
        place = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]
        )
        cause = fault["msg"].removeprefix("Value error, ")
        faults.append(
            Diagnostic(
                f"{subject}: {place.lstrip('.')}: {cause}" if place else f"{subject}: {cause}"
            )
        )
    return InputError(faults)


def _kif(value: object) -> object:
    """Text in its standard spacing. A tuple such as `("on", "a", "b")` is written out first."""
    if isinstance(value, tuple | list):
        value = f"({' '.join(str(_kif(part)) for part in value)})"
    try:
        return format_term(parse_term(value)) if isinstance(value, str) else value
    except InputError as error:
        raise ValueError(str(error)) from None


Sentence = Annotated[str, BeforeValidator(_kif)]
Condition = Sentence
NodeIds = tuple[NonNegativeInt, ...]


class Precedence(Frozen):
    """The last action of `before` comes before the first action of `after`."""

    kind: Literal["precedence"] = "precedence"
    before: NonNegativeInt
    after: NonNegativeInt


class Before(Frozen):
    """`literal` holds just before the first of `nodes`; with none, at the start of the network."""

    kind: Literal["before"] = "before"
    nodes: NodeIds = ()
    literal: Condition


class After(Frozen):
    """`literal` holds just after the last of `nodes`; with none, at the end of the network."""

    kind: Literal["after"] = "after"
    nodes: NodeIds = ()
    literal: Condition


class Between(Frozen):
    """`literal` holds from just after the last of `start` until just before the first of `end`.

    So `start` precedes `end`. An empty side reaches to that edge of the network.
    """

    kind: Literal["between"] = "between"
    start: NodeIds = ()
    end: NodeIds = ()
    literal: Condition


Constraint = Annotated[Precedence | Before | After | Between, Field(discriminator="kind")]


def nodes_of(constraint: Constraint) -> tuple[int, ...]:
    if isinstance(constraint, Precedence):
        return constraint.before, constraint.after
    return (
        constraint.start + constraint.end if isinstance(constraint, Between) else constraint.nodes
    )


class Task(Frozen):
    """A compound task that methods can refine. `parameters` maps each variable to its type."""

    name: str
    parameters: dict[str, str] = {}


class Operator(Frozen):
    """A primitive task: when it applies, and what it changes."""

    name: str
    parameters: dict[str, str] = {}
    precondition: Condition = "and"
    effect: Condition = "and"


class TaskNetwork(Frozen):
    """Subtasks and the constraints on them. `ordered` adds a precedence from each to the next."""

    subtasks: tuple[Sentence, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    ordered: bool = True


class Method(TaskNetwork):
    """One way to refine `task` into a network."""

    name: str
    task: Sentence
