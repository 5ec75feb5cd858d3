"""Shortens a path that solves a whole game, and proves where it can that none is shorter.

Each edit is a guess, which counts only once it has been played. The proof is a breadth-first search
of every play with fewer moves.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, islice
from math import inf
from operator import or_
from sys import maxsize

from htnggp.analysis.dynamics import idle_facts, is_out_of_reach
from htnggp.budget import Entrant, take_turns
from htnggp.circuit.ground_game import set_bits
from htnggp.circuit.readings import FINAL
from htnggp.circuit.tape import assemble, transpose
from htnggp.logic.paths import breadth_first
from htnggp.search.beam import long_beam
from htnggp.search.portfolio import PAUSE_COST
from htnggp.search.space import (
    CircuitSpace,
    Path,
    PoolFullError,
    Pruning,
    Search,
    SearchProblem,
    Space,
)

_WIDTHS = (16, 64, 256, 1024, 4096)
_MOST_MISSES = 2  # beams in a row that find nothing shorter
_BEAM_PACE = 3  # breadth-first search gets three states for each one that the beams get
_DELETIONS_AT_ONCE = 256
_NEIGHBOURHOOD = 10_000  # states
_MOST_QUIET_SETS = 14  # each doubles the sets of moves to compare


class Shortener:
    """`path` is the shortest so far, and stays so when a limit interrupts the work.

    `is_optimal` takes it that the problem's pruning loses no shorter play.
    """

    def __init__(self, space: Space, problem: SearchProblem, path: Path) -> None:
        self.path = path
        self.is_optimal = not path
        self._space = space
        self._problem = replace(problem, prefix=None)

    def search_again(self, states: float = inf, with_beams: bool = True) -> None:
        """Search for fewer moves, until there can be none or it promises to exceed `states`."""
        entrants = [Entrant(self._layers(maxsize, states))]
        if with_beams:
            entrants.append(Entrant(self._beams(), pace=_BEAM_PACE, handicap=_NEIGHBOURHOOD))
        turns = take_turns(entrants, self._space.budget, pause_cost=PAUSE_COST)
        while not self.is_optimal and next(turns, self) is not self:
            pass

    def _layers(self, width: int, states: float = inf) -> Search:
        """One beam. It gives up once the layers left, if like the last, would exceed `states`."""
        budget, layers, has_given_up = self._space.budget, Counter[int](), False
        latest = 0

        def stops(depth: int) -> bool:
            nonlocal latest, has_given_up
            if depth < latest:  # it has started again
                layers.clear()
            latest, layers_left = depth, len(self.path) - 1 - depth
            has_given_up = (
                layers_left > 0 and layers.total() + layers[depth - 1] * layers_left > states
            )
            return layers_left <= 0 or has_given_up

        search = long_beam(self._space, self._problem, width, stops)
        with suppress(PoolFullError):
            while True:
                before = budget.states
                try:
                    self._offer(next(search))
                except StopIteration as end:
                    self.is_optimal |= end.value and not has_given_up
                    return False
                layers[latest] += budget.states - before
                yield None
        return False

    def _beams(self) -> Search:
        """Ever wider, while that helps."""
        misses = 0
        for width in _WIDTHS:
            length = len(self.path)
            yield from self._layers(width)
            if (misses := (misses + 1) * (len(self.path) == length)) == _MOST_MISSES:
                break
        return False

    def _offer(self, path: Path | None) -> None:
        if path is not None and len(path) < len(self.path):
            self.path = path


class CircuitShortener(Shortener):
    """Also edits the path. It tries many edits at once, each in a lane of the circuit's tapes.

    `steps` are those of the first path that were left after action elimination.
    """

    _space: CircuitSpace

    def __init__(self, space: CircuitSpace, problem: SearchProblem, path: Path) -> None:
        super().__init__(space, problem, path)
        assert isinstance(problem.start, int)
        game, goal = space.game, space.goal(problem)
        self.steps = list(range(len(path)))
        self._start = problem.start
        self._view = assemble(space.circuit, [*game.legal, game.terminal, goal])
        self._idle = idle_facts(game, self._start, len(path) - 1, problem.target or 0)
        self._problem = replace(self._problem, pruning=Pruning(self._idle))
        self.is_optimal |= is_out_of_reach(game, space.circuit, self._start, len(path) - 1, goal)

    def edit(self) -> None:
        """Action elimination goes first, since a planned tree can follow it."""
        for kept in self._eliminations():
            self.steps = [self.steps[step] for step in kept]
        length = len(self.path) + 1
        while len(self.path) < length:
            length = len(self.path)
            self._cancel_toggles()
            self._take_shortcuts()
            if len(self.path) < length:
                list(self._eliminations())

    def _play(self, path: Path, omissions: Sequence[int]) -> list[list[int] | None]:
        """Play the path once for each set of steps to omit, passing over moves that are not legal.

        For each, the steps that it took to solve the problem, or None if it did not.
        """
        game, budget, lanes = self._space.game, self._space.budget, len(omissions)
        going = everywhere = (1 << lanes) - 1
        facts = [everywhere * (self._start >> fact & 1) for fact in range(len(game.facts))]
        won, taken = 0, []
        *legal, is_over, is_won = self._view.run(facts, lanes)
        for move, omitting in zip(path, transpose(omissions, len(path)), strict=True):
            budget.check()
            taken.append(moving := going & legal[move] & ~omitting)
            budget.spend("expanded", moving.bit_count())
            after = game.next_tape.run([*facts, *[0] * move, everywhere], lanes)
            facts = [old ^ (old ^ new) & moving for old, new in zip(facts, after, strict=True)]
            *legal, is_over, is_won = self._view.run(facts, lanes)
            won |= is_won & going
            going &= ~(is_over | is_won)
        steps = enumerate(transpose(taken, lanes))
        return [set_bits(own) if won >> lane & 1 else None for lane, own in steps]

    def _try(self, path: Path) -> None:
        if len(path) < len(self.path) and (steps := self._play(path, [0])[0]):
            self._offer(tuple(path[step] for step in steps))

    def _states(self) -> list[int]:
        game = self._space.game

        def step(state: int, move: int) -> int:
            self._space.budget.charge("expanded")
            return game.successors([state], [[move]])[0]

        return list(accumulate(self.path, step, initial=self._start))

    def _eliminations(self) -> Iterator[list[int]]:
        """Action elimination (Nakhost and Müller 2010): omit a move, with all that it made legal.

        Each is also omitted together with its next repetition, which may cancel it. It yields the
        steps that are kept, each time that the path gets shorter.
        """
        first = 0
        while first < len(self.path):
            path, everything = self.path, (1 << len(self.path)) - 1
            steps = range(first, min(len(path), first + _DELETIONS_AT_ONCE))
            repeated = (at for at in steps if path[at] in path[at + 1 :])
            omissions = [1 << at | 1 << path.index(path[at], at + 1) for at in repeated]
            wins = sorted(
                filter(None, self._play(path, omissions + [1 << at for at in steps])), key=len
            )
            if not wins:
                first = steps.stop
                continue
            # Most omissions have nothing to do with each other, so try ever more of them together.
            spared = (everything ^ sum(1 << step for step in own) for own in wins)
            together = self._play(path, list(accumulate(_disjoint(spared), or_)))
            kept = min(filter(None, together), key=len)
            self._offer(tuple(path[step] for step in kept))
            yield kept

    def _cancel_toggles(self) -> None:
        """Where each move flips its own facts, play the smallest set with the same effect."""
        space, start = self._space, self._start
        (moves,) = space.stepper(self._problem).legal([start])
        if not set(self.path) <= set(moves):
            return
        space.budget.spend("experiments", len(moves))
        afters = space.game.successors([start] * len(moves), zip(moves))
        flips = {m: (after ^ start) & ~self._idle for m, after in zip(moves, afters, strict=True)}
        sets = [sum(1 << move for move in set(self.path) if self.path.count(move) % 2)]
        for quiet in islice(_quiet_sets(flips), _MOST_QUIET_SETS):
            sets += [one ^ quiet for one in sets]
        self._try(tuple(set_bits(min(sets, key=int.bit_count))))

    def _take_shortcuts(self) -> None:
        """Search the states around the path (Nakhost and Müller 2010). This cuts its loops too."""
        space, problem, idle = self._space, self._problem, self._idle
        stepper, layer = space.stepper(problem), self._states()[:-1]
        edges: dict[int | None, list[tuple[int, int | None]]] = {}  # None stands for the goal
        room = max(_NEIGHBOURHOOD, len(layer))
        while layer and room > 0:
            space.budget.check()
            layer = list({one | idle: one for one in layer if one | idle not in edges}.values())
            options = [
                (state, move)
                for state, moves in zip(layer, stepper.legal(layer), strict=True)
                for move in moves
            ][: min(2 * _NEIGHBOURHOOD, space.budget.states_left)]
            room -= len(options)
            space.budget.spend("expanded", len(options))
            children = stepper.play([state for state, _ in options], [move for _, move in options])
            layer = []
            for (state, move), (child, reading) in zip(options, children, strict=True):
                own = edges.setdefault(state | idle, [])
                if space.fulfils(problem, reading):
                    own.append((move, None))
                elif not reading & FINAL:
                    own.append((move, child | idle))
                    layer.append(child)
        starts: list[int | None] = [self._start | idle]
        paths = breadth_first(starts, lambda state: edges.get(state, ()))
        if found := next((path for path in paths if path.end is None), None):
            self._try(tuple(found.steps))


def without_loops(states: Sequence[Hashable]) -> list[int]:
    """The steps that are left of a play, if it never comes to one state twice."""
    last = {state: step for step, state in enumerate(states)}
    steps = [last[states[0]]]
    while steps[-1] < len(states) - 1:
        steps.append(last[states[steps[-1] + 1]])
    return steps[:-1]


def _disjoint(sets: Iterator[int]) -> Iterator[int]:
    union = 0
    for one in sets:
        if not one & union:
            union |= one
            yield one


def _quiet_sets(flips: dict[int, int]) -> Iterator[int]:
    """A basis of the sets of moves that together flip nothing, by Gaussian elimination."""
    pivots: dict[int, tuple[int, int]] = {}
    for move, facts in flips.items():
        moves = 1 << move
        while pivot := pivots.get(facts.bit_length()):
            facts, moves = facts ^ pivot[0], moves ^ pivot[1]
        if facts:
            pivots[facts.bit_length()] = facts, moves
        else:
            yield moves
