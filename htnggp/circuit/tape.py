"""Part of a circuit as a list of instructions over a small memory, and its plain interpreter.

A slot of memory holds one bit for each of many states (bit-slicing; Biham 1997). Slot 0 is false
and the circuit's inputs follow. An operand is `2 * slot`, plus 1 to invert it. Instructions are:

    (slot, a, b)        slot = a AND b
    (MERGE, slot, a)    slot = slot OR a, noting whether it changed
    (REPEAT, target, 0) go back to instruction `target` if a merge has changed anything
    (SKIP, target, a)   go on at instruction `target` if a is false in every state
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from htnggp.circuit.gates import FALSE, NOT_A_GATE, Circuit, Loop, Wire
from htnggp.circuit.guarding import SKIP, Instruction, guarded_steps

MERGE = -1
REPEAT = -2


@dataclass(frozen=True, eq=False)
class Tape:
    """A program that computes some wires of a circuit, in `slots` slots of memory."""

    instructions: list[Instruction]
    outputs: list[int]  # operands
    slots: int

    def run(self, inputs: Sequence[int], lanes: int) -> list[int]:
        """Evaluate with Python integers as slices. Inputs that are not given are false."""
        everywhere = (1 << lanes) - 1
        memory = [0, *inputs]
        memory += [0] * (self.slots - len(memory))
        instructions, position, changed = self.instructions, 0, False
        while position < len(instructions):
            for index in range(position, len(instructions)):
                slot, a, b = instructions[index]
                second = memory[b >> 1] ^ everywhere if b & 1 else memory[b >> 1]
                if slot >= 0:
                    first = memory[a >> 1] ^ everywhere if a & 1 else memory[a >> 1]
                    memory[slot] = first & second
                elif slot == MERGE:
                    changed = changed or second | memory[a] != memory[a]
                    memory[a] |= second
                elif (slot == SKIP and not second) or (slot == REPEAT and changed):
                    position, changed = a, False
                    break
            else:
                break
        return [memory[a >> 1] ^ everywhere if a & 1 else memory[a >> 1] for a in self.outputs]


def assemble(circuit: Circuit, outputs: Sequence[Wire], guards: Collection[Wire] = ()) -> Tape:
    """The tape for these wires. A slot is used again once its last reader has run.

    Gates that matter only where one of the `guards` is true are skipped if it is true nowhere.
    """
    if guards and (guarded := guarded_steps(circuit, outputs, guards)):
        steps, outputs = guarded
        last_read = {
            wire >> 1: index
            for index, (node, a, b) in enumerate(steps)
            if node != SKIP
            for wire in (a, b)
        }
    else:
        steps, last_read = _schedule(circuit, outputs)
    for wire in outputs:
        last_read[wire >> 1] = len(steps)
    expiring: dict[int, list[int]] = {}
    for node, index in last_read.items():
        if node > circuit.inputs:
            expiring.setdefault(index, []).append(node)
    slot_of: dict[int, int] = {}
    free: list[int] = []
    slots = circuit.inputs + 1

    def operand(wire: Wire) -> int:
        return 2 * slot_of.get(wire >> 1, wire >> 1) + (wire & 1)

    instructions: list[Instruction] = []
    for index, (node, a, b) in enumerate(steps):
        if index in expiring:
            free += [slot_of[done] for done in expiring[index]]
        if node == MERGE:
            instructions.append((MERGE, slot_of[a], operand(b)))
        elif node in (REPEAT, SKIP):
            instructions.append((node, a, operand(b)))
        else:
            if node not in slot_of:  # a sum is written many times
                if not free:
                    free.append(slots)
                    slots += 1
                slot_of[node] = free.pop()
            instructions.append((slot_of[node], operand(a), operand(b)))
    return Tape(instructions, [operand(wire) for wire in outputs], slots)


def _schedule(
    circuit: Circuit, outputs: Sequence[Wire]
) -> tuple[list[Instruction], dict[int, int]]:
    """Instructions over nodes and wires, and the index of the last that reads each node."""
    steps: list[Instruction] = []
    last_read: dict[int, int] = {}
    nodes = [node for node in circuit.cone(outputs) if node > circuit.inputs]
    index = 0
    while index < len(nodes):
        node = nodes[index]
        if circuit.left[node] != NOT_A_GATE:
            a, b = circuit.left[node], circuit.right[node]
            last_read[a >> 1] = last_read[b >> 1] = len(steps)
            steps.append((node, a, b))
            index += 1
        else:
            loop, first = circuit.loops[node], index
            while index < len(nodes) and nodes[index] < loop.end:
                index += 1
            _schedule_loop(circuit, loop, nodes[first:index], steps, last_read)
    return steps, last_read


def _schedule_loop(
    circuit: Circuit,
    loop: Loop,
    nodes: list[int],
    steps: list[Instruction],
    last_read: dict[int, int],
) -> None:
    latches = [node for node in nodes if node in loop.feedback]
    steps += [(latch, FALSE, FALSE) for latch in latches]
    # Each merge follows its wire at once, so that one pass carries a change a long way.
    gates = nodes[len(latches) :]
    body = [(2 * node, (node, circuit.left[node], circuit.right[node])) for node in gates]
    body += [(loop.feedback[latch] | 1, (MERGE, latch, loop.feedback[latch])) for latch in latches]
    start, end = len(steps), len(steps) + len(body)
    for _, (node, a, b) in sorted(body):
        for read in (a if node == MERGE else a >> 1, b >> 1):
            is_read_again = read < loop.first or read in loop.feedback
            last_read[read] = end if is_read_again else len(steps)
        steps.append((node, a, b))
    steps.append((REPEAT, start, 0))


def transpose(rows: Sequence[int], width: int) -> list[int]:
    """Bit `j` of row `i` becomes bit `i` of row `j`. Going by text keeps the work in C."""
    if not rows or not width:
        return [0] * width
    pattern = f"0{width}b"
    text = "".join([format(row, pattern) for row in reversed(rows)])
    return [int(text[column::width], 2) for column in range(width - 1, -1, -1)]
