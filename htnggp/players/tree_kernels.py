"""Kernels for UCT (Kocsis and Szepesvári 2006) with proofs (Winands, Björnsson and Saito 2008).

A node has an edge for each role's each move, role after role, and each role picks by its own edges
alone. A joint move's key has each role's pick as a digit. It leads to the slot `key % slots`, which
holds the child. Equal states share a node, found through `table`, whose entries are 1 + a node.
Scores run from 0 to 1. A visit is pending on the way down, so that the descents of one batch spread
out. On the way up, a node passes on the value of its leading child, and not what exploring found.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from htnggp.circuit.native import Indexes, Words, tight_kernel
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.search.pool_kernels import mix
from htnggp.worlds.simulator import Endings, Positions, Scores

NONE = -1
SEVERAL = -2
NODES, EDGES, SLOTS, CHANCE = 0, 1, 2, 3  # entries of `Tree.sizes`
_MOST_JOINT_SLOTS = 251
_DESCENTS_PER_LEAF = 4
_VIRTUAL_LOSS = 0.3  # the share of a lost visit that a pending one counts as
_DOUBT = 0.05  # taken off the mean of a move with one visit, before it may lead
_GAMES_IN_A_GUESS = 4

# `chooser` is the only role with a choice, or SEVERAL. `decider` has a move that wins whatever
# the others do, and `decision` is that move's place among its edges. `sure` is the place of the
# chooser's best proved move, or NONE.
NODE = np.dtype(
    [
        *((name, np.int32) for name in ("visits", "first_edge", "edges", "first_slot", "slots")),
        *((name, np.int32) for name in ("chooser", "decider", "decision", "sure", "is_proved")),
    ]
)
EDGE = np.dtype(
    [("mean", np.float32), *((name, np.int32) for name in ("visits", "pending", "move"))]
)
SLOT = np.dtype([("key", np.int64), ("child", np.int32), ("proof", np.float32)])  # or NONE


class Tree(NamedTuple):
    """The search tree. `counts` has each node's moves by role, and `values` its scores."""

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


class Ahead(NamedTuple):
    """Moves from new nodes, to be tried at once. An origin is a node, and the place of its move."""

    states: Words
    moves: Indexes
    origins: Indexes


@tight_kernel
def copy_row(target: NDArray[Any], to: int, source: NDArray[Any], row: int) -> None:
    for column in range(target.shape[1]):  # assigning a slice might make an array
        target[to, column] = source[row, column]


@tight_kernel
def table_place(tree: Tree, states: Words, row: int) -> int:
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
    place = table_place(tree, positions.states, row)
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
    copy_row(tree.states, number, positions.states, row)
    for role in range(roles):
        at = row * roles + role
        tree.counts[number, role] = positions.starts[at + 1] - positions.starts[at]
        tree.values[number, role] = positions.scores[row, role] / TOP_SCORE
    for index in range(end - first):
        edge = tree.edges[sizes[EDGES] + index]
        edge["mean"], edge["visits"], edge["pending"] = 0.0, 0, 0
        edge["move"] = positions.moves[first + index]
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
    copy_row(tree.values, number, tree.values, best["child"])


@tight_kernel
def _prove_by_force(tree: Tree, number: int, key: int) -> None:
    """Where several choose, it takes a top score after which no reply changes any score."""
    node, roles, stride = tree.nodes[number], len(tree.tops), 1
    child = tree.slots[node["first_slot"] + key]["child"]
    for role in range(roles - 1, -1, -1):
        count = tree.counts[number, role]
        pick, is_forced = key // stride % count, tree.values[child, role] >= tree.tops[role]
        for other in range(node["slots"] if is_forced else 0):
            slot = tree.slots[node["first_slot"] + other]
            if other // stride % count == pick:
                is_forced = is_forced and slot["proof"] != NONE
                for rival in range(roles if is_forced else 0):
                    is_forced &= tree.values[slot["child"], rival] == tree.values[child, rival]
        if is_forced:
            node["is_proved"], node["decider"], node["decision"] = 1, role, pick
            copy_row(tree.values, number, tree.values, child)
            return
        stride *= count


