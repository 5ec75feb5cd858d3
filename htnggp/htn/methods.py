"""The one interpreter of methods, for a domain's and for a library's alike.

A method is bound in stages. In each, a join extends the values so far, and every solution that
differs in a value that matters gives one instance. Only the join belongs to the world.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from htnggp.htn.derivations import MethodInstance
from htnggp.logic.terms import Term, format_term
from htnggp.model.schemas import Schema
from htnggp.model.tasks import Before


class Stage(NamedTuple):
    """`subtasks` grounds those that are bound by now. Only the `relevant` values matter later."""

    join: Callable[[Any, Any], Iterable[Any]]  # of a state and the values so far
    subtasks: Callable[[Any], Sequence[Any]]
    relevant: Sequence[Any] | None  # None if all of them do


@dataclass(slots=True, eq=False, kw_only=True)
class Instance(MethodInstance):
    """A method with the `values` that it has after one `stage`."""

    source: CompiledMethod
    values: Any
    stage: int

    def extensions(self, state: Any) -> Iterator[Instance]:
        return self.source.instances(state, self.values, self.stage + 1)

    def details(self) -> dict[str, Any]:
        bindings, precondition = self.source.described(self.values)
        details: dict[str, Any] = {"bindings": bindings or None}
        if precondition != "and":
            details["constraints"] = (Before._trusted(literal=format_term(precondition)),)
        return details


class CompiledMethod:
    """A subclass compiles the `stages` for the states of its own world."""

    instance_type = Instance
    schema: Schema
    stages: list[Stage]

    def literals(self, values: Any) -> Sequence[Any]:
        """The ground literal of each constraint."""
        raise NotImplementedError

    def described(self, values: Any) -> tuple[dict[str, str], Term]:
        """The bindings and the precondition, as a tree shows them."""
        raise NotImplementedError

    def resume(self, state: Any) -> None:
        """Called before a join goes on, since other states were visited while it waited."""

    def instances(self, state: Any, given: Any, stage: int = 0) -> Generator[Instance, Any, None]:
        schema, (join, subtasks, relevant) = self.schema, self.stages[stage]
        seen = set()
        self.resume(state)
        for values in join(state, given):
            if relevant is not None:
                key = tuple([values[one] for one in relevant])
                if key in seen:
                    continue
                seen.add(key)
            yield self.instance_type(
                schema.name,
                schema.shape,
                subtasks(values),
                self.literals(values) if schema.literals else (),
                listed=schema.listed,
                source=self,
                values=values,
                stage=stage,
            )
            self.resume(state)
