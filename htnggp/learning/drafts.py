"""Beliefs gathered into operators, and simplified as far as the experiments allow.

A variable of an effect becomes a parameter of the operator where the precondition always gave it
the same value. If that leaves only conditions with exactly one solution in every experiment, they
join the precondition, and the operator is plain STRIPS.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from htnggp.analysis.proposals import ANY_MOVE, Literals, Proposal, free_variables
from htnggp.learning.queries import Queries
from htnggp.logic.terms import Term, is_variable, name_of, signature, substitute, unify, variables
from htnggp.machine.prover import Facts

Example = tuple[Facts, Term]  # a state, and the move made in it

_QUICK_CHECK = 12  # examples that a guess must fit before all are tried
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


class Draft(NamedTuple):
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


def draft_of(legality: Proposal, claims: Sequence[Proposal]) -> Draft:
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
    return Draft(legality.move, legality.conditions, tuple(effects))


def event_of(claim: Proposal) -> Draft:
    assert claim.fact is not None
    return Draft(ANY_MOVE, claim.conditions, (Effect(claim.fact, claim.adds, ()),))


class Simplifier:
    """`examples` are all the experiments in which the draft applied."""

    def __init__(self, queries: Queries, draft: Draft, examples: Sequence[Example]) -> None:
        self._queries = queries
        self._draft = draft
        self._examples = examples
        self._sample = examples[:: len(examples) // _QUICK_CHECK + 1]

    def simplified(self) -> Draft:
        plain = self._reduced(self._draft)
        wider = self._draft
        while literal := next(self._functional_conditions(self._reduced(wider)), None):
            wider = wider._replace(precondition=(*wider.precondition, literal))
        strips = self._reduced(wider)
        is_strips = not any(effect.conditions for effect in strips.effects)
        for draft in [strips, plain] if is_strips and strips != plain else [plain]:
            if self._is_faithful(draft):
                return draft._replace(effects=tuple(dict.fromkeys(draft.effects)))
        return self._draft

    def _same(self, draft: Draft, old: Effect, new: Effect, examples: Sequence[Example]) -> bool:
        for state, move in examples:
            was = self._draft.changes(self._queries, old, state, move)
            now = draft.changes(self._queries, new, state, move)
            if now is None or was != (now if new.adds else now & state):
                return False
        return True

    def _is_faithful(self, draft: Draft) -> bool:
        pairs = [
            (old, new)
            for old, new in zip(self._draft.effects, draft.effects, strict=True)
            if old != new
        ]
        is_as_wide = draft.precondition == self._draft.precondition
        return all(
            all(self._same(draft, old, new, [example]) for old, new in pairs)
            and (is_as_wide or self._solutions(draft, draft.precondition[-1], example) == 1)
            for example in self._examples
        )

    def _solutions(self, draft: Draft, literal: Term, example: Example) -> int:
        query = self._queries.compile(draft.move, literal, [*draft.precondition, literal])
        return len(query(*example)) if query else 0

    def _functional_conditions(self, draft: Draft) -> Iterator[Term]:
        known = set(draft.parameters)
        for effect in draft.effects:
            for literal in filter(_is_atom, effect.conditions):
                is_new = not known.issuperset(variables(literal))
                if is_new and all(
                    self._solutions(draft, literal, one) == 1 for one in self._sample
                ):
                    yield literal

    def _reduced(self, draft: Draft) -> Draft:
        return draft._replace(
            effects=tuple(self._reduce(draft, effect) for effect in self._draft.effects)
        )

    def _reduce(self, draft: Draft, original: Effect) -> Effect:
        effect, known = original, set(draft.parameters)
        for index in range(len(effect.conditions)):
            for given in filter(_is_atom, draft.precondition):
                literal = effect.conditions[index]
                binding = unify(literal, given) if signature(literal) == signature(given) else None
                guess = effect.bound(binding) if binding and known.isdisjoint(binding) else None
                if guess and self._same(draft, original, guess, self._sample):
                    effect = guess
        implied = {*draft.precondition}
        if not effect.adds and known.issuperset(variables(effect.fact)):
            implied.add(("true", effect.fact))  # deleting a false fact does no harm
        return effect._replace(
            conditions=tuple(c for c in dict.fromkeys(effect.conditions) if c not in implied)
        )


def _is_atom(literal: Term) -> bool:
    return name_of(literal) not in ("not", "or", "=", "exists") and not is_variable(literal)
