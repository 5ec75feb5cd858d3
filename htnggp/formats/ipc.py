"""The plan format of the planning competition's hierarchical track."""

from __future__ import annotations

from htnggp.errors import InputError
from htnggp.htn.gaps import MARK
from htnggp.htn.results import Plan


def ipc_text(plan: Plan) -> str:
    tree = plan.tree
    if tree is None:
        raise InputError(f"there is no plan to write: its status is {plan.status}")
    root = tree[tree.root]
    actions = sorted(
        (node for node in tree.nodes if node.step is not None), key=lambda node: node.step or 0
    )
    lines = ["==>", *(f"{node.id} {node.task.strip('()')}" for node in actions)]
    lines.append(" ".join(map(str, ["root", *(root.children or ())])))
    for node, _ in tree.walk():
        if node.step is None and node is not root and node.task != MARK:
            children = [child.id for child in tree.children(node) if child.task != MARK]
            words = [node.id, node.task.strip("()"), "->", node.method, *children]
            lines.append(" ".join(map(str, words)))
    return "\n".join([*lines, "<==", ""])
