"""Verification of a game's plan, by the prover alone."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from htnggp.budget import Budget
from htnggp.errors import InputError, InvalidPlanError
from htnggp.files import Source
from htnggp.formats.gdl.keywords import TERMINAL
from htnggp.formats.gdl.writer import kif_text
from htnggp.formats.move_lists import bare_moves
from htnggp.formats.sokoban.lurd import is_lurd, lurd_text
from htnggp.htn.verification import verify_tree
from htnggp.learning.simulators.simulator import Simulator
from htnggp.logic.terms import Facts, Term, format_term
from htnggp.model.plan import Plan
from htnggp.model.tree import Tree
from htnggp.planner.reading import level_moves
from htnggp.planner.simulator_replay import verify_in_simulator
from htnggp.planner.task_names import Play, check_task_names, check_true_tasks
from htnggp.refiners.plan_links import plan_world
from htnggp.refiners.tasks import promise
from htnggp.worlds.engine import Engine
from htnggp.worlds.game import Game, engine_of, is_level
from htnggp.worlds.game_world import GameWorld
from htnggp.worlds.replays import Replay, start_replay


@dataclass(frozen=True)
class Verdict:
    """A valid plan's length, and its score. A plan for a caller's own goal may have none."""

    moves: int
    score: int | None
    has_own_start: bool = False
    own_goal: str | None = None


def replay(world: GameWorld, moves: Sequence[str], tree: Tree | None) -> Verdict:
    """Check moves and their tree from the world's start. The prover judges every constraint."""
    engine, prover, goal = world.engine, world.engine.prover, world.goal
    term = cache(engine.term)
    spellings: defaultdict[Term, list[str]] = defaultdict(list)

    @cache
    def condition(literal: str) -> Term:
        formula = engine.condition(literal)
        spellings[formula].append(literal)
        return formula

    def apply(played: Replay, move: str) -> Replay:
        played.play(term(move, "move"))
        return played

    def doubted(played: Replay) -> list[str] | None:
        if (formulas := played.doubted()) is None:
            return None
        return [literal for formula in formulas for literal in spellings.get(formula, ())]

    end = verify_tree(
        tree,
        moves,
        start_replay(world, len(moves)),
        apply,
        lambda played, literal: played.holds(condition(literal)),
        promise,
        doubted,
    ).state
    if goal is not None and not prover.holds(end, goal):
        raise InvalidPlanError(f"the goal {format_term(goal)} does not hold after the last move")
    if goal is None and world.score(end) is None:
        raise InvalidPlanError(f"the game is not over after all {len(moves)} moves")
    return Verdict(len(moves), world.score(end))


def first_fault(world: GameWorld, moves: Sequence[Term]) -> int | None:
    """The index of the first move that cannot be played, or None if the moves reach the target.

    If all can be played but the target is not reached, it is the number of moves.
    """
    played = start_replay(world, len(moves), world.check)
    for index, move in enumerate(moves):
        if played.attempt(move) is None:
            return index
    # One legal move shows that play goes on, where the prover might list them all.
    if world.goal is None and not played.holds(TERMINAL[0]):
        return len(moves)
    return None if world.is_won(played.state) else len(moves)


def puzzle_engine(game: Game) -> Engine:
    engine = engine_of(game)
    if len(game.roles) != 1:
        second = ("role", engine.rulebook.roles[1])
        rule = next(rule for rule in engine.rulebook.sheet.rules if rule.head == second)
        cause = f"this game has {len(game.roles)} roles ({', '.join(game.roles)})"
        cure = "a plan is for a one-role game; `play` and `match` take any game"
        raise InputError([engine.rulebook.sheet.fault(rule, None, cause, cure)])
    return engine


def verify(game: Game | Simulator, plan: Plan | Sequence[str]) -> Verdict:
    """Replay a plan, or a list of moves, and check every constraint and the score that it claims.

    A Sokoban level also takes a LURD text. Raises `InvalidPlanError` at the first fault.
    """
    if isinstance(game, Simulator):
        return Verdict(verify_in_simulator(game, plan), None)
    engine = puzzle_engine(game)
    if isinstance(plan, Plan):
        try:
            return _verify_plan(game, plan)
        except InvalidPlanError as fault:
            if not plan.game or plan.game.rules == kif_text(engine.rulebook.sheet):
                raise
            origin = f"the plan was made for another game or level ({plan.game.name})"
            raise InvalidPlanError(f"{fault}; {origin}") from fault
    if isinstance(plan, os.PathLike) or (isinstance(plan, str) and plan.endswith(".json")):
        raise InputError(f"expected a plan, not {plan!r}", "`htnggp.Plan.open` reads a saved one")
    return replay(GameWorld(engine, Budget.unlimited()), listed_moves(game, plan), None)


def listed_moves(game: Game, moves: Sequence[str]) -> list[str]:
    """Moves as a caller may give them: a list, one text, or a level's LURD."""
    if isinstance(moves, str):
        source = Source.of("<moves>", moves)
        is_letters = is_level(game) and is_lurd(moves)
        moves = level_moves(game, source) if is_letters else bare_moves(source).text
    return [format_term(move) for move in engine_of(game).terms(moves, "move")]


def _verify_plan(game: Game, plan: Plan) -> Verdict:
    engine = engine_of(game)
    if plan.problem is not None:
        raise InputError("this plan is for an HTN domain, not a game", "verify it with its domain")
    if plan.status in ("unsolvable", "unknown"):
        raise InvalidPlanError(f"the plan is empty: its status is {plan.status}")
    if plan.nodes and plan.root is None:
        raise InvalidPlanError("the plan has nodes, but no root")
    start, goal = (plan.game.start, plan.game.goal) if plan.game else (None, None)
    world = plan_world(engine, plan)
    verdict = replay(world, plan.moves, plan.tree)
    if plan.score is not None and plan.score != verdict.score:
        raise InvalidPlanError(
            f"the plan claims a score of {plan.score}, but scores {verdict.score}"
        )
    if plan.lurd is not None and is_level(game):
        played = lurd_text(format_term(move) for move in engine.terms(plan.moves, "move"))
        if plan.lurd != played:
            raise InvalidPlanError("the plan's `lurd` does not spell its moves")
    if plan.status == "solved" and goal is None and not verdict.score:
        raise InvalidPlanError("the plan claims to be solved, but scores 0")

    def succeeds(end: Facts) -> bool:
        if world.goal is not None:
            return engine.prover.holds(end, world.goal)
        score = world.score(end)
        return score is not None and score >= (verdict.score or 0)

    if plan.tree:
        play = Play(world, engine.terms(plan.moves, "move"), succeeds)
        check_task_names(plan.tree, play, bool(plan.analogies))
        if plan.true_tasks:
            check_true_tasks(plan.tree, play)
    return replace(verdict, has_own_start=start is not None, own_goal=goal)
