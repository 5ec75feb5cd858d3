"""Kernels for UCT (Kocsis and Szepesvári 2006) with proofs (Winands, Björnsson and Saito 2008).

A node has an edge for each role's each move, role after role, and each role picks by its own edges
alone. A joint move's key has each role's pick as a digit. It leads to the slot `key % slots`, which
holds the child. Equal states share a node, found through `table`, whose entries are 1 + a node.
Scores run from 0 to 1. A visit counts on the way down and its result on the way up, so that the
descents of one batch spread out.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from htnggp.gdl.scores import TOP_SCORE
from htnggp.machine.native import Indexes, Words, kernel, tight_kernel
from htnggp.machine.simulator import Positions, Scores
from htnggp.search.pool_kernels import mix

NONE = -1
SEVERAL = -2
NODES, EDGES, SLOTS, CHANCE = 0, 1, 2, 3  # entries of `Tree.sizes`
_MOST_JOINT_SLOTS = 251
_DESCENTS_PER_LEAF = 4

# `chooser` is the only role with a choice, or SEVERAL. `decider` has a move that wins whatever
# the others do, and `decision` is that move's place among its edges. `sure` is the place of the
# chooser's best proved move, or NONE.
NODE = np.dtype(
    [
        *((name, np.int32) for name in ("visits", "first_edge", "edges", "first_slot", "slots")),
        *((name, np.int32) for name in ("chooser", "decider", "decision", "sure", "is_proved")),
    ]
)
EDGE = np.dtype([("total", np.float64), ("visits", np.int32), ("move", np.int32)])
SLOT = np.dtype([("key", np.int64), ("child", np.int32), ("proof", np.float32)])  # or NONE


class Tree(NamedTuple):
    """`counts` has each node's moves by role, and `values` its proved scores."""

    nodes: NDArray[Any]
    edges: NDArray[Any]
    slots: NDArray[Any]
    states: Words
    counts: NDArray[np.int32]
    values: NDArray[np.float32]
    table: NDArray[np.int32]
    tops: NDArray[np.float32]
    sizes: Indexes


class Leaves(NamedTuple):
    """For each descent: the last state and joint move, and at each step its node, key and edges."""

    states: Words
    moves: Indexes
    depths: Indexes
    paths: Indexes
    result: Scores  # by role, on its way up


@tight_kernel
def _place(tree: Tree, states: Words, row: int) -> int:
    """Where the state's node is in the table, or would be."""
    digest = np.uint64(len(tree.table))
    for word in range(states.shape[1]):
        digest = mix(digest, states[row, word])
    place = np.int64(mix(digest, np.uint64(0))) & len(tree.table) - 1
    while tree.table[place]:
        difference = np.uint64(0)
        for word in range(states.shape[1]):
            difference |= tree.states[tree.table[place] - 1, word] ^ states[row, word]
        if not difference:
            break
        place = (place + 1) & len(tree.table) - 1
    return int(place)


@tight_kernel
def node_of(tree: Tree, positions: Positions, row: int) -> int:
    """The position's node, which is added if it is new. NONE if there is no room."""
    place = _place(tree, positions.states, row)
    if tree.table[place]:
        return int(tree.table[place] - 1)
    roles, sizes = len(tree.tops), tree.sizes
    first, end = positions.starts[row * roles], positions.starts[(row + 1) * roles]
    chooser, slots = 0, 1
    for role in range(roles):
        count = positions.starts[row * roles + role + 1] - positions.starts[row * roles + role]
        if count > 1:
            chooser = role if slots == 1 else SEVERAL
        slots = min(slots * count, _MOST_JOINT_SLOTS) if chooser == SEVERAL else slots * count
    if (
        sizes[NODES] == len(tree.nodes)
        or sizes[EDGES] + end - first > len(tree.edges)
        or sizes[SLOTS] + slots > len(tree.slots)
    ):
        return NONE
    number = sizes[NODES]
    node = tree.nodes[number]
    node["visits"], node["is_proved"] = 0, positions.is_over[row]
    node["first_edge"], node["edges"] = sizes[EDGES], end - first
    node["first_slot"], node["slots"] = sizes[SLOTS], slots
    node["chooser"], node["decider"], node["sure"] = chooser, NONE, NONE
    for word in range(tree.states.shape[1]):
        tree.states[number, word] = positions.states[row, word]
    for role in range(roles):
        at = row * roles + role
        tree.counts[number, role] = positions.starts[at + 1] - positions.starts[at]
        tree.values[number, role] = positions.scores[row, role] / TOP_SCORE
    for index in range(end - first):
        edge = tree.edges[sizes[EDGES] + index]
        edge["total"], edge["visits"], edge["move"] = 0.0, 0, positions.moves[first + index]
    for index in range(slots):
        slot = tree.slots[sizes[SLOTS] + index]
        slot["child"], slot["proof"] = NONE, NONE
    sizes[NODES] += 1
    sizes[EDGES] += end - first
    sizes[SLOTS] += slots
    tree.table[place] = number + 1
    return int(number)


