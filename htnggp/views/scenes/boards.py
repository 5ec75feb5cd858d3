"""Where a game's facts stand on a board, from the coordinates that analysis finds."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product

from htnggp.analysis.structure import Board, Structure
from htnggp.budget import never
from htnggp.logic.paths import distances
from htnggp.logic.terms import Facts, Signature, Term, format_term, name_of, signature, subterms
from htnggp.views.scenes.compass import Square
from htnggp.views.scenes.layouts import Kind, Layout, Piece, Played, Spot, blanks, pieces_of
from htnggp.views.scenes.nested import nested_layout
from htnggp.views.scenes.scene import natural
from htnggp.worlds.engine import Engine

_LONGEST_SIDE = 202
_MOST_PER_SQUARE = 4
_SHORT_CHAIN = 16  # a longer one may count moves as well as squares
_SOKOBAN_FACTS = {("at", 2): "@", ("box", 2): "$"}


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
        nested_layout(structure)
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
        kinds |= dict.fromkeys(blanks(own, structure.start, played), "blank")
    pieces, numbers = pieces_of(kinds)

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
        pieces, numbers = pieces_of(dict.fromkeys(names.values(), "piece"))
        spots = {
            f: Spot(columns.index(str(f[2])), rows.index(str(f[1])), numbers[names[f]])
            for f in facts
        }
        if 2 < min(len(rows), len(columns)) <= max(len(rows), len(columns)) <= _LONGEST_SIDE:
            places = product(enumerate(columns), enumerate(rows))
            squares = {(x, y): f"{row} {column}" for (x, column), (y, row) in places}
            return Layout(columns, rows, pieces, spots, [], names=squares)
    return None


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
