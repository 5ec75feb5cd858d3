"""A circuit of two-input AND gates and inverters, with constants folded and equal gates shared.

A wire is `2 * node`, plus 1 if it is inverted. Node 0 is false, the inputs come next, and every
gate comes after the nodes that it reads. Recursive rules are loops: a latch starts false, and takes
in its feedback wire until nothing changes, which is the least fixpoint.
"""

from __future__ import annotations

import copy
import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

Wire: TypeAlias = int

FALSE: Wire = 0
TRUE: Wire = 1
NOT_A_GATE = -1


@dataclass
class Loop:
    """The nodes from `first` up to `end`, which repeat. `feedback` gives each latch's wire."""

    first: int
    end: int = 0
    feedback: dict[int, Wire] = field(default_factory=dict)


class Circuit:
    """Builds and evaluates gates. Of each range of inputs in `choices`, exactly one is true."""

    def __init__(self, inputs: int, choices: Sequence[range] = ()) -> None:
        self.inputs = inputs
        self.left = [NOT_A_GATE] * (inputs + 1)
        self.right = [NOT_A_GATE] * (inputs + 1)
        self.loops: dict[int, Loop] = {}  # by latch
        self._choices = [frozenset(2 * node for node in nodes) for nodes in choices]
        self._gates: dict[int, Wire] = {}

    def extension(self) -> Circuit:
        """A copy that can take more gates while other threads read this one."""
        other = copy.copy(self)
        other.left, other.right, other._gates = self.left[:], self.right[:], dict(self._gates)
        return other

    def is_gate(self, wire: Wire) -> bool:
        return self.left[wire >> 1] != NOT_A_GATE

    def both(self, first: Wire, second: Wire) -> Wire:
        if first > second:
            first, second = second, first
        if first in (TRUE, second):
            return second
        if first in (FALSE, second ^ 1):
            return FALSE
        key = first << 32 | second
        wire = self._gates.get(key)
        if wire is None:
            wire = self._gates[key] = 2 * len(self.left)
            self.left.append(first)
            self.right.append(second)
        return wire

    def either(self, first: Wire, second: Wire) -> Wire:
        return self.both(first ^ 1, second ^ 1) ^ 1

    def all_of(self, wires: Iterable[Wire]) -> Wire:
        result = TRUE
        for wire in sorted(wires):
            result = self.both(result, wire)
        return result

    def any_of(self, wires: Iterable[Wire]) -> Wire:
        options = set(wires)
        for choice in self._choices:
            # Frame rules list every move but a few: test for the few.
            if 2 * len(options) > len(choice) and 2 * len(options & choice) > len(choice):
                others = self.all_of(wire ^ 1 for wire in choice - options)
                options = (options - choice) | {others}
        return self.all_of(wire ^ 1 for wire in options) ^ 1

    def sum_of_products(self, products: Iterable[frozenset[Wire]]) -> Wire:
        """The OR of ANDs, with the commonest wire pulled out again and again."""
        remaining = dict(enumerate(dict.fromkeys(products)))
        if len(remaining) < 2:
            return self.all_of(remaining[0]) if remaining else FALSE
        if common := frozenset.intersection(*remaining.values()):
            rest = self.sum_of_products(product - common for product in remaining.values())
            return self.both(self.all_of(common), rest)
        holders: dict[Wire, set[int]] = {}
        for number, product in remaining.items():
            if not product:
                return TRUE
            for wire in product:
                holders.setdefault(wire, set()).add(number)
        # On a tie the lower wire goes first, so moves stay together for `any_of`.
        commonest = [(-len(found), wire) for wire, found in holders.items() if len(found) > 1]
        heapq.heapify(commonest)
        terms = []
        while commonest:
            count, wire = heapq.heappop(commonest)
            if len(holders[wire]) == -count:
                group = {number: remaining.pop(number) for number in sorted(holders[wire])}
                for number, product in group.items():
                    for other in product:
                        holders[other].discard(number)
                terms.append(self.sum_of_products(group.values()))
            elif len(holders[wire]) > 1:
                heapq.heappush(commonest, (-len(holders[wire]), wire))
        return self.any_of([*terms, *map(self.all_of, remaining.values())])

    def open_loop(self, latches: int) -> tuple[Loop, list[Wire]]:
        """Latches for a loop. The caller fills in their feedback, then the loop's end."""
        loop = Loop(len(self.left))
        nodes = range(loop.first, loop.first + latches)
        self.left += [NOT_A_GATE] * latches
        self.right += [NOT_A_GATE] * latches
        self.loops.update(dict.fromkeys(nodes, loop))
        return loop, [2 * node for node in nodes]

    def cone(self, wires: Iterable[Wire]) -> list[int]:
        """The nodes that the wires depend on, in order."""
        left, right = self.left, self.right
        seen: set[int] = set()
        pending = [wire >> 1 for wire in wires]
        while pending:
            node = pending.pop()
            if node not in seen:
                seen.add(node)
                if left[node] != NOT_A_GATE:
                    pending += (left[node] >> 1, right[node] >> 1)
                elif node in self.loops:
                    pending.append(self.loops[node].feedback[node] >> 1)
        return sorted(seen)

    def evaluate(self, inputs: Sequence[int], lanes: int) -> list[int]:
        """The value of every wire, with a bit for each lane."""
        everywhere = (1 << lanes) - 1
        values = [bits for value in (0, *inputs) for bits in (value, value ^ everywhere)]
        values += [0, everywhere] * (len(self.left) - len(inputs) - 1)
        ends = {loop.end: loop for loop in self.loops.values()}
        node = self.inputs + 1
        while node < len(self.left):
            if self.left[node] != NOT_A_GATE:
                value = values[self.left[node]] & values[self.right[node]]
                values[2 * node : 2 * node + 2] = value, value ^ everywhere
            node += 1
            if loop := ends.get(node):
                for latch, wire in loop.feedback.items():
                    if values[wire] & ~values[2 * latch]:
                        values[2 * latch : 2 * latch + 2] = values[wire], values[wire ^ 1]
                        node = loop.first
        return values

    def truth(self, inputs: Sequence[int]) -> Callable[[Wire], bool]:
        """Whether each wire is true in one state. It keeps up with gates that are added later."""
        values: list[int] = []

        def holds(wire: Wire) -> bool:
            if wire >= len(values):
                values[:] = self.evaluate(inputs, 1)
            return bool(values[wire])

        return holds

    def conjuncts(self, wire: Wire) -> list[Wire]:
        """The wires whose AND is this one, looking through nested ANDs."""
        found: dict[Wire, bool] = {}
        pending = [wire]
        while pending:
            wire = pending.pop()
            if wire not in found:
                found[wire] = bool(wire & 1) or not self.is_gate(wire)
                if not found[wire]:
                    pending += (self.right[wire >> 1], self.left[wire >> 1])
        return [wire for wire, is_leaf in found.items() if is_leaf]
