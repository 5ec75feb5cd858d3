"""Where a game's facts stand on a board, from the coordinates that analysis finds."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Literal, NamedTuple

from htnggp.analysis.structure import Board, Structure
from htnggp.budget import never
from htnggp.logic.paths import distances
from htnggp.logic.terms import Facts, Signature, Term, format_term, name_of, signature, subterms
from htnggp.views.scenes.compass import Square
from htnggp.views.scenes.scene import labels, named_blank, natural
from htnggp.worlds.engine import Engine

_LONGEST_SIDE = 202
_MOST_PER_SQUARE = 4
_SHORT_CHAIN = 16  # a longer one may count moves as well as squares
_SOKOBAN_FACTS = {("at", 2): "@", ("box", 2): "$"}
_SOKOBAN_SQUARES = {
    frozenset(): "#",
    frozenset(" "): " ",
    frozenset(" ."): ".",
    frozenset(" @"): "@",
    frozenset(" .@"): "+",
    frozenset(" $"): "$",
    frozenset(" .$"): "*",
}

Kind = Literal["piece", "blank", "ground"]
Played = Sequence[tuple[Term, Facts]]  # each move, with the facts that it made true


class Spot(NamedTuple):
    """A piece on a square. `piece` is an index into a layout's pieces."""

    column: int
    row: int
    piece: int


class Piece(NamedTuple):
    """What is drawn. A `blank` stands for an empty square, and `ground` never moves."""

    name: str
    label: str
    kind: Kind
    family: str | None = None


@dataclass(frozen=True)
class Layout:
    """How to draw a game. `spots` places facts, and `ground` what static relations show.

    If it `is_full`, each square but the `missing` has just one fact. `blocks` is the size of the
    inner grids of a nested one. `moved` gives a fact as it would be on another square.
    """

    columns: list[str]
    rows: list[str]
    pieces: list[Piece]
    spots: dict[Term, Spot]
    ground: list[Spot]
    is_sokoban: bool = False
    is_full: bool = False
    missing: Collection[Square] = ()
    blocks: Square | None = None
    names: Mapping[Square, str] = field(default_factory=dict)
    moved: Callable[[Term, Square], Term] | None = None

    def name_of(self, square: Square) -> str:
        return self.names.get(square) or f"{self.columns[square[0]]} {self.rows[square[1]]}"


def layout_of(engine: Engine, seen: Facts, changing: Facts, played: Played = ()) -> Layout | None:
    """Lay out the facts that were `seen` in a play. None if the game has no board."""
    structure = Structure(engine, None, never, seen)
    static = {one.signature: one.rows for one in structure.relations}
    is_sokoban = set(map(signature, seen)) == _SOKOBAN_FACTS.keys()
    if is_sokoban and static.keys() >= {("floor", 2), ("target", 2)}:
        squares = [*static["floor", 2], *static["target", 2], *(fact[1:] for fact in seen)]
        if all(_is_small_number(value) for square in squares for value in square):
            return _sokoban(seen, static["floor", 2], static["target", 2])
    return (
        _nested(structure)
        or _flat(engine, structure, changing, played)
        or _numbered(structure, changing)
    )


