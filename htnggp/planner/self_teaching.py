"""Wins a level of many goals with no library, by the methods that its first few goals teach."""

from __future__ import annotations

from htnggp.classical.conditions import UnsupportedError
from htnggp.classical.from_games import game_problem
from htnggp.htn.derivations import Derivation
from htnggp.learning.chains.course import Course
from htnggp.learning.operators.assumptions import assumed_operators
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.recalling import by_agenda

_SHARE, _STATES, _SECONDS = 0.3, 400_000, 20
_SHARE_FOR_PLAY = 0.4


def by_own_methods(puzzle: Puzzle) -> Derivation | None:
    """Each of a few goals is searched by itself, and the chains that this shows do the rest."""
    if not puzzle.has_many_goals:
        return None
    budget, course, is_won = puzzle.budget, Course(), False
    with budget.briefly(_SHARE, _STATES, _SECONDS):
        budget.report("learning from the level's own goals")
        operators = assumed_operators(puzzle.model)
        try:
            problem = game_problem(puzzle.world, operators)
        except UnsupportedError:
            return None
        is_won = course.improvise(course.enrol(problem, budget))
    if is_won:
        with budget.briefly(_SHARE_FOR_PLAY, _STATES):
            return by_agenda(puzzle, course.methods, course.agenda, "searched", operators=operators)
    return None
