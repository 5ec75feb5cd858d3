"""Finds a game's pebble motion problem: named pieces on a graph, which move into its one gap.

The pieces are state variables, and the edges are what the learned operators predict. Like the
invariants that it rests on, the graph guides the planner and proves nothing.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.invariants import Invariants, Key
from htnggp.logic.paths import breadth_first, distances
from htnggp.logic.terms import Facts, Signature, Term, arguments, signature
from htnggp.worlds.game_world import as_action

Piece: TypeAlias = Key
Site: TypeAlias = frozenset[tuple[Signature, Key]]  # what a piece's facts say, without its name
Vertex: TypeAlias = int


class Layout(NamedTuple):
    """Where the gap is, and each piece."""

    gap: Vertex
    at: Mapping[Piece, Vertex]


class Pieces(NamedTuple):
    """Reads where pieces lie. `naming` has the arguments that name one, for each kind of fact.

    Some rules write the gap as one more piece, the `blank`.
    """

    naming: Mapping[Signature, tuple[int, ...]]
    blank: Piece | None = None

    def piece_of(self, fact: Term) -> Piece | None:
        positions = self.naming.get(signature(fact))
        piece = tuple([fact[n] for n in positions]) if positions else None
        return None if piece == self.blank else piece

    def sites(self, facts: Iterable[Term]) -> dict[Piece, Site]:
        """Where each piece lies. A site may take several facts, such as a row and a column."""
        found = defaultdict[Piece, Site](frozenset)
        for fact in facts:
            if (piece := self.piece_of(fact)) is not None:
                kind, parts = signature(fact), enumerate(arguments(fact), 1)
                rest = (one for n, one in parts if n not in self.naming[kind])
                found[piece] |= {(kind, tuple(rest))}
        return dict(found)

    def moved(self, before: Facts, after: Facts) -> set[Piece]:
        return {piece for piece in map(self.piece_of, before ^ after) if piece is not None}


def pieces_of(invariants: Invariants, start: Facts) -> Pieces | None:
    """The pieces, if most experiments moved one, and they have filled all their sites but one."""
    steps = [(before, after) for (before, _), after in invariants.transitions.items()]
    samples = {signature(fact): fact for before, after in steps for fact in before - after}
    naming = {
        kind: positions
        for kind, fact in samples.items()
        if kind not in invariants.clocks and (positions := _naming(invariants, fact))
    }
    pieces = Pieces(naming)
    moves = [moved for step in steps if (moved := pieces.moved(*step))]
    if 2 * len(moves) <= len(steps):
        return None
    if all(len(moved) > 1 for moved in moves):
        pieces = Pieces(naming, min(set.intersection(*moves), key=str, default=None))
    first = pieces.sites(start)
    seen = {site for _, after in steps for site in pieces.sites(after).values()}
    is_packed = len({*first.values()}) == len(first) == len(seen.union(first.values())) - 1
    return pieces if is_packed else None


def _naming(invariants: Invariants, fact: Term) -> tuple[int, ...]:
    """The arguments that name a state variable which never loses its value, if there are any.

    With a blank, each site is such a variable too. But no site changes as often as the blank does.
    """
    kind, busiest = signature(fact), dict[tuple[int, ...], int]()
    for positions in sorted(one.positions for one in invariants.variables_of(fact)):
        changes = Counter[Key]()
        for (before, _), after in invariants.transitions.items():
            gone, come = (
                {tuple(one[n] for n in positions) for one in facts if signature(one) == kind}
                for facts in (before - after, after - before)
            )
            if gone != come:
                break
            changes.update(gone)
        else:
            busiest[positions] = max(changes.values())
    return max(busiest, key=busiest.__getitem__, default=())


class PebbleGraph:
    """The sites as numbered vertices. An edge says that a piece can move along it into the gap.

    It is mapped by taking the gap to each vertex once. `examples` has the state that this left.
    """

    def __init__(self, model: ActionModel, pieces: Pieces) -> None:
        self.model, self.pieces = model, pieces
        start = model.world.start
        taken = pieces.sites(start)
        self.sites = [taken[piece] for piece in sorted(taken, key=str)]
        self._vertices = {site: vertex for vertex, site in enumerate(self.sites)}
        self.neighbours: list[list[Vertex]] = [[] for _ in range(len(taken) + 1)]
        self.examples: dict[Vertex, Facts] = {len(taken): start}
        self.distances_from = cache(lambda one: distances([one], self.neighbours.__getitem__))
        self._moves: dict[tuple[Vertex, Vertex], Term] = {}
        for _ in breadth_first([len(taken)], self._explore):
            model.world.budget.check()
        for vertex, others in enumerate(self.neighbours):  # a one-way move could strand a piece
            others[:] = sorted(other for other in others if (other, vertex) in self._moves)

    def _explore(self, gap: Vertex) -> Iterator[tuple[Term, Vertex]]:
        state, world = self.examples[gap], self.model.world
        for move in sorted(self.model.legal(state), key=str):
            world.budget.spend("reachability")
            after = self.model.next(state, move) or state
            if len(moved := self.pieces.moved(state, after)) != 1:
                continue
            piece = moved.pop()
            old, new = (self.pieces.sites(one).get(piece, frozenset()) for one in (state, after))
            if new and new not in self._vertices and len(self.sites) == gap:
                self._vertices[new] = gap  # the first move shows the site that was empty
                self.sites.append(new)
            source = self._vertices.get(old)
            if source is None or self._vertices.get(new) != gap:
                continue
            if (gap, source) not in self._moves:
                self._moves[gap, source] = move
                self.neighbours[gap].append(source)
            if source not in self.examples:
                world.apply(state, as_action(move))  # so that a wrong operator is found out
                self.examples[source] = after
            yield move, source

    def layout(self, state: Facts) -> Layout | None:
        """Where the state has everything. None unless the pieces fill all vertices but one."""
        at = {
            piece: self._vertices.get(site, -1) for piece, site in self.pieces.sites(state).items()
        }
        gaps = set(range(len(self.neighbours))).symmetric_difference(at.values())
        return Layout(gaps.pop(), at) if len(gaps) == 1 else None

    def homes(self, facts: Iterable[Term]) -> dict[Piece, Vertex]:
        """For each piece whose whole site is among the facts, that site's vertex."""
        wanted = self.pieces.sites(facts)
        return {
            piece: self._vertices[wanted[piece]]
            for piece in sorted(wanted, key=str)
            if wanted[piece] in self._vertices
        }

    def moves(self, state: Facts, route: list[Vertex]) -> list[Term] | None:
        """The moves that take the gap along a route. None if the rules do not bear them out."""
        found = []
        for edge in pairwise(route):
            self.model.world.budget.check()
            # A move may name its piece, so the one seen on this edge is only a first guess.
            for move in sorted(
                self.model.legal(state), key=lambda one: (one != self._moves[edge], str(one))
            ):
                if self._crosses(state, self.model.next(state, move), edge):
                    break
            else:
                return None
            after = self.model.world.apply(state, as_action(move))
            if after is None or not self._crosses(state, after, edge):
                return None
            found.append(move)
            state = after
        return found

    def _crosses(self, before: Facts, after: Facts | None, edge: tuple[Vertex, Vertex]) -> bool:
        """Whether just one piece moved, and that from the edge's end to its start."""
        if after is None:
            return False
        gone, come = self.pieces.sites(before - after), self.pieces.sites(after - before)
        target, source = (self.sites[vertex] for vertex in edge)
        return [*gone.values()] == [source - target] and [*come.values()] == [target - source]
