"""A domain's problem with a goal and no tasks, as a classical problem."""

from __future__ import annotations

from collections.abc import Iterator

from htnggp.classical.conditions import (
    Condition,
    UnsupportedError,
    atom_of,
    atoms_in,
    conjuncts,
    is_atom,
    read_atom,
    read_condition,
    type_atom,
    type_named,
)
from htnggp.classical.problems import ClassicalProblem, actions_of
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import ANY_TYPE, read_formula
from htnggp.logic.terms import Term, arguments, compound, name_of
from htnggp.model.situation import Situation
from htnggp.model.tasks import Operator


def move_of(operator: Operator) -> Term:
    return compound(operator.name, *operator.parameters)


def domain_problem(situation: Situation) -> ClassicalProblem:
    """Raises `UnsupportedError` unless the goal is a conjunction of literals."""
    if situation.numerics.is_used:
        raise UnsupportedError("the domain has numbers or callbacks")
    goals = conjuncts(read_condition(read_formula(situation.problem.goal)))
    if not all(is_atom(atom_of(goal)) for goal in goals):
        raise UnsupportedError("the goal is not a list of literals")
    facts = list(map(read_atom, situation.facts))
    actions = [
        action
        for one in situation.domain.operators
        for action in actions_of(one, move_of(one), dict(_types(situation, one)), {}, facts)
    ]
    parts: list[Condition] = [part for one in actions for part in one.precondition]
    parts += [part for one in actions for effect in one.effects for part in effect.conditions]
    kinds = {type_named(atom[0]) for atom in atoms_in(("and", *parts))}
    for kind in sorted({*situation.domain.types, *filter(None, kinds)}):
        facts += [type_atom(name, kind) for name in situation.members(kind)]
    return ClassicalProblem(actions, {}, facts, goals)


def _types(situation: Situation, operator: Operator) -> Iterator[tuple[str, str]]:
    """Each parameter's type, or any type where a precondition's predicate already implies it."""
    declared = {one.name: [*one.parameters.values()] for one in situation.domain.predicates}
    implied = [
        pair
        for part in parts_of("and", read_formula(operator.precondition))
        for pair in zip(arguments(part), declared.get(name_of(part), ()), strict=False)
    ]
    fits = situation.vocabulary.hierarchy.is_under
    for name, kind in operator.parameters.items():
        is_implied = any(term == name and fits(own, kind) for term, own in implied)
        yield name, ANY_TYPE if is_implied else kind
