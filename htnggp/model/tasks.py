"""Tasks, operators, methods and task networks (Ghallab, Nau and Traverso 2004, section 11.5).

Tasks and conditions are KIF text, such as `"(on ?x table)"`. A constraint names subtasks by their
index in a network, and by their id in a plan tree.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any, Literal, Never, Self, TypeAlias

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PlainSerializer,
    ValidationError,
)

from htnggp.errors import Diagnostic, InputError
from htnggp.logic.clauses import join
from htnggp.logic.formulas import typed_list
from htnggp.logic.terms import format_term, parse_term, parse_terms

_FAULTS_SHOWN = 5
_STANDARD = re.compile(r"[^\s()]+|\([^\s()]+( [^\s()]+)+\)")  # a flat term needs no parsing


class Frozen(BaseModel):
    """An immutable model that refuses unknown fields, and raises `InputError` for bad ones.

    As in a named tuple, a method with a leading `_` is for all of htnggp, but not for users.
    """

    # Schemas are built on first use, so that importing costs little.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __init__(self, /, *unnamed: Never, **fields: Any) -> None:
        if unnamed:
            cure = f"they are: {', '.join(type(self).model_fields)}"
            raise InputError(f"{type(self).__name__} takes its fields by name", cure)
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise describe_faults(type(self).__name__, error) from None

    # Pydantic may then validate nested models itself, and report the whole path to a fault.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy that, unlike Pydantic's own, forgets what was worked out from the old fields."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in vars(self).keys() - _defaults(type(self))[1]:
            del vars(copy)[cached]
        return copy

    def __getstate__(self) -> dict[Any, Any]:
        """A pickle has the fields, and not what was worked out from them."""
        state, names = super().__getstate__(), _defaults(type(self))[1]
        return {**state, "__dict__": {k: v for k, v in state["__dict__"].items() if k in names}}

    @classmethod
    def _trusted(cls, **fields: Any) -> Self:
        """A model from our own values, unchecked and lean, since a long plan has millions."""
        defaults, names = _defaults(cls)
        model = object.__new__(cls)
        _set_values(model, defaults | fields)
        _set_given(model, names)
        _set_extra(model, None)
        _set_private(model, None)
        return model


_set_values, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in (
        "__dict__",
        "__pydantic_fields_set__",
        "__pydantic_extra__",
        "__pydantic_private__",
    )
)


@cache
def _defaults(model: type[Frozen]) -> tuple[dict[str, Any], set[str]]:
    fields = model.model_fields
    return {name: field.default for name, field in fields.items()}, set(fields)


def describe_faults(subject: str, error: ValidationError) -> InputError:
    faults = []
    for fault in error.errors(include_url=False)[:_FAULTS_SHOWN]:
        steps = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        place = "".join(steps).lstrip(".")
        cause = fault["msg"].removeprefix("Value error, ")
        cause = "there is no such field" if fault["type"] == "extra_forbidden" else cause
        faults.append(Diagnostic(": ".join(filter(None, [subject, place, cause]))))
    return InputError(faults)


@contextmanager
def _as_value_error() -> Iterator[None]:
    """Pydantic adds the field's name to a `ValueError`."""
    try:
        yield
    except InputError as error:
        raise ValueError(str(error)) from None


def _sentence(value: object) -> object:
    """Text in its standard spacing. A tuple such as `("on", "a", "b")` is written out first."""
    if isinstance(value, tuple | list):
        value = f"({' '.join(_argument(part) for part in value)})"
    if not isinstance(value, str) or _STANDARD.fullmatch(value):
        return value
    with _as_value_error():
        return format_term(parse_term(value))


def _argument(value: object) -> str:
    """A tuple of numbers is a point, such as `3,4`."""
    if isinstance(value, tuple) and value[1:] and all(isinstance(one, Real) for one in value):
        return ",".join(map(str, value))
    return str(_sentence(value))


def _condition(value: object) -> object:
    """A list, or text with several terms, is their conjunction."""
    if isinstance(value, list):
        value = " ".join(str(_sentence(part)) for part in value)
    if not isinstance(value, str) or _STANDARD.fullmatch(value):
        return _sentence(value)
    with _as_value_error():
        return format_term(join("and", parse_terms(value)))


def _expression(value: object) -> object:
    return (
        str(value) if isinstance(value, Real) and not isinstance(value, bool) else _sentence(value)
    )


def _sentences(value: object) -> object:
    """One text may hold them all. A set is put in order."""
    if isinstance(value, str):
        with _as_value_error():
            return [format_term(term) for term in parse_terms(value)]
    return sorted(value, key=str) if isinstance(value, Set) else value


def _typed_names(value: object) -> object:
    """A typed list, as in PDDL: `"?from ?to - place ?truck"`."""
    if isinstance(value, tuple | list):
        value = " ".join(map(str, value))
    if not isinstance(value, str):
        return value
    with _as_value_error():
        return typed_list(parse_terms(value))


def _listed(types: dict[str, str]) -> list[str]:
    return [f"{name} - {kind}" for name, kind in types.items()]


