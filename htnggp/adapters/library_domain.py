"""What a library learned as a plain HTN domain, and a level or a PDDL problem as its problem."""

from typing import NamedTuple

from htnggp.adapters.method_types import typed_methods
from htnggp.adapters.plain_methods import is_literal, uses_agenda
from htnggp.adapters.translation import Translation
from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import GOAL_LITERAL, goal_literals
from htnggp.budget import Budget
from htnggp.errors import InputError
from htnggp.formats.gdl.keywords import DOES, TERMINAL, TRUE
from htnggp.learning.library import Library, contents_of, entry_for
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import ANY_TYPE, read_formula
from htnggp.logic.terms import (
    Term,
    compound,
    format_term,
    name_of,
    parse_term,
    signature,
    substitute,
    subterms,
)
from htnggp.model.domain import Domain, Problem
from htnggp.model.library import Entry
from htnggp.model.situation import Situation
from htnggp.model.tasks import Operator, Predicate
from htnggp.planner.domains import entry_of
from htnggp.planner.replay import puzzle_engine
from htnggp.refiners.tasks import WIN
from htnggp.worlds.game import Game
from htnggp.worlds.game_world import GameWorld


class Export(NamedTuple):
    """A domain and perhaps a problem, with the library's entry that they were made from."""

    domain: Domain
    problem: Problem | None
    entry: Entry


def library_domain(library: Library, game: Game | None, budget: Budget) -> Export:
    """The domain for the game, and its problem. Without a game, the library must know only one."""
    if game is None:
        entries = contents_of(library).games
        if len(entries) != 1:
            raise InputError(f"the library knows {len(entries)} games", "name a game after it")
        if _is_for_a_domain(only := entries[0]):
            cause = f"the library does not hold the types and predicates of {only.name}"
            raise InputError(cause, "name the domain's file after it")
        return Export(Translation(only, list(map(parse_term, only.views))).domain(), None, only)
    engine = puzzle_engine(game)
    entry = entry_for(library, engine.rulebook)
    if entry is None:
        raise InputError(f"the library knows no game with the dynamics of {game.name}", "learn it")
    model = ActionModel(GameWorld(engine, budget), entry.operators)
    start, target = model.world.start, model.world.target
    if target is None:
        raise InputError(f"{game.name} has no score above 0, so there is no goal to export")
    dependencies = engine.rulebook.dependencies
    views = dependencies.resting_on([TRUE]) - dependencies.resting_on([DOES])
    rules: list[Term] = [
        ("<=", clause.head, *clause.atoms, *clause.tests)
        for view in sorted(views | {signature(target)})
        for clause in dependencies.clauses.get(view, ())
    ]
    translation = Translation(entry, rules)
    domain, literals = translation.domain(), goal_literals(model, start, target)
    if uses_agenda(entry):  # the score may rest on a clock, which is left out
        literals = [one for one in literals if one != TERMINAL[0]]
        goal = translation.condition(join("and", literals))
    else:
        goal = translation.condition(target, as_rule=True)
    facts = [model.world.written(("true", fact)) for fact in start]
    facts += [(GOAL_LITERAL, one) for one in literals]
    for name, arity in sorted(translation.atoms & dependencies.clauses.keys()):
        atom = compound(name, *(f"?{position}" for position in range(arity)))
        facts += [substitute(atom, row) for row in model.world.solve(start, [atom], {})]
    state = {translation.condition(fact) for fact in facts}
    known = domain._vocabulary().predicates.keys() | set(map(name_of, subterms(goal)))
    texts = sorted(format_term(fact) for fact in state if name_of(fact) in known)
    problem = Problem(name="level", state=tuple(texts), tasks=(WIN,), goal=format_term(goal))
    return Export(domain, problem, entry)


def _is_for_a_domain(entry: Entry) -> bool:
    """Whether it was learned from PDDL: only then do the operators alone give its identity."""
    shared = set(Operator.model_fields)
    operators = [
        Operator.model_construct(**{k: v for k, v in one if k in shared}) for one in entry.operators
    ]
    return entry_of(Domain.model_construct(operators=tuple(operators))).dynamics == entry.dynamics


def with_learned_methods(library: Library, domain: Domain, problem: Problem | None) -> Export:
    """The domain with the library's methods, and the problem with a task to `win` its goal."""
    entry = contents_of(library).entry(entry_of(domain).dynamics)
    if entry is None:
        raise InputError(
            f"the library knows no domain with the actions of {domain.name}", "learn it"
        )
    translation = Translation(entry, ())
    translation.keep_names(domain)
    methods = typed_methods(translation.methods(), domain)
    goals = dict(sorted(translation.goals))
    declared = [
        Predicate(name=name, parameters={f"?x{n + 1}": ANY_TYPE for n in range(arity)})
        for name, arity in goals.items()
        if domain.predicates
    ]
    learned = Domain(
        name=domain.name,
        types=domain.types,
        constants=domain.constants,
        predicates=(*domain.predicates, *declared),
        operators=domain.operators,
        methods=methods,
    )
    if problem is None:
        return Export(learned, None, entry)
    Situation(domain, problem)  # so that a fault is told in the terms of the given domain
    literals = parts_of("and", read_formula(problem.goal))
    if not problem._is_classical() or not all(map(is_literal, literals)):
        cure = "give one that has a goal of literals, and no task network"
        raise InputError(f"the learned methods are not for a problem like {problem.name}", cure)
    facts = (translation.condition((GOAL_LITERAL, one)) for one in literals)
    state = (*problem.state, *(format_term(one) for one in facts if name_of(one) in goals))
    return Export(learned, Problem(**{**dict(problem), "state": state, "tasks": (WIN,)}), entry)
