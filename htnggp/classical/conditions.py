"""Conditions over flat atoms, and the way to and from a library's spelling of them.

An atom is a tuple of strings: its predicate with the arity, such as `on/2`, then objects and
variables. A nested term with no variable counts as one object. Conditions are built from atoms,
`and`, `or`, `=` and `exists`, with `not` only around an atom, an `=` or an `exists`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from htnggp.logic.clauses import negate
from htnggp.logic.formulas import ANY_TYPE, quantified
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    name_of,
    parse_term,
    signature,
    substitute,
    unify,
    variables,
)

Atom: TypeAlias = tuple[str, ...]
Condition: TypeAlias = tuple[Any, ...]
Values: TypeAlias = dict[str, str]

_WRAPPED, _TYPE, _TERM = "true ", "type ", "term "  # no symbol holds a space
_MOST_CASES = 64


class UnsupportedError(Exception):
    """The rules or a method need something that flat atoms cannot say. Its text says what."""


class Rule(NamedTuple):
    """One way in which a view holds."""

    head: Atom
    body: tuple[Condition, ...]


Views: TypeAlias = Mapping[str, Sequence[Rule]]


def is_atom(condition: Condition) -> bool:
    return "/" in condition[0]


def ground(atom: Atom, values: Mapping[str, str]) -> Atom:
    return tuple(map(values.get, atom, atom))


def bound(condition: Condition, values: Mapping[str, Any]) -> Condition:
    found: Any = substitute(condition, values)
    return tuple(found)


def opposite(literal: Condition) -> Condition:
    found: Any = negate(literal)
    return tuple(found)


def atom_of(literal: Condition) -> Atom:
    return tuple(literal[1]) if literal[0] == "not" else literal


def kind_of(literal: Condition) -> str:
    """Its predicate and its sign."""
    return f"not {literal[1][0]}" if literal[0] == "not" else str(literal[0])


def atoms_in(condition: Condition) -> Iterator[Atom]:
    if is_atom(condition):
        yield condition
    elif condition[0] != "=":
        for part in condition[2:] if condition[0] == "exists" else condition[1:]:
            yield from atoms_in(part)


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return tuple(condition[1:]) if condition[0] == "and" else (condition,)


def type_atom(name: str, kind: str) -> Atom:
    return f"{_TYPE}{kind}/1", name


def type_named(predicate: str) -> str | None:
    return predicate[len(_TYPE) : -2] if predicate.startswith(_TYPE) else None


def term_atom(whole: str, term: Term) -> Atom:
    """Says that an object is a nested term with these arguments."""
    name, arity = signature(term)
    return f"{_TERM}{name}/{arity + 1}", whole, *map(_object, arguments(term))


def _object(term: Term) -> str:
    if not isinstance(term, str) and variables(term):
        raise UnsupportedError(f"{format_term(term)} is nested")
    return format_term(term)


def read_atom(term: Term) -> Atom:
    if signature(term) == ("true", 1):
        if variables(term[1]) == [term[1]]:
            raise UnsupportedError("a variable stands for a whole fact")
        predicate, *objects = read_atom(term[1])
        return _WRAPPED + predicate, *objects
    return f"{name_of(term)}/{len(arguments(term))}", *map(_object, arguments(term))


def read_condition(formula: Term, positive: bool = True) -> Condition:
    """A formula as a library or a domain writes it, or else its opposite."""
    name, parts = name_of(formula), arguments(formula)
    if name == "not":
        return read_condition(parts[0], not positive)
    if name == "imply":
        return read_condition(("or", ("not", parts[0]), parts[1]), positive)
    if name in ("and", "or"):
        connective = "and" if (name == "and") == positive else "or"
        read = [read_condition(part, positive) for part in parts]
        flat = [one for part in read for one in (part[1:] if part[0] == connective else [part])]
        return flat[0] if len(flat) == 1 else (connective, *flat)
    found: Condition
    if name in ("forall", "exists"):
        types = quantified(formula)
        body = conjuncts(read_condition(parts[1], name == "exists"))
        found = "exists", tuple(types), ("and", *body, *type_atoms(types, body))
        positive = positive == (name == "exists")
    elif name == "=" and not isinstance(parts[1], str) and variables(parts[1]):
        found = term_atom(_object(parts[0]), parts[1])
    elif name in ("=", "distinct"):
        found, positive = ("=", *map(_object, parts)), positive == (name == "=")
    elif name == "sortof":
        found = type_atom(_object(parts[0]), format_term(parts[2]))
    else:
        found = read_atom(formula)
    return found if positive else ("not", found)


def type_atoms(types: Mapping[str, str], body: Sequence[Condition]) -> list[Atom]:
    """What the types of variables add to a body."""
    named = variables(*filter(is_atom, body))
    return [type_atom(n, kind) for n, kind in types.items() if kind != ANY_TYPE or n not in named]


def written(condition: Condition) -> Term:
    """The condition as a library writes it."""
    head, *parts = condition
    if head == "exists":
        return head, parts[0], written(parts[1])
    if not is_atom(condition):
        return compound(head, *map(parse_term if head == "=" else written, parts))
    objects = [parse_term(part) if part[0] == "(" else part for part in parts]
    if kind := type_named(head):
        return "sortof", objects[0], "-", parse_term(kind)
    name = head.rpartition("/")[0]
    if name.startswith(_TERM):
        return "=", objects[0], compound(name.removeprefix(_TERM), *objects[1:])
    atom = compound(name.removeprefix(_WRAPPED), *objects)
    return ("true", atom) if name.startswith(_WRAPPED) else atom


def text_of(condition: Condition) -> str:
    return format_term(written(condition))


def unfolded(body: Sequence[Condition], views: Views) -> list[tuple[Values, list[Condition]]]:
    """The cases of a conjunction, each with no `or`, `=` or view among its positive parts.

    A case has the values that it gives to the variables of the body.
    """
    cases, numbers = list[tuple[Values, list[Condition]]](), count()
    pending = [({name: name for name in variables(*body)}, list(body))]
    while pending:
        values, parts = pending.pop()
        at = next((n for n, one in enumerate(parts) if _is_folded(one, views)), None)
        if at is None:
            cases.append((values, list(dict.fromkeys(parts))))
            continue
        for unifier, own in reversed(list(_ways(parts[at], views, next(numbers)))):
            renamed = {name: unifier.get(value, value) for name, value in values.items()}
            rest = [bound(one, unifier) for one in (*parts[:at], *own, *parts[at + 1 :])]
            pending.append((renamed, rest))
        if len(cases) + len(pending) > _MOST_CASES:
            raise UnsupportedError("a condition has too many cases")
    return cases


def _is_folded(part: Condition, views: Views) -> bool:
    return part[0] in views or part[0] in ("and", "or", "=", "exists")


def _ways(part: Condition, views: Views, number: int) -> Iterator[tuple[Any, Sequence[Condition]]]:
    def apart(names: Sequence[str]) -> Values:
        return {name: f"{name.partition(' ')[0]} {number}" for name in names}

    if part[0] in ("and", "or"):
        yield from [({}, part[1:])] if part[0] == "and" else (({}, [one]) for one in part[1:])
    elif part[0] == "exists":
        yield {}, [bound(part[2], apart(part[1]))]
    elif part[0] == "=":
        if (unifier := unify(part[1], part[2])) is not None:
            yield unifier, []
    else:
        for head, body in views[part[0]]:
            names = apart(variables(head, *body))
            if (unifier := unify(ground(head, names), part)) is not None:
                yield unifier, [bound(one, names) for one in body]
