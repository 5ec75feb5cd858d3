"""Effects made shorter to read, by reasoning about their conditions.

Two atoms that must have the same solution become one. A condition goes if the precondition or
another condition implies it. An effect goes if another makes the same change under weaker
conditions. All this follows from the static relations, but for one assumption: a kind of fact that
held exactly once in every state seen always will.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import compress

from htnggp.analysis.action_schemas import ActionSchema, Effect, Literals
from htnggp.budget import Check
from htnggp.errors import LimitError
from htnggp.formats.gdl.keywords import TRUE
from htnggp.logic.clauses import negate, parts_of
from htnggp.logic.patterns import canonical, existential, free_variables
from htnggp.logic.terms import (
    Facts,
    Term,
    arguments,
    compound,
    is_variable,
    name_of,
    signature,
    substitute,
    unify,
    variables,
)
from htnggp.worlds.engine import Engine

_APART = " apart"


class Tidier:
    """`states` are those that the experiments have shown."""

    def __init__(self, engine: Engine, states: Collection[Facts], check: Check) -> None:
        self._prover = engine.prover
        self._states = states
        self._check = check
        self._changing = engine.rulebook.changing
        self._solutions = cache(lambda formula: self._prover.solutions(frozenset(), formula, check))
        self._holds_once = cache(self._count_once)

    def tidied(self, schema: ActionSchema) -> ActionSchema:
        """The schema as it is, if time runs out."""
        with suppress(LimitError):
            parameters, effects = schema.parameters, list[Effect]()
            for effect in schema.effects:
                self._check()
                while binding := self._merger(effect.conditions, schema.precondition, parameters):
                    effect = effect.bound(binding)
                outer = [*parameters, *variables(effect.fact)]
                conditions = self._shortened(effect.conditions, schema.precondition, outer)
                if conditions is not None:
                    effects.append(effect._replace(conditions=conditions))
            for index in reversed(range(len(effects))):
                self._check()
                others = effects[:index] + effects[index + 1 :]
                if any(_subsumes(other, effects[index], parameters) for other in others):
                    del effects[index]
            return schema._replace(effects=tuple(effects))
        return schema

    def _shortened(
        self, literals: Sequence[Term], given: Sequence[Term], outer: Sequence[str]
    ) -> Literals | None:
        """A conjunction that means the same where `given` holds, or None if it cannot hold there.

        The `outer` variables are bound outside it.
        """
        kept = list(dict.fromkeys(literals))
        for literal in kept[:]:
            others = [one for one in kept if one != literal]
            if self._follows(negate(literal), [*given, *others]):
                return None
            if self._follows(literal, [*given, *others]):
                kept = others
        known = [*given, *(one for one in kept if not _is_denial(one))]
        bound = [*outer, *free_variables(*kept)]
        shorter: list[Term] = []
        for literal in kept:
            if not _is_denial(literal):
                shorter.append(literal)
                continue
            denied = literal[1]
            body = parts_of("and", denied[2] if name_of(denied) == "exists" else denied)
            while binding := self._merger(body, known, bound):
                body = tuple(substitute(part, binding) for part in body)
            parts = self._shortened(body, known, bound)
            if parts == ():
                return None
            if parts:
                shorter.append(negate(existential(parts, bound)))
        return tuple(dict.fromkeys(shorter))

    def _merger(
        self, literals: Sequence[Term], given: Sequence[Term], outer: Sequence[str]
    ) -> dict[str, Term] | None:
        """Values for the variables of one atom, which make it the same as another."""
        atoms = [one for one in literals if self._is_listed(one) or signature(one) == TRUE]
        for index, atom in enumerate(atoms):
            for other in [*given, *atoms[:index]]:
                if atom == other or signature(atom) != signature(other):
                    continue
                binding = unify(atom, other)
                is_local = binding and {*outer, *variables(other)}.isdisjoint(binding)
                if binding and is_local and self._is_determined(atom, binding):
                    return binding
        return None

    def _is_determined(self, atom: Term, unknowns: Collection[str]) -> bool:
        """Whether nothing but one solution fits its constants and its other variables."""
        is_fact = signature(atom) == TRUE
        atom = atom[1] if is_fact else atom
        if is_variable(atom):
            return False
        blanks = {
            position: f"?{position}"
            for position, part in enumerate(arguments(atom))
            if variables(part)
        }
        pattern = compound(
            name_of(atom), *(blanks.get(*pair) for pair in enumerate(arguments(atom)))
        )
        if is_fact:
            return self._holds_once(pattern)
        is_key = [set(variables(atom[position + 1])).isdisjoint(unknowns) for position in blanks]
        rows = self._solutions(pattern)
        return len({tuple(compress(row, is_key)) for row in rows}) == len(rows)

    @cached_property
    def _facts(self) -> Facts:
        return frozenset[Term]().union(*self._states)

    def _count_once(self, pattern: Term) -> bool:
        alike = {
            fact
            for fact in self._facts
            if signature(fact) == signature(pattern) and unify(pattern, fact) is not None
        }
        return bool(alike) and all(len(alike & state) == 1 for state in self._states)

    def _follows(self, literal: Term, premises: Sequence[Term]) -> bool:
        """Whether it is always true, or true wherever one of the premises is."""
        if literal in premises:
            return True
        is_positive = name_of(literal) != "not"
        atom = literal if is_positive else literal[1]
        if name_of(atom) == "=":
            if atom[1] == atom[2] or unify(atom[1], atom[2]) is None:
                return is_positive == (atom[1] == atom[2])
            opposite: Term = ("distinct", atom[1], atom[2])
            opposite = opposite if is_positive else negate(opposite)
        elif self._is_listed(atom):
            opposite = negate(literal)
        else:
            return False
        names = set(variables(atom))
        if not names:
            return not self._prover.holds(frozenset(), opposite, self._check)
        return any(
            self._is_listed(premise)
            and names.issubset(variables(premise))
            and not self._solutions(canonical(("and", premise, opposite)))
            for premise in premises
        )

    def _is_listed(self, literal: Term) -> bool:
        """Whether it is an atom of a static relation that is small enough to list."""
        return (
            name_of(literal) not in ("and", "or", "not", "exists", "=")
            and signature(literal) not in self._changing
            and self._prover.is_listable(signature(literal))
        )


def _is_denial(literal: Term) -> bool:
    return name_of(literal) == "not" and name_of(literal[1]) in ("and", "exists")


def _subsumes(wide: Effect, narrow: Effect, parameters: Sequence[str]) -> bool:
    """Only the variables of the fact are matched: effects seldom overlap in other ways."""
    if wide.adds != narrow.adds or signature(wide.fact) != signature(narrow.fact):
        return False
    own = [name for name in variables(wide.fact, *wide.conditions) if name not in parameters]
    apart = wide.bound({name: name + _APART for name in own})
    match = unify(apart.fact, narrow.fact)
    if match is None or not all(name.endswith(_APART) for name in match):
        return False
    return {*map(_shape, apart.bound(match).conditions)} <= {*map(_shape, narrow.conditions)}


def _shape(literal: Term) -> Term:
    """With its quantified variables numbered."""
    free = free_variables(literal)
    quantified = [name for name in variables(literal) if name not in free]
    return substitute(literal, {name: f"?{number}" for number, name in enumerate(quantified)})