def _flat(engine: Engine, structure: Structure, changing: Facts, played: Played) -> Layout | None:
    boards = structure.boards
    if not boards:
        return None
    main = max(boards.values(), key=lambda one: (one.is_full, len(structure.families[one.kind])))
    axes = [_axis(structure, main, offset) for offset in (0, 1)]
    for board in boards.values():
        if all(_scale(structure, board, n) == _scale(structure, main, n) for n in (0, 1)):
            axes = [_axis(structure, board, n, axes[n]) for n in (0, 1)]
    if max(map(len, axes)) > _LONGEST_SIDE:
        return None
    ranks = [{value: rank for rank, value in enumerate(axis)} for axis in axes]
    area = list(product(*axes))
    standing = {
        fact: (own.square(fact), name)
        for fact, (own, name) in _piece_names(structure).items()
        if all(value in rank for value, rank in zip(own.square(fact), ranks, strict=True))
    }
    crowds = Counter(standing[fact][0] for fact in standing if fact in structure.start)
    if max(crowds.values(), default=0) > _MOST_PER_SQUARE:  # it has more than two coordinates
        return None
    listed = Counter(main.square(f) for f in structure.families[main.kind] if f in structure.start)
    ever = {main.square(fact) for fact in structure.families[main.kind]}
    is_full = main.is_full or (
        main.kind[1] > 2 and listed == Counter(ever) and 2 * len(ever) > len(area)
    )
    # A board that is listed whole is nearly always listed row by row.
    across, down = (1, 0) if is_full else (0, 1)
    fixed = list(_ground(structure, _square_relations(engine, boards.values()), area))
    kinds: dict[str, Kind] = dict.fromkeys((n for _, n in (*fixed, *standing.values())), "ground")
    kinds |= {standing[fact][1]: "piece" for fact in standing if fact in changing}
    if is_full:
        own = {fact: standing[fact] for fact in structure.families[main.kind] if fact in standing}
        kinds |= dict.fromkeys((name for _, name in own.values()), "piece")
        kinds |= dict.fromkeys(_blank(own, structure.start, played), "blank")
    pieces, numbers = _pieces(kinds)

    def place(square: Sequence[Term]) -> Square:
        return ranks[across][square[across]], ranks[down][square[down]]

    def moved(fact: Term, square: Square) -> Term:
        values = axes[0][square[across]], axes[1][square[down]]
        return boards[signature(fact)].moved(fact, values)

    return Layout(
        list(map(format_term, axes[across])),
        list(map(format_term, axes[down])),
        pieces,
        {fact: Spot(*place(square), numbers[name]) for fact, (square, name) in standing.items()},
        [Spot(*place(square), numbers[name]) for square, name in fixed],
        is_full=is_full,
        missing={place(square) for square in area if is_full and square not in ever},
        names={place(square): " ".join(map(format_term, square)) for square in area},
        moved=moved,
    )


def _piece_names(structure: Structure) -> dict[Term, tuple[Board, str]]:
    """Where two kinds of fact share a value, as a red key and a red gate do, each is named."""
    boards = structure.boards.values()
    values = {
        f: (own, format_term(own.piece(f))) for own in boards for f in structure.families[own.kind]
    }
    users = Counter(name for _, name in set(values.values()))
    return {
        fact: (own, f"{name_of(fact)} {name}" if users[name] > 1 else name)
        for fact, (own, name) in values.items()
    }


def _pieces(kinds: Mapping[str, Kind]) -> tuple[list[Piece], dict[str, int]]:
    names = sorted(kinds, key=lambda name: (kinds[name] != "piece", natural(name)))
    pairs = zip(names, labels(names), strict=True)
    # Of a numbered series, such as the squares of a river, some that never move are alike.
    series = {_stem(name) for name in names if kinds[name] == "ground" and " " not in name}
    pieces = [
        Piece(name, label, kinds[name], _stem(name) if _stem(name) in series else _family(name))
        for name, label in pairs
    ]
    return pieces, {name: number for number, name in enumerate(names)}


def _stem(name: str) -> str:
    return name.rstrip("0123456789") or name


def _family(name: str) -> str:
    return name if name.startswith(("no ", "(")) else name.rpartition(" ")[2]


def _blank(own: Mapping[Term, tuple[object, str]], start: Facts, played: Played) -> list[str]:
    """The value that means an empty square: by its name, or else by how it behaves."""
    counts = Counter(name for fact, (_, name) in own.items() if fact in start)
    if named := named_blank({name for _, name in own.values()}):
        return [named]
    left, written = Counter[str](), Counter[str]()
    for move, come in played:
        new = dict(own[fact] for fact in come if fact in own)
        written.update(set(new.values()) if len(new) == 2 else ())
        squares = [move[n : n + 2] for n in range(1, len(move) - 1) if move[n : n + 2] in new]
        left.update([new[squares[0]]] if squares[1:] else ())
    if len(left) == 1:  # what a piece leaves behind on the first square that its move names
        return list(left)
    if len(gaps := [name for name, n in written.items() if n == len(played) > 2]) == 1:
        return gaps
    return [name for name, n in counts.items() if 2 * n > counts.total()]


