"""What became of each node of an old tree in a new one.

A game's repair records that itself. For any other two plans, tasks are matched from the top down.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from htnggp.errors import InputError
from htnggp.model.plan import Plan, Pruned, Repair
from htnggp.model.tree import Tree


@dataclass(frozen=True)
class Side:
    """One of two trees that are compared: each node's change, the reason, and its twin.

    A change is `kept`, `repaired`, `added` or `pruned`.
    """

    tree: Tree
    changes: dict[int, str]
    reasons: dict[int, str]
    twins: dict[int, int]
    is_recorded: bool = False  # by a repair, and not found by matching


def difference(old: Plan, new: Plan) -> tuple[Side, Side]:
    """Compare two plans, and return the old side and the new."""
    before, after = old.tree, new.tree
    if before is None or after is None:
        which = "old" if before is None else "new"
        raise InputError(f"the {which} plan has no tree to compare")
    reasons = {node.id: node.fault for node in after.nodes if node.fault}
    old_reasons: dict[int, str] = {}
    is_recorded = new.repair is not None and _was_made_from(before, new)
    if new.repair and is_recorded:
        twins = {node.id: node.was for node in after.nodes if node.was is not None}
        changes: dict[int, str] = {node.id: node.change or "added" for node in after.nodes}
        old_reasons = {gone.was: gone.reason for gone in new.repair.pruned}
    else:
        twins, reasons = dict(_matches(before, after)), {}
        changes = _changes(before, after, twins)
    back = {was: node for node, was in twins.items()}
    old_changes = {n.id: changes[back[n.id]] if n.id in back else "pruned" for n in before.nodes}
    old_reasons |= {was: reasons[node] for was, node in back.items() if node in reasons}
    return Side(before, old_changes, old_reasons, back), Side(
        after, changes, reasons, twins, is_recorded
    )


def as_repair(old: Side, new: Side, plan: Plan) -> Plan:
    """The new plan, marked as a repair of the old one would be."""
    gone = []
    sizes = move_counts(old.tree)
    for node in (one for one in old.tree.nodes if one.id in old.twins):
        for child in (one for one in old.tree.children(node) if one.id not in old.twins):
            reason = old.reasons.get(child.id, "the new plan does without it")
            gone.append(Pruned(was=child.id, task=child.task, moves=sizes[child.id], reason=reason))
    nodes = (node.model_copy(update={"change": new.changes[node.id]}) for node in plan.nodes)
    return plan.model_copy(update={"nodes": tuple(nodes), "repair": Repair(pruned=tuple(gone))})


def move_counts(tree: Tree, weights: Sequence[Any] | None = None) -> dict[int, Any]:
    """For each node, how many moves are its own, or what they weigh. Others may come between."""
    counts: dict[int, Any] = {}
    for node, _ in reversed(list(tree.walk())):
        own = 0 if node.step is None else weights[node.step] if weights else 1
        counts[node.id] = own + sum(counts[child] for child in node.children or ())
    return counts


def _was_made_from(old: Tree, new: Plan) -> bool:
    tasks = {node.id: node.task for node in old.nodes}
    pruned = new.repair.pruned if new.repair else ()
    return all(tasks.get(gone.was) == gone.task for gone in pruned) and all(
        node.was in tasks and (node.change != "kept" or tasks[node.was] == node.task)
        for node in new.nodes
        if node.was is not None
    )


def _matches(old: Tree, new: Tree) -> Iterator[tuple[int, int]]:
    pending = [(old[old.root], new[new.root])]
    while pending:
        was, node = pending.pop()
        yield node.id, was.id
        olds, news = old.children(was), new.children(node)
        old_tasks, new_tasks = [one.task for one in olds], [one.task for one in news]
        matcher = SequenceMatcher(None, old_tasks, new_tasks, autojunk=False)
        for first, second, size in matcher.get_matching_blocks():
            pending += zip(olds[first : first + size], news[second : second + size], strict=True)


def _changes(old: Tree, new: Tree, twins: dict[int, int]) -> dict[int, str]:
    changes: dict[int, str] = {}
    for node, _ in reversed(list(new.walk())):
        children = node.children or ()
        if node.id not in twins:
            changes[node.id] = "added"
        elif tuple(map(twins.get, children)) == (old[twins[node.id]].children or ()):
            is_same = all(changes[child] == "kept" for child in children)
            changes[node.id] = "kept" if is_same else "repaired"
        else:
            changes[node.id] = "repaired"
    return changes
