"""Plan trees. The nodes are a flat list, since recursive methods go deeper than JSON readers do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from pydantic import NonNegativeInt

from htnggp.errors import InvalidPlanError
from htnggp.htn.models import (
    After,
    Before,
    Between,
    Constraint,
    Frozen,
    NodeIds,
    Precedence,
    Sentence,
)
from htnggp.htn.networks import Change, Derivation, Origin, Refinement

MAX_INDENT = 30  # deeper nodes are not moved further right, so text grows in proportion


class Node(Frozen):
    """An action, with its `step` in the moves, or a compound task, with its method.

    `subtask` is its index in the parent's method, if that is a stored one.
    A compound task with no children sits `at` the state that follows that many moves. `states` is
    what its own search cost. After a repair, `change` is set, and a task is `begun` if some of its
    subtasks were executed and so have left the tree. In a game's repaired plan, `was` is the id
    that the node had in the old plan, and `fault` says why it failed there.
    """

    id: NonNegativeInt
    task: Sentence
    subtask: NonNegativeInt | None = None
    method: str | None = None
    origin: Origin | None = None
    bindings: dict[str, str] | None = None
    children: NodeIds | None = None
    constraints: tuple[Constraint, ...] | None = None
    step: NonNegativeInt | None = None
    at: NonNegativeInt | None = None
    states: NonNegativeInt | None = None
    change: Change | None = None
    begun: bool | None = None
    was: NonNegativeInt | None = None
    fault: str | None = None


class Tree(Frozen):
    """`tree[id]` is a node, and `str(tree)` is an outline."""

    root: NonNegativeInt
    nodes: tuple[Node, ...]

    @cached_property
    def _by_id(self) -> dict[int, Node]:
        return {node.id: node for node in self.nodes}

    def __getitem__(self, node_id: int) -> Node:
        if node_id not in self._by_id:
            raise InvalidPlanError(f"the tree has no node {node_id}")
        return self._by_id[node_id]

    def children(self, node: Node) -> list[Node]:
        return [self[child] for child in node.children or ()]

    def walk(self) -> Iterator[tuple[Node, int]]:
        """Each node with its depth, parents first."""
        seen: set[int] = set()
        pending = [(self[self.root], 0)]
        while pending:
            node, depth = pending.pop()
            if node.id in seen:
                raise InvalidPlanError(f"node {node.id} is reached twice, so this is not a tree")
            seen.add(node.id)
            yield node, depth
            pending += [(child, depth + 1) for child in reversed(self.children(node))]

    def extents(self) -> dict[int, tuple[int, int]]:
        """For each node, the states just before and just after it. State `n` follows `n` moves."""
        extents: dict[int, tuple[int, int]] = {}
        for node, _ in reversed(list(self.walk())):
            if node.children:
                firsts, lasts = zip(*(extents[child] for child in node.children), strict=True)
                extents[node.id] = min(firsts), max(lasts)
            elif node.step is not None:
                extents[node.id] = node.step, node.step + 1
            elif node.at is not None:
                extents[node.id] = node.at, node.at
            else:
                raise InvalidPlanError(f"node {node.id} has no `children`, `step` or `at`")
        return extents

    def __str__(self) -> str:
        return "\n".join(
            f"{'  ' * min(depth, MAX_INDENT)}{node.task}" for node, depth in self.walk()
        )


def grow_tree(
    derivation: Derivation,
    write: Callable[[Any], str],
    change: Callable[[Derivation], Change] | None = None,
) -> tuple[Tree, list[str]]:
    """The tree of a derivation, and its actions in order. `write` gives tasks and literals.

    `change` marks each node. A kept one is repaired if anything below is.
    """
    nodes: list[Node] = []
    moves: dict[int, str] = {}
    # A network waits, under its children, until they have their ids.
    pending: list[tuple[Derivation, int, list[int]] | int] = [(derivation, 0, [0])]
    opened: list[tuple[Derivation, list[int]]] = []
    while pending:
        entry = pending.pop()
        if isinstance(entry, int):
            _close(nodes, entry, *opened.pop(), write)
            continue
        derivation, index, sibling_ids = entry
        task, refinement, children, position = derivation
        position = len(moves) if position is None else position
        sibling_ids[index] = number = len(nodes)
        node = Node._trusted(
            id=number, task=write(task), change=change(derivation) if change else None
        )
        nodes.append(node)
        if refinement is None:
            vars(node)["step"] = position
            moves[position] = node.task
        else:
            vars(node)["at"] = None if children else position
            ids = [0] * len(children)
            opened.append((derivation, ids))
            pending.append(number)
            pending += [(child, index, ids) for index, child in reversed(children)]
    return Tree._trusted(root=0, nodes=tuple(nodes)), [moves[step] for step in range(len(moves))]


def _close(
    nodes: list[Node],
    number: int,
    derivation: Derivation,
    ids: list[int],
    write: Callable[[Any], str],
) -> None:
    """Fill in a compound node, which nobody else has seen yet."""
    refinement, fields = derivation.refinement, vars(nodes[number])
    assert refinement is not None
    for index, listed in enumerate(refinement.listed or ()):
        vars(nodes[ids[index]])["subtask"] = listed
    fields.update(refinement.details())
    fields.update(
        method=refinement.method,
        origin=refinement.origin,
        children=tuple([ids[index] for index, _ in derivation.children]),
        constraints=(*(fields["constraints"] or ()), *_constraints(refinement, ids, write)),
        states=refinement.states,
    )
    if fields["change"] == "kept" and any(nodes[child].change != "kept" for child in ids):
        fields["change"] = "repaired"


def _constraints(
    refinement: Refinement, ids: list[int], write: Callable[[Any], str]
) -> Iterator[Constraint]:
    def named(indexes: Sequence[int]) -> tuple[int, ...]:
        return tuple([ids[index] for index in indexes])

    for before, after in refinement.shape.orderings:
        yield Precedence._trusted(before=ids[before], after=ids[after])
    for (kind, start, end), literal in zip(
        refinement.shape.spans, refinement.literals, strict=True
    ):
        if kind == "between":
            yield Between._trusted(start=named(start), end=named(end), literal=write(literal))
        else:
            model = Before if kind == "before" else After
            yield model._trusted(nodes=named(start + end), literal=write(literal))
