"""Plan trees. The nodes are a flat list, since recursive methods go deeper than JSON readers do."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, TypeAlias

from pydantic import NonNegativeInt

from htnggp.errors import InvalidPlanError
from htnggp.model.tasks import Constraint, Frozen, NodeIds, Sentence

MAX_INDENT = 30  # deeper nodes are not moved further right, so text grows in proportion

Change: TypeAlias = Literal["kept", "repaired", "added"]
Origin: TypeAlias = Literal["method", "transferred", "searched", "explained"]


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
    """The tasks of a plan, down to its moves. `tree[id]` is a node, and `str(tree)` an outline."""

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
        return "\n".join("  " * min(depth, MAX_INDENT) + node.task for node, depth in self.walk())
