"""Finds by experiment which marks on a board are walls, and on which side of their square.

The agent is set down on a marked square, and beside it, and tries each of its moves.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from htnggp.errors import Error
from htnggp.views.boards import Layout
from htnggp.views.scenes.compass import Square
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.scene import Style

_SQUARES_TRIED = 12  # for each kind of mark
_MOVES_TRIED = 40
_LARGEST_STATE = 3000
_SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))


class Walls:
    """A piece in `sides` bars one side of its square. One in `solids` bars all of them."""

    def __init__(self, play: Play, layout: Layout, agent: int | None) -> None:
        self.sides: dict[int, Square] = {}
        self.solids: set[int] = set()
        self._play, self._layout = play, layout
        self._steps_from = cache(self._experiment)
        own = [f for f in play.start if f in layout.spots and layout.spots[f].piece == agent]
        if not own or layout.is_full or layout.moved is None or len(play.start) > _LARGEST_STATE:
            return
        self._agent = own[0]
        marked: defaultdict[int, list[Square]] = defaultdict(list)
        for column, row, piece in sorted([*layout.ground, *layout.spots.values()]):
            if layout.pieces[piece].kind == "ground":
                marked[piece].append((column, row))
        visited = {spot[:2] for spot in layout.spots.values() if spot.piece == agent}
        for piece, squares in marked.items():
            self._judge(
                piece, squares[:: len(squares) // _SQUARES_TRIED + 1], set(squares), visited
            )

    def style_of(self, piece: int) -> Style | None:
        return "wall" if piece in self.sides else "solid" if piece in self.solids else None

    def _judge(
        self, piece: int, sample: list[Square], every: set[Square], visited: set[Square]
    ) -> None:
        width, height = len(self._layout.columns), len(self._layout.rows)
        entries: dict[Square, list[bool]] = {side: [] for side in _SIDES}
        for x, y in sample:
            for side in _SIDES:
                beside = x + side[0], y + side[1]
                if 0 <= beside[0] < width and 0 <= beside[1] < height:
                    entries[side].append((x, y) in self._steps_from(beside))
        barred = [side for side, tried in entries.items() if tried and not any(tried)]
        if not any(map(any, entries.values())):
            self.solids |= {piece} if every.isdisjoint(visited) else set()
        elif len(barred) == 1 and len(entries[barred[0]]) > 1:
            self.sides[piece] = barred[0]

    def _experiment(self, square: Square) -> set[Square]:
        """The squares that the agent can step to from this one, at the start of the game."""
        engine, layout = self._play.engine, self._layout
        assert engine is not None and layout.moved is not None
        state = self._play.start - {self._agent} | {layout.moved(self._agent, square)}
        beside = [(square[0] + x, square[1] + y) for x, y in _SIDES]
        inside = (
            one
            for one in beside
            if 0 <= one[0] < len(layout.columns) and 0 <= one[1] < len(layout.rows)
        )
        targets = {layout.moved(self._agent, one): one for one in inside}
        try:
            moves = engine.prover.legal(state, engine.prover.roles[0])
            played = {step.move for step in self._play.steps}
            likely = sorted(moves, key=lambda move: move not in played)[:_MOVES_TRIED]
            ends = [engine.prover.next(state, [move]) for move in likely]
        except Error:  # the rules need not make sense of a state that cannot arise
            return set()
        return {one for fact, one in targets.items() if any(fact in end for end in ends)}
