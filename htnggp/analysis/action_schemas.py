"""Operators as terms, in the form that the planner reasons with."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.patterns import free_variables
from htnggp.logic.terms import Facts, Term, arguments, name_of, parse_term, substitute, variables
from htnggp.model.operators import LearnedOperator
from htnggp.worlds.engine import Engine
from htnggp.worlds.queries import Queries, as_rules

ANY_MOVE = "any move"  # no symbol holds a space
Literals = tuple[Term, ...]

_BODIES_REMEMBERED = 1024


class Effect(NamedTuple):
    fact: Term
    adds: bool
    conditions: Literals

    def bound(self, binding: dict[str, Term]) -> Effect:
        return Effect(
            substitute(self.fact, binding),
            self.adds,
            tuple(substitute(c, binding) for c in self.conditions),
        )


class ActionSchema(NamedTuple):
    """Its effects happen for each way that the precondition binds its variables."""

    move: Term
    precondition: Literals
    effects: tuple[Effect, ...]

    @property
    def parameters(self) -> list[str]:
        return free_variables(("move", self.move), *self.precondition)

    def changes(
        self, queries: Queries, effect: Effect, state: Facts, move: Term
    ) -> set[Term] | None:
        """The facts that the effect is about, taking the move to be legal. None if it is unsafe."""
        query = queries.compile(self.move, effect.fact, _body(self.move, self.precondition, effect))
        return set(query(state, move)) if query else None


@lru_cache(_BODIES_REMEMBERED)
def _body(move: Term, precondition: Literals, effect: Effect) -> Literals:
    """The effect's conditions, after the precondition if that binds any of its variables."""
    shared = set(variables(effect.fact, *effect.conditions)).difference(variables(move))
    binding = () if shared.isdisjoint(free_variables(*precondition)) else precondition
    return *binding, *effect.conditions


def read_operator(engine: Engine, operator: LearnedOperator) -> ActionSchema:
    effects = []
    for change in parts_of("and", read_formula(operator.effect)):
        change = change[2] if name_of(change) == "forall" else change
        condition, change = arguments(change) if name_of(change) == "when" else ("and", change)
        adds = name_of(change) != "not"
        fact = as_rules(engine, change if adds else change[1])[1]
        effects.append(Effect(fact, adds, parts_of("and", as_rules(engine, condition))))
    precondition = parts_of("and", as_rules(engine, read_formula(operator.precondition)))
    return ActionSchema(
        parse_term(operator.move) if operator.move else ANY_MOVE, precondition, tuple(effects)
    )
