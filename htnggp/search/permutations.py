"""Experiments that find out whether a game is a puzzle whose moves permute its pieces.

A piece is a set of facts whose next values depend on the move and on nothing else outside the set.
Each value that it can take is a point, and each move must permute the points.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from htnggp.logic.terms import Term, arguments, signature
from htnggp.search.space import CircuitSpace

_MOST_MOVES = 100
_MOST_FACTS = 3000
_MOST_PIECES = 120
_MOST_VALUES = 200
_MOST_POINTS = 3000
_WALKS = 64
_STEPS = 24
_STEPS_BETWEEN_SAMPLES = 6


class Point(NamedTuple):
    """As bits of a state: the facts of a piece, and those of them that hold."""

    piece: int
    value: int


class Pieces(NamedTuple):
    """`images` has, for each of the `moves`, the number of the point that each point goes to."""

    moves: Sequence[int]
    points: list[Point]
    images: list[list[int]]

    def held_in(self, state: int) -> list[int]:
        return [at for at, point in enumerate(self.points) if state & point.piece == point.value]


def find_pieces(space: CircuitSpace, start: int, ticks: int, moves: Sequence[int]) -> Pieces | None:
    """`ticks` are the facts that count steps, and `moves` those that are legal at the start."""
    game = space.game
    if not 2 <= len(moves) <= _MOST_MOVES or len(game.facts) > _MOST_FACTS:
        return None
    samples = _Samples(space, start, ticks, moves)
    if not samples.wander():
        return None
    changing = sum(1 << at for at in range(len(game.facts)) if samples.changes(1 << at))
    variables = [one for one in _groupings(game.facts, changing) if samples.is_variable(one)]
    pieces = _cover(samples, variables, changing)
    return samples.tabulate(pieces) if pieces else None


def _groupings(facts: Sequence[Term], changing: int) -> Iterator[int]:
    """The facts that differ in one argument only, and then each fact alone."""
    groups: defaultdict[object, int] = defaultdict(int)
    singles = [at for at in range(len(facts)) if changing >> at & 1]
    for at in singles:
        parts = arguments(facts[at])
        for free in range(len(parts)):
            groups[signature(facts[at]), parts[:free], parts[free + 1 :]] |= 1 << at
    yield from groups.values()
    yield from (1 << at for at in singles)


def _cover(samples: _Samples, variables: Sequence[int], changing: int) -> list[int]:
    """A variable is a piece alone, or belongs to one, as the twist of a piece goes by its place."""
    pieces: list[int] = []
    for variable in variables:
        if variable & changing == variable and samples.is_closed(variable):
            pieces.append(variable)
            changing ^= variable
            if len(pieces) > _MOST_PIECES:  # facts that seldom hold pass for pieces too
                return []
    for variable in variables:
        if variable & changing == variable:
            owners = (at for at, piece in enumerate(pieces) if samples.is_closed(piece | variable))
            if (owner := next(owners, None)) is not None:
                pieces[owner] |= variable
                changing ^= variable
    return [] if changing else pieces


class _Samples:
    """States with the clock stopped, each with what every move makes of it."""

    def __init__(self, space: CircuitSpace, start: int, ticks: int, moves: Sequence[int]) -> None:
        self._space, self._start, self._ticks, self._moves = space, start, ticks, moves
        self._results: dict[int, list[int]] = {}

    def _play(self, states: Sequence[int], moves: Iterable[int]) -> list[int]:
        self._space.budget.check()
        self._space.budget.spend("experiments", len(states))
        after = self._space.game.successors(states, zip(moves))
        return [state & ~self._ticks | self._start & self._ticks for state in after]

    def _try_all(self, states: Sequence[int]) -> None:
        moves, count = self._moves, len(self._moves)
        after = self._play([state for state in states for _ in moves], [*moves] * len(states))
        for at, state in enumerate(states):
            self._results[state] = after[at * count : (at + 1) * count]

    def wander(self) -> bool:
        """Take samples, unless some move turns out not to be legal everywhere."""
        game, states, kept = self._space.game, [self._start] * _WALKS, [self._start]
        for step in range(1, _STEPS + 1):
            states = self._play(states, self._space.chance.choices(self._moves, k=_WALKS))
            legal = game.legal_tape.run(game.slices(states), _WALKS)
            if any(legal[move].bit_count() < _WALKS for move in self._moves):
                return False
            if not step % _STEPS_BETWEEN_SAMPLES:
                kept += states
        self._try_all(list(dict.fromkeys(kept)))
        return True

    def changes(self, facts: int) -> bool:
        """A fact that no sample shows may still be a rare value of a piece."""
        return not facts & self._ticks and not all(state & facts for state in self._results)

    def is_variable(self, facts: int) -> bool:
        is_alone = facts.bit_count() == 1
        return is_alone or all((state & facts).bit_count() == 1 for state in self._results)

    def is_closed(self, facts: int) -> bool:
        self._space.budget.check_clock()
        seen: dict[int, list[int]] = {}
        for state, results in self._results.items():
            after = [result & facts for result in results]
            if seen.setdefault(state & facts, after) != after:
                return False
        return 2 * len(seen) <= len(self._results) or facts.bit_count() == 1

    def tabulate(self, pieces: Sequence[int]) -> Pieces | None:
        """Go on until every move has been tried on every value of every piece."""
        witnesses = {
            Point(piece, state & piece): state for state in self._results for piece in pieces
        }
        while True:
            found = {
                Point(point.piece, result & point.piece): result
                for point, state in witnesses.items()
                for result in self._results[state]
            }
            new = {point: state for point, state in found.items() if point not in witnesses}
            if not new:
                break
            witnesses |= new
            if len(witnesses) > min(_MOST_POINTS, _MOST_VALUES * len(pieces)):
                return None
            self._try_all(list(dict.fromkeys(new.values())))
        points = sorted(witnesses)
        number = {point: at for at, point in enumerate(points)}
        images = [
            [
                number[Point(piece, self._results[witnesses[Point(piece, value)]][move] & piece)]
                for piece, value in points
            ]
            for move in range(len(self._moves))
        ]
        is_onto = all(len(set(row)) == len(points) for row in images)
        return Pieces(self._moves, points, images) if is_onto else None
