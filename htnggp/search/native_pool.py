"""A pool of packed states, expanded by compiled kernels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from htnggp.budget import Budget
from htnggp.circuit.ground_game import GroundGame
from htnggp.circuit.lanes import LANES
from htnggp.circuit.native import Code, slices, warm_up, words_of
from htnggp.circuit.tape import Tape
from htnggp.search import pool_kernels as kernels
from htnggp.search.allowance import Allowance, Claim
from htnggp.search.pools import Sighting

_GATES_PER_CHUNK = 4_000_000  # keeps one call to a kernel to a few milliseconds
_MAX_BATCHES_PER_CHUNK = 16
_MAX_NODES = 2**30
_EMPTIEST_TABLE, _FULLEST_TABLE = 0.5, 0.8
_SMALL_TABLE = 2**18  # nodes; below that, a table grows in longer strides
_BYTES_BEYOND_STATE = 32  # links take 12, the table at most 16, and a place in a frontier 4
_BYTES_WORTH_COPYING = 32 * 2**20


class NativeGame:
    """A game's tapes as arrays. Making one loads the kernels, and compiles them the first time."""

    def __init__(self, game: GroundGame, budget: Budget) -> None:
        tapes = game.legal_tape, game.next_tape, game.outcome_tape
        self.legal, self.advance, self.outcome = map(Code.of, tapes)
        self.legal_tape = game.legal_tape
        self.slots = max(tape.slots for tape in tapes)
        self.facts, self.moves = len(game.facts), len(game.moves)
        self.words = self.facts // 64 + 1
        batches = _GATES_PER_CHUNK // (sum(len(tape.instructions) for tape in tapes) + 1)
        self.chunk = LANES * max(1, min(batches, _MAX_BATCHES_PER_CHUNK))
        warm_up(budget, self._exercise)

    def _exercise(self) -> None:
        pool = NativePool(self, Tape([], [], 1), 0, Allowance(2**20).claim(), 0, self.legal_tape, 0)
        pool.play(pool.options([0])[:0])
        pool.narrow(1, 1)


class NativePool:
    """A `Pool` whose states are rows of packed words."""

    batch = LANES

    def __init__(
        self,
        game: NativeGame,
        probe: Tape,
        start: int,
        claim: Claim,
        seed: int,
        options: Tape,
        ignored: int,
    ) -> None:
        self.chunk = game.chunk
        self._claim = claim
        self._bytes_per_node = 8 * game.words + _BYTES_BEYOND_STATE
        self._game = game
        self._probe = Code.of(probe)
        self._identity = np.append(~words_of(ignored, game.words), np.uint64(seed))
        self._options = game.legal if options is game.legal_tape else Code.of(options)
        self._memory = slices(max(game.slots, probe.slots, options.slots))
        self._block = slices(64 * max(game.words, game.moves // 64 + 1))
        self._readings = slices(64)
        self._sightings = np.empty((kernels.MAX_SIGHTINGS, 2), dtype=np.int64)
        self._states = words_of(start, game.words).reshape(1, -1)
        self._links = np.zeros((1, 3), dtype=np.int32)
        self._table = np.zeros(0, dtype=np.uint64)
        self._size = 1
        self._make_room(1)

    def __len__(self) -> int:
        return self._size

    @property
    def capacity(self) -> int:
        return min(_MAX_NODES, self._claim.capacity(self._size, self._bytes_per_node))

    def _make_room(self, more: int) -> None:
        size, needed = self._size, self._size + more
        if needed > len(self._states):
            # Rows take memory only once they are written, so a large pool reserves all at once.
            is_large = needed * self._bytes_per_node > _BYTES_WORTH_COPYING
            rows = max(2 * needed, is_large * self._claim.most // self._bytes_per_node)
            states = np.empty((rows, self._game.words), dtype=np.uint64)
            links = np.empty((rows, 3), dtype=np.int32)
            states[:size], links[:size] = self._states[:size], self._links[:size]
            self._states, self._links = states, links
        if needed > _FULLEST_TABLE * len(self._table):
            del self._table
            load = _EMPTIEST_TABLE if needed > _SMALL_TABLE else _EMPTIEST_TABLE / 4
            self._table = np.zeros(int(needed / load) + 2, dtype=np.uint64)
            kernels.enter_all(self._states, self._table, 0, size, self._identity)

    def options(self, nodes: Sequence[int]) -> Any:
        game = self._game
        is_range = isinstance(nodes, range)
        parents = np.arange(nodes[0], nodes[-1] + 1) if is_range else np.array(nodes, np.int64)
        return kernels.list_options(
            self._options, self._states, parents, game.facts, self._memory, self._block
        )

    def play(self, options: Any) -> list[Sighting]:
        game = self._game
        self._make_room(len(options))
        self._size, sighted = kernels.play_options(
            game.advance,
            game.outcome,
            self._probe,
            options,
            game.moves,
            self._memory,
            self._block,
            self._readings,
            self._states,
            self._links,
            self._table,
            self._size,
            self._identity,
            self._sightings,
        )
        rows = self._sightings[:sighted].tolist()
        return [(*divmod(option, 2**32), reading) for option, reading in rows]

    def narrow(self, first: int, width: int) -> None:
        ranks = self._links[first : self._size, kernels.RANK]
        best = (
            np.argpartition(ranks, width)[:width] if width < len(ranks) else np.arange(len(ranks))
        )
        kernels.withdraw(self._states, self._table, first, self._size, self._identity)
        kernels.compact(self._states, self._links, first, first + np.sort(best))
        self._size = first + len(best)
        kernels.enter_all(self._states, self._table, first, self._size, self._identity)

    def by_distance(self, first: int) -> Iterator[tuple[int, Any]]:
        distances = self._links[first : self._size, kernels.RANK] >> kernels.CHANCE_BITS
        for distance in np.flatnonzero(np.bincount(distances)).tolist():
            yield distance, (first + np.flatnonzero(distances == distance)).astype(np.int32)

    def link(self, node: int) -> tuple[int, int]:
        return int(self._links[node, kernels.PARENT]), int(self._links[node, kernels.MOVE])
