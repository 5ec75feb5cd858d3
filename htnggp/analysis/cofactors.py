"""Compiles the circuit into ground operators, one place of the agent and one move at a time.

With those inputs fixed, nearly every fact's next value folds to the fact itself. What is left reads
so few facts that a truth table lists its cases.
"""

from __future__ import annotations

from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from htnggp.circuit.gates import FALSE, NOT_A_GATE, TRUE, Circuit, Wire
from htnggp.circuit.ground_game import GroundGame, fact_wire

_MAX_SUPPORT = 18  # facts in one truth table
_MAX_SWEPT = 3
_MAX_GATES = 150_000
_MAX_WORK = 3_000_000  # gates visited


class NotLocalError(Exception):
    """Moves in this game do not act on just a few facts, given where the agent is."""


class Case(NamedTuple):
    """Where `state & mask == value`, the move is legal, `flips` facts, and leads to `place`."""

    mask: int
    value: int
    flips: int
    place: int


class Cofactors:
    """Lists a move's cases at one of the `places`, and says nothing of the `ignored` facts."""

    def __init__(self, game: GroundGame, places: Sequence[int], ignored: int) -> None:
        circuit, wires = _balanced(game.circuit, [*game.next, *game.legal])
        self._circuit = circuit
        self._next, self._legal = wires[: len(game.next)], wires[len(game.next) :]
        self._first_move_node = game.first_move_node
        self._places = set(places)
        self._ignored = ignored
        self._folded = Circuit(circuit.inputs)
        self._work = 0
        self._facts_of: defaultdict[int, list[int]] = defaultdict(list)
        self._moves_of: defaultdict[int, list[int]] = defaultdict(list)
        facts = [fact for fact in range(len(game.facts)) if not ignored >> fact & 1]
        for fact in facts:
            self._facts_of[self._next[fact] >> 1].append(fact)
        for move, wire in enumerate(self._legal):
            self._moves_of[wire >> 1].append(move)
        cone = circuit.cone(2 * node for node in (*self._facts_of, *self._moves_of))
        # The base has no place and no move. Each of those then changes only what lies downstream.
        self._readers: defaultdict[int, list[int]] = defaultdict(list)
        self._base = base = {
            node: 2 * node
            if node < game.first_move_node and node - 1 not in self._places
            else FALSE
            for node in range(circuit.inputs + 1)
        }
        for node in cone:
            a, b = circuit.left[node], circuit.right[node]
            if a != NOT_A_GATE:
                self._readers[a >> 1].append(node)
                self._readers[b >> 1].append(node)
                base[node] = self._folded.both(base[a >> 1] ^ a & 1, base[b >> 1] ^ b & 1)
        self._restless = self._changes(base, facts)
        self._anywhere = [m for m, wire in enumerate(self._legal) if _value(base, wire) != FALSE]
        self._by_move: dict[int, tuple[dict[int, Wire], dict[int, Wire]]] = {}

    def _assume(self, node: int, given: dict[int, Wire]) -> dict[int, Wire]:
        """The nodes whose value changes when one more input is true."""
        circuit, base, both = self._circuit, self._base, self._folded.both
        changed, pending, last = {node: TRUE}, self._readers[node][:], 0
        heapify(pending)

        def value(node: int) -> Wire:
            return changed[node] if node in changed else given.get(node, base[node])

        while pending:
            node = heappop(pending)
            if node != last:
                last, a, b = node, circuit.left[node], circuit.right[node]
                self._work += 1
                if (wire := both(value(a >> 1) ^ a & 1, value(b >> 1) ^ b & 1)) != value(node):
                    changed[node] = wire
                    for reader in self._readers[node]:
                        heappush(pending, reader)
        if self._work > _MAX_WORK:
            raise NotLocalError
        return changed

    def _changes(self, values: Mapping[int, Wire], facts: Sequence[int]) -> dict[int, Wire]:
        """The next value of each of the facts that does not plainly stay as it is."""
        return {
            fact: wire
            for fact in facts
            if (wire := _value(values, self._next[fact]))
            != (FALSE if fact in self._places else fact_wire(fact))
        }

    def _touched(self, changed: Mapping[int, Wire]) -> list[int]:
        return [fact for node in changed for fact in self._facts_of.get(node, ())]

    def moves_at(self, place: int) -> list[int]:
        changed = self._assume(place + 1, {})
        values = ChainMap(changed, self._base)
        moves = {*self._anywhere, *(m for node in changed for m in self._moves_of.get(node, ()))}
        return sorted(move for move in moves if _value(values, self._legal[move]) != FALSE)

    def cases(self, place: int, move: int) -> list[Case]:
        if move not in self._by_move:
            made = self._assume(self._first_move_node + move, {})
            facts = [*self._restless, *self._touched(made)]
            self._by_move[move] = made, self._changes(ChainMap(made, self._base), facts)
        made, restless = self._by_move[move]
        changed = self._assume(place + 1, made)
        values = ChainMap(changed, made, self._base)
        changes = self._changes(values, [*restless, *self._touched(changed)])
        return list(self._tabulate(_value(values, self._legal[move]), changes))

    def _tabulate(self, legal: Wire, changes: dict[int, Wire]) -> Iterator[Case]:
        folded = self._folded
        cone = folded.cone([legal, *changes.values()])
        read = {node - 1 for node in cone if 0 < node <= folded.inputs}
        swept = {fact for fact, wire in changes.items() if wire == FALSE} - read - self._places
        if len(swept) > _MAX_SWEPT:  # a piece leaves every spot, of which it was on just one
            changes = {fact: wire for fact, wire in changes.items() if fact not in swept}
        support = sorted(read | changes.keys() - self._places)
        self._work += len(cone) + (1 << len(support) >> 6)
        if len(support) > _MAX_SUPPORT or any(self._ignored >> fact & 1 for fact in support):
            raise NotLocalError
        everywhere, columns = _truth_table(len(support))
        column = dict(zip(support, columns, strict=True))
        tables = {0: 0, **{fact + 1: rows for fact, rows in column.items()}}

        def table(wire: Wire) -> int:
            return tables[wire >> 1] ^ (everywhere if wire & 1 else 0)

        for node in cone:
            if node > folded.inputs:
                tables[node] = table(folded.left[node]) & table(folded.right[node])
        flipping = {fact: table(wire) ^ column.get(fact, 0) for fact, wire in changes.items()}
        open_rows = allowed = table(legal)
        open_rows &= _sparse_rows(everywhere, [rows for rows in columns if allowed & ~rows])
        while open_rows:
            row = open_rows & -open_rows
            alike = allowed
            for rows in flipping.values():
                alike &= rows if rows & row else ~rows
            flipped = {fact for fact, rows in flipping.items() if rows & row}
            cube = {
                fact: rows if rows & row else rows ^ everywhere for fact, rows in column.items()
            }
            covered = _widen(cube, alike, flipped, everywhere)
            open_rows &= ~covered
            if len(ends := flipped & self._places) == 1:
                yield Case(
                    sum(1 << fact for fact in cube),
                    sum(1 << fact for fact in cube if column[fact] & row),
                    sum(1 << fact for fact in flipped - ends),
                    ends.pop(),
                )


