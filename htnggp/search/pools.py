"""Pools hold the states that one search has met, each once, as nodes numbered from the start's 0.

`PlainPool` is pure Python, for small searches and for the prover. `NativePool` has the same
interface over compiled kernels.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterable, Sequence
from math import inf
from typing import Any, Protocol

from htnggp.circuit.readings import DISTANCE_SHIFT, FINAL, NOTABLE
from htnggp.heuristics import Heuristic
from htnggp.search.allowance import Claim
from htnggp.search.steppers import Stepper

Sighting = tuple[int, Any, int]  # a node, a move from it, and the reading of the state after


class Pool(Protocol):
    """What a search needs of the states that it has met."""

    batch: int  # how many nodes to expand at once
    chunk: int  # how many options to play at once

    @property
    def capacity(self) -> int:
        """How many nodes it may hold, given what other pools now take."""

    def __len__(self) -> int: ...

    def options(self, nodes: Sequence[int]) -> Sequence[Any]:
        """Each legal move from each node."""

    def play(self, options: Sequence[Any]) -> Iterable[Sighting]:
        """Add the new states that a search can go on from, and return the notable ones."""

    def narrow(self, first: int, width: int) -> None:
        """Of the nodes from `first` on, keep the `width` nearest. Ties fall by chance."""

    def by_distance(self, first: int) -> Iterable[tuple[int, Sequence[int]]]:
        """The nodes from `first` on, grouped by their distance."""

    def link(self, node: int) -> tuple[int, Any]:
        """The node's parent, and the move from it."""


class PlainPool:
    """A pool in pure Python. States with one `key` count as one, and dead ends are dropped."""

    def __init__(
        self,
        stepper: Stepper,
        start: Hashable,
        claim: Claim,
        seed: int,
        key: Callable[[Any], Hashable] | None = None,
        heuristic: Heuristic | None = None,
    ) -> None:
        self.batch = self.chunk = 1 if heuristic else stepper.batch  # an estimate may be slow
        self._heuristic = heuristic
        self._stepper = stepper
        self._claim = claim
        self._chance = random.Random(seed)
        self._key: Callable[[Any], Hashable] = key or (lambda state: state)
        self._seen = {self._key(start)}
        # A node is its distance plus a random fraction, its state, its parent and the move.
        self._nodes: list[tuple[float, Any, int, Any]] = [(0.0, start, 0, None)]

    def __len__(self) -> int:
        return len(self._nodes)

    @property
    def capacity(self) -> int:
        return self._claim.capacity(len(self), self._stepper.bytes_per_state)

    def options(self, nodes: Sequence[int]) -> list[tuple[int, Any]]:
        legal = self._stepper.legal([self._nodes[node][1] for node in nodes])
        return [(node, move) for node, moves in zip(nodes, legal, strict=True) for move in moves]

    def play(self, options: Sequence[tuple[int, Any]]) -> list[Sighting]:
        states = [self._nodes[node][1] for node, _ in options]
        children = self._stepper.play(states, [move for _, move in options])
        sightings = []
        for (node, move), (state, reading) in zip(options, children, strict=True):
            if reading & NOTABLE:
                sightings.append((node, move, reading))
            if not reading & FINAL and (key := self._key(state)) not in self._seen:
                self._seen.add(key)
                distance = self._heuristic(state) if self._heuristic else reading >> DISTANCE_SHIFT
                if distance < inf:
                    self._nodes.append((distance + self._chance.random(), state, node, move))
        return sightings

    def narrow(self, first: int, width: int) -> None:
        ranked = sorted(self._nodes[first:], key=lambda node: node[0])
        self._nodes[first:] = ranked[:width]
        self._seen.difference_update(self._key(node[1]) for node in ranked[width:])

    def by_distance(self, first: int) -> Iterable[tuple[int, Sequence[int]]]:
        groups: dict[int, list[int]] = {}
        for node in range(first, len(self)):
            groups.setdefault(int(self._nodes[node][0]), []).append(node)
        return groups.items()

    def link(self, node: int) -> tuple[int, Any]:
        return self._nodes[node][2:]