def _square_relations(engine: Engine, boards: Iterable[Board]) -> set[Signature]:
    """The relations of two arguments that some rule reads as a square of the board."""
    Slot = tuple[Signature, int]
    linked: defaultdict[Slot, set[Slot]] = defaultdict(set)
    for clause in engine.rulebook.clauses:
        slots: defaultdict[Term, set[Slot]] = defaultdict(set)
        for term in subterms(("rule", clause.head, *clause.atoms, *clause.tests)):
            for at in range(len(term) - 2) if not isinstance(term, str) else ():
                if all(isinstance(one, str) for one in term[at + 1 : at + 3]):
                    slots[term[at + 1 : at + 3]].add((signature(term), at))
        for own in slots.values():
            for slot in own:
                linked[slot] |= own
    reached = distances([(one.kind, one.axis) for one in boards], linked.__getitem__)
    return {kind for kind, _ in reached if kind[1] == 2}


def _ground(
    structure: Structure, wanted: Collection[Signature], squares: Sequence[tuple[Term, ...]]
) -> Iterator[tuple[tuple[Term, ...], str]]:
    """A static relation that covers most of the board, such as a floor, is shown by its gaps."""
    for one in structure.relations:
        if one.signature in wanted and not one.chain:
            name, rows = one.signature[0], set(one.rows).intersection(squares)
            is_rare = 2 * len(rows) <= len(squares)
            marked = (square for square in squares if (square in rows) == is_rare)
            yield from ((square, name if is_rare else f"no {name}") for square in marked)


def _nested(structure: Structure) -> Layout | None:
    """A board of three or four coordinates, as a grid of grids."""
    for (_, arity), facts in structure.families.items():
        listed = sorted((fact[1:-1] for fact in facts if fact in structure.start), key=format_term)
        axes = [
            sorted(set(own), key=lambda one: natural(format_term(one)))
            for own in zip(*listed, strict=True)
        ]
        if arity not in (4, 5) or min(map(len, axes), default=0) < 2:
            continue
        if listed != sorted(product(*axes), key=format_term):
            continue
        own = {fact: (fact[1:-1], format_term(fact[-1])) for fact in facts}
        blank = _blank(own, structure.start, ())
        down, across = _nesting([fact for fact in facts if own[fact][1] not in blank], arity - 1)
        columns, rows = (list(product(*(axes[n] for n in side))) for side in (across, down))
        pieces, numbers = _pieces({n: "blank" if n in blank else "piece" for _, n in own.values()})
        places = {
            square: (
                columns.index(tuple(square[n] for n in across)),
                rows.index(tuple(square[n] for n in down)),
            )
            for square in listed
        }
        return Layout(
            [".".join(map(format_term, one)) for one in columns],
            [".".join(map(format_term, one)) for one in rows],
            pieces,
            {f: Spot(*places[sq], numbers[name]) for f, (sq, name) in own.items() if sq in places},
            [],
            is_full=True,
            blocks=(len(axes[across[-1]]), len(axes[down[-1]])),
            names={place: " ".join(map(format_term, square)) for square, place in places.items()},
        )
    return None


def _numbered(structure: Structure, changing: Facts) -> Layout | None:
    """Marks that are put at two small numbers and stay, in rules that never compare the numbers."""
    for kind, facts in structure.families.items():
        is_marks = (
            kind[1] in (2, 3) and changing.issuperset(facts) and structure.start.isdisjoint(facts)
        )
        if not (is_marks and all(_is_small_number(one) for fact in facts for one in fact[1:3])):
            continue
        values = (
            structure.possible_values(kind, n).union(structure.values(kind, n)) for n in (0, 1)
        )
        rows, columns = (sorted(map(format_term, own), key=natural) for own in values)
        names = {fact: format_term(fact[3] if kind[1] == 3 else kind[0]) for fact in facts}
        pieces, numbers = _pieces(dict.fromkeys(names.values(), "piece"))
        spots = {
            f: Spot(columns.index(str(f[2])), rows.index(str(f[1])), numbers[names[f]])
            for f in facts
        }
        if 2 < min(len(rows), len(columns)) <= max(len(rows), len(columns)) <= _LONGEST_SIDE:
            places = product(enumerate(columns), enumerate(rows))
            squares = {(x, y): f"{row} {column}" for (x, column), (y, row) in places}
            return Layout(columns, rows, pieces, spots, [], names=squares)
    return None


