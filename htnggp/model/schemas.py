"""Methods as terms, with their subtasks in an order that the constraints allow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from htnggp.errors import InputError
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import normal_form, of_type, of_types, read_formula
from htnggp.logic.terms import Term, arguments, format_term, is_variable, name_of, parse_term
from htnggp.model.networks import bound_variables, execution_order
from htnggp.model.shapes import Shape, Span
from htnggp.model.tasks import After, Before, Between, Constraint, Method, Task


@dataclass(frozen=True, eq=False)
class Schema:
    """A method, parsed. `conditions` must hold at its start: they are normal, and include types."""

    name: str
    head: Term
    types: Mapping[str, str]
    precondition: Term
    conditions: tuple[Term, ...]
    subtasks: tuple[Term, ...]
    shape: Shape
    literals: tuple[Term, ...]
    listed: Sequence[int]

    @classmethod
    def of(cls, method: Method, task: Task | None) -> Schema:
        head, types = parse_term(method.task), bound_variables(method)
        precondition = read_formula(method.precondition)
        sorts = of_types(types)
        declared = zip(arguments(head), task.parameters.values() if task else (), strict=False)
        sorts += [of_type(name_of(term), kind) for term, kind in declared if is_variable(term)]
        order = execution_order(method)
        rank = {index: position for position, index in enumerate(order)}
        spans = list(spans_of(method.constraints, rank))
        orderings = [(rank[before], rank[after]) for before, after in method.orderings()]
        return cls(
            name=method.name,
            head=head,
            types=types,
            precondition=precondition,
            conditions=tuple(dict.fromkeys([*sorts, *parts_of("and", normal_form(precondition))])),
            subtasks=tuple(parse_term(method.subtasks[index]) for index in order),
            listed=order,
            shape=Shape(len(order), orderings, [span for span, _ in spans]),
            literals=tuple(parse_term(literal) for _, literal in spans),
        )

    def literals_by_gap(self, language: str) -> dict[int, list[Term]]:
        """In a total order, the literals that must hold after so many subtasks.

        That is all that `language` can say, so a constraint on several states is refused.
        """
        gaps: dict[int, list[Term]] = {}
        for span, literal in zip(self.shape.spans, self.literals, strict=True):
            covered = span.gaps(self.shape.size)
            if len(covered) != 1:
                raise InputError(
                    f"{language} cannot express the between-constraint {format_term(literal)} of "
                    f"`{self.name}`, which spans other subtasks",
                    "remove it, or make it a precondition of the actions that could break it",
                )
            gaps.setdefault(covered[0], []).append(literal)
        return gaps


def spans_of(
    constraints: Sequence[Constraint], rank: Mapping[int, int]
) -> Iterator[tuple[Span, str]]:
    """The constraints on states, over the ranks of their nodes. Unranked nodes are dropped."""

    def ranks(nodes: Sequence[int]) -> tuple[int, ...]:
        return tuple(rank[node] for node in nodes if node in rank)

    for constraint in constraints:
        match constraint:
            case Before(nodes=nodes, literal=literal):
                yield Span("before", (), ranks(nodes)), literal
            case After(nodes=nodes, literal=literal):
                yield Span("after", ranks(nodes)), literal
            case Between(start=start, end=end, literal=literal):
                yield Span("between", ranks(start), ranks(end)), literal
