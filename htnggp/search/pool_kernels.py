"""Kernels that expand nodes and remove duplicates.

`states` has a row of packed bits for each node, and `links` a row of its parent, move and rank. A
rank is the distance above `CHANCE_BITS` random bits. `table` is an open-addressed hash set whose
entries are 32 bits of hash over 1 + a node. An option is `node << 32 | move`. `identity` has a mask
for each word, of the bits that tell states apart, and then the seed of the hash.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from htnggp.circuit.lanes import LANES, WORDS, count, fill, load, lowest_bit, prefetch, store
from htnggp.circuit.native import Code, Indexes, Words, kernel, tight_kernel
from htnggp.circuit.readings import DISTANCE_SHIFT, FINAL, NOTABLE, PROBE_SHIFT
from htnggp.circuit.tape_kernels import run, to_rows, to_slices, transpose

Links = NDArray[np.int32]

PARENT, MOVE, RANK = 0, 1, 2
CHANCE_BITS = 21
SIGHTINGS_PER_READING = 4
MAX_SIGHTINGS = SIGHTINGS_PER_READING << DISTANCE_SHIFT

_NODES_AHEAD = 64
_LOW = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
_ONE = np.uint64(1)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@tight_kernel
def mix(digest: np.uint64, word: np.uint64) -> np.uint64:
    digest = (digest ^ word) * _GOLDEN
    return digest ^ (digest >> _HALF)


@tight_kernel
def _digest(states: Words, node: int, identity: Words) -> np.uint64:
    digest = identity[-1]
    for word in range(states.shape[1]):
        digest = mix(digest, states[node, word] & identity[word])
    return mix(digest, identity[-1])


@tight_kernel
def _home(table: Words, digest: np.uint64) -> int:
    """The first slot to try. The table may have any length (Lemire 2016)."""
    return int(np.int64((digest & _LOW) * np.uint64(len(table)) >> _HALF))


@tight_kernel
def _enter(states: Words, table: Words, node: int, digest: np.uint64, identity: Words) -> bool:
    """Put the node in the table, unless one with the same state is there."""
    slot, tag = _home(table, digest), digest & ~_LOW
    while table[slot]:
        if table[slot] & ~_LOW == tag:
            other = np.int64(table[slot] & _LOW) - 1
            difference = np.uint64(0)
            for word in range(states.shape[1]):
                difference |= (states[other, word] ^ states[node, word]) & identity[word]
            if not difference:
                return False
        slot = slot + 1 if slot + 1 < len(table) else 0
    table[slot] = tag | np.uint64(node + 1)
    return True


@kernel
def enter_all(states: Words, table: Words, first: int, end: int, identity: Words) -> None:
    digests = np.empty(_NODES_AHEAD, dtype=np.uint64)
    for start in range(first, end, _NODES_AHEAD):
        for node in range(start, min(end, start + _NODES_AHEAD)):
            digests[node - start] = _digest(states, node, identity)
            prefetch(table, _home(table, digests[node - start]))
        for node in range(start, min(end, start + _NODES_AHEAD)):
            _enter(states, table, node, digests[node - start], identity)


@kernel
def list_options(
    legal: Code, states: Words, nodes: Indexes, facts: int, memory: Words, block: Words
) -> Indexes:
    """The legal moves of at most 1,024 nodes."""
    to_slices(states, nodes, facts, memory, block)
    run(legal, memory, block, 0)
    total = 0
    for move in range(len(legal.outputs)):
        for column in range(WORDS):
            rows = (len(nodes) - column + WORDS - 1) // WORDS
            if rows < 64:
                block[move, column] &= (_ONE << np.uint64(rows)) - _ONE
        total += count(load(block, move))
    options = np.empty(total, dtype=np.int64)
    total = 0
    for move in range(len(legal.outputs)):
        for column in range(WORDS):
            lanes = block[move, column]
            while lanes:
                options[total] = nodes[WORDS * lowest_bit(lanes) + column] << 32 | move
                total += 1
                lanes &= lanes - _ONE
    return options


@tight_kernel
def _children(
    advance: Code,
    outcome: Code,
    probe: Code,
    options: Indexes,
    moves: int,
    memory: Words,
    block: Words,
    readings: Words,
) -> None:
    """From parents in `memory` to packed children in `block`, and a word for each in `readings`."""
    facts = len(advance.outputs)
    for move in range(moves):
        store(memory, 1 + facts + move, fill(0))
    for lane in range(len(options)):
        memory[1 + facts + (options[lane] & 0xFFFFFFFF), lane % WORDS] |= _ONE << np.uint64(
            lane // WORDS
        )
    run(advance, memory, block, 0)
    for fact in range(facts):
        store(memory, 1 + fact, load(block, fact))
    to_rows(facts, block)
    for row in range(64):
        store(readings, row, fill(0))
    run(outcome, memory, readings, 0)
    run(probe, memory, readings, PROBE_SHIFT)
    transpose(readings, 0)


@kernel
def play_options(
    advance: Code,
    outcome: Code,
    probe: Code,
    options: Indexes,
    moves: int,
    memory: Words,
    block: Words,
    readings: Words,
    states: Words,
    links: Links,
    table: Words,
    size: int,
    identity: Words,
    sightings: Indexes,
) -> tuple[int, int]:
    """Returns the new number of nodes, and of rows (option, reading) in `sightings`."""
    words, lane_readings = block.reshape(-1, LANES), readings.reshape(-1)
    times_seen = np.zeros(1 << DISTANCE_SHIFT, dtype=np.uint8)
    parents = np.empty(LANES, dtype=np.int64)
    digests = np.empty(LANES, dtype=np.uint64)
    sighted = 0
    for first in range(0, len(options), LANES):
        batch = options[first : first + LANES]
        for lane in range(len(batch)):
            parents[lane] = batch[lane] >> 32
            digests[lane] = identity[-1]
        to_slices(states, parents[: len(batch)], len(advance.outputs), memory, block)
        _children(advance, outcome, probe, batch, moves, memory, block, readings)
        for word in range(states.shape[1]):
            for lane in range(len(batch)):
                digests[lane] = mix(digests[lane], words[word, lane] & identity[word])
        for lane in range(len(batch)):
            digests[lane] = mix(digests[lane], identity[-1])
            prefetch(table, _home(table, digests[lane]))
        for lane in range(len(batch)):
            reading = np.int64(lane_readings[lane])
            kind = reading & (1 << DISTANCE_SHIFT) - 1
            if reading & NOTABLE and times_seen[kind] < SIGHTINGS_PER_READING:
                times_seen[kind] += 1
                sightings[sighted, 0], sightings[sighted, 1] = batch[lane], reading
                sighted += 1
            if reading & FINAL:
                continue
            for word in range(states.shape[1]):
                states[size, word] = words[word, lane]
            if _enter(states, table, size, digests[lane], identity):
                chance = np.int64(digests[lane] >> np.uint64(64 - CHANCE_BITS))
                links[size, PARENT], links[size, MOVE] = parents[lane], batch[lane] & 0xFFFFFFFF
                links[size, RANK] = reading >> DISTANCE_SHIFT << CHANCE_BITS | chance
                size += 1
    return size, sighted


@tight_kernel
def withdraw(states: Words, table: Words, first: int, end: int, identity: Words) -> None:
    """Take the newest nodes out of the table. Undoing entries in reverse leaves no gap in a run."""
    for node in range(end - 1, first - 1, -1):
        slot = _home(table, _digest(states, node, identity))
        while table[slot] & _LOW != np.uint64(node + 1):
            slot = slot + 1 if slot + 1 < len(table) else 0
        table[slot] = 0


@tight_kernel
def compact(states: Words, links: Links, first: int, kept: Indexes) -> None:
    """Move the `kept` nodes, which are in order, down to `first`."""
    for index in range(len(kept)):
        for word in range(states.shape[1]):
            states[first + index, word] = states[kept[index], word]
        for column in range(3):
            links[first + index, column] = links[kept[index], column]
