"""An order of gates in which the work for one move, or for one role's turn, can be skipped.

A guard is an input. Most gates of a large game end in a sum (an OR, here an inverted AND) whose
terms are false wherever some guard is. Such a sum is gathered in place: each guard has one block,
with the gates that only its terms need, and a step that adds each term to its sum.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from htnggp.circuit.gates import FALSE, NOT_A_GATE, TRUE, Circuit, Wire

SKIP = -3

Instruction = tuple[int, int, int]
_SHORTEST_BLOCK = 3  # testing a guard costs about as much as two gates


class _Block(NamedTuple):
    """The gates that one guard can skip. A sum that reads other sums has a later `stage`."""

    stage: int
    guard: Wire


def guarded_steps(
    circuit: Circuit, outputs: Sequence[Wire], guards: Collection[Wire]
) -> tuple[list[Instruction], list[Wire]] | None:
    """Steps over nodes and wires, and the wires that then hold the outputs. None with a loop."""
    nodes = [node for node in circuit.cone(outputs) if node > circuit.inputs]
    if any(circuit.left[node] == NOT_A_GATE for node in nodes):
        return None
    gates = {node: (circuit.left[node], circuit.right[node]) for node in nodes}
    needs = _needs(gates, guards)
    outputs = list(outputs)
    for at, wire in enumerate(outputs):
        if wire in needs and wire >> 1 in gates:  # a sum of one term
            gates[node := len(circuit.left) + at] = TRUE, wire ^ 1
            outputs[at] = 2 * node + 1
    sums = _sums(gates, outputs, needs)
    return _in_order(gates, outputs, needs, sums), outputs


def _needs(gates: dict[int, tuple[Wire, Wire]], guards: Collection[Wire]) -> dict[Wire, Wire]:
    """For each wire that has one, a guard without which it is false."""
    needs = {guard: guard for guard in guards}
    for node, (a, b) in gates.items():
        if guard := needs.get(a) or needs.get(b):
            needs[2 * node] = guard
        elif (guard := needs.get(a ^ 1)) and guard == needs.get(b ^ 1):
            needs[2 * node + 1] = guard
    return needs


def _sums(
    gates: dict[int, tuple[Wire, Wire]], outputs: Sequence[Wire], needs: dict[Wire, Wire]
) -> dict[int, list[Wire]]:
    """The wires under each whole tree of ANDs that has a guarded term."""
    readers = Counter(wire >> 1 for pair in (*gates.values(), outputs) for wire in pair)
    sums, inner = {}, set()
    for node in reversed(gates):
        if node in inner or 2 * node in needs or 2 * node + 1 in needs:
            continue
        leaves, pending = [], list(gates[node])
        while pending:
            wire = pending.pop()
            if wire & 1 or wire >> 1 not in gates or readers[wire >> 1] > 1 or wire ^ 1 in needs:
                leaves.append(wire)
            else:
                inner.add(wire >> 1)
                pending += gates[wire >> 1]
        if any(leaf ^ 1 in needs for leaf in leaves):
            sums[node] = leaves
    return sums


def _in_order(
    gates: dict[int, tuple[Wire, Wire]],
    outputs: Sequence[Wire],
    needs: dict[Wire, Wire],
    sums: dict[int, list[Wire]],
) -> list[Instruction]:
    stages: defaultdict[int, int] = defaultdict(int)
    for node, pair in gates.items():
        stages[node] = max(stages[wire >> 1] for wire in sums.get(node, pair)) + (node in sums)
    openings: defaultdict[int, list[Instruction]] = defaultdict(list)
    blocks: defaultdict[_Block, list[Instruction]] = defaultdict(list)  # last step first
    owners: dict[int, _Block | None] = {wire >> 1: None for wire in outputs}

    def read(wire: Wire, block: _Block | None) -> None:
        if owners.setdefault(wire >> 1, block) != block:
            owners[wire >> 1] = None

    for node in reversed(gates):
        if node not in owners:  # inside a sum
            continue
        stage, owner = stages[node], owners[node]
        if owner or node not in sums:
            blocks[owner or _Block(stage, FALSE)].append((node, *gates[node]))
            for wire in gates[node]:
                read(wire, owner)
            continue
        plain = [leaf for leaf in sums[node] if leaf ^ 1 not in needs]
        first, second, *others = *plain, *[TRUE] * (2 - len(plain))
        openings[stage] += [(node, first, second), *((node, 2 * node, leaf) for leaf in others)]
        for leaf in sums[node]:
            block = _Block(stage, needs[leaf ^ 1]) if leaf ^ 1 in needs else None
            read(leaf, block)
            if block:
                blocks[block].append((node, 2 * node, leaf))
    steps: list[Instruction] = []
    for block in sorted(blocks, key=lambda block: (block.stage, not block.guard, block.guard)):
        steps += openings.pop(block.stage, ())
        if block.guard and len(blocks[block]) >= _SHORTEST_BLOCK:
            steps.append((SKIP, len(steps) + 1 + len(blocks[block]), block.guard))
        steps += reversed(blocks[block])
    return steps
