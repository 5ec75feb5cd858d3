"""Whether a unified-planning plan solves its problem, and what its metric comes to."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from unified_planning.plans import HierarchicalPlan

from htnggp.adapters.unified_planning.plans import actions_of, move_of
from htnggp.adapters.unified_planning.problems import Translation
from htnggp.adapters.unified_planning.trees import TreeReader, in_order
from htnggp.budget import Budget
from htnggp.errors import IllegalMoveError, InputError, InvalidPlanError
from htnggp.htn.conformance import verify
from htnggp.logic.arithmetic import Number, is_defined
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import Term, format_term, parse_term
from htnggp.model.fact_sets import FactSet


class InapplicableActionError(InvalidPlanError):
    def __init__(self, cause: str, action: Any) -> None:
        super().__init__(cause)
        self.action = action


class UnmetGoalError(InvalidPlanError):
    pass


def validate(translation: Translation, plan: Any, budget: Budget) -> Number | None:
    """The value of the problem's metric, if it has one. Raises `InvalidPlanError` at a fault."""
    actions = actions_of(plan)
    moves = [move_of(one, translation.names) for one in actions]
    is_decomposed = translation.is_hierarchical and isinstance(plan, HierarchicalPlan)
    states = _states(translation, actions, budget, keeps_all=is_decomposed)
    situation = translation.situation
    if unmet := situation.first_false(states[-1], [read_formula(translation.problem.goal)]):
        raise UnmetGoalError(f"the goal {format_term(unmet)} is false after the last move")

    def first_state(condition: Term, earliest: int) -> int | None:
        budget.check_clock()
        later = range(earliest, len(states))
        return next((at for at in later if situation.holds(states[at], condition)), None)

    if is_decomposed:
        instances = in_order(translation.source.task_network, plan.decomposition)
        verify(translation.domain, TreeReader(translation, actions, first_state).plan(instances))
    elif translation.is_hierarchical:
        budget.check_clock()
        verify(translation.domain, moves, translation.problem, time=max(budget.seconds_left, 1e-3))
    return _quality(translation, moves, states[-1])


def _states(
    translation: Translation, actions: list[Any], budget: Budget, keeps_all: bool
) -> list[FactSet]:
    """Each state along the plan, or just the last."""
    situation = translation.situation
    states = [situation.start()]
    for number, action in enumerate(actions, 1):
        budget.check_clock()
        if keeps_all:
            states.append(FactSet(states[-1]))
        move = move_of(action, translation.names)
        try:
            situation.apply(states[-1], parse_term(move))
        except IllegalMoveError as error:
            raise InapplicableActionError(f"move {number}: {error}", action) from None
        if broken := situation.first_false(states[-1], translation.invariants):
            cause = f"move {number}: {move} breaks the invariant {format_term(broken)}"
            raise InapplicableActionError(cause, action)
    return states


def _quality(translation: Translation, moves: list[str], last: FactSet) -> Number | None:
    if translation.metric is None:
        return None
    if translation.metric.is_minimize_sequential_plan_length():
        return len(moves)
    if (expression := translation.final_value()) is None:
        value = translation.situation.cost(moves) or 0
    elif not is_defined(value := translation.situation.value(last, expression)):
        raise InputError(f"the metric {format_term(expression)} has no value after the plan")
    return int(value) if value.denominator == 1 else Fraction(value)