Sentence = Annotated[str, BeforeValidator(_sentence)]
Sentences = Annotated[
    tuple[Sentence, ...], BeforeValidator(_sentences, json_schema_input_type=str | list[str])
]
Condition = Annotated[str, BeforeValidator(_condition, json_schema_input_type=str | list[str])]
Expression = Annotated[str, BeforeValidator(_expression, json_schema_input_type=str | float)]
TypedNames = Annotated[
    dict[str, str],
    BeforeValidator(_typed_names, json_schema_input_type=str | list[str] | dict[str, str]),
]
# Their order matters, and JSON tools may sort an object's keys. So files hold them as a list.
Parameters = Annotated[TypedNames, PlainSerializer(_listed, when_used="json")]
Name = Annotated[str, Field(pattern=r"^[^\s()?][^\s()]*$")]
NodeIds = tuple[NonNegativeInt, ...]

# What callers may write for those fields. Type checkers read them in each model's `__init__`.
GivenTerm: TypeAlias = str | Sequence[object]
GivenTerms: TypeAlias = str | Iterable[GivenTerm]
GivenNames: TypeAlias = str | Sequence[str] | Mapping[str, str]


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

    if TYPE_CHECKING:

        def __init__(self, *, nodes: Sequence[int] = (), literal: GivenTerm) -> None: ...


class After(Frozen):
    """`literal` holds just after the last of `nodes`; with none, at the end of the network."""

    kind: Literal["after"] = "after"
    nodes: NodeIds = ()
    literal: Condition

    if TYPE_CHECKING:

        def __init__(self, *, nodes: Sequence[int] = (), literal: GivenTerm) -> None: ...


class Between(Frozen):
    """`literal` holds from just after the last of `start` until just before the first of `end`.

    So `start` precedes `end`. An empty side reaches to that edge of the network.
    """

    kind: Literal["between"] = "between"
    start: NodeIds = ()
    end: NodeIds = ()
    literal: Condition

    if TYPE_CHECKING:

        def __init__(
            self, *, start: Sequence[int] = (), end: Sequence[int] = (), literal: GivenTerm
        ) -> None: ...


Constraint = Annotated[Precedence | Before | After | Between, Field(discriminator="kind")]


def nodes_of(constraint: Constraint) -> tuple[int, ...]:
    if isinstance(constraint, Precedence):
        return constraint.before, constraint.after
    if isinstance(constraint, Between):
        return constraint.start + constraint.end
    return constraint.nodes


class Task(Frozen):
    """A compound task, which methods refine. `parameters` maps each variable to its type."""

    name: Name
    parameters: Parameters = Field(default_factory=dict)

    if TYPE_CHECKING:

        def __init__(self, *, name: str, parameters: GivenNames = ()) -> None: ...


class Predicate(Frozen):
    """A kind of fact. `parameters` maps each variable to its type."""

    name: Name
    parameters: Parameters = Field(default_factory=dict)

    if TYPE_CHECKING:

        def __init__(self, *, name: str, parameters: GivenNames = ()) -> None: ...


class Function(Frozen):
    """A number in the state. It has a value for each choice of objects for its `parameters`."""

    name: Name
    parameters: Parameters = Field(default_factory=dict)

    if TYPE_CHECKING:

        def __init__(self, *, name: str, parameters: GivenNames = ()) -> None: ...


class Operator(Frozen):
    """A primitive task: when it applies, and what it changes. An addition beats a deletion.

    `cost` is what it adds to `total-cost`. If it `senses`, an `Actor` plans no further than to it.
    """

    name: Name
    parameters: Parameters = Field(default_factory=dict)
    precondition: Condition | None = None
    effect: Condition | None = None
    cost: Expression | None = None
    senses: bool | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            name: str,
            parameters: GivenNames = (),
            precondition: GivenTerm | None = None,
            effect: GivenTerm | None = None,
            cost: GivenTerm | float | None = None,
            senses: bool | None = None,
        ) -> None: ...

    def _whole_effect(self) -> str | None:
        """The effect, with the cost as a part of it."""
        if self.cost is None:
            return self.effect
        return f"(and {self.effect or ''} (increase total-cost {self.cost}))"


class TaskNetwork(Frozen):
    """Subtasks, and constraints that name them by their index from 0.

    If `ordered`, each subtask precedes the next. That is the default with no `Precedence`.
    """

    subtasks: Sentences = ()
    constraints: tuple[Constraint, ...] = ()
    ordered: bool | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            subtasks: GivenTerms = (),
            constraints: Iterable[Constraint] = (),
            ordered: bool | None = None,
        ) -> None: ...

    def orderings(self) -> list[tuple[int, int]]:
        given = [(c.before, c.after) for c in self.constraints if isinstance(c, Precedence)]
        is_chain = not given if self.ordered is None else self.ordered
        chain = pairwise(range(len(self.subtasks) if is_chain else 0))
        return list(dict.fromkeys([*chain, *given]))


class Method(TaskNetwork):
    """One way to refine `task` into a network, where `precondition` holds just before it.

    A variable must be in the task, in a positive literal of the precondition, or in `parameters`.
    """

    name: Name
    task: Sentence
    parameters: Parameters = Field(default_factory=dict)
    precondition: Condition | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            name: str,
            task: GivenTerm,
            parameters: GivenNames = (),
            precondition: GivenTerm | None = None,
            subtasks: GivenTerms = (),
            constraints: Iterable[Constraint] = (),
            ordered: bool | None = None,
        ) -> None: ...
