"""Wins a level of many goals with no library, by the methods that its first few goals teach."""

from __future__ import annotations

from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema, Effect
from htnggp.analysis.goal_literals import unmet_goals
from htnggp.classical.conditions import UnsupportedError
from htnggp.classical.from_games import game_problem
from htnggp.htn.derivations import Derivation
from htnggp.learning.chains.course import Course
from htnggp.learning.operators.writing import operator_of
from htnggp.logic.patterns import match
from htnggp.logic.terms import name_of, signature, variables
from htnggp.model.operators import LearnedOperator
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.recalling import by_agenda

_MANY_GOALS = 20  # with fewer, regression is quick, and finds shorter plans
_SHARE, _STATES, _SECONDS = 0.3, 400_000, 20
_SHARE_FOR_PLAY = 0.4


def by_own_methods(puzzle: Puzzle) -> Derivation | None:
    """Each of a few goals is searched by itself, and the chains that this shows do the rest."""
    budget, course, is_won = puzzle.budget, Course(), False
    with budget.briefly(_SHARE, _STATES, _SECONDS):
        if len(unmet_goals(puzzle.model, puzzle.start)) < _MANY_GOALS:
            return None
        budget.report("learning from the level's own goals")
        operators = assumed_operators(puzzle)
        try:
            problem = game_problem(puzzle.world, operators)
        except UnsupportedError:
            return None
        is_won = course.improvise(course.enrol(problem, budget))
    if is_won:
        with budget.briefly(_SHARE_FOR_PLAY, _STATES):
            return by_agenda(puzzle, course.methods, course.agenda, "searched", operators=operators)
    return None


def assumed_operators(puzzle: Puzzle) -> list[LearnedOperator]:
    """The learned operators, and the conjectures for each kind of move that was never made.

    On a large level a few experiments do not get far. The rules check any plan that rests on these.
    """
    model = puzzle.model
    known = {ANY_MOVE, *(signature(one.move) for one in model.schemas)}
    untried = [one for one in model.conjectures if not {one.move, signature(one.move)} & known]
    engine = puzzle.engine
    return [
        *model.operators,
        *(operator_of(engine, name_of(one.move), _plain(one), (), 0, 0) for one in untried),
    ]


def _plain(schema: ActionSchema) -> ActionSchema:
    """An effect that deletes whatever fits a pattern is taken to delete the conditions that do."""
    fixed = {name: name for name in variables(schema.move, *schema.precondition)}
    effects = []
    for effect in schema.effects:
        pattern = "true", effect.fact
        if effect.adds or effect.conditions != (pattern,):
            effects.append(effect)
        else:
            fitting = (one for one in schema.precondition if match(pattern, one, fixed) is not None)
            effects += [Effect(one[1], False, ()) for one in fitting]
    return schema._replace(effects=tuple(effects))
