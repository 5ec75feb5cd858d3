"""One Sokoban level as rule sheets in five styles, none of them that of the bundled game.

`STYLES[name](board_of(text))` is a sheet in KIF, and `steps` reads its moves back as directions.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from htnggp.files import Source
from htnggp.formats.sokoban.boards import Board, Square, read_board
from htnggp.formats.sokoban.level_files import find_drawings

WAYS = {"west": (-1, 0), "north": (0, -1), "east": (1, 0), "south": (0, 1)}
_LETTERS = dict(zip(WAYS.values(), "lurd", strict=True))


def board_of(text: str, level: int = 1) -> Board:
    return read_board(find_drawings(Source.of("level", text))[level - 1])


def name(square: Square) -> str:
    return "s{}_{}".format(*square)


def links(board: Board) -> list[tuple[str, str, str]]:
    """Each pair of neighbouring squares by name, with the direction between them."""
    return [
        (name((x, y)), way, name((x + dx, y + dy)))
        for x, y in sorted(board.floor)
        for way, (dx, dy) in WAYS.items()
        if (x + dx, y + dy) in board.floor
    ]


def _each(form: str, rows: Iterable[tuple[object, ...]]) -> str:
    return " ".join(form.format(*row) for row in sorted(rows))


def _named(form: str, squares: Iterable[Square]) -> str:
    return _each(form, ((name(square),) for square in squares))


def _size(board: Board) -> tuple[int, int]:
    """The coordinates of the far walls."""
    return max(x for x, _ in board.floor) + 1, max(y for _, y in board.floor) + 1


def _counting(relation: str, last: int) -> str:
    return " ".join(f"({relation} {number} {number + 1})" for number in range(last))


def _offsets(board: Board) -> str:
    """`(offset way x y x2 y2)` over the whole rectangle, walls included."""
    width, height = _size(board)
    return f"""
{_each("(column {})", ((x,) for x in range(width + 1)))}
{_each("(row {})", ((y,) for y in range(height + 1)))}
{_counting("inc", max(width, height))}
(<= (offset east ?x ?y ?u ?y) (inc ?x ?u) (column ?u) (row ?y))
(<= (offset west ?x ?y ?u ?y) (inc ?u ?x) (column ?x) (row ?y))
(<= (offset south ?x ?y ?x ?v) (inc ?y ?v) (row ?v) (column ?x))
(<= (offset north ?x ?y ?x ?v) (inc ?v ?y) (row ?y) (column ?x))"""


def linked(board: Board) -> str:
    """Named squares and a `link` relation. The goal lists the squares."""
    return f"""(role keeper)
(init (keeper-on {name(board.player)}))
{_named("(init (crate-on {}))", board.boxes)}
{_each("(link {} {} {})", links(board))}
(<= (legal keeper (walk ?d)) (true (keeper-on ?a)) (link ?a ?d ?b) (not (true (crate-on ?b))))
(<= (legal keeper (shove ?d))
    (true (keeper-on ?a)) (link ?a ?d ?b) (true (crate-on ?b))
    (link ?b ?d ?c) (not (true (crate-on ?c))))
(<= (next (keeper-on ?b)) (does keeper (walk ?d)) (true (keeper-on ?a)) (link ?a ?d ?b))
(<= (next (keeper-on ?b)) (does keeper (shove ?d)) (true (keeper-on ?a)) (link ?a ?d ?b))
(<= (next (crate-on ?c))
    (does keeper (shove ?d)) (true (keeper-on ?a)) (link ?a ?d ?b) (link ?b ?d ?c))
(<= (next (crate-on ?s)) (true (crate-on ?s)) (not (vacated ?s)))
(<= (vacated ?b) (does keeper (shove ?d)) (true (keeper-on ?a)) (link ?a ?d ?b))
(<= stored {_named("(true (crate-on {}))", board.targets)})
(<= (goal keeper 100) stored)
(<= (goal keeper 0) (not stored))
(<= terminal stored)
"""


def one_action(board: Board) -> str:
    """Coordinates and walls, with one action for both walking and pushing."""
    width, height = _size(board)
    walls = {(x, y) for x in range(width + 1) for y in range(height + 1)} - board.floor
    return f"""(role robot)
{_each("(init (robot-at {} {}))", [board.player])}
{_each("(init (crate {} {}))", board.boxes)}
{_each("(dock {} {})", board.targets)}
{_each("(wall {} {})", walls)}
{_offsets(board)}
(<= (blocked ?x ?y) (wall ?x ?y))
(<= (blocked ?x ?y) (true (crate ?x ?y)))
(<= (ahead ?d ?u ?v) (true (robot-at ?x ?y)) (offset ?d ?x ?y ?u ?v))
(<= (legal robot (go ?d)) (ahead ?d ?x ?y) (not (blocked ?x ?y)))
(<= (legal robot (go ?d))
    (ahead ?d ?x ?y) (true (crate ?x ?y)) (offset ?d ?x ?y ?u ?v) (not (blocked ?u ?v)))
