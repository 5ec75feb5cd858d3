"""`verify`: whether a plan is a solution of its problem, by the plain definitions."""

from __future__ import annotations

from collections import Counter
from functools import cache

from htnggp.errors import InputError, InvalidPlanError
from htnggp.htn.domain import Domain, Problem
from htnggp.htn.formulas import instantiate, of_type
from htnggp.htn.models import After, Before, Between, Method, Precedence
from htnggp.htn.results import Plan
from htnggp.htn.situation import Situation
from htnggp.htn.tree import Node, Tree
from htnggp.htn.validation import DomainError, bound_variables
from htnggp.htn.verification import verify_tree
from htnggp.logic.terms import Term, format_term, parse_term


def problem_of(plan: Plan) -> Problem:
    if not isinstance(plan, Plan) or plan.problem is None:
        raise InputError("this is not a plan for a domain", "get one from `htnggp.htn.plan`")
    return plan.problem


def verify(domain: Domain, plan: Plan, problem: Problem | None = None) -> None:
    """Check each action and constraint, and that each task is refined as its method says.

    `problem` defaults to the plan's own. Raises `InvalidPlanError` at the first fault.
    """
    try:
        situation = Situation(domain, problem or problem_of(plan))
    except DomainError as error:
        raise InvalidPlanError(
            f"the plan is for another domain: {error.faults[0].cause}"
        ) from error
    tree = plan.tree
    if tree is None:
        raise InvalidPlanError(f"the plan is empty: its status is {plan.status}")

    @cache
    def condition(text: str) -> Term:
        situation.vocabulary.check_condition(parse_term(text))
        return parse_term(text)

    facts = verify_tree(
        tree,
        plan.moves,
        set(situation.facts),
        lambda facts, move: situation.apply(facts, parse_term(move)),
        lambda facts, literal: situation.holds(facts, condition(literal)),
    )
    goal = situation.problem.goal
    if goal and (unmet := situation.first_false(facts, [parse_term(goal)])):
        raise InvalidPlanError(f"the goal {format_term(unmet)} is false after the last move")
    methods = {method.name: method for method in domain.methods}
    for node in tree.nodes:
        if node.step is None:
            method = situation.root if node.id == tree.root else methods.get(node.method or "")
            if method is None:
                raise InvalidPlanError(f"node {node.id}: the domain has no method `{node.method}`")
            if fault := _mismatch(situation, tree, node, method):
                raise InvalidPlanError(
                    f"node {node.id}, {node.task}, is not an instance of `{method.name}`: {fault}"
                )


def _mismatch(situation: Situation, tree: Tree, node: Node, method: Method) -> str | None:
    """The node's own constraints have been checked, so it is enough that it has the method's."""
    binding = node.bindings or {}
    for name, kind in bound_variables(method).items():
        if name not in binding or not situation.holds(set(), of_type(binding[name], kind)):
            return f"{name} is not bound to an object of type {kind}"

    def ground(text: str) -> str:
        return format_term(instantiate(parse_term(text), binding)) if binding else text

    if ground(method.task) != node.task:
        return f"its task is {ground(method.task)}"
    subtasks = list(map(ground, method.subtasks))
    present = Counter(child.task for child in tree.children(node))
    if present - Counter(subtasks) or (not node.begun and Counter(subtasks) - present):
        return f"its subtasks are {' '.join(subtasks) or 'none'}"
    if node.begun:
        return None
    ids = {child.subtask: child.id for child in tree.children(node)}
    if any(
        index not in ids or tree[ids[index]].task != task for index, task in enumerate(subtasks)
    ):
        return "its children do not give the indexes of their subtasks"
    wanted: list[Precedence | Before | After | Between] = [
        Precedence(before=ids[before], after=ids[after]) for before, after in method.orderings()
    ]
    if method.precondition not in (None, "and"):
        wanted.append(Before(literal=ground(str(method.precondition))))
    for constraint in method.constraints:
        if not isinstance(constraint, Precedence):
            sides = ("start", "end") if isinstance(constraint, Between) else ("nodes",)
            nodes = {
                side: tuple(ids[index] for index in getattr(constraint, side)) for side in sides
            }
            wanted.append(
                constraint.model_copy(update={**nodes, "literal": ground(constraint.literal)})
            )
    missing = set(wanted).difference(node.constraints or ())
    return (
        f"it lacks a {min(constraint.kind for constraint in missing)}-constraint"
        if missing
        else None
    )
