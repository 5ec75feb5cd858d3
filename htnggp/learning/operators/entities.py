"""What play shows of a board: which piece the player moves, and what the other entities mean.

To go to an entity, the player's piece is set down beside it, with the rest of the board cleared
where it can be. What then happens is explained by their standing together or side by side.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from htnggp.analysis.invariants import AgentVariable, Transitions
from htnggp.analysis.structure import Board, Quantity, Square, Structure
from htnggp.logic.terms import Facts, Term, format_term, name_of, signature
from htnggp.worlds.game_world import GameWorld

Role = Literal["obstacle", "threat", "hazard", "resource", "exit"]

_VISITS_PER_ENTITY = 3
_MOVES_TRIED_ON_ARRIVAL = 5
_SQUARES_TO_TEMPT_FROM = 8
_MIN_AGREEMENT = 0.9  # how often a move must take the player's piece the same way


class Avatar(NamedTuple):
    """The piece that the player moves, and the way that each move takes it."""

    board: Board
    piece: Term
    directions: dict[Term, tuple[int, int]]


class Entity(NamedTuple):
    """`affords` names the kinds of move that it makes legal."""

    name: Term
    role: Role
    affords: tuple[str, ...] = ()


def _changes(
    structure: Structure, state: Facts, after: Facts
) -> Iterator[tuple[Board, Term, list[Square], list[Square]]]:
    """Each piece that left or came to squares."""
    squares: defaultdict[tuple[Board, Term], tuple[list[Square], list[Square]]] = defaultdict(
        lambda: ([], [])
    )
    for side, facts in enumerate((state - after, after - state)):
        for fact in facts:
            if board := structure.boards.get(signature(fact)):
                squares[board, board.piece(fact)][side].append(board.square(fact))
    for (board, piece), (left, entered) in squares.items():
        yield board, piece, left, entered


def mobile_pieces(structure: Structure, transitions: Transitions) -> set[Term]:
    return {
        piece
        for (state, _), after in transitions.items()
        for _, piece, left, entered in _changes(structure, state, after)
        if left and entered
    }


def is_piece_moving(structure: Structure, transitions: Transitions) -> bool:
    """Whether some piece moves and never multiplies, unlike a light that is toggled."""
    multiplying = {
        piece
        for (state, _), after in transitions.items()
        for _, piece, left, entered in _changes(structure, state, after)
        if len(entered) > len(left)
    }
    return bool(mobile_pieces(structure, transitions) - multiplying)


def find_avatar(
    structure: Structure, agent: AgentVariable | None, transitions: Transitions
) -> Avatar | None:
    """The agent as a piece on a board, if each move takes it one way."""
    place = agent.place(structure.start) if agent else None
    if place is None or (board := structure.boards.get(signature(place))) is None:
        return None
    across, down = (structure.scale(board.kind, board.axis + offset) or {} for offset in (0, 1))
    steps: defaultdict[Term, Counter[tuple[int, int]]] = defaultdict(Counter)
    for (state, move), after in transitions.items():
        for own, piece, left, entered in _changes(structure, state, after):
            if (own, piece) == (board, board.piece(place)) and len(left) == len(entered) == 1:
                (x, y), (new_x, new_y) = left[0], entered[0]
                if {x, new_x} <= across.keys() and {y, new_y} <= down.keys():
                    steps[move][across[new_x] - across[x], down[new_y] - down[y]] += 1
    usual = {move: steps[move].most_common(1)[0] for move in sorted(steps, key=format_term)}
    agreeing = sum(times for _, times in usual.values())
    if not steps or agreeing < _MIN_AGREEMENT * sum(ways.total() for ways in steps.values()):
        return None
    return Avatar(board, board.piece(place), {move: way for move, (way, _) in usual.items()})


def influences(
    structure: Structure, quantity: Quantity, transitions: Transitions
) -> tuple[list[str], list[str]]:
    """The kinds of move after which the quantity was seen higher, and those after which lower."""
    scale = structure.scale(quantity.kind, quantity.position) or {}
    raising, lowering = set[str](), set[str]()
    for (state, move), after in transitions.items():
        old = {fact[:-1]: fact[-1] for fact in state - after if signature(fact) == quantity.kind}
        for fact in after - state:
            if (
                signature(fact) == quantity.kind
                and old.get(fact[:-1]) in scale
                and fact[-1] in scale
            ):
                (raising if scale[fact[-1]] > scale[old[fact[:-1]]] else lowering).add(
                    name_of(move)
                )
    return sorted(raising), sorted(lowering)


class Visits:
    """`best` is the highest score, and `mobile` holds the pieces that were seen to move."""

    def __init__(
        self,
        structure: Structure,
        world: GameWorld,
        avatar: Avatar,
        mobile: set[Term],
        best: int,
    ) -> None:
        self._structure = structure
        self._world = world
        self._avatar = avatar
        self._mobile = mobile
        self._best = best
        self._pieces = {
            fact: structure.boards[signature(fact)]
            for fact in sorted(structure.start, key=format_term)
            if signature(fact) in structure.boards
        }
        board = avatar.board
        self._own = next(
            fact
            for fact, own in self._pieces.items()
            if own == board and own.piece(fact) == avatar.piece
        )
        self._axes = [
            list(structure.scale(board.kind, board.axis + offset) or ()) for offset in (0, 1)
        ]
        self._squares = {
            board.square(fact)
            for fact in structure.families[board.kind]
            if board.piece(fact) == avatar.piece
        }

    def entities(self) -> list[Entity]:
        sites: defaultdict[Term, list[tuple[Square, Term | None]]] = defaultdict(list)
        for fact, board in self._pieces.items():
            if fact != self._own:
                sites[board.piece(fact)].append((board.square(fact), fact))
        for relation in self._structure.relations:
            if (
                not relation.chain
                and self._squares.issuperset(relation.rows)
                and 4 * len(relation.rows) <= len(self._squares)
            ):
                sites[relation.signature[0]] += [((x, y), None) for x, y in relation.rows]
        found: dict[tuple[Term, Role], Entity] = {}
        for name, own in sites.items():
            for site in own[:_VISITS_PER_ENTITY]:
                for entity in self._visit(name, *site):
                    found[name, entity.role] = max(
                        found.get((name, entity.role), entity),
                        entity,
                        key=lambda one: len(one.affords),
                    )
        return list(found.values())

    def _stage(self, fact: Term | None, square: Square) -> Facts:
        """The start, with the player's piece on the square."""
        board, start = self._avatar.board, self._structure.start
        if not board.is_full:
            return start.difference(self._pieces).union(
                [board.moved(self._own, square)], [fact] if fact else []
            )
        other = next(
            one for one, own in self._pieces.items() if own == board and own.square(one) == square
        )
        swapped = board.moved(self._own, square), board.moved(other, board.square(self._own))
        return start.difference([self._own, other]).union(swapped)

    def _visit(self, name: Term, square: Square, fact: Term | None) -> Iterator[Entity]:
        world = self._world
        for move, way in self._avatar.directions.items():
            ranks = [
                axis.index(at) - step if at in axis else -1
                for axis, at, step in zip(self._axes, square, way, strict=True)
            ]
            if not all(0 <= rank < len(axis) for rank, axis in zip(ranks, self._axes, strict=True)):
                continue
            beside = self._axes[0][ranks[0]], self._axes[1][ranks[1]]
            if beside not in self._squares:
                continue
            state = self._stage(fact, beside)
            legal, otherwise = world.legal(state) or [], world.legal(state - {fact}) or []
            if move in otherwise and move not in legal:
                yield Entity(name, "obstacle", _kinds(set(legal).difference(otherwise)))
            if move in legal:
                yield from self._arrive(name, fact, state, move)

    def _arrive(self, name: Term, fact: Term | None, state: Facts, move: Term) -> Iterator[Entity]:
        world = self._world
        after = world.experiment(state, move)
        legal = world.legal(after)
        if legal is None:
            # It is to blame only if the game goes on without it.
            if (
                fact is None
                or self._avatar.board.is_full
                or world.legal(world.experiment(state - {fact}, move)) is not None
            ):
                if (score := world.score(after)) == self._best:
                    yield Entity(name, "exit")
                elif not score:
                    yield Entity(name, "threat" if self._is_mobile(name, fact) else "hazard")
            return
        others = [other for other in legal if other not in self._avatar.directions]
        for end in [
            after,
            *(world.experiment(after, other) for other in others[:_MOVES_TRIED_ON_ARRIVAL]),
        ]:
            board = self._pieces.get(fact or "")
            if board and not any(
                signature(one) == board.kind and board.piece(one) == name
                for one in end - (state - {fact})
            ):
                gained = {
                    one
                    for one in end - state
                    if signature(one) in self._structure.families
                    and signature(one) not in self._structure.boards
                }
                if gained:
                    yield Entity(name, "resource", self._affordances(gained))
                    return

    def _is_mobile(self, name: Term, fact: Term | None) -> bool:
        """If it was not seen to move, it is tempted from a few squares around the board."""
        squares = sorted(self._squares, key=str)
        for square in squares[:: len(squares) // _SQUARES_TO_TEMPT_FROM + 1] if fact else ():
            if name not in self._mobile:
                state = self._stage(fact, square)
                moves = (self._world.legal(state) or [])[:1]
                tried = {(state, move): self._world.experiment(state, move) for move in moves}
                self._mobile |= mobile_pieces(self._structure, tried)
        return name in self._mobile

    def _affordances(self, gained: set[Term]) -> tuple[str, ...]:
        """The kinds of move that the gained facts make legal, in some state that play has met."""
        world, enabled = self._world, set[Term]()
        states = list(dict.fromkeys(state for state, _ in world.experiments))
        for state in states[:: len(states) // 150 + 1]:
            enabled.update(
                set(world.legal(state | gained) or ()).difference(world.legal(state - gained) or ())
            )
        return _kinds(enabled)


def _kinds(moves: set[Term]) -> tuple[str, ...]:
    return tuple(sorted({name_of(move) for move in moves}))