(<= (next (robot-at ?x ?y)) (does robot (go ?d)) (ahead ?d ?x ?y))
(<= (next (crate ?u ?v))
    (does robot (go ?d)) (ahead ?d ?x ?y) (true (crate ?x ?y)) (offset ?d ?x ?y ?u ?v))
(<= (next (crate ?x ?y)) (does robot (go ?d)) (true (crate ?x ?y)) (not (ahead ?d ?x ?y)))
(<= waiting (dock ?x ?y) (not (true (crate ?x ?y))))
(<= (goal robot 100) (not waiting))
(<= (goal robot 0) waiting)
(<= terminal (not waiting))
"""


def cells(board: Board) -> str:
    """One `(cell x y thing)` relation, with blanks."""
    return f"""(role mover)
{_each("(init (cell {} {} man))", [board.player])}
{_each("(init (cell {} {} crate))", board.boxes)}
{_each("(init (cell {} {} blank))", board.floor - board.boxes - {board.player})}
{_offsets(board)}
(<= (ahead ?d ?u ?v) (true (cell ?x ?y man)) (offset ?d ?x ?y ?u ?v))
(<= (beyond ?d ?u ?v) (ahead ?d ?x ?y) (offset ?d ?x ?y ?u ?v))
(<= (legal mover (walk ?d)) (ahead ?d ?x ?y) (true (cell ?x ?y blank)))
(<= (legal mover (shove ?d))
    (ahead ?d ?x ?y) (true (cell ?x ?y crate)) (beyond ?d ?u ?v) (true (cell ?u ?v blank)))
(<= (entered ?x ?y) (does mover (walk ?d)) (ahead ?d ?x ?y))
(<= (entered ?x ?y) (does mover (shove ?d)) (ahead ?d ?x ?y))
(<= (filled ?x ?y) (does mover (shove ?d)) (beyond ?d ?x ?y))
(<= (next (cell ?x ?y man)) (entered ?x ?y))
(<= (next (cell ?x ?y crate)) (filled ?x ?y))
(<= (next (cell ?x ?y blank)) (true (cell ?x ?y man)))
(<= (next (cell ?x ?y ?thing))
    (true (cell ?x ?y ?thing)) (distinct ?thing man) (not (entered ?x ?y)) (not (filled ?x ?y)))
(<= stored {_each("(true (cell {} {} crate))", board.targets)})
(<= (goal mover 100) stored)
(<= (goal mover 0) (not stored))
(<= terminal stored)
"""


def named_cells(board: Board) -> str:
    """One `(cell square thing)` relation over named squares, and one action."""
    return f"""(role keeper)
{_named("(init (cell {} man))", [board.player])}
{_named("(init (cell {} crate))", board.boxes)}
{_named("(init (cell {} empty))", board.floor - board.boxes - {board.player})}
{_named("(depot {})", board.targets)}
{_each("(adj {} {} {})", links(board))}
(<= (ahead ?d ?b) (true (cell ?a man)) (adj ?a ?d ?b))
(<= (legal keeper (go ?d)) (ahead ?d ?b) (true (cell ?b empty)))
(<= (legal keeper (go ?d))
    (ahead ?d ?b) (true (cell ?b crate)) (adj ?b ?d ?c) (true (cell ?c empty)))
(<= (entered ?b) (does keeper (go ?d)) (ahead ?d ?b))
(<= (filled ?c) (does keeper (go ?d)) (entered ?b) (true (cell ?b crate)) (adj ?b ?d ?c))
(<= (next (cell ?b man)) (entered ?b))
(<= (next (cell ?c crate)) (filled ?c))
(<= (next (cell ?a empty)) (true (cell ?a man)))
(<= (next (cell ?a ?thing))
    (true (cell ?a ?thing)) (distinct ?thing man) (not (entered ?a)) (not (filled ?a)))
