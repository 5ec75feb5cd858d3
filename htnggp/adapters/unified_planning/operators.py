"""The actions of unified-planning as our operators.

There, an action does not apply if its effects conflict, read an undefined number, or take a
number out of its bounds. Here, preconditions say so.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from htnggp.adapters.unified_planning.formulas import FALSE, Formulas, Scope, is_numeric
from htnggp.adapters.unified_planning.names import Names
from htnggp.logic.arithmetic import numeral
from htnggp.logic.clauses import join
from htnggp.logic.terms import Term, arguments, compound


class _Change(NamedTuple):
    """An effect: `scope` has its variables and its condition."""

    scope: Scope
    target: Term
    value: Term


def bounds(kind: Any) -> list[tuple[str, str]]:
    """Each comparison, with its numeral, that would put a number outside this type."""
    limits = [("<", kind.lower_bound), (">", kind.upper_bound)] if is_numeric(kind) else []
    return [(name, numeral(Fraction(limit))) for name, limit in limits if limit is not None]


def adds_up(effects: Sequence[Any], fluent: Any) -> bool:
    """Whether several of these effects may increase or decrease one of the fluent's values."""
    own = [one for one in effects if one.fluent.fluent() == fluent and not one.is_assignment()]
    return any(_may_meet(*pair) for pair in combinations_with_replacement(own, 2))


def _may_meet(first: Any, second: Any) -> bool:
    """Whether two effects, or two instances of one, may change the same value."""
    if first is second:
        named = {one.variable() for one in first.fluent.args if one.is_variable_exp()}
        return not named.issuperset(first.forall)
    pairs = zip(first.fluent.args, second.fluent.args, strict=False)
    return first.fluent.fluent() == second.fluent.fluent() and not any(
        one.is_constant() and other.is_constant() and one != other for one, other in pairs
    )


class Effects:
    """Translates effects. The `partial` fluents have some value that is undefined at the start."""

    def __init__(self, names: Names, formulas: Formulas, partial: Collection[Any]) -> None:
        self._names, self._formulas, self._partial = names, formulas, partial

    def _scope(self, effect: Any) -> Scope:
        scope = self._formulas.within(effect.forall, Scope())
        if effect.is_conditional():
            scope.conditions.append(self._formulas.condition(effect.condition, scope))
        return scope

    def _change(self, effect: Any) -> _Change:
        """Of a number or an object fluent. Each call gives it variables of its own."""
        scope, formulas = self._scope(effect), self._formulas
        read = formulas.quantity if is_numeric(effect.fluent.type) else formulas.argument
        return _Change(scope, formulas.fluent(effect.fluent, scope), read(effect.value, scope))

    def changes(self, effect: Any, is_signed: bool) -> Iterator[Term]:
        """An increase that `is_signed` is written as a decrease, so it is not taken for a cost."""
        if effect.fluent.type.is_bool_type():
            scope = self._scope(effect)
            atom = self._formulas.fluent(effect.fluent, scope)
            for sign, change in ((True, atom), (False, ("not", atom))):
                if (test := self._formulas.condition(effect.value, scope, sign)) != FALSE:
                    yield scope.effect(change, test)
            return
        scope, target, value = self._change(effect)
        if effect.fluent.type.is_user_type():
            words = (target,) if isinstance(target, str) else target
            yield scope.effect((*words, value))
            old = (*words, self._formulas.declare(effect.fluent.type, scope))
            yield scope.effect(("not", old), old)
        elif effect.is_assignment():
            yield scope.effect(("assign", target, value))
        elif effect.is_decrease():
            yield scope.effect(("decrease", target, value))
        elif is_signed:
            yield scope.effect(("decrease", target, ("-", "0", value)))
        else:
            yield scope.effect(("increase", target, value))

    def preconditions(self, effects: Sequence[Any]) -> Iterator[Term]:
        """What must hold for these effects to be well defined."""
        for effect in effects:
            yield from self._is_defined(effect)
            if bounds(effect.fluent.type) and not adds_up(effects, effect.fluent.fluent()):
                yield self._keeps_bounds(effect)
        valued = [one for one in effects if not one.fluent.type.is_bool_type()]
        for first, second in combinations_with_replacement(valued, 2):
            if (first.is_assignment() or second.is_assignment()) and _may_meet(first, second):
                yield ("not", self._conflict(first, second))

    def _is_defined(self, effect: Any) -> Iterator[Term]:
        tests = [effect.condition, *([effect.value] if effect.value.type.is_bool_type() else [])]
        scope = self._formulas.within(effect.forall, Scope())
        for test in tests:
            read = test.environment.free_vars_extractor.get(test)
            cases = [self._formulas.condition(test, scope, sign) for sign in (True, False)]
            if any(one.fluent() in self._partial for one in read):
                yield scope.forall(join("or", cases))
            scope.conditions.append(cases[0])

    def _keeps_bounds(self, effect: Any) -> Term:
        scope, target, value = self._change(effect)
        if not effect.is_assignment():
            value = ("+" if effect.is_increase() else "-", target, value)
        inside = {"<": ">=", ">": "<="}
        tests = [(inside[name], value, limit) for name, limit in bounds(effect.fluent.type)]
        return scope.forall(join("and", tests))

    def _conflict(self, first: Any, second: Any) -> Term:
        one, other = self._change(first), self._change(second)
        places = zip(arguments(one.target), arguments(other.target), strict=True)
        tests: list[Term] = [("=", *pair) for pair in places if pair[0] != pair[1]]
        values = one.value, other.value
        if first.fluent.type.is_user_type():
            tests.append(("not", ("=", *values)))
        elif first.is_assignment() and second.is_assignment():
            tests.append(("or", ("<", *values), (">", *values)))
        variables = one.scope.variables | other.scope.variables
        return Scope({}, variables, one.scope.conditions + other.scope.conditions).exists(*tests)

    def invariant(self, fluent: Any) -> Term:
        """That no value of the fluent is out of its bounds."""
        scope = Scope()
        places = [self._formulas.declare(one.type, scope) for one in fluent.signature]
        value = compound(self._names.of("fluent", fluent.name), *places)
        outside = [(name, value, limit) for name, limit in bounds(fluent.type)]
        return ("not", scope.exists(join("or", outside)))
