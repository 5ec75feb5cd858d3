"""Replays and verifies the plan of a domain in Python, by calling its functions again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from htnggp.errors import InputError, InvalidPlanError
from htnggp.htn.python_problem import PythonProblem
from htnggp.htn.verification import check_shape
from htnggp.logic.terms import format_term
from htnggp.model.plan import Plan
from htnggp.model.python_plan import values_of
from htnggp.model.tree import Node, Tree
from htnggp.worlds.python_world import task_term, unmet_goals
from htnggp.worlds.snapshots import Snapshot, StateSnapshot


def python_problem_of(domain: Any, plan: Plan, state: Any = None) -> PythonProblem:
    """The plan's domain from this state, or else from the one that the plan was made for."""
    if not isinstance(plan, Plan) or plan.problem or plan.game:
        raise InputError("this is not a plan for a domain in Python", "get one from `htn.plan`")
    values = values_of(plan)
    if len(values.tasks) != len(plan.nodes):
        raise InputError("the plan lacks the Python values of its tasks", "plan it again")
    if state is None and values.start is None:
        raise InputError("the plan does not hold the state that it starts from", "give that state")
    return PythonProblem(domain, values.start if state is None else state, [])


def play(
    problem: PythonProblem, state: StateSnapshot, action: Snapshot, step: int
) -> StateSnapshot:
    after = problem.world.apply(state, action) if problem.world.is_primitive(action) else None
    if after is None:
        raise InvalidPlanError(f"move {step + 1}: {problem.write(action)} does not apply")
    return after


def states_of(problem: PythonProblem, actions: Sequence[Any]) -> Iterator[StateSnapshot]:
    """The first state, and the one after each action."""
    yield (state := problem.start)
    for step, action in enumerate(actions):
        yield (state := play(problem, state, problem.item(action), step))


def actions_in(plan: Plan) -> list[Any]:
    pairs = zip(plan.nodes, values_of(plan).tasks, strict=True)
    return [task for node, task in pairs if node.step is not None]


def state_after(problem: PythonProblem, plan: Plan, executed: int) -> Any:
    *_, last = states_of(problem, actions_in(plan)[:executed])
    return last.value


def verify_python_plan(problem: PythonProblem, plan: Plan, tasks: Sequence[Any] | None) -> Any:
    """Check that each action applies, each method gives its subtasks, and each goal is met.

    Returns the cost. Subtasks are told apart by their names, since a file may hold no more.
    """
    if (tree := plan.tree) is None:
        raise InvalidPlanError(f"the plan is empty: its status is {plan.status}")
    check_shape(tree, plan.moves)
    saved = dict(zip((node.id for node in plan.nodes), values_of(plan).tasks, strict=True))
    state, step, cost = problem.start, 0, 0
    pending: list[tuple[Node, Any, bool]] = [(tree[tree.root], None, False)]
    while pending:
        node, task, is_over = pending.pop()
        if is_over:
            for unmet in unmet_goals(state.value, task.value):
                goal = format_term(task_term(unmet))
                raise InvalidPlanError(f"node {node.id}, {node.task}: {goal} is false after it")
        elif node.step is not None:
            if node.step != step:
                raise InvalidPlanError(f"node {node.id} is move {node.step + 1}, out of its order")
            before, state, step = state, play(problem, state, task, step), step + 1
            cost += problem.world.cost(before, task, state)
        else:
            given = tasks if task is None and not node.begun else None
            subtasks = _subtasks(problem, tree, node, state, task, given, saved)
            pending += [(node, task, True)] * (task is not None and problem.is_goal(task))
            pairs = zip(tree.children(node), subtasks, strict=True)
            pending += reversed([(child, subtask, False) for child, subtask in pairs])
    return cost


def _subtasks(
    problem: PythonProblem,
    tree: Tree,
    node: Node,
    state: Snapshot,
    task: Snapshot | None,
    todo: Sequence[Any] | None,
    saved: dict[int, Any],
) -> Sequence[Snapshot]:
    """The values of a node's children. A begun task's method was asked in a state that is past."""
    children, place = tree.children(node), f"node {node.id}, {node.task}"
    own = [Snapshot(saved[child.id], ()) for child in children]
    if node.begun and node.change is None:
        raise InvalidPlanError(f"{place}: it is `begun`, but the plan is not a repair")
    if task is not None and problem.world.is_primitive(task):
        raise InvalidPlanError(f"{place}: an action has no subtasks")
    options: Iterable[Sequence[Snapshot]]
    if task is None or node.begun:
        items = [one.value for one in own] if todo is None else todo
        options = [[problem.item(one) for one in items]]
    else:
        options = (one.subtasks for one in problem.instances(state, task, node.method or ""))
    names = [child.task for child in children]
    alike = (subtasks for subtasks in options if list(map(problem.write, subtasks)) == names)
    if (first := next(alike, None)) is None:
        owner = f"the method `{node.method}` gives" if task else "the to-do list has"
        raise InvalidPlanError(f"{place}: its children are not what {owner} here")
    same = (one for one in chain([first], alike) if [Snapshot(t.value, ()) for t in one] == own)
    return next(same, first)
