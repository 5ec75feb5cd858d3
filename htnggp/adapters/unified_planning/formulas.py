"""The expressions of unified-planning as our formulas.

An object fluent becomes a predicate whose last argument is its value. An argument that must be
computed becomes a variable, with a condition that gives it its value.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from htnggp.adapters.unified_planning.names import Names
from htnggp.errors import InputError
from htnggp.logic.clauses import join
from htnggp.logic.terms import Term, compound

TRUE, FALSE = "and", "or"
_OPERATIONS = {"PLUS": "+", "MINUS": "-", "TIMES": "*", "DIV": "/"}
_COMPARISONS = {"LE": ("<=", ">"), "LT": ("<", ">=")}  # each with its opposite


def is_numeric(kind: Any) -> bool:
    return bool(kind.is_int_type() or kind.is_real_type())


def quantify(quantifier: str, variables: Mapping[str, str], body: Term) -> Term:
    declared = tuple(word for name, kind in variables.items() for word in (name, "-", kind))
    return (quantifier, declared, body) if variables else body


@dataclass
class Scope:
    """The variables that a formula brings in, and the conditions on them.

    `visible` has our name for each of the problem's variables that can be used here.
    """

    visible: dict[Any, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    conditions: list[Term] = field(default_factory=list)

    def inner(self) -> Scope:
        return Scope(dict(self.visible))

    def exists(self, *tests: Term) -> Term:
        return quantify("exists", self.variables, join("and", [*self.conditions, *tests]))

    def forall(self, test: Term) -> Term:
        if self.conditions:
            test = ("imply", join("and", self.conditions), test)
        return quantify("forall", self.variables, test)

    def effect(self, change: Term, *tests: Term) -> Term:
        if (condition := join("and", [*self.conditions, *tests])) != TRUE:
            change = ("when", condition, change)
        return quantify("forall", self.variables, change)


class Formulas:
    """Translates expressions. A comparison of an undefined number is false, negated or not."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._numbers = count()

    def declare(self, kind: Any, scope: Scope) -> str:
        """A new variable of this type."""
        name = f"?v{next(self._numbers)}"
        scope.variables[name] = self._names.type(kind)
        scope.conditions += self._names.in_range(name, kind)
        return name

    def within(self, variables: Iterable[Any], outer: Scope) -> Scope:
        scope = outer.inner()
        for variable in variables:
            scope.visible[variable] = self.declare(variable.type, scope)
        return scope

    def condition(self, node: Any, outer: Scope, positive: bool = True) -> Term:
        """The condition, or if not `positive`, its negation."""

        def part(index: int, sign: bool) -> Term:
            return self.condition(node.arg(index), outer, sign)

        both, either = ("and", "or") if positive else ("or", "and")
        if node.is_bool_constant():
            return TRUE if node.is_true() == positive else FALSE
        if node.is_not():
            return part(0, not positive)
        if node.is_and() or node.is_or():
            parts = [part(index, positive) for index in range(len(node.args))]
            return join(both if node.is_and() else either, parts)
        if node.is_implies():
            return join(either, [part(0, not positive), part(1, positive)])
        if node.is_iff():
            cases = ([part(0, sign), part(1, sign == positive)] for sign in (True, False))
            return join("or", [join("and", case) for case in cases])
        if node.is_exists() or node.is_forall():
            scope = self.within(node.variables(), outer)
            body = self.condition(node.arg(0), scope, positive)
            return scope.exists(body) if node.is_exists() == positive else scope.forall(body)
        scope = outer.inner()
        return scope.exists(self._literal(node, scope, positive))

    def _literal(self, node: Any, scope: Scope, positive: bool) -> Term:
        if node.is_fluent_exp():
            atom = self.fluent(node, scope)
        elif node.is_parameter_exp() or node.is_variable_exp():
            atom = ("=", self.argument(node, scope), self._names.truth(True))
        elif node.is_equals() and not is_numeric(node.arg(0).type):
            left, right = sorted(node.args, key=lambda one: not one.is_fluent_exp())
            value = self.argument(right, scope)
            if left.is_fluent_exp():
                atom = self.fluent(left, scope, value)
            else:
                atom = ("=", self.argument(left, scope), value)
        elif node.is_equals():
            sides = [self.quantity(one, scope) for one in node.args]
            if positive:
                return ("=", *sides) if not _is_constant(node) else _both_ways(sides)
            return ("or", ("<", *sides), (">", *sides))
        elif node.node_type.name in _COMPARISONS:
            name = _COMPARISONS[node.node_type.name][not positive]
            return (name, *(self.quantity(one, scope) for one in node.args))
        else:
            raise InputError(f"the condition {node} is of a kind that htnggp does not have")
        return atom if positive else ("not", atom)

    def fluent(self, node: Any, scope: Scope, *value: str) -> Term:
        name = self._names.of("fluent", node.fluent().name)
        return compound(name, *(self.argument(one, scope) for one in node.args), *value)

    def argument(self, node: Any, scope: Scope) -> str:
        """An object or a variable that has the expression's value."""
        if node.is_parameter_exp():
            return self._names.parameter(node.parameter())
        if node.is_variable_exp():
            return scope.visible[node.variable()]
        if node.is_constant():
            return self._names.constant(node)
        name = self.declare(node.type, scope)
        if node.type.is_user_type():
            definition = self.fluent(node, scope, name)
        elif node.type.is_bool_type():
            cases = (
                ("and", ("=", name, self._names.truth(sign)), self.condition(node, scope, sign))
                for sign in (True, False)
            )
            definition = ("or", *cases)
        else:
            definition = ("=", name, self.quantity(node, scope))
        scope.conditions.append(definition)
        return name

    def quantity(self, node: Any, scope: Scope) -> Term:
        if node.is_constant():
            return self._names.text(node)
        if node.is_fluent_exp():
            return self.fluent(node, scope)
        if node.is_parameter_exp() or node.is_variable_exp():
            return self.argument(node, scope)
        if node.node_type.name not in _OPERATIONS:
            raise InputError(f"the expression {node} is of a kind that htnggp does not have")
        return (_OPERATIONS[node.node_type.name], *(self.quantity(one, scope) for one in node.args))


def _is_constant(equation: Any) -> bool:
    return all(one.is_constant() for one in equation.args)


def _both_ways(sides: list[Term]) -> Term:
    """`=` between two bare numerals would compare them as objects."""
    return ("and", ("<=", *sides), (">=", *sides))
