"""Builds a repaired tree from the pieces that a repair played, and says what became of the old."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from htnggp.htn.derivations import Derivation, actions_of
from htnggp.htn.growing import grow_tree
from htnggp.htn.replaying import OldTask, Replayed, change_of
from htnggp.model.plan import Pruned
from htnggp.model.shapes import Shape
from htnggp.model.tree import Tree

_NO_CONSTRAINTS = Shape(0, ())


class Piece(NamedTuple):
    """An action or a subtree, to hang on an old task. Its own task is old if it replaces one."""

    parent: OldTask
    derivation: Derivation


def graft(
    old_tasks: Sequence[OldTask], pieces: Iterable[Piece], write: Callable[[Any], str]
) -> tuple[Tree, list[str]]:
    """The tree and the moves of pieces that are played in this order.

    Each node is marked with its `change` and what it `was`. Old networks get no constraints yet.
    """
    below: dict[OldTask, list[OldTask | Derivation]] = {old_tasks[-1]: []}
    starts: dict[int, int] = {}
    actions: list[Any] = []
    for parent, derivation in pieces:
        starts[id(derivation)] = len(actions)
        actions += actions_of(derivation)
        child: OldTask | Derivation = derivation
        for ancestor in parent.lineage():
            is_attached = ancestor in below
            below.setdefault(ancestor, []).append(child)
            if is_attached:
                break
            child = ancestor
    for old in reversed(old_tasks):
        if old in below:
            _keep_empty_tasks(old, below)
    old_steps = [action.extent for action in actions if isinstance(action, OldTask)]
    root = _derivation(old_tasks, below, old_steps == sorted(old_steps))

    def text(value: Any) -> str:
        return value.node.task if isinstance(value, OldTask) else write(value)

    # The nodes come parents first, and steps are counted again, since subtrees may interleave.
    nodes, pending, step = [], [root], 0
    for node in grow_tree(root, text, change_of)[0].nodes:
        derivation = pending.pop()
        pending += [child for _, child in reversed(derivation.children)]
        step = starts.get(id(derivation), step)
        was = derivation.task.node.id if isinstance(derivation.task, OldTask) else None
        position = {} if node.children else {"at" if node.step is None else "step": step}
        nodes.append(node.model_copy(update={"was": was, "begun": None, **position}))
        step += node.step is not None
    return Tree._trusted(root=0, nodes=tuple(nodes)), list(map(text, actions))


def _keep_empty_tasks(old: OldTask, below: dict[OldTask, list[OldTask | Derivation]]) -> None:
    """Tasks with no moves are in no piece. Each goes back after the sibling that it followed."""
    children, place = below[old], 0
    tasks = [child.task if isinstance(child, Derivation) else child for child in children]
    for child in old.children if any(not child.steps for child in old.children) else ():
        if not child.steps and child not in tasks:
            children.insert(place, child)
            tasks.insert(place, child)
            below[child] = []
        place = tasks.index(child) + 1 if child in tasks else place


def _derivation(
    old_tasks: Sequence[OldTask],
    below: Mapping[OldTask, Sequence[OldTask | Derivation]],
    is_in_old_order: bool,
) -> Derivation:
    done: dict[OldTask, Derivation] = {}
    for old in filter(below.__contains__, old_tasks):
        children = [done[one] if isinstance(one, OldTask) else one for one in below[old]]
        tasks, node = [child.task for child in children], old.node
        listed = [task.node.subtask if isinstance(task, OldTask) else None for task in tasks]
        network = Replayed(
            node.method, _NO_CONSTRAINTS, tasks, (), node.origin, node.states, listed=listed
        )
        network.old = old
        position = 0 if is_in_old_order else None  # tells `change_of` that the order was kept
        done[old] = Derivation(old, network, list(enumerate(children)), position)
    return done[old_tasks[-1]]


def sizes(old_tasks: Sequence[OldTask]) -> dict[OldTask, int]:
    """The number of moves under each task."""
    size: dict[OldTask, int] = {}
    for old in old_tasks:
        size[old] = (old.shape is None) + sum(size[child] for child in old.children)
    return size


def pruned(
    old_tasks: Sequence[OldTask], survivors: Container[int | None], faults: Mapping[OldTask, str]
) -> Iterator[Pruned]:
    """The largest old subtrees that are gone, each with the nearest fault above it."""
    size = sizes(old_tasks)
    for old in reversed(old_tasks):
        if old.node.id not in survivors and old.parent and old.parent.node.id in survivors:
            reason = next(filter(None, map(faults.get, old.lineage())), "it is no longer needed")
            yield Pruned(was=old.node.id, task=old.node.task, moves=size[old], reason=reason)


def replaced(old: Tree, new: Tree) -> Tree:
    """Marks a tree that was planned afresh. Subtasks that came out as they were count as kept."""

    def outlines(tree: Tree) -> Iterator[tuple[tuple[object, ...], list[int]]]:
        for top in tree.children(tree[tree.root]):
            walk = list(Tree._trusted(root=top.id, nodes=tree.nodes).walk()) if top.children else []
            steps = [node.step for node, _ in walk if node.step is not None]
            if walk and steps == sorted(steps):
                yield tuple((node.task, depth) for node, depth in walk), [n.id for n, _ in walk]

    before = dict(outlines(old))
    marks = {new.root: {"change": "repaired", "was": old.root}}
    for outline, ids in outlines(new):
        for node, was in zip(ids, before.pop(outline, ()), strict=False):
            marks[node] = {"change": "kept", "was": was}
    nodes = (node.model_copy(update=marks.get(node.id, {"change": "added"})) for node in new.nodes)
    return Tree._trusted(root=new.root, nodes=tuple(nodes))
