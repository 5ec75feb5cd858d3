"""Numbers, and the comparisons, operations and updates of PDDL 2.1 (Fox and Long 2003).

Arithmetic is exact, so a value reads back from its numeral unchanged. A value that is undefined is
a NaN: every operation passes it on, and every comparison with it is false.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache, reduce
from math import isfinite, nan, prod
from typing import Any, TypeAlias, TypeVar

from htnggp.logic.terms import Term, arguments, is_variable, name_of

Number: TypeAlias = Any  # an `int` or a `Fraction`; a `float` only if it is not finite
Fluent = TypeVar("Fluent", bound=Hashable)

UNDEFINED = nan
NUMBER_TYPE = "number"
MOST_BITS = 4096  # beyond this, one multiplication could outlast any time limit

_NUMERAL = re.compile(
    r"-?(\d{1,2000}/0*[1-9]\d{0,2000}|\d{0,2000}\.?\d{1,4200}([eE][-+]?\d{1,3})?)"
)


def divide(left: Number, right: Number) -> Number:
    if not right:
        return UNDEFINED
    if isinstance(left, float) or isinstance(right, float):
        return exact(left / right)
    return _lowest(Fraction(left, right))


def _extreme(choose: Callable[[Any], Number]) -> Callable[..., Number]:
    return lambda *values: UNDEFINED if any(one != one for one in values) else choose(values)


COMPARISONS: Mapping[str, Callable[[Number, Number], bool]] = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "=": operator.eq,
}
OPERATIONS: Mapping[str, Callable[..., Number]] = {
    "+": lambda *values: sum(values),
    "-": lambda first, *rest: reduce(operator.sub, rest, first) if rest else -first,
    "*": lambda *values: prod(values),
    "/": lambda *values: reduce(divide, values),
    "min": _extreme(min),
    "max": _extreme(max),
    "abs": abs,
}
UPDATES: Mapping[str, Callable[[Number, Number], Number]] = {
    "increase": operator.add,
    "decrease": operator.sub,
    "assign": lambda _, value: value,
    "scale-up": operator.mul,
    "scale-down": divide,
}


def _lowest(value: Fraction) -> Number:
    return value.numerator if value.denominator == 1 else value


@lru_cache(maxsize=4096)
def number_of(term: Term) -> Number | None:
    """The value of a numeral such as `3`, `-0.5`, `1e6` or `2/3`; None for any other term."""
    is_numeral = isinstance(term, str) and _NUMERAL.fullmatch(term)
    return _lowest(Fraction(str(term))) if is_numeral else None


def exact(value: Any) -> Number:
    """A Python number as one of ours. A float is the decimal that it prints as."""
    if type(value) is int:
        return value
    if isinstance(value, Fraction):
        return _lowest(value)
    return _lowest(Fraction(repr(float(value)))) if isfinite(value) else float(value)


def plain(value: Number) -> int | float:
    """One of our numbers as callers expect it."""
    return int(value) if is_defined(value) and value.denominator == 1 else float(value)


def is_defined(value: Number) -> bool:
    return not isinstance(value, float)


def is_huge(value: Number) -> bool:
    return bool(max(abs(value.numerator), value.denominator).bit_length() > MOST_BITS)


def numeral(value: Number) -> str:
    """A decimal, or a ratio if no decimal is exact."""
    above, below = value.numerator, value.denominator
    if below == 1:
        return str(above)
    if pow(10, below.bit_length(), below):
        return f"{above}/{below}"
    digits = Context(prec=above.bit_length() + below.bit_length())
    return format(digits.divide(Decimal(above), Decimal(below)), "f")


def is_operation(expression: Term) -> bool:
    return not isinstance(expression, str) and expression[0] in OPERATIONS


def quantities(expression: Term) -> Iterator[Term]:
    """The numerals, variables and fluents that an expression is made of."""
    if is_operation(expression):
        for part in arguments(expression):
            yield from quantities(part)
    else:
        yield expression


def fluents(expression: Term) -> Iterator[Term]:
    return (q for q in quantities(expression) if not is_variable(q) and number_of(q) is None)


def evaluate(expression: Term, value_of: Callable[[Term], Number]) -> Number:
    if is_operation(expression):
        values = [evaluate(part, value_of) for part in arguments(expression)]
        return OPERATIONS[name_of(expression)](*values)
    number = number_of(expression)
    return value_of(expression) if number is None else number


def updated(
    updates: Iterable[tuple[str, Fluent, Number]], value_of: Callable[[Fluent], Number]
) -> dict[Fluent, Number]:
    """Each fluent's new value. Several updates of one fluent add up."""
    values: dict[Fluent, Number] = {}
    for kind, fluent, amount in updates:
        old = values[fluent] if fluent in values else value_of(fluent)
        values[fluent] = UPDATES[kind](old, amount)
    return values


def linear_form(expression: Term) -> dict[Term, Number] | None:
    """Each fluent's coefficient, with the constant under "1"; None if it is not linear."""
    if not is_operation(expression):
        number = number_of(expression)
        return {expression: 1} if number is None else {"1": number}
    name, forms = name_of(expression), []
    for part in arguments(expression):
        if (form := linear_form(part)) is None:
            return None
        forms.append(form)
    constants = [form["1"] for form in forms if list(form) == ["1"]]
    others = [form for form in forms if list(form) != ["1"]]
    if name in "+-":
        signs = [1 if name == "+" or (n == 0 and forms[1:]) else -1 for n in range(len(forms))]
    elif name == "*" and len(others) <= 1:
        forms, signs = others or [{"1": 1}], [prod(constants)]
    elif name == "/" and others == forms[:1] and all(constants):
        forms, signs = others, [divide(1, prod(constants))]
    else:
        return None
    total: dict[Term, Number] = {}
    for sign, form in zip(signs, forms, strict=True):
        for term, coefficient in form.items():
            total[term] = total.get(term, 0) + sign * coefficient
    return total
