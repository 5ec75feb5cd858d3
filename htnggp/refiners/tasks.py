"""The tasks of a game's tree, and the networks that join them. A move is its own term or number."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from htnggp.analysis.subgoals import Subgoal
from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.htn.growing import grow_tree
from htnggp.logic.clauses import join
from htnggp.logic.terms import Term, format_term, name_of, parse_term, signature
from htnggp.model.shapes import Shape, Span
from htnggp.model.tree import Node, Origin, Tree

GO_TO = "go-to"

_AIMS = (("achieve", 1), ("finish", 1), (GO_TO, 1))


@dataclass(frozen=True)
class GameTask:
    """`win`, `finish` (end the game once the subgoals hold), `achieve` subgoals, or `go-to` one."""

    name: str
    subgoals: tuple[Subgoal, ...] = ()


WIN, FINISH = GameTask("win"), GameTask("finish")


def achieve(*subgoals: Subgoal) -> GameTask:
    return GameTask("achieve", subgoals)


def sequence(moves: Sequence[Any], origin: Origin, states: int | None = None) -> MethodInstance:
    return MethodInstance("", Shape.chain(len(moves)), moves, origin=origin, states=states)


class Routed(MethodInstance):
    """Moves whose walks were each found by a search of their own."""

    @classmethod
    def of(cls, moves: MethodInstance) -> Routed:
        return cls("", moves.shape, moves.subtasks, origin=moves.origin, states=moves.states)


def fold_walks(derivation: Derivation, arrivals: Iterator[Subgoal | None]) -> Derivation:
    """Each run of walks becomes a `go-to`. `arrivals` has, for each move, where it walks to."""
    task, refinement, children, _ = derivation
    assert refinement is not None
    if any(child.refinement for _, child in children):
        return derivation._replace(children=[(i, fold_walks(c, arrivals)) for i, c in children])
    origin: Origin = "searched" if isinstance(refinement, Routed) else "explained"
    steps = [(child, next(arrivals)) for _, child in children]
    parts: list[Derivation] = []
    for _, run in groupby(steps, key=lambda step: step[1] is None):
        moves, places = zip(*run, strict=True)
        # A task that only walks, or whose search went move by move, stays as it was found.
        if places[-1] and len(moves) < len(steps) and origin == refinement.origin:
            parts.append(of_moves(GameTask(GO_TO, places[-1:]), [m.task for m in moves], origin))
        else:
            parts += moves
    folded = replace(refinement, shape=Shape.chain(len(parts)), subtasks=[p.task for p in parts])
    return Derivation(task, folded, list(enumerate(parts)))


def moves_of(derivation: Derivation) -> Iterator[Any]:
    pending = [derivation]
    while pending:
        task, refinement, children, _ = pending.pop()
        if refinement is None:
            yield task
        pending += [child for _, child in reversed(children)]


def of_moves(
    task: GameTask, moves: Sequence[Any], origin: Origin, states: int | None = None
) -> Derivation:
    children = [(index, Derivation(move)) for index, move in enumerate(moves)]
    return Derivation(task, sequence(moves, origin, states), children)


def agenda(tasks: Sequence[GameTask], origin: Origin) -> MethodInstance:
    """The tasks in order. Each one's subgoals hold after it, and stay true to the end."""
    spans: list[Span] = []
    literals: list[Subgoal] = []
    for index, task in enumerate(tasks):
        for subgoal in task.subgoals:
            spans += [Span("after", (index,)), Span("between", (index,))]
            literals += [subgoal, subgoal]
    return MethodInstance("", Shape.chain(len(tasks), spans), tasks, literals, origin)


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


def in_terms(
    derivation: Derivation, move_term: Callable[[Any], Term], plain: Callable[[Term], Term]
) -> Derivation:
    """The same derivation, with terms for its tasks, moves and literals."""
    task, refinement, children, _ = derivation
    if refinement is None:
        return Derivation(move_term(task))
    aim = plain(join("and", (goal.formula for goal in task.subgoals)))
    children = [(index, in_terms(child, move_term, plain)) for index, child in children]
    refinement = replace(
        refinement,
        subtasks=[child.task for _, child in children],
        literals=[subgoal.formula for subgoal in refinement.literals],
    )
    return Derivation((task.name, aim) if task.subgoals else task.name, refinement, children)


def game_tree(derivation: Derivation) -> tuple[Tree, list[str]]:
    """The tree and the moves of a derivation in terms."""
    tree, moves = grow_tree(derivation, format_term)
    return name_methods(tree), moves


def name_methods(tree: Tree) -> Tree:
    """Methods that have no name are numbered after their tasks: `win-1`, `achieve-2`."""
    taken = {node.method for node in tree.nodes}
    numbers: Counter[str] = Counter()

    def named(node: Node) -> Node:
        name, method = name_of(parse_term(node.task)), node.method
        while node.method == "" and method in taken:
            numbers[name] += 1
            method = f"{name}-{numbers[name]}"
        return node.model_copy(update={"method": method})

    nodes = tuple(named(node) if node.method == "" else node for node in tree.nodes)
    return Tree._trusted(root=tree.root, nodes=nodes)


def promise(node: Node) -> str | None:
    """The condition that a task's own name says is true after it."""
    task = parse_term(node.task)
    name, arity = signature(task)
    return format_term(task[1]) if node.step is None and (name.lower(), arity) in _AIMS else None
