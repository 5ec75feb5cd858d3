"""Flip distance: how many facts must change for a wire to become true.

It is the sum over an AND and the minimum over an OR. The arithmetic is built from gates, so every
machine that runs a circuit computes it for a whole batch of states. A number is a list of wires,
lowest bit first.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from htnggp.circuit.gates import FALSE, Circuit, Wire
from htnggp.circuit.readings import DISTANCE_BITS

_MAX_WIRES = 3000  # beyond so many, a false wire counts as one flip however it is made
_MAX_DEPTH = 100


class _Number(NamedTuple):
    bits: list[Wire]
    largest: int


def flip_distance(circuit: Circuit, target: Wire) -> list[Wire]:
    parts = _unfold(circuit, target)
    numbers: dict[Wire, _Number] = {}

    def distance(wire: Wire, depth: int) -> _Number:
        if wire not in numbers:
            terms = [
                distance(part, depth + 1) for part in parts.get(wire, ()) if depth < _MAX_DEPTH
            ]
            if terms and not wire & 1:
                numbers[wire] = _sum(circuit, terms)
            elif terms and min(term.largest for term in terms) > 1:
                numbers[wire] = _minimum(circuit, terms)
            else:
                numbers[wire] = _Number([wire ^ 1], 1)
        return numbers[wire]

    return distance(target, 0).bits


def _unfold(circuit: Circuit, target: Wire) -> dict[Wire, list[Wire]]:
    """The inputs of each AND and OR, nearest the target first."""
    parts: dict[Wire, list[Wire]] = {}
    pending, room = deque([target]), _MAX_WIRES
    while pending and room > 0:
        wire = pending.popleft()
        if wire not in parts and circuit.is_gate(wire):
            parts[wire] = [part ^ wire & 1 for part in circuit.conjuncts(wire & ~1)]
            pending += parts[wire]
            room -= len(parts[wire])
    return parts


def _select(circuit: Circuit, condition: Wire, then: Wire, otherwise: Wire) -> Wire:
    return circuit.either(circuit.both(condition, then), circuit.both(condition ^ 1, otherwise))


def _add_bits(circuit: Circuit, a: Wire, b: Wire) -> tuple[Wire, Wire]:
    carry = circuit.both(a, b)
    return circuit.both(circuit.either(a, b), carry ^ 1), carry


def _sum(circuit: Circuit, terms: Sequence[_Number]) -> _Number:
    """Full adders shrink each column of bits to one. A sum that is too large stays at the top."""
    largest = sum(term.largest for term in terms)
    bits: list[Wire] = []
    carries: list[Wire] = []
    for place in range(largest.bit_length()):
        column = deque([*carries, *(term.bits[place] for term in terms if place < len(term.bits))])
        carries = []
        while len(column) > 1:
            digit, carry = _add_bits(circuit, column.popleft(), column.popleft())
            digit, second = _add_bits(circuit, digit, column.popleft() if column else FALSE)
            column.append(digit)
            carries.append(circuit.either(carry, second))
        bits.append(column[0] if column else FALSE)
    overflow = circuit.any_of(bits[DISTANCE_BITS:])
    bits = [circuit.either(bit, overflow) for bit in bits[:DISTANCE_BITS]]
    return _Number(bits, min(largest, 2**DISTANCE_BITS - 1))


def _minimum(circuit: Circuit, terms: Sequence[_Number]) -> _Number:
    least = terms[0]
    for term in terms[1:]:
        pairs = list(zip_longest(least.bits, term.bits, fillvalue=FALSE))
        is_less = FALSE
        for a, b in pairs:
            is_less = circuit.either(
                circuit.both(a ^ 1, b), circuit.both(is_less, circuit.either(a ^ 1, b))
            )
        largest = min(least.largest, term.largest)
        bits = [_select(circuit, is_less, a, b) for a, b in pairs[: largest.bit_length()]]
        least = _Number(bits, largest)
    return least
