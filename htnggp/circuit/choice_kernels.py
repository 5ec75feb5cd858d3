"""A uniform choice of move in each of 1,024 lanes, with every step bit-sliced.

`numbers` holds three multi-bit numbers for each lane, a slice for each bit, and `random` holds the
two halves of each lane's generator.
"""

from typing import Any

from htnggp.circuit.lanes import fill, is_any, load, store
from htnggp.circuit.native import Words, tight_kernel

NUMBER_BITS = 32
_TOTAL, _DRAW, _CANDIDATE = 0, NUMBER_BITS, 2 * NUMBER_BITS  # rows of `numbers`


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
            candidate = _random_bits(random) & within
            store(numbers, _CANDIDATE + bit, candidate)
            below = below | (equal & digit & ~candidate)
            equal = equal & ~(digit ^ candidate)
        for bit in range(bits):
            kept = load(numbers, _DRAW + bit) & ~waiting
            store(numbers, _DRAW + bit, kept | (load(numbers, _CANDIDATE + bit) & waiting))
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
