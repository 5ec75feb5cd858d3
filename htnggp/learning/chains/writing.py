"""Writes a learned method as a library stores it, and tells when two are the same."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import inf
from typing import TypeVar

from htnggp.logic.clauses import is_atom, join, parts_of
from htnggp.logic.formulas import ANY_TYPE, KEYWORDS, read_formula
from htnggp.logic.patterns import free_variables, standard_form
from htnggp.logic.terms import Term, format_term, name_of, parse_term, signature, variables
from htnggp.model.tasks import Constraint, Method
from htnggp.refiners.stored_methods import as_move
from htnggp.refiners.tasks import ACHIEVE

_Method = TypeVar("_Method", bound=Method)


def method_of(
    name: str,
    task: Term,
    conditions: Iterable[Term],
    subtasks: Sequence[Term],
    constraints: Sequence[Constraint] = (),
) -> Method:
    """A variable that only a subtask settles, such as where to change vehicles, is a parameter."""
    parts = list(dict.fromkeys(conditions))
    binders = [part for part in parts if is_atom(part) and name_of(part) not in KEYWORDS]
    known = variables(task, *binders)
    free = [one for one in free_variables(*subtasks, *parts) if one not in known]
    return Method(
        name=name,
        task=format_term(task),
        parameters=dict.fromkeys(free, ANY_TYPE),
        precondition=format_term(join("and", parts)) if parts else None,
        subtasks=tuple(map(format_term, subtasks)),
        constraints=tuple(constraints),
    )


def form_of(method: Method) -> Term:
    """The same for methods that differ only in their names and in the order of their conditions."""
    head = [parse_term(text) for text in (method.task, *method.subtasks)]
    return standard_form(head, parts_of("and", read_formula(method.precondition)))[0]


def moves_of(method: Method) -> list[Term]:
    """Its subtasks, but for those that achieve a condition."""
    subtasks = map(parse_term, method.subtasks)
    return [as_move(one) for one in subtasks if signature(one) != ACHIEVE]


def in_order_of_use(methods: Iterable[_Method]) -> list[_Method]:
    """The shorter first. Those that only clear the way, or serve a recursion, come last."""

    def length(method: Method) -> float:
        return (signature(parse_term(method.task)) == ACHIEVE and len(moves_of(method))) or inf

    return sorted(methods, key=length)