def _balanced(circuit: Circuit, wires: Sequence[Wire]) -> tuple[Circuit, list[Wire]]:
    """A copy with trees for its long chains of gates, so that a change passes through few."""
    cone = circuit.cone(wires)
    if len(cone) > _MAX_GATES or not circuit.loops.keys().isdisjoint(cone):
        raise NotLocalError
    gates = [node for node in cone if node > circuit.inputs]
    uses = Counter([*wires, *(side[n] for n in gates for side in (circuit.left, circuit.right))])
    copy = Circuit(circuit.inputs)
    copied = {node: 2 * node for node in range(circuit.inputs + 1)}
    links: dict[Wire, list[Wire]] = {}  # the inputs of each chain that is still growing
    for node in gates:
        sides = (circuit.left[node], circuit.right[node])
        others, parts = sorted((links.pop(w, []) or [_value(copied, w)] for w in sides), key=len)
        parts += others
        if uses[2 * node] == 1 and not uses[2 * node + 1]:
            links[2 * node] = parts
        else:
            copied[node] = _tree(copy, parts)
    copied.update({wire >> 1: _tree(copy, parts) for wire, parts in links.items()})
    return copy, [_value(copied, wire) for wire in wires]


def _tree(circuit: Circuit, parts: list[Wire]) -> Wire:
    while len(parts) > 1:
        parts = list(map(circuit.both, parts[::2], [*parts[1::2], TRUE]))
    return parts[0]


def _value(values: Mapping[int, Wire], wire: Wire) -> Wire:
    return values[wire >> 1] ^ wire & 1


@cache
def _truth_table(size: int) -> tuple[int, list[int]]:
    """A bit for every row, and for each variable the rows where it is true."""
    everywhere = (1 << (1 << size)) - 1
    return everywhere, [everywhere // ((1 << (1 << i)) + 1) << (1 << i) for i in range(size)]


def _sparse_rows(everywhere: int, columns: Sequence[int]) -> int:
    """Rows with at most two true. Most others have several things on one spot, which cannot be."""
    one = two = three = 0
    for rows in columns:
        one, two, three = one | rows, two | one & rows, three | two & rows
    return everywhere ^ three


def _widen(cube: dict[int, int], within: int, kept: set[int], everywhere: int) -> int:
    """Drop each literal that the cube can spare while it stays `within`. Returns its rows."""
    facts, later = list(cube), [everywhere]
    for fact in reversed(facts):
        later.append(later[-1] & cube[fact])
    earlier = everywhere
    for fact, rest in zip(facts, reversed(later[:-1]), strict=True):
        if fact in kept or earlier & rest & ~within:
            earlier &= cube[fact]
        else:
            del cube[fact]
    return earlier
