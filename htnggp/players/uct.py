"""UCT over batches: each round descends to 64 leaves, and plays 16 random games from each.

The tree outlives a move, so a search starts with all that is known of its state.
"""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from htnggp.budget import Budget
from htnggp.circuit.native import warm_up
from htnggp.errors import LimitError
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.learning.evaluation import Evaluation
from htnggp.players import tree_kernels as kernels
from htnggp.players.tree_kernels import EDGES, NODES, NONE, SEVERAL, SLOTS, Ahead, Leaves, Tree
from htnggp.players.tree_pruning import prune
from htnggp.worlds.simulator import Endings, Positions, Simulator, States

_LEAVES_PER_BATCH = 64
_EXPLORATION = 0.3  # for scores from 0 to 1
_EXPLORATION_ALONE = 0.7  # a leaf with one playout is noisier
_DEEPEST = 512
_MOVES_AHEAD_PER_LEAF = 32
_MOVES_PER_NODE = 12  # how a tree's memory is shared out
_SECONDS_TO_KEEP_A_NODE = 5e-7


@dataclass(frozen=True)
class Playouts:
    """How leaves are judged. Guiding and a cutoff need the evaluation."""

    evaluation: Evaluation | None = None
    is_guided: bool = False
    cutoff: int | None = None


class Uct:
    """Chooses moves by a tree of at most `memory` bytes. Making one loads the kernels."""

    def __init__(
        self, simulator: Simulator, playouts: Playouts, memory: int, seed: int, budget: Budget
    ) -> None:
        roles, batch = len(simulator.top_scores), min(simulator.lanes, _LEAVES_PER_BATCH)
        self._simulator = simulator
        self._playouts = playouts
        self._exploration = _EXPLORATION if batch > 1 else _EXPLORATION_ALONE
        self._chance = random.Random(seed)
        self._tree = _empty_tree(
            memory, simulator.words, simulator.top_scores, self._chance.getrandbits(62)
        )
        self._leaves = Leaves(
            np.empty((batch, simulator.words), dtype=np.uint64),
            np.empty((batch, roles), dtype=np.int64),
            np.empty(batch, dtype=np.int64),
            np.empty((batch, _DEEPEST, 2 + roles), dtype=np.int64),
            np.empty(roles),
        )
        room = _MOVES_AHEAD_PER_LEAF * batch if batch > 1 else 0
        self._ahead = Ahead(
            np.empty((room, simulator.words), dtype=np.uint64),
            np.empty((room, roles), dtype=np.int64),
            np.empty((room, 2), dtype=np.int64),
        )
        warm_up(budget, _exercise_kernels)

    def search(self, state: States, budget: Budget) -> bool:
        """Grow the tree until the budget is spent. True if the state is proved before then."""
        return bool(self._tree.nodes[self._search(state, budget)]["is_proved"])

    def choose(self, state: States, role: int, budget: Budget) -> int:
        return self._best(self._search(state, budget), role)

    def _search(self, state: States, budget: Budget) -> int:
        tree, position = self._tree, self._simulator.look(state, budget)
        root = self._root(position)
        if self._fullness() > 0.5:
            root = self._make_room(root, position, budget)
        with suppress(LimitError):
            while not tree.nodes[root]["is_proved"]:
                budget.check()
                if not self._round(root, budget):
                    root = self._make_room(root, position, budget)
        return root

    def _root(self, position: Positions) -> int:
        root = kernels.node_of(self._tree, position, 0)
        if root == NONE:
            self._clear()
            root = kernels.node_of(self._tree, position, 0)
        if root == NONE:
            raise LimitError("the moves of this state do not fit in the memory limit")
        return root

    def _round(self, root: int, budget: Budget) -> bool:
        simulator, leaves, style = self._simulator, self._leaves, self._playouts
        found = kernels.select(self._tree, root, leaves, self._exploration)
        if not found:
            budget.spend("expanded", len(leaves.depths))
            return True
        try:
            children = simulator.step(leaves.states[:found], leaves.moves[:found], budget)
            positions = simulator.look(children, budget)
        except LimitError:  # the prover was stopped, so these visits will never be backed up
            for path, depth in zip(leaves.paths[:found], leaves.depths, strict=False):
                self._tree.edges["pending"][path[:depth, 2:]] = 0
            raise
        self._look_ahead(positions, budget)
        endings = simulator.play_out(children, budget, style.is_guided, style.cutoff)
        if style.cutoff and style.evaluation:
            cut = ~endings.is_over
            endings.scores[cut] = style.evaluation.expected_scores(endings.values[cut])
            endings.is_over[:] = True
        return kernels.grow(self._tree, leaves, positions, endings)

    def _look_ahead(self, positions: Positions, budget: Budget) -> None:
        """Try every move from the new nodes, in lanes that would otherwise be idle."""
        simulator, ahead = self._simulator, self._ahead
        listed = kernels.add_nodes(self._tree, positions, ahead)
        for first in range(0, listed, simulator.lanes):
            part = slice(first, min(listed, first + simulator.lanes))
            after = simulator.step(ahead.states[part], ahead.moves[part], budget)
            kernels.prove_endings(self._tree, ahead.origins[part], simulator.look(after, budget))

    def _fullness(self) -> float:
        tree = self._tree
        parts = (NODES, tree.nodes), (EDGES, tree.edges), (SLOTS, tree.slots)
        return float(max(tree.sizes[size] / len(array) for size, array in parts))

    def _make_room(self, root: int, position: Positions, budget: Budget) -> int:
        """Drop what is out of reach, then what was seldom visited. A full tree can be searched."""
        for fewest_visits in (0, 4, 64, 4096):
            if self._tree.sizes[NODES] * _SECONDS_TO_KEEP_A_NODE > budget.seconds_left:
                return root
            root = prune(self._tree, root, fewest_visits)
            if self._fullness() <= 0.5:
                return root
        self._clear()
        return self._root(position)

    def _clear(self) -> None:
        self._tree.sizes[[NODES, EDGES, SLOTS]] = 0
        self._tree.table[:] = 0

    def _best(self, root: int, role: int) -> int:
        tree, node = self._tree, self._tree.nodes[root]
        first = node["first_edge"] + tree.counts[root, :role].sum()
        edges = tree.edges[first : first + tree.counts[root, role]]
        visits, means, places = edges["visits"], edges["mean"], range(len(edges))
        if len(edges) == 1 or not (visits.any() or node["is_proved"]):
            place = self._chance.randrange(len(edges))
        elif node["decider"] == role:
            place = node["decision"]
        elif node["chooser"] == SEVERAL:  # others must not be able to count on our move
            weights = np.where(4 * visits >= visits.max(), visits, 0)
            place = self._chance.choices(places, weights.tolist())[0]
        else:
            proofs = tree.slots["proof"][node["first_slot"] :][: len(edges)]
            # Of moves with the same proof, the one that did best at random leaves most room to err.
            sure = max(places, key=lambda at: (proofs[at], means[at]))
            hopeful = max(places, key=lambda at: (proofs[at] == NONE, visits[at], means[at]))
            is_sure = node["is_proved"] or proofs[sure] > means[hopeful]
            place = sure if is_sure else hopeful
        return int(edges["move"][place])


