"""Lifted conditions, evaluated over a state, its views and the static relations.

The program here lacks `legal`, `next` and all that depends on them or on `does`. So nothing that is
learned can lean on the rules that it is meant to replace.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count

from htnggp.budget import Check
from htnggp.errors import InputError
from htnggp.formats.gdl.keywords import DOES, LEGAL, NEXT, TRUE
from htnggp.logic.clauses import CONNECTIVES, clauses_of
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.formulas import KEYWORDS
from htnggp.logic.patterns import free_variables
from htnggp.logic.resolution import Program, Tables
from htnggp.logic.terms import (
    Facts,
    Term,
    arguments,
    compound,
    is_variable,
    name_of,
    signature,
    variables,
)
from htnggp.worlds.engine import Engine

# From a state and a value for the given pattern, to each value of the wanted one.
Query = Callable[[Facts, Term], list[Term]]

_STATES_REMEMBERED = 256


class Queries:
    """Compiles conditions to queries, each once."""

    def __init__(self, engine: Engine, check: Check) -> None:
        rulebook = engine.rulebook
        hidden = rulebook.dependencies.resting_on([DOES, LEGAL, NEXT])
        views = Dependencies(
            clause for clause in rulebook.clauses if signature(clause.head) not in hidden
        )
        self._program = Program(views, engine.prover.sizes, (TRUE,))
        self._program.check = check
        self._numbers = count()
        self._known: dict[tuple[Term, Term, tuple[Term, ...]], Query | None] = {}
        self._tables: Callable[[Facts], Tables] = lru_cache(_STATES_REMEMBERED)(
            lambda state: self._program.static.given([("true", fact) for fact in state])
        )

    def compile(self, given: Term, wanted: Term, conditions: Sequence[Term]) -> Query | None:
        """The query from `given` to `wanted`, or None if a variable stays unbound."""
        key = given, wanted, tuple(conditions)
        if key not in self._known:
            try:
                head = self._define([given, wanted], variables(given), conditions)
            except InputError:
                self._known[key] = None
            else:
                number, tables = self._program.goal_number(head, (True, False)), self._tables
                self._known[key] = lambda state, value: [
                    row[2] for row in tables(state)[number][value,]
                ]
        return self._known[key]

    def _define(
        self, parts: Sequence[Term], given: Sequence[str], conditions: Sequence[Term]
    ) -> Term:
        head = compound(f"query {next(self._numbers)}", *parts)
        clauses = clauses_of(head, [self._lower(condition) for condition in conditions])
        if not clauses or any(name not in given for clause in clauses for name in clause.unbound()):
            raise InputError("a variable is unbound")
        self._program.define(clauses)
        return head

    def _lower(self, formula: Term) -> Term:
        """In the terms that clauses have: `exists` becomes a relation, tested with all bound."""
        name = name_of(formula)
        if name in CONNECTIVES:
            return compound(name, *map(self._lower, arguments(formula)))
        if name == "exists":
            outer = free_variables(formula)
            # The `or` keeps it a test, so that it is never asked to bind its arguments.
            return "or", self._define(outer, outer, [formula[2]]), ("distinct", name, name)
        return ("not", ("distinct", *arguments(formula))) if name == "=" else formula


def as_written(engine: Engine, formula: Term) -> Term:
    """A condition as it is stored: a fact has its `true` only where it could be misread."""
    name = name_of(formula)
    if name == "exists":
        return name, formula[1], as_written(engine, formula[2])
    if name in CONNECTIVES:
        return compound(name, *(as_written(engine, part) for part in arguments(formula)))
    is_unclear = signature(formula) == TRUE and (
        is_variable(formula[1]) or name_of(formula[1]) in KEYWORDS
    )
    return formula if is_unclear else engine.plain(formula)


def as_rules(engine: Engine, formula: Term) -> Term:
    """A stored condition, with each fact in its `true`, and with no `imply` or `forall`."""
    name = name_of(formula)
    if name == "imply":
        return "or", ("not", as_rules(engine, formula[1])), as_rules(engine, formula[2])
    if name == "forall":
        return "not", as_rules(engine, ("exists", formula[1], ("not", formula[2])))
    if name == "exists":
        return name, tuple(variables(formula[1])), as_rules(engine, formula[2])
    if name in CONNECTIVES:
        return compound(name, *(as_rules(engine, part) for part in arguments(formula)))
    is_relation = (
        name in ("=", "distinct", "true")
        or signature(formula) in engine.rulebook.dependencies.component_of
    )
    return formula if is_relation else ("true", formula)
