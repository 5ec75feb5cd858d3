"""Wins a level of many goals with no library, by the methods that its first few goals teach."""

from __future__ import annotations

from htnggp.classical.conditions import UnsupportedError, atom_of
from htnggp.classical.from_games import game_problem
from htnggp.classical.problems import ClassicalProblem
from htnggp.htn.derivations import Derivation, length_of
from htnggp.learning.chains.course import Course
from htnggp.learning.operators.assumptions import assumed_operators
from htnggp.logic.terms import name_of, parse_term
from htnggp.planner.chains import regress_briefly
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.recalling import by_agenda

_SHARE, _STATES, _SECONDS = 0.3, 400_000, 20
_SHARE_FOR_PLAY = 0.4
_GOALS_TO_COMPARE = 64  # with more, regression would not finish in its brief try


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
    found = None
    if is_won:
        with budget.briefly(_SHARE_FOR_PLAY, _STATES):
            found = by_agenda(
                puzzle, course.methods, course.agenda, "searched", operators=operators
            )
    if found is None or len(problem.goals) > _GOALS_TO_COMPARE:
        return found
    if length_of(found) > len(problem.goals) and _overlooks_a_move(course, problem):
        return min(filter(None, [found, regress_briefly(puzzle)]), key=length_of)
    return found


def _overlooks_a_move(course: Course, problem: ClassicalProblem) -> bool:
    """Whether some move could meet a goal, but no chain ends with it. That may force detours."""
    wanted = {atom_of(goal)[0] for goal in problem.goals}
    endings = {name_of(parse_term(one.subtasks[-1])) for one in course.methods if one.subtasks}
    useful = (one for one in problem.actions if any(atom[0] in wanted for atom in one.adds))
    return any(name_of(one.move) not in endings for one in useful)
