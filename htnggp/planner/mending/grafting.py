"""Builds the repaired tree from a patch, and marks what became of each node.

Until the end, an old node has its old id, and a new node has a higher one.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from htnggp.htn.growing import grow_tree
from htnggp.logic.terms import format_term
from htnggp.model.plan import Pruned
from htnggp.model.tasks import Constraint, Precedence
from htnggp.model.tree import Node, Tree
from htnggp.planner.mending.old_play import OldTree
from htnggp.planner.mending.patches import Graft, Patch


class Grafting:
    """`tree` has its nodes and moves. Its names and constraints may no longer be true."""

    def __init__(self, old: OldTree, patch: Patch) -> None:
        self._old = old
        self._faults = patch.faults
        self._ids = count(max(node.id for node in old.tree.nodes) + 1)
        self._nodes: dict[int, Node] = {}
        self._children: dict[int, list[int]] = {}  # of the old tasks that are still there
        self.moves: list[str] = []
        self._open(old.root)
        for piece in patch.pieces:
            if isinstance(piece, Graft):
                self._graft(piece)
            else:
                self._open(old.leaf[piece])
                self._change(old.leaf[piece], step=len(self.moves))
                self.moves.append(self._nodes[old.leaf[piece]].task)
        self._keep_empty_tasks()
        self.tree = Tree._trusted(root=old.root, nodes=tuple(self._nodes.values()))

    def _change(self, node: int, **fields: Any) -> None:
        self._nodes[node] = self._nodes[node].model_copy(update=fields)

    def _open(self, node: int) -> None:
        """Put an old node in the new tree, with those of its ancestors that are not there yet."""
        below: list[int] = []
        for current in self._lineage(node):
            is_there = current in self._nodes
            if not is_there:
                fresh = {"was": current, "change": "kept", "fault": None, "begun": None}
                self._nodes[current] = self._old.tree[current].model_copy(update=fresh)
            if self._nodes[current].step is None:
                self._children.setdefault(current, []).extend(below)
            if is_there:
                return
            below = [current]

    def _lineage(self, node: int) -> Iterator[int]:
        yield node
        yield from self._old.ancestors(node)

    def _graft(self, graft: Graft) -> None:
        self._open(graft.node)
        subtree, moves = grow_tree(graft.derivation, format_term, lambda _: "added")
        ids = {node.id: next(self._ids) for node in subtree.nodes}
        nodes = [renumbered(node, ids, len(self.moves)) for node in subtree.nodes]
        self.moves += moves
        if graft.replaces:
            top = nodes.pop(0)
            relearned = {"method", "origin", "bindings", "constraints", "states"}
            relearned |= set() if top.origin == "searched" else {"task"}
            self._change(graft.node, change="repaired", **{f: getattr(top, f) for f in relearned})
            self._children[graft.node] += top.children or ()
        else:
            self._children[graft.node].append(nodes[0].id)
        self._nodes.update((node.id, node) for node in nodes)

    def _keep_empty_tasks(self) -> None:
        """Tasks with no moves are in no patch. Each goes back after the sibling it followed."""
        old = self._old
        for node, _ in old.tree.walk():
            if node.id not in self._children:
                continue
            children, place = self._children[node.id], 0
            for child in node.children or () if self._nodes[node.id].change == "kept" else ():
                if not old.size[child]:
                    self._open(child)
                    children.insert(place, children.pop())
                place = children.index(child) + 1 if child in self._nodes else place
            self._change(node.id, children=tuple(children))
        self._seat_empty_tasks()

    def _seat_empty_tasks(self) -> None:
        seen, pending = 0, [self._old.root]
        while pending:
            node = self._nodes[pending.pop()]
            pending += reversed(node.children or ())
            if node.step is not None:
                seen = node.step + 1
            else:
                self._change(node.id, at=None if node.children else seen)

    def pruned(self) -> Iterator[Pruned]:
        """The largest subtrees that are gone."""
        old = self._old
        for node, _ in old.tree.walk():
            if node.id not in self._nodes and old.parent[node.id] in self._nodes:
                reasons = (self._faults.get(other) for other in self._lineage(node.id))
                reason = next(filter(None, reasons), "it is no longer needed")
                yield Pruned(was=node.id, task=node.task, moves=old.size[node.id], reason=reason)


def same_subtrees(old: Tree, new: Tree) -> Iterator[tuple[int, int]]:
    """The new and old id of each node in the root's subtasks that came out as they were."""

    def outlines(tree: Tree) -> Iterator[tuple[tuple[object, ...], list[int]]]:
        for top in tree.children(tree[tree.root]):
            walk = list(Tree._trusted(root=top.id, nodes=tree.nodes).walk()) if top.children else []
            steps = [node.step for node, _ in walk if node.step is not None]
            if walk and steps == sorted(steps):
                yield tuple((node.task, depth) for node, depth in walk), [n.id for n, _ in walk]

    before = dict(outlines(old))
    for outline, ids in outlines(new):
        yield from zip(ids, before.pop(outline, ()), strict=False)


def renumbered(node: Node, ids: Mapping[int, int], moves_before: int = 0) -> Node:
    def constraint(old: Constraint) -> Constraint:
        if isinstance(old, Precedence):
            return Precedence._trusted(before=ids[old.before], after=ids[old.after])
        sides = ("start", "end") if old.kind == "between" else ("nodes",)
        return old.model_copy(
            update={side: tuple(ids[n] for n in getattr(old, side)) for side in sides}
        )

    return node.model_copy(
        update={
            "id": ids[node.id],
            "children": node.children and tuple(ids[child] for child in node.children),
            "constraints": node.constraints and tuple(map(constraint, node.constraints)),
            "step": None if node.step is None else node.step + moves_before,
        }
    )
