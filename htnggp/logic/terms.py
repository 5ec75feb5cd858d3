"""Terms as plain values, with substitution and unification.

A symbol is a string, a variable is a string that starts with `?`, and a compound term is a tuple
`(name, argument, ...)`. Atoms and formulas are terms too, so all of them hash and compare natively.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import count
from typing import TypeAlias

from htnggp.errors import InputError

Term: TypeAlias = "str | tuple[Term, ...]"
Substitution: TypeAlias = Mapping[str, Term]
Signature: TypeAlias = tuple[str, int]

MAX_NESTING = 150  # keeps every walk over a term well inside Python's recursion limit
_TOKEN = re.compile(r"[()]|[^\s()]+")

Facts: TypeAlias = frozenset[Term]


def is_variable(term: Term) -> bool:
    return type(term) is str and term[0] == "?"


def name_of(term: Term) -> str:
    return term if isinstance(term, str) else str(term[0])


def arguments(term: Term) -> tuple[Term, ...]:
    return () if isinstance(term, str) else term[1:]


def signature(term: Term) -> Signature:
    return (term, 0) if isinstance(term, str) else (str(term[0]), len(term) - 1)


def compound(name: str, *parts: Term) -> Term:
    """`(name part ...)`, or the bare name when there are no parts."""
    return (name, *parts) if parts else name


def subterms(term: Term) -> Iterator[Term]:
    """The term, and every argument inside it."""
    yield term
    for argument in arguments(term):
        yield from subterms(argument)


def variables(*terms: Term) -> list[str]:
    """The variables of the terms, each once, in order of appearance."""
    found: dict[str, None] = {}
    pending = list(reversed(terms))
    while pending:
        term = pending.pop()
        if not isinstance(term, str):
            pending.extend(reversed(term))
        elif term[0] == "?":
            found[term] = None
    return list(found)


def substitute(term: Term, substitution: Substitution) -> Term:
    if isinstance(term, str):
        return substitution.get(term, term)
    return tuple([substitute(part, substitution) for part in term])


def map_symbols(term: Term, change: Callable[[str], str]) -> Term:
    if isinstance(term, str):
        return change(term)
    return tuple([map_symbols(part, change) for part in term])


def rename_apart(term: Term) -> Term:
    """The term with variables that no rule can share."""
    return map_symbols(term, lambda symbol: f"{symbol} " if is_variable(symbol) else symbol)


def unused_name(stem: str, taken: Container[object]) -> str:
    """The first of `stem`, `stem-2`, `stem-3` and so on that is not taken."""
    options = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in options if name not in taken)


def unify(left: Term, right: Term) -> dict[str, Term] | None:
    """The most general unifier, or None (Robinson 1965, with the occurs check).

    Of two variables, the one from `left` is bound.
    """
    unifier: dict[str, Term] = {}
    pending = [(left, right)]
    while pending:
        first, second = (substitute(term, unifier) for term in pending.pop())
        if first == second:
            continue
        if is_variable(second) and not is_variable(first):
            first, second = second, first
        if is_variable(first):
            if first in variables(second):
                return None
            binding = {name_of(first): second}
            unifier = {name: substitute(value, binding) for name, value in unifier.items()}
            unifier.update(binding)
        elif isinstance(first, str) or isinstance(second, str) or len(first) != len(second):
            return None
        else:
            pending.extend(zip(first, second, strict=True))
    return unifier


def format_term(term: Term) -> str:
    """The term in KIF."""
    return term if isinstance(term, str) else f"({' '.join(map(format_term, term))})"


def parse_term(text: str) -> Term:
    terms = parse_terms(text)
    if len(terms) != 1:
        raise InputError(f"`{text}` is not one term", "write it as `name` or `(name argument ...)`")
    return terms[0]


def parse_terms(text: str) -> list[Term]:
    """Read KIF terms. `(name)` is the same as `name`."""
    stack: list[list[Term]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            stack.append([])
            if len(stack) > MAX_NESTING:
                raise InputError(f"a term is nested more than {MAX_NESTING} deep")
        elif token != ")":
            stack[-1].append(token)
        elif len(stack) == 1:
            raise InputError(f"`{text}` has a `)` too many")
        elif not (parts := stack.pop()):
            raise InputError(f"`{text}` has empty parentheses")
        else:
            stack[-1].append(parts[0] if len(parts) == 1 else tuple(parts))
    if len(stack) > 1:
        raise InputError(f"`{text}` lacks a `)`")
    return stack[0]
