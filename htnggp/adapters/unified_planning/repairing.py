"""Repairs a unified-planning plan for a problem that has changed since it was made."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from unified_planning.plans import ActionInstance, HierarchicalPlan

from htnggp.adapters.unified_planning.plans import actions_of, exported, move_of
from htnggp.adapters.unified_planning.problems import Translation
from htnggp.adapters.unified_planning.trees import TreeReader
from htnggp.budget import Budget
from htnggp.errors import InvalidPlanError
from htnggp.htn.planning import decompose
from htnggp.htn.repairing import repair
from htnggp.logic.terms import arguments, compound, format_term, name_of, parse_term, unify
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan
from htnggp.model.tasks import Operator, Predicate
from htnggp.planner.goal_repair import repair_goal_plan

_FOR_A_DECOMPOSITION = 0.25, 100_000  # a share of the time, and states, for each attempt
_ADVANCE = (
    "(forall (?now ?then - step) "
    "(when (and (due ?now) (follows ?then ?now)) (and (not (due ?now)) (due ?then))))"
)


def repaired(
    translation: Translation, old: Any, budget: Budget, warn: Callable[[str], None]
) -> Plan:
    """A plan that keeps what it can of the old one. If that is nothing, `warn` is told why."""
    domain, problem = translation.domain, translation.problem
    moves = [move_of(one, translation.names) for one in actions_of(old)]
    if not translation.is_hierarchical:
        moves = [move for move in moves if _exists(translation, move)]
        bare = Plan(status="solved", moves=moves, problem=problem)
        found = repair_goal_plan(budget, domain, bare, problem)
        if found.repair and found.repair.afresh:
            warn(f"planned afresh: {found.repair.afresh}")
        return found
    try:
        if not isinstance(old, HierarchicalPlan):
            old = _decomposed(translation, moves, budget)
        ours = _with_tree(translation, old)
    except InvalidPlanError as error:
        warn(f"planned afresh: {error}")
        return decompose(budget, domain, problem)
    budget.check_clock()
    seconds, megabytes = max(budget.seconds_left, 1e-3), budget.bytes // 2**20
    return repair(domain, ours, state=problem.state, time=seconds, memory=megabytes)


def _exists(translation: Translation, move: str) -> bool:
    """Whether the problem still has this action, and its objects."""
    term, situation = parse_term(move), translation.situation
    for operator in translation.domain.operators:
        if operator.name == name_of(term) and len(operator.parameters) == len(arguments(term)):
            typed = zip(arguments(term), operator.parameters.values(), strict=True)
            return all(name in situation.members(kind) for name, kind in typed)
    return False


def _with_tree(translation: Translation, old: Any) -> Plan:
    """The old plan under the problem's tasks. A new task is unplanned, and one that is gone goes.

    Tasks are paired by what they are, since a problem that is built again has new identifiers.
    """
    task_of = TreeReader(translation, [], None).task_of
    left, instances = dict(old.decomposition.subtasks), []
    network = translation.source.task_network
    for subtask, wanted in zip(network.subtasks, translation.problem.tasks, strict=True):
        fitting = (
            key
            for key in (subtask.identifier, *left)
            if key in left and unify(parse_term(wanted), parse_term(task_of(left[key]))) is not None
        )
        instances.append(left.pop(next(fitting, None), None))
    gone = set(map(id, _leaves(list(left.values()))))
    actions = [one for one in actions_of(old) if id(one) not in gone]
    return TreeReader(translation, actions, None).plan(instances)


def _leaves(pending: list[Any]) -> Iterator[Any]:
    while pending:
        if isinstance(instance := pending.pop(), ActionInstance):
            yield instance
        else:
            pending += instance.decomposition.subtasks.values()


def _decomposed(translation: Translation, moves: Sequence[str], budget: Budget) -> Any:
    """A hierarchical plan with just these moves: one that still holds, or else one that did."""
    if all(_exists(translation, move) for move in moves):
        for has_conditions in (True, False):
            found = None
            with budget.briefly(*_FOR_A_DECOMPOSITION):
                found = decompose(budget, *_scripted(translation, moves, has_conditions))
            if found and found.status == "solved":
                return exported(found, translation.source, translation.names)
    raise InvalidPlanError("no decomposition of the problem's tasks was found for these actions")


def _scripted(
    translation: Translation, moves: Sequence[str], has_conditions: bool
) -> tuple[Domain, Problem]:
    """The problem whose only plans are these moves, perhaps with no other condition at all."""
    domain, problem = translation.domain, translation.problem
    steps = [f"step-{number}" for number in range(len(moves) + 1)]
    predicates = [
        Predicate(name="due", parameters="?now - step"),
        Predicate(name="follows", parameters="?then ?now - step"),
    ]
    operators = []
    for one in domain.operators:
        name, typed = f"does-{one.name}", {"?now": "step", **one.parameters}
        predicates.append(Predicate(name=name, parameters=typed))
        is_due = f"(exists (?now - step) (and (due ?now) {format_term(compound(name, *typed))}))"
        own = (one.precondition, one.effect) if has_conditions else (None, None)
        fields = {
            "precondition": f"{is_due} {own[0] or ''}",
            "effect": f"{_ADVANCE} {own[1] or ''}",
        }
        operators.append(Operator(**{**dict(one), **fields}))
    facts = [f"(due {steps[0]})"]
    for now, then, move in zip(steps, steps[1:], moves, strict=False):
        facts += [f"(follows {then} {now})", f"(does-{_with_step(move, now)})"]
    methods = [
        one if has_conditions else one.model_copy(update={"precondition": None})
        for one in domain.methods
    ]
    types, predicates = {**domain.types, "step": "object"}, [*domain.predicates, *predicates]
    changed = {"types": types, "predicates": predicates, "operators": operators, "methods": methods}
    wanted = {
        "objects": problem.objects | dict.fromkeys(steps, "step"),
        "state": [*problem.state, *facts],
        "goal": f"(due {steps[-1]})",
        "metric": None,
    }
    return Domain(**{**dict(domain), **changed}), Problem(**{**dict(problem), **wanted})


def _with_step(move: str, step: str) -> str:
    name, *objects = move.strip("()").split()
    return " ".join([name, step, *objects])