def _empty_tree(memory: int, words: int, top_scores: Sequence[int], seed: int) -> Tree:
    move_bytes = _MOVES_PER_NODE * (kernels.EDGE.itemsize + kernels.SLOT.itemsize)
    node_bytes = kernels.NODE.itemsize + 8 * (words + len(top_scores) + 2) + move_bytes
    nodes = max(1024, memory // node_bytes)
    return Tree(
        nodes=np.empty(nodes, dtype=kernels.NODE),
        edges=np.empty(nodes * _MOVES_PER_NODE, dtype=kernels.EDGE),
        slots=np.empty(nodes * _MOVES_PER_NODE, dtype=kernels.SLOT),
        states=np.empty((nodes, words), dtype=np.uint64),
        counts=np.empty((nodes, len(top_scores)), dtype=np.int32),
        values=np.empty((nodes, len(top_scores)), dtype=np.float32),
        table=np.zeros(2 << nodes.bit_length(), dtype=np.int32),
        tops=(np.array(top_scores) / TOP_SCORE).astype(np.float32),
        sizes=np.array([0, 0, 0, seed], dtype=np.int64),
    )


def _exercise_kernels() -> None:
    """Call each kernel on a game of one move."""
    tree, state = _empty_tree(0, 1, [TOP_SCORE], 0), np.zeros((1, 1), dtype=np.uint64)
    going, scores, zeros = np.zeros(1, np.bool_), np.zeros((1, 1)), np.zeros(1, np.int64)
    position = Positions(state, going, scores, np.arange(2, dtype=np.int64), zeros)
    moves, paths = np.zeros((1, 1), np.int64), np.zeros((1, 1, 3), np.int64)
    leaves = Leaves(state, moves, zeros.copy(), paths, np.zeros(1))
    root = kernels.node_of(tree, position, 0)
    kernels.select(tree, root, leaves, _EXPLORATION)
    ahead = Ahead(state, leaves.moves, np.zeros((1, 2), np.int64))
    kernels.add_nodes(tree, position, ahead)
    kernels.prove_endings(tree, ahead.origins, position)
    kernels.grow(tree, leaves, position, Endings(going, scores, scores, leaves.moves))
    prune(tree, root, 0)
