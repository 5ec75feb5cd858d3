"""Lifted terms: matching them to ground ones, and comparing them up to their variables' names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from typing import TypeAlias

from htnggp.logic.clauses import CONNECTIVES, join
from htnggp.logic.terms import (
    Substitution,
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    map_symbols,
    name_of,
    substitute,
    variables,
)

Values: TypeAlias = dict[str, Term]


def match(pattern: Term, term: Term, known: Substitution | None = None) -> Values | None:
    """The values that turn the pattern into the term and agree with `known`, or None."""
    values, pending = dict(known or {}), [(pattern, term)]
    while pending:
        left, right = pending.pop()
        if is_variable(left):
            if values.setdefault(name_of(left), right) != right:
                return None
        elif isinstance(left, str) or isinstance(right, str) or len(left) != len(right):
            if left != right:
                return None
        else:
            pending += zip(left, right, strict=True)
    return values


def lifted(formula: Term, names: Iterable[str]) -> tuple[Term, Values]:
    """The formula with a variable of its own for each argument, and the variables' values."""
    values: Values = {}
    fresh = iter(names)

    def variable_for(value: Term) -> Term:
        if is_variable(value):
            return value
        values[name := next(fresh)] = value
        return name

    def lift(part: Term) -> Term:
        name = name_of(part)
        if name == "exists":
            return name, part[1], lift(part[2])
        is_formula = name in CONNECTIVES or name == "true"
        return compound(name, *map(lift if is_formula else variable_for, arguments(part)))

    return lift(formula), values


def numbered(stem: str) -> Iterable[str]:
    return (f"{stem}{number}" for number in count(1))


def standard_form(ordered: Sequence[Term], unordered: Iterable[Term]) -> tuple[Term, Values]:
    """One term for all variants of a rule with this head and body, and the renaming to it."""
    names: Values = {}

    def blind(term: Term) -> tuple[int, str]:
        form = map_symbols(term, lambda s: str(names.get(s, "?")) if is_variable(s) else s)
        return sum(name not in names for name in variables(term)), format_term(form)

    parts, waiting = list(ordered), list(dict.fromkeys(unordered))
    while True:
        for name in variables(*parts):
            names.setdefault(name, f"?{len(names)}")
        if not waiting:
            return substitute(("form", *parts), names), names
        parts.append(min(waiting, key=blind))
        waiting.remove(parts[-1])


def words_of(formula: Term) -> str:
    """A formula's predicates, joined as a name: `on`, or `not-covered`."""
    name = name_of(formula)
    if name in ("true", "exists"):
        return words_of(formula[-1])
    if name in CONNECTIVES:
        return "-".join([name, *map(words_of, arguments(formula))])
    return name.lstrip("?")


def free_variables(*formulas: Term) -> list[str]:
    """The variables that no `exists` declares. Those have names of their own."""
    hidden: set[str] = set()
    pending = list(formulas)
    while pending:
        formula = pending.pop()
        if name_of(formula) == "exists":
            hidden.update(variables(formula[1]))
        if name_of(formula) in ("and", "or", "not", "exists"):
            pending += formula[2:] if name_of(formula) == "exists" else arguments(formula)
    return [name for name in variables(*formulas) if name not in hidden]


def canonical(term: Term) -> Term:
    """The same for all terms that differ only in the names of their variables."""
    return substitute(term, {name: f"?{number}" for number, name in enumerate(variables(term))})


def existential(literals: Sequence[Term], outer: Sequence[str]) -> Term:
    own = tuple(name for name in free_variables(*literals) if name not in outer)
    return ("exists", own, join("and", literals)) if own else join("and", literals)


def independent_groups(body: Sequence[Term], values: Values) -> list[list[Term]]:
    """The literals, in groups that share no unbound variable."""
    groups: list[list[Term]] = []
    for literal in body:
        own = set(free_variables(literal)).difference(values)
        linked = [group for group in groups if not own.isdisjoint(variables(*group))] if own else []
        groups = [group for group in groups if group not in linked] if linked else groups
        groups.append([*(part for group in linked for part in group), literal])
    return groups


def parametrised(formula: Term) -> tuple[Term, Values]:
    """The formula with a new variable for each object that it names, and their values."""
    values: Values = {}

    def lift(term: Term, is_argument: bool) -> Term:
        if isinstance(term, str):
            if not is_argument or is_variable(term):
                return term
            values[name := f"?object {len(values)}"] = term
            return name
        if name_of(term) == "exists":
            return term[0], term[1], lift(term[2], False)
        has_objects = name_of(term) not in (*CONNECTIVES, "true")
        return term[0], *(lift(part, has_objects) for part in arguments(term))

    return lift(formula, False), values
