"""Domains and problems. A domain is checked when it is built."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from htnggp.errors import InputError
from htnggp.logic.terms import parse_term
from htnggp.model.faults import refuse
from htnggp.model.networks import check_network
from htnggp.model.numerics import is_value
from htnggp.model.stored import Stored
from htnggp.model.tasks import (
    After,
    Condition,
    Constraint,
    Expression,
    Function,
    GivenNames,
    GivenTerm,
    GivenTerms,
    Method,
    Name,
    Operator,
    Predicate,
    Sentences,
    Task,
    TypedNames,
)
from htnggp.model.validation import Vocabulary

ROOT = "root"


def _by_name(value: Any) -> Any:
    """A list of functions is known by their own names."""
    if not isinstance(value, list | tuple):
        return value
    names = [getattr(function, "__name__", "<") for function in value]
    if any(name.startswith("<") for name in names):
        raise ValueError("give functions that have names, or a dict from names to functions")
    return dict(zip(names, value, strict=True))


Callbacks = Annotated[dict[Name, Callable[..., Any]], BeforeValidator(_by_name)]


class Domain(Stored):
    """Operators and methods. Tasks and predicates need declaring only to give them types.

    `types` maps each type to its parent, and `constants` maps each object to its type. Under
    HDDL's `semantics`, other tasks may act between a method's precondition and its first action,
    and methods may share a name. `callbacks` are Python functions that its formulas call by name.
    """

    format: Literal["htnggp-domain"] = "htnggp-domain"
    version: Literal[1, 2] = 1
    name: Name = "domain"
    description: str | None = None
    semantics: Literal["hddl"] | None = None
    types: TypedNames = Field(default_factory=dict)
    constants: TypedNames = Field(default_factory=dict)
    predicates: tuple[Predicate, ...] = ()
    functions: tuple[Function, ...] | None = None
    tasks: tuple[Task, ...] = ()
    operators: tuple[Operator, ...] = ()
    methods: tuple[Method, ...] = ()
    callbacks: SkipJsonSchema[Callbacks | None] = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            name: str = "domain",
            description: str | None = None,
            semantics: Literal["hddl"] | None = None,
            types: GivenNames = (),
            constants: GivenNames = (),
            predicates: Iterable[Predicate] = (),
            functions: Iterable[Function] | None = None,
            tasks: Iterable[Task] = (),
            operators: Iterable[Operator] = (),
            methods: Iterable[Method] = (),
            callbacks: Iterable[Callable[..., Any]]
            | Mapping[str, Callable[..., Any]]
            | None = None,
        ) -> None: ...

    @model_validator(mode="after")
    def _check(self) -> Self:
        senses = any(one.senses is not None for one in self.operators)
        if self._vocabulary().numerics.is_used or self.semantics or senses:
            vars(self)["version"] = 2
        return self

    @cached_property
    def _memo(self) -> dict[object, Any]:
        """What was worked out from this domain alone, so that its next problem need not."""
        return {}

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self)

    def _refuse_callbacks(self, language: str) -> None:
        if self.callbacks:
            cause = f"{language} cannot hold Python functions, such as `{min(self.callbacks)}`"
            raise InputError(cause, "keep this domain in Python; its plans can still be saved")

    def to_json(self) -> str:
        self._refuse_callbacks("JSON")
        return super().to_json()


class Problem(Stored):
    """The facts that hold at the start, the tasks to do, and a goal that must hold at the end.

    `tasks`, `constraints` and `ordered` form a network, as in a `Method`. Variables in it must be
    `parameters`. In a domain with no types, `objects` need not be listed. A cheapest plan is one
    that leaves the least `metric`, which by default is `total-cost`.
    """

    format: Literal["htnggp-problem"] = "htnggp-problem"
    version: Literal[1, 2] = 1
    name: Name = "problem"
    objects: TypedNames = Field(default_factory=dict)
    state: Sentences = ()
    parameters: TypedNames = Field(default_factory=dict)
    tasks: Sentences = ()
    constraints: tuple[Constraint, ...] = ()
    ordered: bool | None = None
    goal: Condition | None = None
    metric: Expression | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            name: str = "problem",
            objects: GivenNames = (),
            state: GivenTerms = (),
            parameters: GivenNames = (),
            tasks: GivenTerms = (),
            constraints: Iterable[Constraint] = (),
            ordered: bool | None = None,
            goal: GivenTerm | None = None,
            metric: GivenTerm | None = None,
        ) -> None: ...

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse(check_network(("problem", 0), "the problem", self._as_method()))
        values = (parse_term(fact) for fact in self.state if fact.startswith("(= "))
        if self.metric or any(map(is_value, values)):
            vars(self)["version"] = 2
        return self

    def _is_classical(self) -> bool:
        """Whether it has a goal and no task network, so that any actions may reach the goal."""
        return self.goal is not None and not self.tasks and not self.constraints

    def _starting_from(self, state: GivenTerms) -> Problem:
        """The same problem, where just these facts hold."""
        try:
            return Problem(**{**dict(self), "state": state})
        except InputError as error:
            cause = str(error).removeprefix("Problem: ")
            raise InputError(cause, "a state is a collection of facts") from None

    def _as_method(self) -> Method:
        """The one method of the root task. The goal is its last constraint."""
        goal = () if self.goal is None else (After(literal=self.goal),)
        return Method.model_construct(
            name=ROOT,
            task=ROOT,
            parameters=self.parameters,
            subtasks=self.tasks,
            constraints=(*self.constraints, *goal),
            ordered=self.ordered,
        )
