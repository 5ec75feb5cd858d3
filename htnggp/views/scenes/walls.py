"""Finds by experiment which marks on a board are walls, and on which side of their square.

The agent is set down beside a marked square, and tries each of its moves.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from itertools import product

from htnggp.errors import Error
from htnggp.views.scenes.compass import SIDES, Square
from htnggp.views.scenes.layouts import Layout
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.scene import Style

_SQUARES_TRIED = 12  # for each kind of mark
_MOVES_TRIED = 40
_LARGEST_STATE = 3000


class Walls:
    """A piece in `sides` bars one side of its square. One in `solids` bars all of them.

    A piece in `openings` marks the squares on which that side is open, so the others have a wall.
    """

    def __init__(self, play: Play, layout: Layout, agent: int | None) -> None:
        self.sides: dict[int, Square] = {}
        self.openings: dict[int, Square] = {}
        self.solids: set[int] = set()
        self._play, self._layout = play, layout
        self._area = set(product(range(len(layout.columns)), range(len(layout.rows))))
        self._played = {step.move for step in play.steps}
        self._steps_from = cache(self._experiment)
        own = [f for f in play.start if f in layout.spots and layout.spots[f].piece == agent]
        if not own or layout.is_full or layout.moved is None or len(play.start) > _LARGEST_STATE:
            return
        self._agent = own[0]
        marked: defaultdict[int, set[Square]] = defaultdict(set)
        for column, row, piece in [*layout.ground, *layout.spots.values()]:
            if layout.pieces[piece].kind == "ground":
                marked[piece].add((column, row))
        visited = {spot[:2] for spot in layout.spots.values() if spot.piece == agent}
        for piece, squares in marked.items():
            self._judge(piece, squares, visited)

    def style_of(self, piece: int) -> Style | None:
        return "wall" if piece in self.sides else "solid" if piece in self.solids else None

    def _judge(self, piece: int, squares: set[Square], visited: set[Square]) -> None:
        entries = self._entries(squares)
        if not any(map(any, entries.values())):
            self.solids |= {piece} if squares.isdisjoint(visited) else set()
        elif len(squares) > 1:
            others = self._entries(self._area - squares)
            for found, own, rest in (self.sides, entries, others), (self.openings, others, entries):
                barred = [one for one in SIDES if own[one] and not any(own[one]) and any(rest[one])]
                if len(barred) == 1 and len(own[barred[0]]) > 1:
                    found[piece] = barred[0]
                    break

    def _entries(self, squares: Collection[Square]) -> dict[Square, list[bool]]:
        """For each side, whether the agent gets into each of a sample of the squares from there."""
        sample = sorted(squares)[:: len(squares) // _SQUARES_TRIED + 1]
        pairs = {(u, v): [((x, y), (x + u, y + v)) for x, y in sample] for u, v in SIDES}
        return {
            side: [one in self._steps_from(beside) for one, beside in own if beside in self._area]
            for side, own in pairs.items()
        }

    def _experiment(self, square: Square) -> set[Square]:
        """The squares that the agent can step to from this one, at the start of the game."""
        engine, moved = self._play.engine, self._layout.moved
        assert engine is not None and moved is not None
        state = self._play.start - {self._agent} | {moved(self._agent, square)}
        beside = self._area.intersection((square[0] + x, square[1] + y) for x, y in SIDES)
        try:
            moves = engine.prover.legal(state, engine.prover.roles[0])
            likely = sorted(moves, key=lambda move: move not in self._played)[:_MOVES_TRIED]
            ends = [engine.prover.next(state, [move]) for move in likely]
        except Error:  # the rules need not make sense of a state that cannot arise
            return set()
        return {one for one in beside if any(moved(self._agent, one) in end for end in ends)}
