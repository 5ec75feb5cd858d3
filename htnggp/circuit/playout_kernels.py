"""Random playouts, 1,024 at a time, with every step bit-sliced.

A lane whose game ends starts the next with the next round of turns, so that one role is to move in
all lanes. Until then it holds no facts. `numbers` holds three multi-bit numbers for each
lane, a slice for each bit, and `random` holds the two halves of each lane's generator.
"""

from __future__ import annotations

from typing import Any

from htnggp.circuit.lanes import count, fill, is_any, load, store
from htnggp.circuit.native import Code, Indexes, Words, tight_kernel
from htnggp.circuit.tape_kernels import run

NUMBER_BITS = 32
_TOTAL, _DRAW, _TRIAL = 0, NUMBER_BITS, 2 * NUMBER_BITS  # rows of `numbers`
STEPS, MOVES, GAMES, DEAD_ENDS, FIRST_SCORE = 0, 1, 2, 3, 4  # entries of `tally`


@tight_kernel
def _random_bits(random: Words) -> Any:
    """xorshift128+ (Vigna 2017)."""
    a, b = load(random, 0), load(random, 1)
    a = a ^ (a << fill(23))
    a = a ^ b ^ (a >> fill(18)) ^ (b >> fill(5))
    store(random, 0, b)
    store(random, 1, a)
    return a + b


@tight_kernel
def choose(
    legal: Words, first: int, end: int, chosen: Words, offset: int, numbers: Words, random: Words
) -> Any:
    """Pick one of moves `first` to `end` uniformly in each lane. Returns the lanes that had one."""
    bits = 0
    for move in range(first, end):
        carry = load(legal, move)
        if not is_any(carry):
            continue
        for bit in range(bits):
            digit = load(numbers, _TOTAL + bit)
            store(numbers, _TOTAL + bit, digit ^ carry)
            carry = carry & digit
        if is_any(carry):
            store(numbers, _TOTAL + bits, carry)
            bits += 1
    able = fill(0)
    for bit in range(bits):
        able = able | load(numbers, _TOTAL + bit)
    # Draw as many bits as the lane's total has, until the draw is below it: half or more are.
    waiting = able
    while is_any(waiting):
        within, below, equal = fill(0), fill(0), fill(-1)
        for bit in range(bits - 1, -1, -1):
            digit = load(numbers, _TOTAL + bit)
            within = within | digit
            trial = _random_bits(random) & within
            store(numbers, _TRIAL + bit, trial)
            below = below | (equal & digit & ~trial)
            equal = equal & ~(digit ^ trial)
        for bit in range(bits):
            kept = load(numbers, _DRAW + bit) & ~waiting
            store(numbers, _DRAW + bit, kept | (load(numbers, _TRIAL + bit) & waiting))
        waiting = waiting & ~below
    # Count the draw down at each legal move; the move that takes it below 0 is the one.
    waiting = able
    for move in range(first, end):
        borrow = load(legal, move) & waiting
        for bit in range(bits if is_any(borrow) else 0):
            digit = load(numbers, _DRAW + bit)
            store(numbers, _DRAW + bit, digit ^ borrow)
            borrow = borrow & ~digit
        store(chosen, offset + move, borrow)
        waiting = waiting & ~borrow
    return able


@tight_kernel
def play(
    view: Code,
    advance: Code,
    role_ends: Indexes,
    start: Indexes,
    memory: Words,
    outputs: Words,
    numbers: Words,
    random: Words,
    playing: Words,
    tally: Indexes,
    period: int,
    steps: int,
    restarts: bool,
) -> None:
    """Take `steps` steps in the `playing` lanes. `start` is -1 for a true fact, else 0."""
    facts, moves = len(start), role_ends[-1]
    active = load(playing, 0)
    for _ in range(steps):
        run(view, memory, outputs, 0)
        ended = load(outputs, moves) & active
        tally[GAMES] += count(ended)
        for score in range(len(view.outputs) - moves - 1):
            tally[FIRST_SCORE + score] += count(load(outputs, moves + 1 + score) & ended)
        moving = active & ~ended
        first = 0
        for end in role_ends:
            moving = moving & choose(outputs, first, end, memory, 1 + facts, numbers, random)
            first = end
        tally[DEAD_ENDS] += count(active & ~ended & ~moving)
        tally[MOVES] += count(moving)
        run(advance, memory, outputs, 0)
        tally[STEPS] += 1
        starting = ~moving if restarts and not tally[STEPS] % period else fill(0)
        for fact in range(facts):
            store(memory, 1 + fact, (load(outputs, fact) & moving) | (fill(start[fact]) & starting))
        active = moving | starting
        if not restarts and not is_any(active):
            break
    store(playing, 0, active)
