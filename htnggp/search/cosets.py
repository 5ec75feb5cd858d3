"""Permutation puzzles, solved in phases that each need fewer moves (Thistlethwaite 1981).

A phase brings the puzzle to where the next phase's moves can solve it. It works on cosets of the
group that those moves make, from both ends: the far end is a table of distances.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from htnggp.analysis.dynamics import step_counters, ticks_of
from htnggp.circuit.gates import Wire
from htnggp.circuit.readings import FINAL
from htnggp.search.answer_sets import Program
from htnggp.search.groups import Group, Permutation, identity, inverse
from htnggp.search.permutations import Pieces, find_pieces
from htnggp.search.space import CircuitSpace, Path, Search, SearchProblem

_ENDINGS_TRIED = 20
_SLICES = 10
_ATTEMPTS = 40
_FIRST_INDEX = 10**7  # cosets in a phase; it meets about the square root of that
_LARGEST_INDEX = 10**11
_INDEX_GROWTH = 4
_ROWS_PER_TURN = 20_000
_BYTES_PER_COSET = 200  # beside its permutation
_SHARE_OF_MEMORY = 0.2


class _Phase(NamedTuple):
    moves: list[int]  # by their place in the pieces' moves
    group: Group


def phased_search(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    """Fewer and larger phases make shorter plans, so they grow until the game accepts one."""
    assert isinstance(problem.start, int)
    (moves,) = space.stepper(problem).legal([problem.start])
    ticks = ticks_of(step_counters(space.game, problem.start))
    pieces = find_pieces(space, problem.start, ticks, moves)
    if pieces is None:
        return False
    turns = np.array(pieces.images, dtype=np.int16)
    for ending in _endings(space, problem, pieces, ticks, seed):
        if ending is not None:
            whole = _group(space, turns, ending)
            if (scramble := whole.carrying(pieces.held_in(problem.start))) is not None:
                break
        yield None
    else:
        return False
    turns, scramble = _on_fewer_points(space, pieces, turns, scramble)
    for attempt in range(_ATTEMPTS):
        largest = min(_LARGEST_INDEX, _FIRST_INDEX * _INDEX_GROWTH**attempt)
        phases = yield from _phases(space, turns, largest)
        word = yield from _solve(space, turns, scramble, phases)
        yield None if word is None else _played(space, problem, [moves[turn] for turn in word])
    return False


def _group(space: CircuitSpace, turns: Permutation, base: Sequence[int] = ()) -> Group:
    return Group(turns.shape[1], list(turns), space.chance, space.budget.check_clock, base)


def _endings(
    space: CircuitSpace, problem: SearchProblem, pieces: Pieces, ticks: int, seed: int
) -> Iterator[list[int] | None]:
    """Points, one for each piece, that solve the problem. None is a pause."""
    program, goal, start = Program(space.budget, seed), space.goal(problem), problem.start
    assert isinstance(start, int)
    literals: dict[Wire, int] = {}
    with program.building():
        chosen = [program.choice(program.true) for _ in pieces.points]
        options: dict[int, list[tuple[int, int]]] = {}
        for (piece, value), literal in zip(pieces.points, chosen, strict=True):
            options.setdefault(piece, []).append((value, literal))
        for own in options.values():
            program.forbid(*(-literal for _, literal in own))
            program.forbid(program.at_least(2, [literal for _, literal in own]))

        def holds(node: int) -> int:
            fact = 1 << node - 1
            if piece := next((piece for piece in options if piece & fact), 0):
                return program.any_of(*(one for value, one in options[piece] if value & fact))
            return program.true if start & ~ticks & fact else -program.true

        # No count of steps holds, so an ending is one that does not need the clock to run out.
        program.wire_up(space.circuit, space.circuit.cone([goal]), literals, holds)
    for _ in range(_ENDINGS_TRIED):
        found = yield from program.solve(literals[goal], chosen, _SLICES)
        if not isinstance(found, list):
            return
        ending = [at for at, is_chosen in enumerate(found) if is_chosen]
        yield ending
        with program.building():
            program.forbid(*(chosen[at] for at in ending))


def _on_fewer_points(
    space: CircuitSpace, pieces: Pieces, turns: Permutation, scramble: Permutation
) -> tuple[Permutation, Permutation]:
    """Pieces of one kind move alike, so the points of one tell all about a permutation."""
    needed = {pieces.points[point].piece for point in _group(space, turns).base}
    kept = [at for at, point in enumerate(pieces.points) if point.piece in needed]
    number = np.zeros(len(scramble), dtype=np.int16)
    number[kept] = identity(len(kept))
    return number[turns[:, kept]], number[scramble[kept]]


def _phases(
    space: CircuitSpace, turns: Permutation, largest: int
) -> Generator[None, None, list[_Phase]]:
    """Moves join in a random order. The first phase has them all, and the last has none."""
    chain = [_Phase([], _group(space, turns[:0]))]
    order = space.chance.sample(range(len(turns)), len(turns))
    for count, move in enumerate(order, 1):
        if turns[move] not in chain[-1].group:
            group = _group(space, turns[order[:count]])
            phase = _Phase([at for at, turn in enumerate(turns) if turn in group], group)
            if len(chain) > 1 and group.order <= largest * chain[-2].group.order:
                chain.pop()
            chain.append(phase)
            yield
    return chain[::-1]


def _solve(
    space: CircuitSpace, turns: Permutation, scramble: Permutation, phases: Sequence[_Phase]
) -> Generator[None, None, list[int] | None]:
    word: list[int] = []
    if any(one.group.order > _LARGEST_INDEX * after.group.order for one, after in pairwise(phases)):
        return None
    for phase, after in pairwise(phases):
        steps = yield from _meet(space, turns[phase.moves], scramble, after.group)
        if steps is None:
            return None
        for step in steps:
            word.append(phase.moves[step])
            scramble = turns[word[-1]][scramble]
    return word


class _Side:
    """A breadth-first search of cosets. `links` has each one's parent, and the turn from there."""

    def __init__(self, turns: Permutation, root: Permutation, group: Group) -> None:
        self._turns, self._group = turns, group
        self._weights = np.random.default_rng(0).integers(0, 2**63, len(root))
        self._queue = [root[None]]
        self.root = self._keys(root[None])[0]
        self.links: dict[int, tuple[int, int] | None] = {self.root: None}

    def _keys(self, rows: Permutation) -> list[int]:
        return list((self._group.least_in_cosets(rows) @ self._weights).tolist())

    def grow(self) -> list[int] | None:
        """The new cosets, or None once all have been seen."""
        if not self._queue:
            return None
        rows, count = self._queue.pop(0), len(self._turns)
        parents = self._keys(rows)
        children = self._turns[:, rows].transpose(1, 0, 2).reshape(-1, rows.shape[1])
        keys, new = self._keys(children), []
        for at, key in enumerate(keys):
            if key not in self.links:
                self.links[key] = parents[at // count], at % count
                new.append(at)
        size = _ROWS_PER_TURN // count
        self._queue += [children[new[at : at + size]] for at in range(0, len(new), size)]
        return [keys[at] for at in new]

    def turns_back_from(self, key: int) -> Iterator[int]:
        while link := self.links[key]:
            key, turn = link
            yield turn


def _meet(
    space: CircuitSpace, turns: Permutation, scramble: Permutation, group: Group
) -> Generator[None, None, list[int] | None]:
    """Turns that bring the scramble into the group."""
    near = _Side(turns, scramble, group)
    far = _Side(np.array([inverse(turn) for turn in turns]), identity(len(scramble)), group)
    room = space.budget.bytes * _SHARE_OF_MEMORY / (_BYTES_PER_COSET + scramble.nbytes)
    new: list[int] | None = [near.root]
    while new is not None and len(near.links) + len(far.links) < room:
        for key in new:
            if key in near.links and key in far.links:
                return [*reversed([*near.turns_back_from(key)]), *far.turns_back_from(key)]
        space.budget.check()
        space.budget.spend("expanded", len(new))
        yield
        new = min(near, far, key=lambda side: len(side.links)).grow()
    return None


def _played(space: CircuitSpace, problem: SearchProblem, moves: Sequence[int]) -> Path | None:
    """The moves up to the goal, if the game allows them."""
    assert isinstance(problem.start, int)
    stepper, state = space.stepper(problem), problem.start
    for count, move in enumerate(moves, 1):
        if move not in stepper.legal([state])[0]:
            break
        ((state, reading),) = stepper.play([state], [move])
        if space.fulfils(problem, reading):
            return space.accept(problem, tuple(moves[:count]))
        if reading & FINAL:
            break
    return None
