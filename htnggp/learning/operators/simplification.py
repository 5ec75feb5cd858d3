"""Beliefs gathered into operators, and simplified as far as the experiments allow.

A variable of an effect becomes a parameter of the operator where the precondition always gave it
the same value. If that leaves only conditions with exactly one solution in every experiment, they
join the precondition, and the operator is plain STRIPS.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from htnggp.analysis.action_schemas import (
    ANY_MOVE,
    ActionSchema,
    Effect,
)
from htnggp.learning.operators.candidates import CandidateRule
from htnggp.logic.terms import (
    Facts,
    Term,
    is_variable,
    name_of,
    signature,
    substitute,
    unify,
    variables,
)
from htnggp.worlds.queries import Queries

Example = tuple[Facts, Term]  # a state, and the move made in it

_QUICK_CHECK = 12  # examples that a guess must fit before all are tried


def schema_of(legality: CandidateRule, claims: Sequence[CandidateRule]) -> ActionSchema:
    effects = []
    for number, claim in enumerate(claims):
        apart = {
            name: f"{name} of {number}"
            for name in variables(claim.move, claim.fact or "", *claim.conditions)
        }
        unifier = unify(substitute(claim.move, apart), legality.move)
        if unifier is not None and claim.fact is not None:
            effect = Effect(claim.fact, claim.adds, claim.conditions).bound(dict(apart))
            own = variables(legality.move)
            effect = effect.bound(
                {name: value for name, value in unifier.items() if name not in own}
            )
            fits = [("=", name, unifier[name]) for name in own if name in unifier]
            effects.append(effect._replace(conditions=(*fits, *effect.conditions)))
    return ActionSchema(legality.move, legality.conditions, tuple(effects))


def event_of(claim: CandidateRule) -> ActionSchema:
    assert claim.fact is not None
    return ActionSchema(ANY_MOVE, claim.conditions, (Effect(claim.fact, claim.adds, ()),))


class Simplifier:
    """`examples` are all the experiments in which the schema applied."""

    def __init__(self, queries: Queries, schema: ActionSchema, examples: Sequence[Example]) -> None:
        self._queries = queries
        self._schema = schema
        self._examples = examples
        self._sample = examples[:: len(examples) // _QUICK_CHECK + 1]

    def simplified(self) -> ActionSchema:
        plain = self._reduced(self._schema)
        wider = self._schema
        while literal := next(self._functional_conditions(self._reduced(wider)), None):
            wider = wider._replace(precondition=(*wider.precondition, literal))
        strips = self._reduced(wider)
        is_strips = not any(effect.conditions for effect in strips.effects)
        for schema in [strips, plain] if is_strips and strips != plain else [plain]:
            if self._is_faithful(schema):
                return schema._replace(effects=tuple(dict.fromkeys(schema.effects)))
        return self._schema

    def _same(
        self, schema: ActionSchema, old: Effect, new: Effect, examples: Sequence[Example]
    ) -> bool:
        for state, move in examples:
            was = self._schema.changes(self._queries, old, state, move)
            now = schema.changes(self._queries, new, state, move)
            if now is None or was != (now if new.adds else now & state):
                return False
        return True

    def _is_faithful(self, schema: ActionSchema) -> bool:
        pairs = [
            (old, new)
            for old, new in zip(self._schema.effects, schema.effects, strict=True)
            if old != new
        ]
        is_as_wide = schema.precondition == self._schema.precondition
        return all(
            all(self._same(schema, old, new, [example]) for old, new in pairs)
            and (is_as_wide or self._solutions(schema, schema.precondition[-1], example) == 1)
            for example in self._examples
        )

    def _solutions(self, schema: ActionSchema, literal: Term, example: Example) -> int:
        query = self._queries.compile(schema.move, literal, [*schema.precondition, literal])
        return len(query(*example)) if query else 0

    def _functional_conditions(self, schema: ActionSchema) -> Iterator[Term]:
        known = set(schema.parameters)
        for effect in schema.effects:
            for literal in filter(_is_atom, effect.conditions):
                is_new = not known.issuperset(variables(literal))
                if is_new and all(
                    self._solutions(schema, literal, one) == 1 for one in self._sample
                ):
                    yield literal

    def _reduced(self, schema: ActionSchema) -> ActionSchema:
        return schema._replace(
            effects=tuple(self._reduce(schema, effect) for effect in self._schema.effects)
        )

    def _reduce(self, schema: ActionSchema, original: Effect) -> Effect:
        effect, known = original, set(schema.parameters)
        for index in range(len(effect.conditions)):
            for given in filter(_is_atom, schema.precondition):
                literal = effect.conditions[index]
                binding = unify(literal, given) if signature(literal) == signature(given) else None
                guess = effect.bound(binding) if binding and known.isdisjoint(binding) else None
                if guess and self._same(schema, original, guess, self._sample):
                    effect = guess
        implied = {*schema.precondition}
        if not effect.adds and known.issuperset(variables(effect.fact)):
            implied.add(("true", effect.fact))  # deleting a false fact does no harm
        return effect._replace(
            conditions=tuple(c for c in dict.fromkeys(effect.conditions) if c not in implied)
        )


def _is_atom(literal: Term) -> bool:
    return name_of(literal) not in ("not", "or", "=", "exists") and not is_variable(literal)
