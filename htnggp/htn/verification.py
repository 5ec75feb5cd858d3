"""Replays a plan tree, and checks its shape and every constraint. It uses no code of the search."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from htnggp.errors import IllegalMoveError, InputError, InvalidPlanError
from htnggp.model.tasks import After, Before, Between, Constraint, Precedence, nodes_of
from htnggp.model.tree import Node, Tree

State = TypeVar("State")


class Demand(NamedTuple):
    """A constraint of `node`, as the states from `first` to `last` where its literal must hold."""

    first: int
    last: int
    node: Node
    constraint: Before | After | Between


def verify_tree(
    tree: Tree | None,
    moves: Sequence[str],
    state: State,
    apply: Callable[[State, str], State],
    holds: Callable[[State, str], bool],
    promise: Callable[[Node], str | None] = lambda node: None,
    doubted: Callable[[State], Iterable[str] | None] = lambda state: None,
) -> State:
    """The state after the moves. `apply` raises `IllegalMoveError` for a move that cannot be.

    `promise` gives a condition that must hold after a node, whatever its constraints say.
    `doubted` may name the literals that the last move can have changed: no other is asked again.
    """
    starting: defaultdict[int, list[Demand]] = defaultdict(list)
    if tree is not None:
        check_shape(tree, moves)
        for demand in demands(tree, promise):
            starting[demand.first].append(demand)
    begun: list[Demand] = []
    lasting: dict[str, list[int]] = {}  # by literal, the places in `begun` of those that go on
    for done in range(len(moves) + 1):
        literals, due = doubted(state), list[int]()
        for literal in list(lasting if literals is None else literals):
            if places := [one for one in lasting.pop(literal, ()) if begun[one].last >= done]:
                lasting[literal] = places
                due += places
        for demand in starting.pop(done, ()):
            if demand.last > done:
                lasting.setdefault(demand.constraint.literal, []).append(len(begun))
            due.append(len(begun))
            begun.append(demand)
        for _, _, node, constraint in (begun[place] for place in sorted(due)):
            subject = f"the {constraint.kind}-constraint of node {node.id}, {node.task},"
            try:
                is_kept = holds(state, constraint.literal)
            except InputError as error:
                raise InvalidPlanError(f"{subject} cannot be read: {error}") from error
            if not is_kept:
                when = f"after move {done}, {moves[done - 1]}" if done else "at the start"
                raise InvalidPlanError(f"{subject} fails: {constraint.literal} is false {when}")
        if done < len(moves):
            try:
                state = apply(state, moves[done])
            except (IllegalMoveError, InputError) as error:
                raise InvalidPlanError(f"move {done + 1}: {error}") from error
    return state


def check_shape(tree: Tree, moves: Sequence[str]) -> None:
    """Raise `InvalidPlanError` unless it is a tree whose leaves are just the moves."""
    nodes = [node for node, _ in tree.walk()]
    if len(nodes) != len(tree.nodes):
        raise InvalidPlanError("some nodes share an id, or do not hang from the root")
    steps = sorted(node.step for node in nodes if node.step is not None)
    if steps != list(range(len(moves))):
        raise InvalidPlanError(f"the leaves do not number each of the {len(moves)} moves once")
    for node in nodes:
        if node.step is None:
            if (node.at or 0) > len(moves):
                raise InvalidPlanError(f"node {node.id} sits beyond the last move")
        elif node.children or node.constraints:
            raise InvalidPlanError(f"node {node.id} is a move, but has children or constraints")
        elif node.task != moves[node.step]:
            move = f"move {node.step + 1} is {moves[node.step]}"
            raise InvalidPlanError(f"node {node.id} is {node.task}, but {move}")


def demands(tree: Tree, promise: Callable[[Node], str | None] = lambda node: None) -> list[Demand]:
    """What the constraints ask of states. Raises `InvalidPlanError` if an order is broken."""
    extents = tree.extents()
    found = []
    for node in tree.nodes:
        children = set(node.children or ())
        for constraint in node.constraints or ():
            if not children.issuperset(nodes_of(constraint)):
                raise InvalidPlanError(f"a constraint of node {node.id} names another's child")
            first, last = stretch(constraint, extents, extents[node.id])
            if first > last:
                raise InvalidPlanError(
                    f"the {constraint.kind}-constraint of node {node.id}, {node.task}, fails: "
                    f"nodes {', '.join(map(str, nodes_of(constraint)))} are not in that order"
                )
            if not isinstance(constraint, Precedence):
                found.append(Demand(first, last, node, constraint))
        if literal := promise(node):
            last = extents[node.id][1]
            found.append(Demand(last, last, node, After(literal=literal)))
    return found


def stretch(
    constraint: Constraint, extents: dict[int, tuple[int, int]], whole: tuple[int, int]
) -> tuple[int, int]:
    """The first and last state that a constraint covers, in a network that spans `whole`."""

    def first(nodes: Sequence[int], otherwise: int) -> int:
        return min((extents[node][0] for node in nodes), default=otherwise)

    def last(nodes: Sequence[int], otherwise: int) -> int:
        return max((extents[node][1] for node in nodes), default=otherwise)

    if isinstance(constraint, Precedence):
        return extents[constraint.before][1], extents[constraint.after][0]
    if isinstance(constraint, Between):
        return last(constraint.start, whole[0]), first(constraint.end, whole[1])
    if isinstance(constraint, Before):
        state = first(constraint.nodes, whole[0])
    else:
        state = last(constraint.nodes, whole[1])
    return state, state