@tight_kernel
def _leading_child(tree: Tree, number: int) -> int:
    """Where the chooser would go now: by its proof, or by a lower bound on its mean."""
    node = tree.nodes[number]
    first = node["first_edge"]
    for role in range(node["chooser"]):
        first += tree.counts[number, role]
    leader, highest = NONE, -1.0
    for place in range(node["slots"]):
        edge, slot = tree.edges[first + place], tree.slots[node["first_slot"] + place]
        bound = slot["proof"]
        if bound == NONE and edge["visits"]:
            bound = edge["mean"] - _DOUBT / np.sqrt(edge["visits"])
        if bound > highest:
            leader, highest = slot["child"], bound
    return leader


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
            edge = tree.edges[path[depth, 2 + role]]
            edge["pending"] -= 1
            edge["visits"] += 1
            edge["mean"] += (result[role] - edge["mean"]) / edge["visits"]
        if not node["is_proved"]:
            leader = NONE if node["chooser"] == SEVERAL else _leading_child(tree, number)
            node["visits"] += 1
            for role in range(roles):
                if leader != NONE and leader != child:
                    result[role] = tree.values[leader, role]
                gap = result[role] - tree.values[number, role]
                tree.values[number, role] += gap / node["visits"]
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
        else:
            mean = edge["mean"] if node["visits"] else 1.0
            trust = max(1, edge["visits"])
            bound = mean * trust / (trust + _VIRTUAL_LOSS * edge["pending"])
            bound += reach / np.sqrt(edge["visits"] + edge["pending"] + 1)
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
            key, first = 0, node["first_edge"]
            for role in range(roles):
                count = tree.counts[number, role]
                pick = _pick(tree, number, first, count, exploration) if count > 1 else 0
                tree.edges[first + pick]["pending"] += 1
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
        copy_row(leaves.states, found, tree.states, path[depth - 1, 0])
        for role in range(roles):
            leaves.moves[found, role] = tree.edges[path[depth - 1, 2 + role]]["move"]
        found += 1
    return found


@tight_kernel
def add_nodes(tree: Tree, positions: Positions, ahead: Ahead) -> int:
    """Add the positions, and list the moves of those that are new and have one chooser.

    Returns how many moves were listed.
    """
    listed = 0
    for row in range(len(positions.states)):
        known = tree.sizes[NODES]
        number = node_of(tree, positions, row)
        if number != known or tree.nodes[number]["chooser"] == SEVERAL:
            continue
        node = tree.nodes[number]
        for place in range(min(node["slots"], len(ahead.states) - listed)):
            copy_row(ahead.states, listed, tree.states, number)
            first = node["first_edge"]
            for role in range(len(tree.tops)):
                edge = tree.edges[first + place * (role == node["chooser"])]
                ahead.moves[listed, role] = edge["move"]
                first += tree.counts[number, role]
            ahead.origins[listed, 0], ahead.origins[listed, 1] = number, place
            listed += 1
    return listed


@tight_kernel
def prove_endings(tree: Tree, origins: Indexes, positions: Positions) -> None:
    """Link the listed moves that end the game, so that no playout is needed to see them."""
    for row in range(len(origins)):
        number, place = origins[row, 0], origins[row, 1]
        node = tree.nodes[number]
        if positions.is_over[row] and not node["is_proved"]:
            child = node_of(tree, positions, row)
            if child != NONE:
                slot = tree.slots[node["first_slot"] + place]
                slot["key"], slot["child"] = place, child
                slot["proof"] = tree.values[child, node["chooser"]]
                _prove_by_choice(tree, number, place)


@tight_kernel
def _guess_means(
    tree: Tree, number: int, result: Scores, endings: Endings, lanes: tuple[int, int]
) -> None:
    """Until it is visited, an edge has the node's result, drawn to the games that it opened."""
    first = tree.nodes[number]["first_edge"]
    for role in range(len(tree.tops)):
        for index in range(first, first + tree.counts[number, role]):
            total, games = _GAMES_IN_A_GUESS * result[role], _GAMES_IN_A_GUESS
            move = tree.edges[index]["move"]
            for lane in range(lanes[0], lanes[1]):
                if endings.is_over[lane] and endings.openings[lane, role] == move:
                    total, games = total + endings.scores[lane, role] / TOP_SCORE, games + 1
            tree.edges[index]["mean"] = total / games
        first += tree.counts[number, role]


@tight_kernel
def grow(tree: Tree, leaves: Leaves, positions: Positions, endings: Endings) -> bool:
    """Link each leaf's child, and back up the mean of its playouts. True if all had room."""
    scores, is_known = endings.scores, endings.is_over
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
        if child != NONE and not tree.nodes[child]["is_proved"]:
            if not tree.nodes[child]["visits"]:
                lanes = leaf * repeats, (leaf + 1) * repeats
                _guess_means(tree, child, leaves.result, endings, lanes)
            tree.nodes[child]["visits"] += 1
            for role in range(roles):
                gap = leaves.result[role] - tree.values[child, role]
                tree.values[child, role] += gap / tree.nodes[child]["visits"]
                leaves.result[role] = tree.values[child, role]
        last = leaves.paths[leaf, leaves.depths[leaf] - 1]
        node = tree.nodes[last[0]]
        slot = tree.slots[node["first_slot"] + last[1] % node["slots"]]
        if slot["child"] != child and child != NONE:
            slot["key"], slot["child"], slot["proof"] = last[1], child, NONE
        _back_up(tree, leaves, leaf, child)
    return had_room
