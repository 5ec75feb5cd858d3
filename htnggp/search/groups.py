"""Groups of permutations, each held as a chain of stabilisers (Sims 1970).

A permutation is an array of the images of the points, so `second[first]` does one, then the other.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from htnggp.budget import Check

Permutation = NDArray[np.int16]

_QUIET_DRAWS = 30  # a draw shows that a chain is incomplete at least every other time
_MIXING_STEPS = 5


def identity(points: int) -> Permutation:
    return np.arange(points, dtype=np.int16)


def inverse(permutation: Permutation) -> Permutation:
    return np.argsort(permutation).astype(np.int16)


class _Level:
    """The members that fix all earlier points, and one that takes `point` to each place."""

    def __init__(self, point: int, points: int) -> None:
        self.point = point
        self.carriers = {point: identity(points)}
        self._generators: list[Permutation] = []

    def add(self, generator: Permutation) -> None:
        self._generators.append(generator)
        pending = list(self.carriers)
        for place in pending:
            for one in self._generators:
                if (image := int(one[place])) not in self.carriers:
                    self.carriers[image] = one[self.carriers[place]]
                    pending.append(image)


class Group:
    """What the generators make. It is built from random members, and so is right almost surely."""

    def __init__(
        self,
        points: int,
        generators: Sequence[Permutation],
        chance: random.Random,
        check: Check,
        base: Sequence[int] = (),
    ) -> None:
        """The chain starts with the points of `base`."""
        self._identity = identity(points)
        self._levels = [_Level(point, points) for point in base]
        for generator in generators:
            self._take_in(generator)
        mixed, member, quiet = [*generators, *generators], self._identity, 0
        while mixed and quiet < _QUIET_DRAWS:
            check()
            for _ in range(_MIXING_STEPS):
                first, second = chance.sample(range(len(mixed)), 2)
                mixed[first] = mixed[first][mixed[second]]
                member = member[mixed[first]]
            quiet = 0 if self._take_in(member) else quiet + 1
        self._tables = [
            (np.array(list(level.carriers)), np.array(list(level.carriers.values())))
            for level in self._levels
        ]

    @property
    def order(self) -> int:
        return prod(len(level.carriers) for level in self._levels)

    @property
    def base(self) -> list[int]:
        """Points that only the identity fixes all of."""
        return [level.point for level in self._levels]

    def __contains__(self, permutation: Permutation) -> bool:
        return np.array_equal(self._sift(permutation)[0], self._identity)

    def _sift(self, permutation: Permutation) -> tuple[Permutation, int]:
        for depth, level in enumerate(self._levels):
            carrier = level.carriers.get(int(permutation[level.point]))
            if carrier is None:
                return permutation, depth
            permutation = inverse(carrier)[permutation]
        return permutation, len(self._levels)

    def _take_in(self, permutation: Permutation) -> bool:
        rest, depth = self._sift(permutation)
        moved = np.flatnonzero(rest != self._identity)
        if not len(moved):
            return False
        if depth == len(self._levels):
            self._levels.append(_Level(int(moved[0]), len(rest)))
        for level in self._levels[: depth + 1]:
            level.add(rest)
        return True

    def carrying(self, images: Sequence[int]) -> Permutation | None:
        """A member that takes the first points of the base to these."""
        member = self._identity
        for level, image in zip(self._levels, images, strict=False):
            carrier = level.carriers.get(int(inverse(member)[image]))
            if carrier is None:
                return None
            member = member[carrier]
        return member

    def least_in_cosets(self, rows: Permutation) -> Permutation:
        """Two rows give the same result if one is `other[member]` for some member."""
        for places, carriers in self._tables:
            rows = np.take_along_axis(rows, carriers[rows[:, places].argmin(axis=1)], axis=1)
        return rows
