"""A game as a classical problem, by its learned operators and the rules of its views."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import prod

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import goal_literals
from htnggp.classical.abduction import facts_asked_for
from htnggp.classical.conditions import (
    Atom,
    Condition,
    Rule,
    UnsupportedError,
    atom_of,
    atoms_in,
    conjuncts,
    is_atom,
    read_atom,
    read_condition,
    term_atom,
    text_of,
    written,
)
from htnggp.classical.nesting import Unnester, unnested
from htnggp.classical.problems import ClassicalProblem, actions_of
from htnggp.formats.gdl.keywords import DOES, GAME_RELATIONS, TERMINAL, TRUE
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import changes, read_formula
from htnggp.logic.patterns import free_variables
from htnggp.logic.terms import Signature, Term, compound, format_term, parse_term, signature
from htnggp.model.library import Agenda
from htnggp.model.operators import LearnedOperator
from htnggp.model.tasks import Method
from htnggp.worlds.game_world import GameWorld

_MOST_TERMS = 100_000


def game_problem(
    world: GameWorld,
    operators: Sequence[LearnedOperator],
    methods: Iterable[Method] = (),
    agenda: Agenda | None = None,
) -> ClassicalProblem:
    """The level as the operators see it, with the relations that these methods ask about.

    Events that share no fact with a move are left out, so a clock may run out unseen. Raises
    `UnsupportedError`.
    """
    model = ActionModel(world, operators)
    moves = _with_events([unnested(one) for one in operators if one.move], operators)
    relations = _Relations(model)
    for operator in moves:
        relations.add(read_condition(read_formula(operator.precondition)))
        for change in changes(read_formula(operator.effect)):
            relations.add(read_condition(change.condition))
    orders = [order.precondition for order in agenda.orders] if agenda else []
    for text in (*orders, *(method.precondition for method in methods)):
        for part in parts_of("and", read_formula(text)):
            with suppress(UnsupportedError):  # such a method is left out
                relations.add(read_condition(part))
    facts = sorted(read_atom(world.written(("true", fact))) for fact in world.start)
    actions = [
        action
        for one in moves
        for action in actions_of(one, parse_term(one.move or ""), {}, relations.views, facts)
    ]
    problem = ClassicalProblem(actions, relations.views, facts + relations.facts(), ())
    events = (read_formula(one.effect) for one in model.operators if not one.move)
    ticking = {read_atom(change.atom)[0] for effect in events for change in changes(effect)}
    if not (ticking - problem.fluents).isdisjoint(relations.mentioned):
        raise UnsupportedError("the moves depend on events")
    return replace(problem, goals=_goals(model, problem))


def _goals(model: ActionModel, problem: ClassicalProblem) -> list[Condition]:
    goals: list[Term] = []
    for goal in goal_literals(model, model.world.start):
        if model.is_view(goal) and model.is_recursive(goal):
            goals += facts_asked_for(model, problem, goal)
        elif goal != TERMINAL[0]:
            goals.append(goal)
    literals = [part for goal in goals for part in conjuncts(read_condition(goal))]
    odd = [one for one in literals if atom_of(one)[0] not in problem.fluents or "?" in text_of(one)]
    if odd or not literals:
        raise UnsupportedError("the goal is not a list of facts that moves change")
    return literals


def _kinds_changed(operator: LearnedOperator) -> set[Signature]:
    return {signature(change.atom) for change in changes(read_formula(operator.effect))}


def _with_events(
    moves: Sequence[LearnedOperator], operators: Sequence[LearnedOperator]
) -> list[LearnedOperator]:
    """An event that changes the same kind of fact as some move becomes an effect of every move."""
    changed = set().union(*map(_kinds_changed, moves))
    effects: list[Term] = []
    for event in operators:
        if not event.move and not changed.isdisjoint(_kinds_changed(event)):
            condition, effect = map(read_formula, (event.precondition, event.effect))
            names = tuple(free_variables(condition))
            when = "when", condition, effect
            effects.append(("forall", names, when) if names else when)
    texts = (format_term(join("and", [read_formula(one.effect), *effects])) for one in moves)
    return [one.model_copy(update={"effect": text}) for one, text in zip(moves, texts, strict=True)]


class _Relations:
    """The views and the static relations that some conditions rest on."""

    def __init__(self, model: ActionModel) -> None:
        self._world = model.world
        self._dependencies = model.world.engine.rulebook.dependencies
        self._changing = self._dependencies.resting_on([TRUE])
        self._hidden = self._dependencies.resting_on([DOES, *GAME_RELATIONS])
        self._static: set[Signature] = set()
        self._functions: set[Signature] = set()
        self.views: dict[str, list[Rule]] = {}
        self.mentioned: set[str] = set()

    def add(self, condition: Condition) -> None:
        for atom in atoms_in(condition):
            if atom[0] in self.mentioned or not is_atom(atom):
                continue
            self.mentioned.add(atom[0])
            relation = signature(formula := written(atom))
            if relation == ("=", 2):
                self._functions.add(signature(formula[2]))
            if relation == TRUE or relation not in self._dependencies.clauses:
                continue
            if relation not in self._changing:
                self._static |= self._dependencies.needed_by([relation])
            elif relation in self._hidden or self._dependencies.is_recursive(relation):
                raise UnsupportedError(f"the view `{relation[0]}` is recursive, or is about moves")
            else:
                self.views[atom[0]] = list(self._rules(relation))

    def _rules(self, relation: Signature) -> Iterator[Rule]:
        for clause in self._dependencies.clauses[relation]:
            parts = clause.head, self._world.written(("and", *clause.atoms, *clause.tests))
            head, flat = map((unnester := Unnester(*parts)).formula, parts)
            body = read_condition(("and", flat, *unnester.equalities))
            self.add(body)
            yield Rule(read_atom(head), conjuncts(body))

    def facts(self) -> list[Atom]:
        prover, found = self._world.engine.prover, list[Atom]()
        for name, arity in sorted(self._static):
            pattern = compound(name, *(f"?{number}" for number in range(arity)))
            if " " not in name:
                rows = prover.solutions(frozenset(), pattern, self._world.check)
                found += [read_atom(compound(name, *row)) for row in rows]
        return found + [
            atom for function in sorted(self._functions) for atom in self._terms(function)
        ]

    def _terms(self, function: Signature) -> Iterator[Atom]:
        """Every term that the rules could build with this function."""
        domains = self._world.engine.rulebook.domains_from(self._world.start)
        columns = [sorted(domains.values((False, function, n))) for n in range(function[1])]
        is_flat = not any(arity for column in columns for _, arity in column)
        if not is_flat or prod(map(len, columns)) > _MOST_TERMS:
            raise UnsupportedError(f"there are too many `{function[0]}` terms, or they nest")
        for row in product(*columns):
            term = compound(function[0], *(name for name, _ in row))
            yield term_atom(format_term(term), term)
