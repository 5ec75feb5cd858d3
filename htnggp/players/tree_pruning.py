"""Kernels that make room in a full UCT tree, by dropping nodes and closing the gaps."""

import numpy as np
from numpy.typing import NDArray

from htnggp.circuit.native import kernel, tight_kernel
from htnggp.players.tree_kernels import EDGES, NODES, NONE, SLOTS, Tree, copy_row, table_place


@kernel
def prune(tree: Tree, root: int, fewest_visits: int) -> int:
    """Keep the nodes in reach that are proved or have enough visits. Returns the root."""
    nodes, slots, sizes = tree.nodes, tree.slots, tree.sizes
    renamed, pending = np.zeros(sizes[NODES], np.int32), np.empty(sizes[NODES], np.int32)
    renamed[root], pending[0], waiting = 1, root, 1
    while waiting:
        waiting -= 1
        node = nodes[pending[waiting]]
        for index in range(node["first_slot"], node["first_slot"] + node["slots"]):
            child = slots[index]["child"]
            is_new = child != NONE and not renamed[child]
            if is_new and (nodes[child]["is_proved"] or nodes[child]["visits"] >= fewest_visits):
                renamed[child], pending[waiting] = 1, child
                waiting += 1
    sizes[NODES] = sizes[EDGES] = sizes[SLOTS] = 0
    for old in range(len(renamed)):
        sizes[NODES] += renamed[old]
        renamed[old] = sizes[NODES] - 1 if renamed[old] else NONE
    for place in range(len(tree.table)):
        tree.table[place] = 0
    for old in range(len(renamed)):
        if renamed[old] != NONE:
            _slide(tree, old, renamed)
    return int(renamed[root])


@tight_kernel
def _slide(tree: Tree, old: int, renamed: NDArray[np.int32]) -> None:
    """Move a node down to its new number. Edges and slots lie in the order of their nodes."""
    new, sizes = renamed[old], tree.sizes
    tree.nodes[new] = tree.nodes[old]
    node = tree.nodes[new]
    copy_row(tree.states, new, tree.states, old)
    copy_row(tree.counts, new, tree.counts, old)
    copy_row(tree.values, new, tree.values, old)
    for index in range(node["edges"]):
        tree.edges[sizes[EDGES] + index] = tree.edges[node["first_edge"] + index]
    for index in range(node["slots"]):
        tree.slots[sizes[SLOTS] + index] = tree.slots[node["first_slot"] + index]
        slot = tree.slots[sizes[SLOTS] + index]
        if slot["child"] != NONE:
            slot["child"] = renamed[slot["child"]]
    node["first_edge"], node["first_slot"] = sizes[EDGES], sizes[SLOTS]
    sizes[EDGES] += node["edges"]
    sizes[SLOTS] += node["slots"]
    tree.table[table_place(tree, tree.states, new)] = new + 1
