"""Reads a source's operators and a target's in one way, so that their actions can be compared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from htnggp.classical.conditions import (
    Condition,
    Rule,
    UnsupportedError,
    atoms_in,
    conjuncts,
    ground,
    read_atom,
    read_condition,
)
from htnggp.classical.problems import Action, ClassicalProblem, Effect, actions_of
from htnggp.logic.formulas import changes, read_formula
from htnggp.logic.graphs import components
from htnggp.logic.patterns import match
from htnggp.logic.terms import Term, arguments, compound, name_of, parse_term, signature, variables
from htnggp.model.analogies import Analogy
from htnggp.model.library import Agenda
from htnggp.model.operators import LearnedOperator
from htnggp.model.tasks import Method


class Translation(NamedTuple):
    """A source's methods and agenda in the target's terms, and the analogy that gave them."""

    analogy: Analogy
    methods: Sequence[Method]
    agenda: Agenda


def dynamics_of(operators: Iterable[LearnedOperator], views: Iterable[str]) -> ClassicalProblem:
    """A game's actions and views, with no level. Raises `UnsupportedError`."""
    moves = [one for one in operators if one.move]
    effects = (change for one in moves for change in changes(read_formula(one.effect)))
    changed = [read_atom(change.atom) for change in effects]
    rules = _rules(map(parse_term, views), {atom[0] for atom in changed})
    # With one fact of each kind, two conditions on where a thing is are taken to be the same.
    facts = list({atom[0]: atom for atom in changed}.values())
    actions = [
        with_plain_effects(action)
        for one in moves
        for action in actions_of(one, parse_term(one.move or ""), {}, rules, facts)
    ]
    return ClassicalProblem(actions, rules, (), ())


def _rules(clauses: Iterable[Term], fluents: set[str]) -> dict[str, list[Rule]]:
    """The views that can be unfolded. Their facts are spelled as the operators spell them."""

    def bare(part: Term) -> Term:
        if signature(part) == ("true", 1):
            return part if read_atom(part)[0] in fluents else part[1]
        return (part[0], *map(bare, part[1:])) if name_of(part) in ("and", "or", "not") else part

    rules = defaultdict[str, list[Rule]](list)
    for clause in clauses:
        head, *body = arguments(clause) if name_of(clause) == "<=" else (clause,)
        with suppress(UnsupportedError):
            rule = Rule(read_atom(head), conjuncts(read_condition(bare(compound("and", *body)))))
            rules[rule.head[0]].append(rule)
    uses = {
        view: [atom[0] for rule in own for atom in atoms_in(("and", *rule.body))]
        for view, own in rules.items()
    }
    groups = map(list, components(list(uses), lambda view: uses.get(view, ())))
    lone = [group[0] for group in groups if len(group) == 1]
    return {view: rules[view] for view in lone if view in uses and view not in uses[view]}


def with_plain_effects(action: Action) -> Action:
    """An effect whose conditions only repeat the precondition is stated without them."""
    fixed = {name: name for name in variables(action.move, *action.precondition)}

    def ways(conditions: Sequence[Condition], values: Any) -> Iterator[Any]:
        if not conditions:
            yield values
            return
        for part in action.precondition:
            if (more := match(conditions[0], part, dict(values))) is not None:
                yield from ways(conditions[1:], more)

    def plain(effect: Effect) -> Effect:
        values = next(ways(effect.conditions, fixed), None)
        return effect if values is None else Effect(ground(effect.atom, values), effect.adds)

    return Action(action.move, action.precondition, tuple(map(plain, action.effects)))
