"""Kernels that look at, advance and play out a batch of states with any number of roles.

`memory` holds the lanes' states from slot 1, and then their moves. `seen` takes the outputs of the
view tape, and `first` and `second` those of the next-state tape. `payouts` has a row (role, score)
for each of the view's scores, and `worth` a row for each fact, with a column for each role.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from htnggp.circuit.lanes import LANES, WORDS, count, fill, is_any, load, lowest_bit, store
from htnggp.circuit.native import Code, Indexes, Words, kernel, tight_kernel
from htnggp.circuit.playout_kernels import choose
from htnggp.circuit.tape_kernels import run, to_rows, to_slices

Reals = NDArray[np.float64]

_ONE = np.uint64(1)
PLAYING, OVER, SCRATCH, FIRST_OWNER = 0, 1, 2, 3  # rows of `masks`


class Bench(NamedTuple):
    """One thread's arrays. The moves of role `r` are `role_starts[r]` up to the next start."""

    view_code: Code
    next_code: Code
    role_starts: Indexes
    payouts: Indexes
    memory: Words
    seen: Words
    first: Words
    second: Words
    redrawn: Words
    numbers: Words
    random: Words
    masks: Words


@tight_kernel
def _list_lanes(slices: Words, row: int, lanes: Indexes) -> int:
    """Write out the lanes that are set in a slice, and return how many they are."""
    found = 0
    if is_any(load(slices, row)):
        for column in range(WORDS):
            word = slices[row, column]
            while word:
                lanes[found] = WORDS * lowest_bit(word) + column
                found += 1
                word &= word - _ONE
    return found


@kernel
def begin(bench: Bench, states: Words, repeats: int) -> None:
    """Give each state this many lanes, and mark those as playing."""
    used = len(states) * repeats
    facts = len(bench.next_code.outputs)
    nodes = np.empty(used, dtype=np.int64)
    for state in range(len(states)):
        for lane in range(state * repeats, (state + 1) * repeats):
            nodes[lane] = state
    to_slices(states, nodes, facts, bench.memory, bench.first)
    for column in range(WORDS):
        rows = (used - column + WORDS - 1) // WORDS
        bench.masks[PLAYING, column] = (
            (_ONE << np.uint64(rows)) - _ONE if rows < 64 else ~np.uint64(0)
        )