def _nesting(filled: Sequence[Term], size: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The coordinates that make a row and a column, the outer one first.

    In a sudoku, no value repeats in a row, a column or a block. The block shares one with each.
    """
    if size == 3:
        return (1,), (0, 2)

    def has_no_repeats(pair: tuple[int, int]) -> bool:
        return len({(fact[pair[0] + 1], fact[pair[1] + 1], fact[-1]) for fact in filled}) == len(
            filled
        )

    units = [set(pair) for pair in combinations(range(size), 2) if has_no_repeats(pair)]
    for block in units if len(units) == 3 else ():
        lines = [(*(block & one), *(one - block)) for one in units if len(block & one) == 1]
        if len(lines) == 2:
            return min(lines), max(lines)
    return (0, 2), (1, 3)


def _is_small_number(value: Term) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[0-9]{1,3}", value))


def _scale(structure: Structure, board: Board, offset: int) -> dict[Term, int] | None:
    return structure.scale(board.kind, board.axis + offset)


def _axis(structure: Structure, board: Board, offset: int, more: Iterable[Term] = ()) -> list[Term]:
    """The values in order, with those between them that the play never used."""
    values = structure.values(board.kind, board.axis + offset).union(more)
    if scale := _scale(structure, board, offset):
        low, high = min(scale[value] for value in values), max(scale[value] for value in values)
        possible = structure.possible_values(board.kind, board.axis + offset)
        ranks = [scale[value] for value in possible if value in scale]
        if len(possible) < len(scale):  # the chain also counts something else, such as time
            low, high = min(low, *ranks), max(high, *ranks)
        elif len(scale) <= max(2 * (high + 1), _SHORT_CHAIN):
            low, high = 0, len(scale) - 1
        return list(scale)[low : high + 1]
    return sorted(values, key=lambda value: natural(format_term(value)))


def _sokoban(
    seen: Facts, floor: Sequence[Sequence[Term]], targets: Sequence[Sequence[Term]]
) -> Layout:
    def spot(square: Sequence[Term], piece: int) -> Spot:
        return Spot(int(str(square[0])), int(str(square[1])), piece)

    spots = {fact: spot(fact[1:], list(_SOKOBAN_FACTS).index(signature(fact))) for fact in seen}
    ground = [*(spot(square, 2) for square in floor), *(spot(square, 3) for square in targets)]
    width, height = (max(one[n] for one in (*ground, *spots.values())) + 2 for n in (0, 1))
    pieces = [
        Piece("player", "@", "piece"),
        Piece("box", "$", "piece"),
        Piece("floor", " ", "ground"),
        Piece("target", ".", "ground"),
    ]
    columns, rows = (list(map(str, range(size))) for size in (width, height))
    return Layout(columns, rows, pieces, spots, ground, is_sokoban=True)


def board_lines(layout: Layout | None, state: Facts) -> list[str]:
    """The board, then the facts that are not on it."""
    spots = layout.spots if layout else {}
    others = sorted(format_term(fact) for fact in state if fact not in spots)
    if layout is None:
        return others
    squares: list[list[list[Piece]]] = [[[] for _ in layout.columns] for _ in layout.rows]
    for spot in sorted([*layout.ground, *(spots[fact] for fact in state if fact in spots)]):
        squares[spot.row][spot.column].append(layout.pieces[spot.piece])
    if layout.is_sokoban:
        marks = ((frozenset(one.label for one in square) for square in row) for row in squares)
        return ["".join(_SOKOBAN_SQUARES.get(square, "?") for square in row) for row in marks]
    cells = [
        ["+".join(one.label for one in square if one.kind != "blank") or "." for square in row]
        for row in squares
    ]
    table = [["", *layout.columns], *([n, *row] for n, row in zip(layout.rows, cells, strict=True))]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    key = ", ".join(f"{one.label} {one.name}" for one in layout.pieces if one.label != one.name)
    lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
    return [*lines, *filter(None, [key, " ".join(others)])]
