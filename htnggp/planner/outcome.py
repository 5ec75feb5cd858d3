"""The last step of solving or repairing a game: verify the tree, and make the `Plan`."""

from __future__ import annotations

from htnggp.budget import Budget
from htnggp.formats.gdl.writer import kif_text
from htnggp.formats.sokoban.lurd import lurd_text
from htnggp.logic.terms import Facts, Term, format_term
from htnggp.model.plan import Plan, Setting, Stats, Status
from htnggp.model.tree import Tree
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import replay
from htnggp.worlds.game import Game, engine_of, is_level


def setting_of(game: Game, own_start: Facts | None, goal: Term | None) -> Setting:
    return Setting(
        name=game.name,
        rules=kif_text(engine_of(game).rulebook.sheet),
        start=None if own_start is None else tuple(sorted(map(format_term, own_start))),
        goal=None if goal is None else format_term(goal),
    )


def verified_plan(
    game: Game,
    setting: Setting,
    puzzle: Puzzle,
    tree: Tree,
    moves: list[str],
    status: Status = "solved",
    reason: str | None = None,
) -> Plan:
    verdict = replay(puzzle.world, moves, tree)
    relearned = puzzle.relearned()
    return Plan(
        status=status,
        reason=reason,
        score=verdict.score,
        moves=moves,
        lurd=lurd_text(moves) if is_level(game) else None,
        root=tree.root,
        nodes=tree.nodes,
        stats=Stats.of(puzzle.budget),
        game=setting,
    )._having(relearned=tuple(relearned) or None)


def empty_plan(setting: Setting, budget: Budget, status: Status, reason: str) -> Plan:
    score = 0 if status == "unsolvable" and setting.goal is None else None
    return Plan(status=status, reason=reason, score=score, stats=Stats.of(budget), game=setting)