(<= unfinished (depot ?a) (not (true (cell ?a crate))))
(<= (goal keeper 100) (not unfinished))
(<= (goal keeper 0) unfinished)
(<= terminal (not unfinished))
"""


def crates(board: Board) -> str:
    """Named crates, a `clear` fact, and moves that name their squares."""
    placed = [(f"crate{number}", name(box)) for number, box in enumerate(sorted(board.boxes), 1)]
    return f"""(role worker)
(init (stands {name(board.player)}))
{_each("(init (at {} {}))", placed)}
{_named("(init (clear {}))", board.floor - board.boxes - {board.player})}
{_each("(adjacent {} {} {})", links(board))}
(<= (legal worker (walk ?a ?b)) (true (stands ?a)) (adjacent ?a ?d ?b) (true (clear ?b)))
(<= (legal worker (shove ?k ?a ?b ?c))
    (true (stands ?a)) (adjacent ?a ?d ?b) (true (at ?k ?b)) (adjacent ?b ?d ?c) (true (clear ?c)))
(<= (next (stands ?b)) (does worker (walk ?a ?b)))
(<= (next (stands ?b)) (does worker (shove ?k ?a ?b ?c)))
(<= (next (at ?k ?c)) (does worker (shove ?k ?a ?b ?c)))
(<= (next (at ?k ?s)) (true (at ?k ?s)) (not (shoved ?k)))
(<= (next (clear ?a)) (true (stands ?a)))
(<= (next (clear ?s)) (true (clear ?s)) (not (taken ?s)))
(<= (shoved ?k) (does worker (shove ?k ?a ?b ?c)))
(<= (taken ?b) (does worker (walk ?a ?b)))
(<= (taken ?c) (does worker (shove ?k ?a ?b ?c)))
(<= (covered ?s) (true (at ?k ?s)))
(<= stored {_named("(covered {})", board.targets)})
(<= (goal worker 100) stored)
(<= (goal worker 0) (not stored))
(<= terminal stored)
"""


def deadline(board: Board, moves: int = 500) -> str:
    """A step counter that ends the game after `moves`, and the goal "no box is off a target"."""
    return f"""(role porter)
{_each("(init (porter-at {} {}))", [board.player])}
{_each("(init (load {} {}))", board.boxes)}
(init (step t0))
{_each("(bay {} {})", board.targets)}
{_each("(open {} {})", board.floor)}
{_each("(tick t{} t{})", ((step, step + 1) for step in range(moves)))}
{_offsets(board)}
(<= (free ?x ?y) (open ?x ?y) (not (true (load ?x ?y))))
(<= (ahead ?d ?u ?v) (true (porter-at ?x ?y)) (offset ?d ?x ?y ?u ?v))
(<= (legal porter (walk ?d)) (ahead ?d ?x ?y) (free ?x ?y))
(<= (legal porter (shove ?d))
    (ahead ?d ?x ?y) (true (load ?x ?y)) (offset ?d ?x ?y ?u ?v) (free ?u ?v))
(<= (next (porter-at ?x ?y)) (does porter (walk ?d)) (ahead ?d ?x ?y))
(<= (next (porter-at ?x ?y)) (shoved ?x ?y))
(<= (shoved ?x ?y) (does porter (shove ?d)) (ahead ?d ?x ?y))
(<= (next (load ?u ?v)) (does porter (shove ?d)) (ahead ?d ?x ?y) (offset ?d ?x ?y ?u ?v))
(<= (next (load ?x ?y)) (true (load ?x ?y)) (not (shoved ?x ?y)))
(<= (next (step ?later)) (true (step ?now)) (tick ?now ?later))
(<= astray (true (load ?x ?y)) (not (bay ?x ?y)))
(<= (goal porter 100) (not astray))
(<= (goal porter 0) astray)
(<= terminal (not astray))
(<= terminal (true (step t{moves})))
"""


STYLES: dict[str, Callable[[Board], str]] = {
    "linked": linked,
    "one-action": one_action,
    "cells": cells,
    "named-cells": named_cells,
    "crates": crates,
    "deadline": deadline,
}


def steps(moves: Iterable[str], names: Mapping[str, str] | None = None) -> str:
    """Moves in any style as lower-case LURD. `names` is the renaming that `disguise` made."""
    original = {new: old for old, new in (names or {}).items()}
    letters = []
    for move in moves:
        words = [original.get(word, word) for word in move.strip("()").split()]
        if words[-1] in WAYS:
            letters.append(_LETTERS[WAYS[words[-1]]])
        else:
            x, y, u, v = map(int, re.findall(r"\d+", " ".join(words[-2:])))
            letters.append(_LETTERS[u - x, v - y])
    return "".join(letters)