@kernel
def read_outcomes(bench: Bench, is_over: NDArray[np.bool_], scores: Reals) -> None:
    """Fill in zeroed arrays, for as many lanes as they have rows."""
    view, masks, starts = bench.seen, bench.masks, bench.role_starts
    run(bench.view_code, bench.memory, view, 0)
    terminal = load(view, starts[-1])
    over = terminal
    for role in range(len(starts) - 1):
        able = fill(0)
        for move in range(starts[role], starts[role + 1]):
            able = able | load(view, move)
        over = over | ~able
    store(masks, OVER, over)
    for lane in range(len(is_over)):
        is_over[lane] = masks[OVER, lane % WORDS] >> np.uint64(lane // WORDS) & _ONE
    lanes = np.empty(LANES, dtype=np.int64)
    for payout in range(len(bench.payouts)):
        store(masks, SCRATCH, load(view, starts[-1] + 1 + payout) & terminal)
        for index in range(_list_lanes(masks, SCRATCH, lanes)):
            if lanes[index] < len(scores):
                scores[lanes[index], bench.payouts[payout, 0]] = bench.payouts[payout, 1]


@kernel
def list_moves(bench: Bench, starts: Indexes) -> Indexes:
    """After `read_outcomes`: the legal moves by lane and role. `starts` comes zeroed."""
    view, role_starts = bench.seen, bench.role_starts
    roles = len(role_starts) - 1
    going = load(bench.masks, PLAYING) & ~load(bench.masks, OVER)
    lanes = np.empty(LANES, dtype=np.int64)
    for role in range(roles):
        for move in range(role_starts[role], role_starts[role + 1]):
            store(view, move, load(view, move) & going)
            for index in range(_list_lanes(view, move, lanes)):
                starts[lanes[index] * roles + role] += 1
    for index in range(1, len(starts)):
        starts[index] += starts[index - 1]
    moves = np.empty(starts[-1], dtype=np.int64)
    for role in range(roles):
        for move in range(role_starts[role + 1] - 1, role_starts[role] - 1, -1):
            for index in range(_list_lanes(view, move, lanes)):
                starts[lanes[index] * roles + role] -= 1
                moves[starts[lanes[index] * roles + role]] = move
    return moves


@kernel
def advance(bench: Bench, moves: Indexes, children: Words) -> None:
    memory, facts = bench.memory, len(bench.next_code.outputs)
    for move in range(bench.role_starts[-1]):
        store(memory, 1 + facts + move, fill(0))
    for lane in range(len(moves)):
        for role in range(moves.shape[1]):
            memory[1 + facts + moves[lane, role], lane % WORDS] |= _ONE << np.uint64(lane // WORDS)
    run(bench.next_code, memory, bench.first, 0)
    to_rows(facts, bench.first)
    for word in range(children.shape[1]):
        for lane in range(len(children)):
            children[lane, word] = bench.first[64 * word + lane // WORDS, lane % WORDS]


@kernel
def read_moves(bench: Bench, moves: Indexes) -> None:
    """The moves that were last drawn, with a row for every lane."""
    offset, lanes = 1 + len(bench.next_code.outputs), np.empty(LANES, dtype=np.int64)
    for role in range(moves.shape[1]):
        for move in range(bench.role_starts[role], bench.role_starts[role + 1]):
            for index in range(_list_lanes(bench.memory, offset + move, lanes)):
                moves[lanes[index], role] = move


@kernel
def evaluate(bench: Bench, worth: Reals, values: Reals) -> None:
    """Add up the worth of each lane's facts. `values` has a zeroed row for every lane."""
    lanes = np.empty(LANES, dtype=np.int64)
    for fact in range(len(worth)):
        for index in range(_list_lanes(bench.memory, 1 + fact, lanes)):
            for role in range(worth.shape[1]):
                values[lanes[index], role] += worth[fact, role]


@tight_kernel
def _redraw(bench: Bench, turn: int, moving: Any) -> None:
    """In each lane, let one role draw again. It becomes the lane's owner if its move changes."""
    memory, starts, offset = bench.memory, bench.role_starts, 1 + len(bench.next_code.outputs)
    roles = len(starts) - 1
    for place in range(roles):
        role = (turn + place) % roles
        first, end = starts[role], starts[role + 1]
        choose(bench.seen, first, end, bench.redrawn, 0, bench.numbers, bench.random)
        changed = fill(0)
        for move in range(first, end):
            changed = changed | (load(bench.redrawn, move) & ~load(memory, offset + move))
        changed = changed & moving
        for move in range(first, end):
            kept = load(memory, offset + move) & ~changed
            store(memory, offset + move, kept | (load(bench.redrawn, move) & changed))
        store(bench.masks, FIRST_OWNER + role, changed)
        moving = moving & ~changed


@kernel
def _keep_better(bench: Bench, worth: Reals) -> None:
    """Put `second` in `first`, in the lanes whose owner gains by it."""
    masks, gains, lanes = bench.masks, np.zeros(LANES), np.empty(LANES, dtype=np.int64)
    for fact in range(len(worth)):
        first, second = load(bench.first, fact), load(bench.second, fact)
        for role in range(worth.shape[1]):
            owned = load(masks, FIRST_OWNER + role)
            if worth[fact, role] and is_any((first ^ second) & owned):
                store(masks, SCRATCH, second & ~first & owned)
                for index in range(_list_lanes(masks, SCRATCH, lanes)):
                    gains[lanes[index]] += worth[fact, role]
                store(masks, SCRATCH, first & ~second & owned)
                for index in range(_list_lanes(masks, SCRATCH, lanes)):
                    gains[lanes[index]] -= worth[fact, role]
    store(masks, SCRATCH, fill(0))
    for lane in range(LANES):
        masks[SCRATCH, lane % WORDS] |= np.uint64(gains[lane] > 0) << np.uint64(lane // WORDS)
    better = load(masks, SCRATCH)
    for fact in range(len(worth)):
        kept = load(bench.first, fact) & ~better
        store(bench.first, fact, kept | (load(bench.second, fact) & better))


@kernel
def roll(bench: Bench, steps: int, is_guided: bool, worth: Reals) -> tuple[int, bool]:
    """Take random steps; a lane that is over keeps its state. Returns moves, and if any goes on."""
    memory, starts, facts = bench.memory, bench.role_starts, len(bench.next_code.outputs)
    moving, made = load(bench.masks, PLAYING), 0
    for _ in range(steps):
        run(bench.view_code, memory, bench.seen, 0)
        moving = moving & ~load(bench.seen, starts[-1])
        for role in range(len(starts) - 1):
            first, end = starts[role], starts[role + 1]
            able = choose(bench.seen, first, end, memory, 1 + facts, bench.numbers, bench.random)
            moving = moving & able
        if not is_any(moving):
            break
        made += count(moving)
        run(bench.next_code, memory, bench.first, 0)
        if is_guided:
            made += count(moving)
            _redraw(bench, int(np.int64(bench.random[0, 0] >> np.uint64(40))), moving)
            run(bench.next_code, memory, bench.second, 0)
            _keep_better(bench, worth)
        for fact in range(facts):
            kept = load(memory, 1 + fact) & ~moving
            store(memory, 1 + fact, kept | (load(bench.first, fact) & moving))
    store(bench.masks, PLAYING, moving)
    return made, is_any(moving)
