"""Kernels that run a tape, and that turn packed states into slices and back.

`memory` is a slice for each slot. `block` is 64 slices; read as 1,024 words in a row, it holds one
word of each lane's packed state.
"""

from typing import Any

from htnggp.circuit.guarding import SKIP
from htnggp.circuit.lanes import LANES, fill, is_any, load, store
from htnggp.circuit.native import Code, Indexes, Words, kernel, tight_kernel
from htnggp.circuit.tape import MERGE


@tight_kernel
def read(memory: Words, operand: int) -> Any:
    return load(memory, operand >> 1) ^ fill(-(operand & 1))


@tight_kernel
def run(code: Code, memory: Words, outputs: Words, first_output: int) -> None:
    """Run a tape as `Tape.run` does, on 1,024 states."""
    instructions = code.instructions
    position = 0
    changed = False
    while position < len(instructions):
        slot, a, b = instructions[position, 0], instructions[position, 1], instructions[position, 2]
        position += 1
        if slot >= 0:
            store(memory, slot, read(memory, a) & read(memory, b))
        elif slot == SKIP:
            if not is_any(read(memory, b)):
                position = a
        elif slot == MERGE:
            old = load(memory, a)
            changed = changed or is_any(read(memory, b) & ~old)
            store(memory, a, old | read(memory, b))
        elif changed:
            position, changed = a, False
    for index in range(len(code.outputs)):
        store(outputs, first_output + index, read(memory, code.outputs[index]))


@tight_kernel
def transpose(block: Words, first: int) -> None:
    """Mirror 16 matrices of 64 by 64 bits at once, by swapping ever smaller squares."""
    size, mask = 32, 0x00000000FFFFFFFF
    while size:
        for base in range(first, first + 64, 2 * size):
            for row in range(base, base + size):
                upper, lower = load(block, row), load(block, row + size)
                swap = ((upper >> fill(size)) ^ lower) & fill(mask)
                store(block, row, upper ^ (swap << fill(size)))
                store(block, row + size, lower ^ swap)
        size >>= 1
        mask ^= mask << size


@kernel
def to_slices(states: Words, nodes: Indexes, facts: int, memory: Words, block: Words) -> None:
    """Put the states of at most 1,024 nodes in the input slots, one in each lane."""
    words = block.reshape(-1, LANES)
    for lane in range(len(nodes)):
        for word in range(states.shape[1]):
            words[word, lane] = states[nodes[lane], word]
    for word in range(states.shape[1]):
        transpose(block, 64 * word)
    for fact in range(facts):
        store(memory, 1 + fact, load(block, fact))


@tight_kernel
def to_rows(facts: int, block: Words) -> None:
    """Turn the first `facts` slices of the block into packed states, in place."""
    words = facts // 64 + 1
    for row in range(facts, 64 * words):
        store(block, row, fill(0))
    for word in range(words):
        transpose(block, 64 * word)