@tight_kernel
def _prove_by_choice(tree: Tree, number: int, place: int) -> None:
    """One move with the chooser's top score proves a node, and so do all its moves together."""
    node, slots = tree.nodes[number], tree.slots
    first, role = node["first_slot"], node["chooser"]
    new, old = slots[first + place], slots[first + max(0, node["sure"])]
    if node["sure"] == NONE or new["proof"] > old["proof"]:
        node["sure"] = place
    elif new["proof"] == old["proof"]:  # between equals, the chooser is taken to hurt the others
        harm = 0.0
        for rival in range(len(tree.tops)):
            harm += tree.values[old["child"], rival] - tree.values[new["child"], rival]
        node["sure"] = place if harm > 0 else node["sure"]
    best = slots[first + node["sure"]]
    if best["proof"] < tree.tops[role]:
        for other in range(first, first + node["slots"]):
            if slots[other]["proof"] == NONE:
                return
    node["is_proved"] = 1
    for role in range(len(tree.tops)):
        tree.values[number, role] = tree.values[best["child"], role]


@tight_kernel
def _prove_by_force(tree: Tree, number: int, key: int) -> None:
    """Where several roles choose, it takes a move that wins against every reply."""
    node, roles, stride = tree.nodes[number], len(tree.tops), 1
    for role in range(roles - 1, -1, -1):
        count = tree.counts[number, role]
        pick, is_forced = key // stride % count, True
        for rival in range(roles):
            tree.values[number, rival] = 1.0
        for other in range(node["slots"]):
            if other // stride % count == pick:
                slot = tree.slots[node["first_slot"] + other]
                if slot["proof"] == NONE or tree.values[slot["child"], role] < tree.tops[role]:
                    is_forced = False
                    break
                for rival in range(roles):
                    lower = min(tree.values[number, rival], tree.values[slot["child"], rival])
                    tree.values[number, rival] = lower
        if is_forced:
            node["is_proved"], node["decider"], node["decision"] = 1, role, pick
            return
        stride *= count


@tight_kernel
def _back_up(tree: Tree, leaves: Leaves, leaf: int, child: int) -> None:
    roles, path, result = len(tree.tops), leaves.paths[leaf], leaves.result
    for depth in range(leaves.depths[leaf] - 1, -1, -1):
        number, key = path[depth, 0], path[depth, 1]
        node = tree.nodes[number]
        if child != NONE and tree.nodes[child]["is_proved"]:
            for role in range(roles):
                result[role] = tree.values[child, role]
            slot = tree.slots[node["first_slot"] + key % node["slots"]]
            if slot["proof"] == NONE and slot["child"] == child and not node["is_proved"]:
                slot["proof"] = tree.values[child, max(0, node["chooser"])]
                if node["chooser"] != SEVERAL:
                    _prove_by_choice(tree, number, key)
                elif node["slots"] < _MOST_JOINT_SLOTS:
                    _prove_by_force(tree, number, key)
        for role in range(roles):
            tree.edges[path[depth, 2 + role]]["total"] += result[role]
        if node["sure"] != NONE:  # a move that looks worse than a proved one would not be made
            tried = tree.edges[path[depth, 2 + node["chooser"]]]
            sure = tree.slots[node["first_slot"] + node["sure"]]
            if tried["total"] < sure["proof"] * tried["visits"]:
                for role in range(roles):
                    result[role] = tree.values[sure["child"], role]
        child = number


