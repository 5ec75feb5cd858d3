"""The causal links of a saved plan, for a game or for a domain."""

from __future__ import annotations

from htnggp.analysis.causal_links import CausalLinks
from htnggp.analysis.link_tables import Support, domain_supports, game_supports
from htnggp.budget import Budget, Check
from htnggp.errors import InputError, InvalidPlanError
from htnggp.logic.terms import parse_term
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan
from htnggp.model.situation import Situation
from htnggp.refiners.tasks import conditions_of
from htnggp.worlds.engine import Engine
from htnggp.worlds.game_world import GameWorld


def plan_world(engine: Engine, plan: Plan) -> GameWorld:
    """The game, with the start and the goal that the plan was made for."""
    start, goal = (plan.game.start, plan.game.goal) if plan.game else (None, None)
    try:
        facts = engine.prover.initial() if start is None else engine.facts(start)
        condition = None if goal is None else engine.condition(goal)
    except InputError as error:
        raise InvalidPlanError(f"the plan is for another game: {error}") from error
    return GameWorld(engine, Budget.unlimited(), facts, condition)


def plan_situation(domain: Domain, problem: Problem) -> Situation:
    """A saved plan's problem, in the domain that was given for it."""
    try:
        return Situation(domain, problem)
    except InputError as error:
        cause = f"the plan is not for the domain `{domain.name}`: {error.diagnostics[0].cause}"
        raise InputError(cause, "give the domain that it was planned in") from None


def supports_of(
    plan: Plan, engine: Engine | None, domain: object, check: Check
) -> list[Support] | None:
    """None if the plan scores nothing, or if no rules or operators say what its moves need."""
    if plan.problem is not None and isinstance(domain, Domain):
        return domain_supports(plan_situation(domain, plan.problem), plan.moves, check)
    if engine is None or (plan.status == "partial" and not plan.score):
        return None
    world = plan_world(engine, plan)
    tasks = (parse_term(node.task) for node in plan.nodes if node.step is None)
    named = {world.read(one) for task in tasks for one in conditions_of(task)}
    terms = {move: engine.term(move, "move") for move in set(plan.moves)}
    return game_supports(CausalLinks(world, [terms[move] for move in plan.moves], check, named))
