"""Draws a board: its pieces, its ground and its walls, the right way up."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from htnggp.logic.terms import Term, format_term
from htnggp.views.scenes.compass import Square, best_turn, direction_of
from htnggp.views.scenes.layouts import Layout, Spot
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.scene import Mark, Scene, Site, Style
from htnggp.views.scenes.walls import Walls

_LONGEST_PIECE = 5

Step = tuple[Term, int, Square]  # a move, a piece, and how far that goes across and down


def add_board(scene: Scene, play: Play, layout: Layout) -> None:
    size = len(layout.columns), len(layout.rows)
    steps = list(_steps(play, layout))
    movers = Counter(piece for _, piece, _ in steps)
    agent = _agent(play, layout, steps)
    own_steps = (
        (direction_of(move), step) for move, piece, step in steps if agent in (None, piece)
    )
    named = [(way, step) for way, step in own_steps if way]
    is_gap = agent is not None and layout.pieces[agent].kind == "blank"
    turn = best_turn(named, is_ambiguous=is_gap)
    axes = (layout.rows, layout.columns) if turn.swaps else (layout.columns, layout.rows)
    scene.kind, scene.blocks = "grid", layout.blocks
    scene.columns, scene.rows = axes[0][:: turn.across], axes[1][:: turn.down]
    numbers: dict[Square, int] = {}
    squares = {turn.of(one, size): one for one in product(range(size[0]), range(size[1]))}
    for y, x in product(range(len(scene.rows)), range(len(scene.columns))):
        own = squares[x, y]
        numbers[own] = scene.site(Site("" if own in layout.missing else layout.name_of(own), x, y))
    walls = Walls(play, layout, None if is_gap else agent)
    marks = _Marks(scene, layout, walls, numbers)
    for number, piece in enumerate(layout.pieces):
        style: Style = "agent" if number == agent and not is_gap else piece.kind
        marks.add_piece(number, style, _is_long(play, layout, number))
    scene.fixed += [mark for spot in layout.ground for mark in marks.of(spot)]
    for fact, spot in layout.spots.items():
        scene.marks[fact] = marks.of(spot)
    for fact in sorted(play.goal & layout.spots.keys(), key=format_term):
        column, row, wanted = layout.spots[fact]
        if movers[wanted] and layout.pieces[wanted].kind == "piece" and not layout.is_sokoban:
            destination = scene.look(f"goal: {layout.pieces[wanted].name}", "destination")
            scene.fixed.append(Mark("at", destination, numbers[column, row], marks.looks[wanted]))


class _Marks:
    """How each of a layout's pieces is drawn. A floor or an opening shows where it is lacking."""

    def __init__(
        self, scene: Scene, layout: Layout, walls: Walls, sites: Mapping[Square, int]
    ) -> None:
        self.looks: dict[int, int] = {}
        self._scene, self._layout, self._walls, self._sites = scene, layout, walls, sites

    def add_piece(self, number: int, style: Style, is_long: bool) -> None:
        scene, layout, piece = self._scene, self._layout, self._layout.pieces[number]
        opening = self._walls.openings.get(number)
        if opening or (layout.is_sokoban and piece.name == "floor"):
            spots = (*layout.ground, *layout.spots.values())
            marked = {spot[:2] for spot in spots if spot.piece == number}
            wall = scene.look("wall", "wall" if opening else "solid")
            for square in (one for one in self._sites if one not in marked):
                scene.fixed += self._on(square, wall, opening)
            return
        style = "target" if layout.is_sokoban and style == "ground" else style
        self.looks[number] = scene.look(
            piece.name, self._walls.style_of(number) or style, piece.family
        )
        scene.looks[-1].long, scene.looks[-1].label = is_long, piece.label

    def of(self, spot: Spot) -> list[Mark]:
        if spot.piece not in self.looks:
            return []
        side = self._walls.sides.get(spot.piece)
        return self._on((spot.column, spot.row), self.looks[spot.piece], side)

    def _on(self, square: Square, look: int, side: Square | None) -> list[Mark]:
        if side is None:
            return [Mark("at", look, self._sites[square])]
        beyond = self._sites.get((square[0] + side[0], square[1] + side[1]))
        return [] if beyond is None else [Mark("side", look, self._sites[square], beyond)]


def _steps(play: Play, layout: Layout) -> Iterator[Step]:
    """Each time that a piece leaves one square for another."""
    for move, gone, come in play.steps:
        ends: defaultdict[int, tuple[list[Spot], list[Spot]]] = defaultdict(lambda: ([], []))
        for side, facts in enumerate((gone, come)):
            for spot in filter(None, map(layout.spots.get, facts)):
                ends[spot.piece][side].append(spot)
        for piece, (old, new) in ends.items():
            if len(old) == len(new) == 1:
                yield move, piece, (new[0].column - old[0].column, new[0].row - old[0].row)


def _agent(play: Play, layout: Layout, steps: Sequence[Step]) -> int | None:
    """Of the single pieces that move, the one with the role's name, or that obeys moves best."""
    counts = Counter(layout.spots[fact].piece for fact in play.start if fact in layout.spots)
    movers = Counter(piece for _, piece, _ in steps if counts[piece] == 1)
    roles = play.engine.prover.roles if play.engine else ()
    if named := [piece for piece in movers if layout.pieces[piece].name in roles]:
        return named[0]
    usual = {(move, piece): n for (move, piece, _), n in reversed(Counter(steps).most_common())}
    obeyed = Counter[int]()
    for (_, piece), times in usual.items():
        obeyed[piece] += times
    best = max(movers, key=lambda piece: (obeyed[piece], movers[piece]), default=None)
    return best if best is not None and 3 * movers[best] >= len(play.steps) else None


def _is_long(play: Play, layout: Layout, piece: int) -> bool:
    """Whether a piece always covers a few squares in a line, as a car in a car park does."""
    own: dict[Term, Spot] = {f: spot for f, spot in layout.spots.items() if spot.piece == piece}
    if layout.pieces[piece].kind != "piece" or not layout.is_full:
        return False
    sizes = set()
    for state in play.states:
        spots = [spot for fact, spot in own.items() if fact in state]
        spans = sorted(max(line) - min(line) + 1 for line in list(zip(*spots, strict=True))[:2])
        sizes.add(len(spots) if spans == [1, len(spots)] else 0)
    return len(sizes) == 1 and 1 < min(sizes) <= _LONGEST_PIECE
