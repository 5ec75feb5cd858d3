"""Verification of a plan by a simulator alone, with no learned operator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from htnggp.classical.conditions import Atom, Condition, is_atom, read_condition, text_of
from htnggp.errors import IllegalMoveError, InputError, InvalidPlanError
from htnggp.htn.verification import verify_tree
from htnggp.learning.simulators.simulator import (
    Simulator,
    actions_in,
    facts_in,
    flat_atom,
    state_after,
    terms_in,
)
from htnggp.logic.terms import parse_term
from htnggp.model.plan import Plan
from htnggp.refiners.tasks import promise


class _Played(NamedTuple):
    state: Any
    facts: frozenset[Atom]


def verify_in_simulator(simulator: Simulator, plan: Plan | Sequence[str]) -> int:
    """The number of moves of a valid plan. It must reach the simulator's goal, or else its own."""
    start = _Played(simulator.start, facts_in(simulator, simulator.start))
    goal, tree, hint = simulator.goal, None, ""
    if isinstance(plan, Plan):
        if plan.problem is None and plan.game is not None:
            raise InputError("this plan is for a game, not a simulator", "verify it with its game")
        if plan.status != "solved":
            raise InvalidPlanError(f"the plan is empty: its status is {plan.status}")
        moves, tree, problem = plan.moves, plan.tree, plan.problem
        goal = goal or ((problem.goal,) if problem and problem.goal else None)
        if problem and {flat_atom(fact, "fact") for fact in problem.state} != start.facts:
            hint = "; the plan begins in another state, so give `simulator.starting_from(state)`"
    else:
        moves = [text_of(flat_atom(one, "action")) for one in terms_in(plan, "a plan's moves")]

    def apply(played: _Played, move: str) -> _Played:
        action, offered = flat_atom(move, "action"), actions_in(simulator, played.state)
        if action not in offered:
            raise IllegalMoveError(f"the simulator does not offer {move}")
        after = state_after(simulator, played.state, offered[action])
        return _Played(after, facts_in(simulator, after))

    def holds(played: _Played, text: str) -> bool:
        return _holds(played.facts, read_condition(parse_term(text)))

    try:
        end = verify_tree(tree, moves, start, apply, holds, promise)
        if unmet := next((one for one in goal or () if not holds(end, one)), None):
            raise InvalidPlanError(f"the goal {unmet} is false after the last move")
    except InvalidPlanError as fault:
        if hint:
            raise InvalidPlanError(f"{fault}{hint}") from fault
        raise
    return len(moves)


def _holds(facts: frozenset[Atom], condition: Condition) -> bool:
    head, *parts = condition
    if is_atom(condition):
        return condition in facts
    if head in ("and", "or"):
        return (all if head == "and" else any)(_holds(facts, part) for part in parts)
    if head == "exists":
        raise InputError("a simulator's facts cannot settle a quantifier")
    return not _holds(facts, parts[0]) if head == "not" else bool(parts[0] == parts[1])
