"""Draws a board: its pieces, its ground and its walls, the right way up."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

from htnggp.logic.terms import Term
from htnggp.views.boards import Layout, Spot
from htnggp.views.scenes.compass import Square, best_turn, direction_of
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.scene import Mark, Scene, Site, Style
from htnggp.views.scenes.walls import Walls

_LONGEST_PIECE = 5


def add_board(scene: Scene, play: Play, layout: Layout) -> None:
    size = len(layout.columns), len(layout.rows)
    steps = list(_steps(play, layout))
    movers = Counter(piece for _, piece, _ in steps)
    agent = _agent(play, layout, movers)
    named = [(way, step) for way, piece, step in steps if way and agent in (None, piece)]
    is_gap = agent is not None and layout.pieces[agent].kind == "blank"
    turn = best_turn(named, is_ambiguous=is_gap)
    axes = (layout.rows, layout.columns) if turn.swaps else (layout.columns, layout.rows)
    scene.kind, scene.blocks = "grid", layout.blocks
    scene.columns, scene.rows = axes[0][:: turn.across], axes[1][:: turn.down]
    numbers: dict[Square, int] = {}
    squares = {turn.of(one, size): one for one in product(*map(range, size))}
    for y, x in product(range(len(scene.rows)), range(len(scene.columns))):
        own = squares[x, y]
        numbers[own] = scene.site(Site("" if own in layout.missing else layout.name_of(own), x, y))
    walls = Walls(play, layout, None if is_gap else agent)
    looks = []
    for number, piece in enumerate(layout.pieces):
        style: Style = "agent" if number == agent and not is_gap else piece.kind
        looks.append(scene.look(piece.name, walls.style_of(number) or style, piece.family))
        scene.looks[-1].long = _is_long(play, layout, number)
        scene.looks[-1].label = piece.label

    def marks(spot: Spot) -> list[Mark]:
        square, side = (spot.column, spot.row), walls.sides.get(spot.piece)
        if side is None:
            return [Mark("at", looks[spot.piece], numbers[square])]
        beyond = numbers.get((square[0] + side[0], square[1] + side[1]))
        return [] if beyond is None else [Mark("side", looks[spot.piece], numbers[square], beyond)]

    scene.fixed += [mark for spot in layout.ground for mark in marks(spot)]
    for fact, spot in layout.spots.items():
        scene.marks[fact] = marks(spot)


def _steps(play: Play, layout: Layout) -> Iterator[tuple[Square | None, int, Square]]:
    """Each time that a piece leaves one square for another, with the way that the move names."""
    for move, gone, come in play.steps:
        ends: defaultdict[int, tuple[list[Spot], list[Spot]]] = defaultdict(lambda: ([], []))
        for side, facts in enumerate((gone, come)):
            for spot in filter(None, map(layout.spots.get, facts)):
                ends[spot.piece][side].append(spot)
        way = direction_of(move)
        for piece, (old, new) in ends.items():
            if len(old) == len(new) == 1:
                yield way, piece, (new[0].column - old[0].column, new[0].row - old[0].row)


def _agent(play: Play, layout: Layout, movers: Counter[int]) -> int | None:
    """The piece that moves most, if there is just one of it."""
    counts = Counter(layout.spots[fact].piece for fact in play.start if fact in layout.spots)
    single = [piece for piece, _ in movers.most_common() if counts[piece] == 1]
    return single[0] if single and 3 * movers[single[0]] >= len(play.steps) else None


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
