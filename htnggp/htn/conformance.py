"""`verify`: whether a plan is a solution of its problem, by the plain definitions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import isclose
from typing import Any, cast

from htnggp.budget import Budget
from htnggp.errors import InputError, InvalidPlanError
from htnggp.htn.domain_problem import DomainProblem
from htnggp.htn.goal_plans import check_goal_plan
from htnggp.htn.python_plans import python_problem_of, states_of, verify_python_plan
from htnggp.htn.python_problem import PythonProblem
from htnggp.htn.recognition import check_actions, check_decomposition
from htnggp.htn.searches import Planner
from htnggp.htn.verification import check_shape, verify_tree
from htnggp.logic.arithmetic import Number, plain
from htnggp.logic.formulas import instantiate, of_type
from htnggp.logic.terms import Term, arguments, format_term, name_of, parse_term
from htnggp.model.domain import Domain, Problem
from htnggp.model.faults import DomainError, refuse
from htnggp.model.gaps import MARK, MARK_METHOD, with_mark
from htnggp.model.networks import bound_variables
from htnggp.model.plan import Plan
from htnggp.model.situation import Situation
from htnggp.model.tasks import (
    Before,
    Between,
    Constraint,
    Method,
    Precedence,
    TaskNetwork,
    nodes_of,
)
from htnggp.model.tree import Node, Tree


def problem_of(plan: object) -> Problem:
    if not isinstance(plan, Plan) or plan.problem is None:
        raise InputError("this is not a plan for a domain", "get one from `htnggp.htn.plan`")
    return plan.problem


def check(domain: Domain, problem: Problem | None = None) -> None:
    """Raise `InputError` if the domain has a fault, or if the problem does not fit it."""
    if problem is None and isinstance(domain, Domain):
        refuse(domain._vocabulary().mistyped)
    else:
        Situation(domain, problem or Problem())


def verify(
    domain: object,
    plan: Plan | Sequence[Any],
    problem: Any = None,
    *,
    tasks: Sequence[Any] | None = None,
    time: float | None = None,
) -> None:
    """Check each action and constraint, and that each task is refined as its method says.

    `problem` defaults to the plan's own. Raises `InvalidPlanError` at the first fault.
    A list of actions, or another planner's tree, takes a search: it raises `LimitError` if `time`
    runs out. For a classical problem, any actions that reach the goal will do. For a domain in
    Python, `problem` is the state, and a list of actions also needs the `tasks`.
    """
    budget = Budget(time)
    if not isinstance(domain, Domain):
        _verify_in_python(budget, domain, plan, problem, tasks)
        return
    if not isinstance(plan, Plan):
        if problem is None or not isinstance(plan, list | tuple):
            raise InputError("expected a Plan, or a list of actions and their problem")
        check(domain, problem)
        plan = Plan(status="solved", moves=list(TaskNetwork(subtasks=tuple(plan)).subtasks))
    try:
        situation = Situation(domain, problem or problem_of(plan))
    except DomainError as error:
        cause = f"the plan is for another domain: {error.faults[0].cause}"
        raise InvalidPlanError(cause) from error
    tree = plan.tree
    if tree is None and plan.status != "solved":
        raise InvalidPlanError(f"the plan is empty: its status is {plan.status}")
    if situation.problem._is_classical():
        check_goal_plan(situation, tree, plan.moves)
        _check_cost(plan, lambda: situation.cost(plan.moves))
        return
    is_ours = tree is not None and any(
        node.constraints is not None or node.subtask is not None for node in tree.nodes
    )

    @cache
    def condition(text: str) -> Term:
        situation.vocabulary.check_condition(parse_term(text))
        return parse_term(text)

    facts: set[Term] = verify_tree(
        tree if is_ours else None,
        plan.moves,
        situation.start(),
        lambda facts, move: situation.apply(facts, parse_term(move)),
        lambda facts, literal: situation.holds(facts, condition(literal)),
    )
    goal = situation.problem.goal
    if goal and (unmet := situation.first_false(facts, [parse_term(goal)])):
        raise InvalidPlanError(f"the goal {format_term(unmet)} is false after the last move")
    _check_cost(plan, lambda: situation.cost(plan.moves))

    def planner() -> Planner:
        return Planner(DomainProblem(domain, situation.problem, budget.check_clock), budget)

    if tree is None:
        check_actions(planner(), plan.moves)
    elif tree[tree.root].step is not None:
        raise InvalidPlanError("the root is a move, and not the problem's tasks")
    elif is_ours:
        _check_methods(situation, tree)
    else:
        check_shape(tree, plan.moves)
        check_decomposition(planner(), plan.moves, tree)


def _check_cost(plan: Plan, true_cost: Callable[[], Number | None]) -> None:
    if plan.cost is not None and ((cost := true_cost()) is None or not isclose(cost, plan.cost)):
        truth = "its actions have no costs" if cost is None else f"it is {plain(cost)}"
        raise InvalidPlanError(f"the plan says that its cost is {plan.cost}, but {truth}")


def _verify_in_python(
    budget: Budget, domain: object, plan: Plan | Sequence[Any], state: Any, tasks: Any
) -> None:
    if isinstance(plan, list | tuple):
        problem = PythonProblem(domain, state, tasks)
        list(states_of(problem, plan))
        check_actions(Planner(problem, budget), plan)
    else:
        plan = cast(Plan, plan)
        cost = verify_python_plan(python_problem_of(domain, plan, state), plan, tasks)
        _check_cost(plan, lambda: cost)


def _check_methods(situation: Situation, tree: Tree) -> None:
    domain = situation.domain
    methods: dict[str | None, list[Method]] = {}
    for method in (*domain.methods, *([MARK_METHOD] if domain.semantics else [])):
        methods.setdefault(method.name, []).append(method)
    for node in tree.nodes:
        if node.step is None:
            named = [situation.root] if node.id == tree.root else methods.get(node.method)
            if named is None:
                raise InvalidPlanError(f"node {node.id}: the domain has no method `{node.method}`")
            if domain.semantics and any(child.task == MARK for child in tree.children(node)):
                named = list(map(with_mark, named))
            if all(faults := [_mismatch(situation, tree, node, method) for method in named]):
                cause = f"is not an instance of `{named[0].name}`: {faults[0]}"
                raise InvalidPlanError(f"node {node.id}, {node.task}, {cause}")


def _mismatch(situation: Situation, tree: Tree, node: Node, method: Method) -> str | None:
    """Why the node is no instance of the method, if it is not. Its own constraints are sound."""
    binding = node.bindings or {}
    for name, kind in bound_variables(method).items():
        if name not in binding or not situation.holds(set(), of_type(binding[name], kind)):
            return f"{name} is not bound to an object of type {kind}"

    def ground(text: str) -> str:
        return format_term(instantiate(parse_term(text), binding)) if binding else text

    if ground(method.task) != node.task:
        return f"its task is {ground(method.task)}"
    task = parse_term(node.task)
    for declared in (one for one in situation.domain.tasks if one.name == name_of(task)):
        for term, kind in zip(arguments(task), declared.parameters.values(), strict=False):
            if not situation.holds(set(), of_type(format_term(term), kind)):
                return f"{format_term(term)} is not of type {kind}"
    subtasks, children = list(map(ground, method.subtasks)), tree.children(node)
    present = Counter(child.task for child in children)
    if present - Counter(subtasks) or (not node.begun and Counter(subtasks) - present):
        return f"its subtasks are {' '.join(subtasks) or 'none'}"
    ids = {
        child.subtask: child.id
        for child in children
        if child.subtask is not None and subtasks[child.subtask :][:1] == [child.task]
    }
    if len(ids) != len(children):
        return "its children do not give the indexes of their subtasks"
    if node.begun and node.change is None:
        return "it is `begun`, but the plan is not a repair"
    if not node.begun and any(child.begun for child in children):
        return "a child is `begun`, but it is not"
    if any(before in ids and after not in ids for before, after in method.orderings()):
        return "a subtask is gone, though one that precedes it is still to be done"
    wanted = set(_still_due(method, node, tree, ids, ground)).difference(node.constraints or ())
    return f"it lacks a {min(one.kind for one in wanted)}-constraint" if wanted else None


def _still_due(
    method: Method, node: Node, tree: Tree, ids: dict[int, int], ground: Callable[[str], str]
) -> Iterator[Constraint]:
    """The method's constraints over the ids of nodes, but for those that execution has passed."""
    for before, after in method.orderings():
        if before in ids:
            yield Precedence(before=ids[before], after=ids[after])
    if method.precondition not in (None, "and") and not node.begun:
        yield Before(literal=ground(str(method.precondition)))
    for constraint in method.constraints:
        # Any child of a begun task may have been under way, so what precedes it may be past.
        is_past = node.begun and (
            any(index not in ids for index in nodes_of(constraint))
            or isinstance(constraint, Before)
            or (isinstance(constraint, Between) and constraint.end)
        )
        if not is_past and not isinstance(constraint, Precedence):
            sides = ("start", "end") if isinstance(constraint, Between) else ("nodes",)
            nodes = {side: tuple(ids[n] for n in getattr(constraint, side)) for side in sides}
            yield constraint.model_copy(update={**nodes, "literal": ground(constraint.literal)})
