"""Kernels that look at, advance and play out a batch of states with any number of roles.

`memory` holds the lanes' states from slot 1, and then their moves. `seen` takes the outputs of the
view tape, and `first` and `second` those of the next-state tape. `payouts` has a row (role, score)
for each of the view's scores, and `worth` a row for each fact, with a column for each role.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from htnggp.circuit.choice_kernels import NUMBER_BITS, choose
from htnggp.circuit.ground_game import GroundGame
from htnggp.circuit.lanes import LANES, WORDS, count, fill, is_any, load, lowest_bit, store
from htnggp.circuit.native import Code, Indexes, Words, kernel, random_slices, slices, tight_kernel
from htnggp.circuit.tape_kernels import run, to_rows, to_slices

Reals = NDArray[np.float64]

_ONE = np.uint64(1)
PLAYING, OVER, SCRATCH, FIRST_OWNER = 0, 1, 2, 3  # rows of `masks`
STEPS, MOVES, GAMES, DEAD_ENDS, FIRST_SCORE = 0, 1, 2, 3, 4  # entries of `tally`


class Workspace(NamedTuple):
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


def workspace(game: GroundGame, *seeds: int) -> Workspace:
    view, advance = game.view_tape, game.next_tape
    payouts = [(role, score) for role, own in enumerate(game.scores) for score in own]
    return Workspace(
        view_code=Code.of(view),
        next_code=Code.of(advance),
        role_starts=np.array([0, *(own.stop for own in game.moves_of)], dtype=np.int64),
        payouts=np.array(payouts, dtype=np.int64).reshape(-1, 2),
        memory=slices(max(view.slots, advance.slots)),
        seen=slices(max(len(view.outputs), len(game.facts))),  # `play` has the next state here too
        first=slices(64 * (len(game.facts) // 64 + 1)),
        second=slices(len(game.facts)),
        redrawn=slices(len(game.moves)),
        numbers=slices(3 * NUMBER_BITS),
        random=random_slices(*seeds),
        masks=slices(FIRST_OWNER + len(game.moves_of)),
    )


@tight_kernel
def _list_lanes(array: Words, row: int, lanes: Indexes) -> int:
    """Write out the lanes that are set in a slice, and return how many they are."""
    found = 0
    if is_any(load(array, row)):
        for column in range(WORDS):
            word = array[row, column]
            while word:
                lanes[found] = WORDS * lowest_bit(word) + column
                found += 1
                word &= word - _ONE
    return found


@kernel
def begin(work: Workspace, states: Words, repeats: int) -> None:
    """Give each state this many lanes, and mark those as playing."""
    used = len(states) * repeats
    facts = len(work.next_code.outputs)
    nodes = np.empty(used, dtype=np.int64)
    for state in range(len(states)):
        for lane in range(state * repeats, (state + 1) * repeats):
            nodes[lane] = state
    to_slices(states, nodes, facts, work.memory, work.first)
    for column in range(WORDS):
        rows = (used - column + WORDS - 1) // WORDS
        lanes = (_ONE << np.uint64(rows)) - _ONE if rows < 64 else ~np.uint64(0)
        work.masks[PLAYING, column] = lanes


@kernel
def read_outcomes(work: Workspace, is_over: NDArray[np.bool_], scores: Reals) -> None:
    """Fill in zeroed arrays, for as many lanes as they have rows."""
    view, masks, starts = work.seen, work.masks, work.role_starts
    run(work.view_code, work.memory, view, 0)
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
    for payout in range(len(work.payouts)):
        store(masks, SCRATCH, load(view, starts[-1] + 1 + payout) & terminal)
        for index in range(_list_lanes(masks, SCRATCH, lanes)):
            if lanes[index] < len(scores):
                scores[lanes[index], work.payouts[payout, 0]] = work.payouts[payout, 1]


@kernel
def list_moves(work: Workspace, starts: Indexes) -> Indexes:
    """List the legal moves by lane and role, after `read_outcomes`. `starts` comes zeroed."""
    view, role_starts = work.seen, work.role_starts
    roles = len(role_starts) - 1
    going = load(work.masks, PLAYING) & ~load(work.masks, OVER)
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
def advance(work: Workspace, moves: Indexes, children: Words) -> None:
    """Make each lane's joint move, and write the packed state that follows in `children`."""
    memory, facts = work.memory, len(work.next_code.outputs)
    for move in range(work.role_starts[-1]):
        store(memory, 1 + facts + move, fill(0))
    for lane in range(len(moves)):
        for role in range(moves.shape[1]):
            memory[1 + facts + moves[lane, role], lane % WORDS] |= _ONE << np.uint64(lane // WORDS)
    run(work.next_code, memory, work.first, 0)
    to_rows(facts, work.first)
    for word in range(children.shape[1]):
        for lane in range(len(children)):
            children[lane, word] = work.first[64 * word + lane // WORDS, lane % WORDS]


@kernel
def read_moves(work: Workspace, moves: Indexes) -> None:
    """The moves that were last drawn, with a row for every lane."""
    offset, lanes = 1 + len(work.next_code.outputs), np.empty(LANES, dtype=np.int64)
    for role in range(moves.shape[1]):
        for move in range(work.role_starts[role], work.role_starts[role + 1]):
            for index in range(_list_lanes(work.memory, offset + move, lanes)):
                moves[lanes[index], role] = move


@kernel
def evaluate(work: Workspace, worth: Reals, values: Reals) -> None:
    """Add up the worth of each lane's facts. `values` has a zeroed row for every lane."""
    lanes = np.empty(LANES, dtype=np.int64)
    for fact in range(len(worth)):
        for index in range(_list_lanes(work.memory, 1 + fact, lanes)):
            for role in range(worth.shape[1]):
                values[lanes[index], role] += worth[fact, role]


@tight_kernel
def _redraw(work: Workspace, turn: int, moving: Any) -> None:
    """In each lane, let one role draw again. It becomes the lane's owner if its move changes."""
    memory, starts, offset = work.memory, work.role_starts, 1 + len(work.next_code.outputs)
    roles = len(starts) - 1
    for place in range(roles):
        role = (turn + place) % roles
        first, end = starts[role], starts[role + 1]
        choose(work.seen, first, end, work.redrawn, 0, work.numbers, work.random)
        changed = fill(0)
        for move in range(first, end):
            changed = changed | (load(work.redrawn, move) & ~load(memory, offset + move))
        changed = changed & moving
        for move in range(first, end):
            kept = load(memory, offset + move) & ~changed
            store(memory, offset + move, kept | (load(work.redrawn, move) & changed))
        store(work.masks, FIRST_OWNER + role, changed)
        moving = moving & ~changed


@kernel
def _keep_better(work: Workspace, worth: Reals) -> None:
    """Put `second` in `first`, in the lanes whose owner gains by it."""
    masks, gains, lanes = work.masks, np.zeros(LANES), np.empty(LANES, dtype=np.int64)
    for fact in range(len(worth)):
        first, second = load(work.first, fact), load(work.second, fact)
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
        kept = load(work.first, fact) & ~better
        store(work.first, fact, kept | (load(work.second, fact) & better))


@tight_kernel
def _draw_moves(work: Workspace, moving: Any) -> Any:
    """After the view has run, draw a joint move. Returns the `moving` lanes that have one."""
    starts, offset = work.role_starts, 1 + len(work.next_code.outputs)
    for role in range(len(starts) - 1):
        first, end = starts[role], starts[role + 1]
        able = choose(work.seen, first, end, work.memory, offset, work.numbers, work.random)
        moving = moving & able
    return moving


@kernel
def roll(work: Workspace, steps: int, is_guided: bool, worth: Reals) -> tuple[int, bool]:
    """Take random steps; a lane that is over keeps its state. Returns moves, and if any goes on."""
    memory, starts, facts = work.memory, work.role_starts, len(work.next_code.outputs)
    moving, made = load(work.masks, PLAYING), 0
    for _ in range(steps):
        run(work.view_code, memory, work.seen, 0)
        moving = _draw_moves(work, moving & ~load(work.seen, starts[-1]))
        if not is_any(moving):
            break
        made += count(moving)
        run(work.next_code, memory, work.first, 0)
        if is_guided:
            made += count(moving)
            _redraw(work, int(np.int64(work.random[0, 0] >> np.uint64(40))), moving)
            run(work.next_code, memory, work.second, 0)
            _keep_better(work, worth)
        for fact in range(facts):
            kept = load(memory, 1 + fact) & ~moving
            store(memory, 1 + fact, kept | (load(work.first, fact) & moving))
    store(work.masks, PLAYING, moving)
    return made, is_any(moving)


@tight_kernel
def play(
    work: Workspace, start: Indexes, tally: Indexes, period: int, steps: int, restarts: bool
) -> None:
    """Take random steps, and count the games. `start` is -1 for a true fact, else 0.

    Unlike `roll`, it leaves no lane idle: one whose game ends starts the next. It waits, with no
    facts, for the next round of `period` turns, so that one role is to move in all lanes.
    """
    memory, moves, active = work.memory, work.role_starts[-1], load(work.masks, PLAYING)
    for _ in range(steps):
        run(work.view_code, memory, work.seen, 0)
        ended = load(work.seen, moves) & active
        tally[GAMES] += count(ended)
        for payout in range(len(work.payouts)):
            tally[FIRST_SCORE + payout] += count(load(work.seen, moves + 1 + payout) & ended)
        moving = _draw_moves(work, active & ~ended)
        tally[DEAD_ENDS] += count(active & ~ended & ~moving)
        tally[MOVES] += count(moving)
        run(work.next_code, memory, work.seen, 0)

        tally[STEPS] += 1
        starting = ~moving if restarts and not tally[STEPS] % period else fill(0)
        for fact in range(len(start)):
            kept = load(work.seen, fact) & moving
            store(memory, 1 + fact, kept | (fill(start[fact]) & starting))
        active = moving | starting
        if not restarts and not is_any(active):
            break
    store(work.masks, PLAYING, active)
