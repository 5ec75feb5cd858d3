"""The arrays of one thread's random playouts."""

from __future__ import annotations

from collections import Counter

import numpy as np

from htnggp.circuit import playout_kernels as kernels
from htnggp.circuit.ground_game import GroundGame
from htnggp.circuit.native import Code, random_slices, slices


class Playouts:
    """1,024 games under way, each from `start`."""

    def __init__(self, game: GroundGame, start: int, seed: int, job: int = 0) -> None:
        view, advance = game.view_tape, game.next_tape
        facts = np.array([-(start >> bit & 1) for bit in range(len(game.facts))], dtype=np.int64)
        memory = slices(max(view.slots, advance.slots))
        memory[1 : 1 + len(facts)] = facts.view(np.uint64)[:, None]
        self._scores = [(role, score) for role, own in enumerate(game.scores) for score in own]
        self._playing = ~slices(1)
        self._tally = np.zeros(kernels.FIRST_SCORE + len(self._scores), dtype=np.int64)
        self._arrays = (
            Code.of(view),
            Code.of(advance),
            np.array([own.stop for own in game.moves_of], dtype=np.int64),
            facts,
            memory,
            slices(max(len(view.outputs), len(facts))),
            slices(3 * kernels.NUMBER_BITS),
            random_slices(seed, job),
            self._playing,
            self._tally,
            len(game.turns) or 1,
        )

    @property
    def is_idle(self) -> bool:
        return not self._playing.any()

    def play(self, steps: int, restarts: bool) -> int:
        """Take some steps in every lane, and return how many moves that made."""
        before = self._tally[kernels.MOVES]
        kernels.play(*self._arrays, steps, restarts)
        return int(self._tally[kernels.MOVES] - before)

    def totals(self) -> tuple[int, int, int, int, Counter[int]]:
        """Moves, finished games, dead ends, games under way, and each role's points."""
        _, moves, games, dead_ends, *paid = self._tally.tolist()
        points: Counter[int] = Counter()
        for (role, score), times in zip(self._scores, paid, strict=True):
            points[role] += score * times
        under_way = int(np.unpackbits(self._playing.view(np.uint8)).sum())
        return moves, games, dead_ends, under_way, points