@tight_kernel
def _pick(tree: Tree, number: int, first: int, count: int, exploration: float) -> int:
    """The place of the edge with the highest upper bound. A proved move has nothing to teach."""
    node, edges, slots = tree.nodes[number], tree.edges, tree.slots
    chance = np.int64(mix(np.uint64(tree.sizes[CHANCE]), np.uint64(1)) >> np.uint64(1))
    tree.sizes[CHANCE] = chance
    reach = exploration * np.sqrt(np.log(node["visits"] + 1.0))
    is_alone = node["chooser"] != SEVERAL
    best, highest, place = 0, -2.0, int(chance % count)
    for _ in range(count):
        edge = edges[first + place]
        if is_alone and slots[node["first_slot"] + place]["proof"] != NONE:
            bound = -1.0
        elif not edge["visits"]:
            return int(place)
        else:
            bound = (edge["total"] + reach * np.sqrt(edge["visits"])) / edge["visits"]
            if not is_alone:  # noise keeps roles that choose at once from falling into step
                chance = chance * 6364136223846793005 + 1
                bound += (chance >> 40 & 0xFFFF) / 0xFFFF * 0.02
        if bound > highest:
            best, highest = place, bound
        place = place + 1 if place + 1 < count else 0
    return best


@tight_kernel
def select(tree: Tree, root: int, leaves: Leaves, exploration: float) -> int:
    """Descend until `leaves` is full, and return how many it holds. Proved ends back up at once."""
    roles, found = len(tree.tops), 0
    for _ in range(_DESCENTS_PER_LEAF * len(leaves.depths)):
        if found == len(leaves.depths) or tree.nodes[root]["is_proved"]:
            break
        number, depth, path = root, 0, leaves.paths[found]
        while number != NONE and not tree.nodes[number]["is_proved"]:
            node = tree.nodes[number]
            node["visits"] += 1
            key, first = 0, node["first_edge"]
            for role in range(roles):
                count = tree.counts[number, role]
                pick = _pick(tree, number, first, count, exploration) if count > 1 else 0
                tree.edges[first + pick]["visits"] += 1
                path[depth, 2 + role] = first + pick
                key, first = (key * count + pick) & 0x3FFFFFFFFFFFFFFF, first + count
            path[depth, 0], path[depth, 1] = number, key
            depth += 1
            slot = tree.slots[node["first_slot"] + key % node["slots"]]
            number = slot["child"] if slot["key"] == key and depth < len(path) else NONE
        leaves.depths[found] = depth
        if number != NONE:
            _back_up(tree, leaves, found, number)
            continue
        for word in range(tree.states.shape[1]):
            leaves.states[found, word] = tree.states[path[depth - 1, 0], word]
        for role in range(roles):
            leaves.moves[found, role] = tree.edges[path[depth - 1, 2 + role]]["move"]
        found += 1
    return found


@tight_kernel
def grow(
    tree: Tree, leaves: Leaves, positions: Positions, is_known: NDArray[np.bool_], scores: Scores
) -> bool:
    """Add each leaf's child, and back up the mean of its known scores. True if all had room."""
    roles, had_room = len(tree.tops), True
    repeats = len(scores) // len(positions.states)
    for leaf in range(len(positions.states)):
        for role in range(roles):
            total = 0.0
            for lane in range(leaf * repeats, (leaf + 1) * repeats):
                total += scores[lane, role] if is_known[lane] else TOP_SCORE / 2
            leaves.result[role] = total / (repeats * TOP_SCORE)
        child = node_of(tree, positions, leaf)
        had_room = had_room and child != NONE
        last = leaves.paths[leaf, leaves.depths[leaf] - 1]
        node = tree.nodes[last[0]]
        slot = tree.slots[node["first_slot"] + last[1] % node["slots"]]
        if slot["child"] != child and child != NONE:
            slot["key"], slot["child"], slot["proof"] = last[1], child, NONE
        _back_up(tree, leaves, leaf, child)
    return had_room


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
    for word in range(tree.states.shape[1]):
        tree.states[new, word] = tree.states[old, word]
    for role in range(len(tree.tops)):
        tree.counts[new, role], tree.values[new, role] = (
            tree.counts[old, role],
            tree.values[old, role],
        )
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
    tree.table[_place(tree, tree.states, new)] = new + 1
