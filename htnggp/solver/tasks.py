"""The tasks of a game's tree, and the networks that join them. A move is its own term or number."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from htnggp.analysis.subgoals import Subgoal
from htnggp.htn.networks import Derivation, Origin, Refinement, Shape, Span
from htnggp.htn.tree import Node, Tree, grow_tree
from htnggp.logic.clauses import join
from htnggp.logic.terms import Term, format_term, parse_term, signature


@dataclass(frozen=True)
class GameTask:
    """`win`, `finish` (end the game once the subgoals hold), or `achieve` some subgoals."""

    name: str
    subgoals: tuple[Subgoal, ...] = ()


WIN, FINISH = GameTask("win"), GameTask("finish")


def achieve(*subgoals: Subgoal) -> GameTask:
    return GameTask("achieve", subgoals)


def sequence(moves: Sequence[Any], origin: Origin, states: int | None = None) -> Refinement:
    return Refinement("", Shape.chain(len(moves)), moves, origin=origin, states=states)


def of_moves(
    task: GameTask, moves: Sequence[Any], origin: Origin, states: int | None = None
) -> Derivation:
    children = [(index, Derivation(move)) for index, move in enumerate(moves)]
    return Derivation(task, sequence(moves, origin, states), children)


def agenda(tasks: Sequence[GameTask], origin: Origin) -> Refinement:
    """The tasks in order. Each one's subgoals hold after it, and stay true to the end."""
    spans: list[Span] = []
    literals: list[Subgoal] = []
    for index, task in enumerate(tasks):
        for subgoal in task.subgoals:
            spans += [Span("after", (index,)), Span("between", (index,))]
            literals += [subgoal, subgoal]
    return Refinement("", Shape.chain(len(tasks), spans), tasks, literals, origin)


def tidy(derivation: Derivation) -> Derivation:
    """Without tasks that needed no move. What they asked for is asked of the task before them."""
    task, refinement, children, _ = derivation
    if refinement is None or not refinement.literals:
        return derivation
    kept: list[Derivation] = []
    latest: list[tuple[int, ...]] = []  # for each old subtask, the last kept one up to it
    for _, child in children:
        if (child := tidy(child)).children:
            kept.append(child)
        latest.append((len(kept) - 1,) if kept else ())
    constraints: dict[tuple[Span, Any], None] = {}
    for (kind, start, end), literal in zip(
        refinement.shape.spans, refinement.literals, strict=True
    ):
        start = latest[start[0]]
        if kind == "after" and start:
            constraints[Span(kind, start), literal] = None
        elif kind == "between" and start != (len(kept) - 1,):
            constraints[Span(kind, start, latest[end[0]] if end else ()), literal] = None
    shape = Shape.chain(len(kept), [span for span, _ in constraints])
    literals = [literal for _, literal in constraints]
    refinement = replace(
        refinement, shape=shape, subtasks=[c.task for c in kept], literals=literals
    )
    return Derivation(task, refinement, list(enumerate(kept)))


def game_tree(
    derivation: Derivation, move_term: Callable[[Any], Term], plain: Callable[[Term], Term]
) -> tuple[Tree, list[str]]:
    """The tree and the moves. Methods are numbered after their tasks: `win-1`, `achieve-2`."""
    numbers: Counter[str] = Counter()

    def named(derivation: Derivation) -> Derivation:
        task, refinement, children, _ = derivation
        if refinement is None:
            return derivation
        numbers[task.name] += 1
        refinement = replace(refinement, method=f"{task.name}-{numbers[task.name]}")
        return Derivation(task, refinement, [(index, named(child)) for index, child in children])

    def write(value: Any) -> str:
        if isinstance(value, GameTask):
            aim = plain(join("and", (goal.formula for goal in value.subgoals)))
            return format_term((value.name, aim)) if value.subgoals else value.name
        return format_term(value.formula if isinstance(value, Subgoal) else move_term(value))

    return grow_tree(named(derivation), write)


def promise(node: Node) -> str | None:
    """The condition that a task's own name says is true after it."""
    task = parse_term(node.task)
    is_aim = node.step is None and signature(task) in (("achieve", 1), ("finish", 1))
    return format_term(task[1]) if is_aim else None
