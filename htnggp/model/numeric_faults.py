"""The faults of comparisons, updates, metrics and calls of Python functions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from htnggp.errors import suggestion
from htnggp.logic.arithmetic import UPDATES, fluents, is_operation, linear_form, number_of
from htnggp.logic.terms import Term, arguments, format_term, is_variable, name_of, parse_term
from htnggp.model.faults import Fault, Place
from htnggp.model.numerics import TOTAL_COST, TOTAL_TIME, Numerics, equates_name_and_numeral

_MISSPELT = 0.85  # how alike two names must be

TermCheck = Callable[[Place, Term], Iterator[Fault]]


class NumericChecks(NamedTuple):
    """`of_fluent` checks a function's use, and `of_names` a term's objects and variables."""

    numerics: Numerics
    of_fluent: TermCheck
    of_names: TermCheck

    def takes(self, place: Place, leaf: Term) -> bool:
        """Whether a leaf is computed, or was meant to be."""
        is_meant = place.owner[0] != "plan" and equates_name_and_numeral(leaf)
        return is_meant or self.numerics.is_computed(leaf)

    def of_leaf(self, place: Place, leaf: Term, is_effect: bool) -> Iterator[Fault]:
        name, parts = name_of(leaf), arguments(leaf)
        if name in self.numerics.callbacks:
            yield from self._of_call(place, leaf, has_outputs=not is_effect)
        elif len(parts) != 2:
            cause = f"`{name}` takes 2, but has {len(parts)} arguments"
            yield place.fault(leaf, cause, "check the parentheses")
        elif (name in UPDATES) != is_effect:
            cause = f"`{name}` cannot stand in {'an effect' if is_effect else 'a condition'}"
            cure = "set a number with `assign`" if is_effect else "compare with `=`, `<` or `>`"
            yield place.fault(leaf, cause, cure)
        elif is_effect and not self._can_change(parts[0]):
            cause = f"{format_term(parts[0])} is no numeric function, so it cannot be changed"
            yield place.fault(leaf, cause, f"write `({name} (function object ...) amount)`")
        else:
            for part in parts:
                yield from self.of(place, part)

    def _can_change(self, target: Term) -> bool:
        return list(fluents(target)) == [target] and name_of(target) not in self.numerics.callbacks

    def _of_call(self, place: Place, call: Term, has_outputs: bool) -> Iterator[Fault]:
        callback, given = self.numerics.callbacks[name_of(call)], len(arguments(call))
        if given < callback.fewest_inputs or (callback.inputs(given) < given and not has_outputs):
            sizes = f"takes {callback.fewest_inputs}, but {format_term(call)} has {given}"
            cure = "give it one argument for each parameter, apart from a first one called `state`"
            yield place.fault(call, f"wrong arity: the callback `{callback.name}` {sizes}", cure)
        yield from self.of_names(place, call)

    def of(self, place: Place, expression: Term) -> Iterator[Fault]:
        """The faults of an arithmetic expression."""
        name, parts = name_of(expression), arguments(expression)
        if is_operation(expression):
            if name == "abs" and parts[1:]:
                yield place.fault(expression, "`abs` takes one argument", "check the parentheses")
            for part in parts:
                yield from self.of(place, part)
        elif is_variable(expression):
            if expression not in place.scope:
                cure = f"add {expression} to the parameters"
                yield place.fault(expression, f"unbound variable {expression}", cure)
        elif name in self.numerics.callbacks:
            yield from self._of_call(place, expression, has_outputs=False)
        elif number_of(name) is not None or is_variable(name):
            if parts:
                cause = f"{format_term(expression)} does not begin with an operator or a function"
                yield place.fault(expression, cause, "put it first, as in `(+ 1 2)`")
        elif parts or place.owner[0] != "plan":  # there, an object may stand for a variable
            yield from self.of_fluent(place, expression)

    def of_problem(
        self,
        place: Place,
        metric: str | None,
        predicates: Collection[str],
        objects: Collection[str],
    ) -> Iterator[Fault]:
        numerics, measured = self.numerics, list(fluents(parse_term(metric or "0")))
        for fluent in measured:
            if fluent != TOTAL_TIME or TOTAL_TIME in numerics.functions:
                yield from self.of(place.within("metric"), fluent) if fluent != TOTAL_COST else ()
            elif (linear_form(parse_term(str(metric))) or {}).get(fluent, 0) <= 0:
                cause = f"the metric {metric} must grow in proportion to `{TOTAL_TIME}`"
                yield place.fault(fluent, cause, "add it, with a weight above 0")
        for atom in (one for one in numerics.doubtful if one[1] in predicates):
            cause = f"{format_term(atom)} would change a number, but `{atom[1]}` is a predicate"
            yield place.fault(atom, cause, f"give a number its value as `(= {atom[1]} 10)`")
        for name, arity in numerics.functions.items():
            if name in predicates or (not arity and name in objects):
                other = "a predicate" if name in predicates else "an object"
                cure = f"give a number its value as `(= {name} 10)`, or rename one"
                if "==" in predicates or "!=" in predicates:
                    cure = "in place of `==` or `!=`, write `(= a b)` or `(not (= a b))`"
                yield place.fault(name, f"`{name}` is both a numeric function and {other}", cure)
            elif numerics.is_inferred and name not in (TOTAL_COST, *numerics.valued):
                yield from self._of_unvalued(place, name, arity, name in measured)

    def of_misspelt_calls(self, place: Place, never_true: Collection[str]) -> Iterator[Fault]:
        for name in sorted(never_true):
            for alike in get_close_matches(name, list(self.numerics.callbacks), 1, _MISSPELT):
                cure = f"did you mean the callback `{alike}`? If not, declare the predicates"
                yield place.fault(name, f"nothing makes `{name}` true", cure)

    def _of_unvalued(self, place: Place, name: str, arity: int, is_cost: bool) -> Iterator[Fault]:
        """A function that nobody declared, and that never has a value, is likely misspelt."""
        numerics = self.numerics
        if "assign" in numerics.changed.get(name, ()) or (is_cost and name in numerics.changed):
            return
        spelling = suggestion(name, [*numerics.valued, *numerics.callbacks], "")
        if spelling or not arity:
            cure = spelling or f"add `(= {name} 0)` to the state"
            yield place.fault(name, f"the numeric function `{name}` has no value", cure)
