"""The tasks of a game's tree, and the networks that join them.

`win` is the root. `(achieve C)` makes a condition true, `(go-to C)` does so by walking, and
`finish` ends the game. All are terms, with their conditions as a library writes them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import Any

from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.terms import Term, format_term, parse_term, signature
from htnggp.model.shapes import Shape, Span
from htnggp.model.tree import Node, Origin
from htnggp.worlds.game_world import as_action

WIN, FINISH, GO_TO = "win", "finish", "go-to"
ACHIEVE = ("achieve", 1)

_WITH_CONDITION = (ACHIEVE, (FINISH, 1), (GO_TO, 1))


def achieve(*conditions: Term) -> Term:
    return ACHIEVE[0], join("and", conditions)


def conditions_of(task: Term) -> tuple[Term, ...]:
    """What must be true once the task is done."""
    return parts_of("and", task[1]) if signature(task) in _WITH_CONDITION else ()


def promise(node: Node) -> str | None:
    """The condition that a task's own name says is true after it."""
    task = parse_term(node.task)
    name, arity = signature(task)
    has_one = node.step is None and (name.lower(), arity) in _WITH_CONDITION
    return format_term(task[1]) if has_one else None


def playing(moves: Iterable[Term], states: int | None = None, method: str = "") -> MethodInstance:
    """A network that makes the moves in order. `states` is what it cost to find them."""
    actions = list(map(as_action, moves))
    return MethodInstance(method, Shape.chain(len(actions)), actions, states=states)


def agenda(tasks: Sequence[Term], unprotected: Collection[int] = ()) -> MethodInstance:
    """A network of the tasks in order. Each one's conditions stay true from then to the end, unless
    its index is `unprotected`."""
    spans: list[Span] = []
    literals: list[Term] = []
    for index, task in enumerate(tasks):
        for condition in conditions_of(task):
            spans.append(Span("after", (index,)))
            literals.append(condition)
            if index not in unprotected:
                spans.append(Span("between", (index,)))
                literals.append(condition)
    return MethodInstance("", Shape.chain(len(tasks), spans), tasks, literals)


def in_order(
    task: Term, children: Sequence[Derivation], origin: Origin | None, states: int | None = None
) -> Derivation:
    """A derivation of the task by these children, one after another."""
    subtasks = [child.task for child in children]
    network = MethodInstance("", Shape.chain(len(children)), subtasks, (), origin, states)
    return Derivation(task, network, list(enumerate(children)))


def of_moves(
    task: Term, moves: Iterable[Any], origin: Origin | None, states: int | None = None
) -> Derivation:
    return in_order(task, list(map(Derivation, moves)), origin, states)


def with_walks_folded(derivation: Derivation, arrivals: Sequence[Term | None]) -> Derivation:
    """A task of moves, with each run of walks as a `go-to`. `arrivals` has each walk's place."""
    task, network, children = derivation[:3]
    assert network is not None
    if all(arrivals):
        return derivation
    parts: list[Derivation] = []
    steps = zip((child for _, child in children), arrivals, strict=True)
    for _, run in groupby(steps, key=lambda step: step[1] is None):
        moves, places = zip(*run, strict=True)
        parts += [in_order((GO_TO, places[-1]), moves, network.origin)] if places[-1] else moves
    return in_order(task, parts, network.origin, network.states)
