"""Domains and problems. A domain is checked when it is built."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, model_validator

from htnggp.errors import InputError
from htnggp.model.stored import Stored
from htnggp.model.tasks import (
    After,
    Condition,
    Constraint,
    Method,
    Name,
    Operator,
    Predicate,
    Sentences,
    Task,
    TypedNames,
)
from htnggp.model.validation import Vocabulary, check_network, refuse

ROOT = "root"


class Domain(Stored):
    """Operators and methods. Tasks and predicates need declaring only to give them types.

    `types` maps each type to its parent, and `constants` maps each object to its type. Under
    HDDL's `semantics`, other tasks may act between a method's precondition and its first action,
    and methods may share a name.
    """

    format: Literal["htnggp-domain"] = "htnggp-domain"
    version: Literal[1, 2] = 1
    name: Name = "domain"
    description: str | None = None
    semantics: Literal["hddl"] | None = None
    types: TypedNames = Field(default_factory=dict)
    constants: TypedNames = Field(default_factory=dict)
    predicates: tuple[Predicate, ...] = ()
    tasks: tuple[Task, ...] = ()
    operators: tuple[Operator, ...] = ()
    methods: tuple[Method, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._vocabulary()
        if self.semantics:
            vars(self)["version"] = 2
        return self

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self)


class Problem(Stored):
    """The facts that hold at the start, the tasks to do, and a goal that must hold at the end.

    `tasks`, `constraints` and `ordered` form a network, as in a `Method`. Variables in it must be
    `parameters`. In a domain with no types, `objects` need not be listed.
    """

    format: Literal["htnggp-problem"] = "htnggp-problem"
    version: Literal[1] = 1
    name: Name = "problem"
    objects: TypedNames = Field(default_factory=dict)
    state: Sentences = ()
    parameters: TypedNames = Field(default_factory=dict)
    tasks: Sentences = ()
    constraints: tuple[Constraint, ...] = ()
    ordered: bool | None = None
    goal: Condition | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse(check_network(("problem", 0), "the problem", self._as_method()))
        return self

    def _is_classical(self) -> bool:
        """Whether it has a goal and no task network, so that any actions may reach the goal."""
        return self.goal is not None and not self.tasks and not self.constraints

    def _starting_from(self, state: Iterable[str]) -> Problem:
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
