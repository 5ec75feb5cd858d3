"""The language of conditions and effects, which is PDDL's.

A condition is built from atoms, `and`, `or`, `not`, `imply`, `forall`, `exists`, `=` and `sortof`.
An effect is built from atoms, `and`, `not`, `forall` and `when`. With numbers, a leaf may also
be a comparison or an update, whose arguments are nested terms.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from htnggp.errors import InputError
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    parse_term,
)

ANY_TYPE = "object"
QUANTIFIERS = ("forall", "exists")
CONNECTIVES = ("and", "or", "not", "imply", "when")
KEYWORDS = (*QUANTIFIERS, *CONNECTIVES, "=", "sortof")


def typed_list(words: Sequence[Term]) -> dict[str, str]:
    """The type of each name in `a b - t c`. One that is listed twice gets `either` type."""
    types: dict[str, list[Term]] = {}
    untyped: list[str] = []
    rest = iter([*words, "-", ANY_TYPE])
    for word in rest:
        if word != "-" and isinstance(word, str):
            untyped.append(word)
            continue
        kind = next(rest, "-")
        if word != "-" or kind == "-" or is_variable(kind):
            written = " ".join(map(format_term, words))
            raise InputError(f"`{written}` is not a typed list", "write `name ... - type`")
        for name in untyped:
            if is_variable(name) and name in types:
                raise InputError(f"the variable {name} is declared twice")
            types.setdefault(name, []).append(kind)
        untyped = []
    return {name: format_term(join("either", dict.fromkeys(own))) for name, own in types.items()}


def type_names(kind: str) -> list[str]:
    return [format_term(part) for part in parts_of("either", parse_term(kind))]


def either_type(first: str, second: str) -> str:
    return format_term(join("either", dict.fromkeys(type_names(first) + type_names(second))))


def quantified(formula: Term) -> dict[str, str]:
    """The variables that a `forall` or `exists` declares."""
    return typed_list([formula[1]] if isinstance(formula[1], str) else formula[1])


def read_formula(text: str | None) -> Term:
    return "and" if text is None else parse_term(text)


def leaves(
    formula: Term, bound: frozenset[str] = frozenset()
) -> Iterator[tuple[Term, frozenset[str]]]:
    """Each atom, equality and `sortof`, with the quantified variables in scope."""
    if name_of(formula) in QUANTIFIERS:
        yield from leaves(formula[2], bound.union(quantified(formula)))
    elif name_of(formula) in CONNECTIVES:
        for part in arguments(formula):
            yield from leaves(part, bound)
    else:
        yield formula, bound


def operands(leaf: Term) -> tuple[Term, ...]:
    return arguments(leaf)[: 1 if name_of(leaf) == "sortof" else None]


def free_terms(formula: Term) -> list[str]:
    """The objects and free variables, each once."""
    free = (term for leaf, bound in leaves(formula) for term in _symbols(leaf) if term not in bound)
    return list(dict.fromkeys(free))


def _symbols(leaf: Term) -> Iterator[str]:
    for term in operands(leaf):
        yield from [term] if isinstance(term, str) else _symbols(term)


def free_variables(formula: Term) -> list[str]:
    return [term for term in free_terms(formula) if is_variable(term)]


def instantiate(formula: Term, binding: Mapping[str, str]) -> Term:
    """The formula with objects and free variables replaced. Names of predicates and types stay."""
    name, parts = name_of(formula), arguments(formula)
    if name in QUANTIFIERS:
        hidden = quantified(formula)
        inner = {old: new for old, new in binding.items() if old not in hidden}
        return name, parts[0], instantiate(parts[1], inner)
    if name in CONNECTIVES:
        return compound(name, *[instantiate(part, binding) for part in parts])
    replaced = [
        binding.get(term, term) if isinstance(term, str) else instantiate(term, binding)
        for term in operands(formula)
    ]
    return compound(name, *replaced, *parts[len(replaced) :])


def of_type(term: str, kind: str) -> Term:
    return "sortof", term, "-", parse_term(kind)


def of_types(types: Mapping[str, str]) -> list[Term]:
    return [of_type(name, kind) for name, kind in types.items()]


def normal_form(formula: Term, positive: bool = True, numbers: Iterator[int] | None = None) -> Term:
    """The formula with no `imply` or `forall`, and `not` only around a leaf or an `exists`.

    Quantified variables get names of their own, and their types become `sortof` conjuncts.
    """
    name, parts, numbers = name_of(formula), arguments(formula), numbers or count()
    if name == "not":
        return normal_form(parts[0], not positive, numbers)
    if name == "imply":
        return normal_form(("or", ("not", parts[0]), parts[1]), positive, numbers)
    if name in ("and", "or"):
        connective = "and" if (name == "and") == positive else "or"
        return join(connective, [normal_form(part, positive, numbers) for part in parts])
    if name in QUANTIFIERS:
        types = quantified(formula)
        renaming = {old: f"{old} {next(numbers)}" for old in types}
        body = normal_form(instantiate(parts[1], renaming), name == "exists", numbers)
        sorts = [of_type(renaming[old], kind) for old, kind in types.items()]
        formula = ("exists", tuple(renaming.values()), join("and", [*sorts, body]))
        positive = positive == (name == "exists")
    return formula if positive else ("not", formula)


class Change(NamedTuple):
    """For all values of `parameters` where `condition` holds, `atom` is added or deleted."""

    parameters: dict[str, str]
    condition: Term
    atom: Term
    adds: bool

    @property
    def is_conditional(self) -> bool:
        return bool(self.parameters) or self.condition != "and"

    def conjuncts(self) -> list[Term]:
        """The types of the parameters, and the parts of the condition in normal form."""
        return [*of_types(self.parameters), *parts_of("and", normal_form(self.condition))]


def changes(effect: Term, numbers: Iterator[int] | None = None) -> Iterator[Change]:
    """An effect as the atoms that it adds and deletes."""
    name, parts, numbers = name_of(effect), arguments(effect), numbers or count()
    if name == "and":
        for part in parts:
            yield from changes(part, numbers)
    elif name == "when":
        for change in changes(parts[1], numbers):
            yield change._replace(condition=join("and", [parts[0], change.condition]))
    elif name == "forall":
        types = quantified(effect)
        renaming = {old: f"{old} each {next(numbers)}" for old in types}
        own = {renaming[old]: kind for old, kind in types.items()}
        for change in changes(instantiate(parts[1], renaming), numbers):
            yield change._replace(parameters={**own, **change.parameters})
    else:
        yield Change({}, "and", parts[0] if name == "not" else effect, name != "not")
