"""The states of one game as searches see them, and the best whole game that any has met."""

from __future__ import annotations

import random
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from htnggp.budget import Budget
from htnggp.circuit.gates import FALSE, TRUE, Wire
from htnggp.circuit.ground_game import GroundGame
from htnggp.circuit.readings import BROKEN, REACHED, TERMINAL, score_in
from htnggp.circuit.tape import Tape, assemble
from htnggp.errors import LimitError
from htnggp.heuristics import Heuristic
from htnggp.heuristics.goal_distance import flip_distance
from htnggp.logic.terms import Facts, Signature, Term, signature
from htnggp.search.allowance import Allowance
from htnggp.search.pools import PlainPool, Pool
from htnggp.search.steppers import CircuitStepper, ProverStepper, Stepper
from htnggp.worlds.prover import Prover

if TYPE_CHECKING:
    from htnggp.search.native_pool import NativeGame

Path: TypeAlias = tuple[Any, ...]
# A search yields each path to its target, and None whenever it can pause. It returns whether it
# has seen every state, which makes its failure a proof.
Search: TypeAlias = Generator[Path | None, None, bool]

_PLAIN_WORK = 250_000_000  # nanoseconds in pure Python, after which loading the kernels pays
_KERNEL_BYTES = 150 * 2**20  # what loading them takes


class Pruning(NamedTuple):
    """Narrows a search, which then proves nothing.

    States that differ only in the `ignored` facts, or for the prover in facts of these `kinds`,
    count as one. `moves` stands in for legality, and must allow only legal moves.
    """

    ignored: int = 0
    moves: tuple[Wire, ...] | None = None
    kinds: frozenset[Signature] = frozenset()


@dataclass(frozen=True)
class SearchProblem:
    """From `start`, which `prefix` leads to, reach `target` while `maintain` holds.

    The game may end only with the best score. With no target, that end is the goal. States are
    ranked by the `heuristic`, or else by their flip distance to `heuristic_goal`, which the kernels
    can compute. With no `prefix`, the whole games that it meets are not recorded.
    """

    start: Hashable
    prefix: Path | None = ()
    target: Any = None
    maintain: Wire = TRUE
    heuristic_goal: Wire = TRUE
    pruning: Pruning | None = None
    heuristic: Heuristic | None = None


class Playthrough(NamedTuple):
    score: int
    moves: Path


class PoolFullError(LimitError):
    """A search has filled its share of the memory."""


class Space(ABC):
    """Plays moves for searches, in pools that a subclass supplies. No play can beat `bound`."""

    def __init__(self, budget: Budget, bound: int, seed: int) -> None:
        self.budget = budget
        self.bound = bound
        self.allowance = Allowance(budget.bytes)
        self.best: Playthrough | None = None
        self.chance = random.Random(seed)
        self.on_record: Callable[[Path], None] = lambda moves: None
        self._lock = threading.Lock()

    @property
    def is_fast(self) -> bool:
        """Whether new pools are native. A long search on a plain pool should then start again."""
        return False

    @abstractmethod
    def pool(self, problem: SearchProblem) -> Pool: ...

    @abstractmethod
    def read(self, problem: SearchProblem) -> int:
        """The reading of the problem's start."""

    @abstractmethod
    def move_term(self, move: Any) -> Term: ...

    def _plain_pool(
        self, stepper: Stepper, problem: SearchProblem, key: Callable[[Any], Hashable] | None
    ) -> Pool:
        claim, seed = self.allowance.claim(), self.chance.getrandbits(64)
        return PlainPool(stepper, problem.start, claim, seed, key, problem.heuristic)

    def fulfils(self, problem: SearchProblem, reading: int) -> bool:
        if reading & BROKEN:
            return False
        if reading & TERMINAL:
            return score_in(reading) >= self.bound and (
                problem.target is None or bool(reading & REACHED)
            )
        return bool(reading & REACHED)

    def is_record(self, reading: int) -> bool:
        return bool(reading & TERMINAL) and (
            self.best is None or score_in(reading) > self.best.score
        )

    def record(self, reading: int, moves: Path) -> None:
        with self._lock:
            if self.is_record(reading):
                self.on_record(moves)
                self.best = Playthrough(score_in(reading), moves)
                self.budget.score = self.best.score

    def accept(self, problem: SearchProblem, path: Path) -> Path:
        """Record a path that solves a problem of the whole game, and that no pool found."""
        if problem.target is None:
            self.record(TERMINAL | self.bound << 1, path)
        return path

    def play(
        self, problem: SearchProblem, pool: Pool, options: Sequence[Any], depth: int
    ) -> Iterator[Path | None]:
        """Play the options, which lie at most `depth` moves deep. It yields as a search does."""
        budget = self.budget
        budget.hold_back(2 * (len(problem.prefix or ()) + depth + 1))
        done = 0
        while done < len(options):
            budget.check()
            spare = pool.capacity - len(pool)
            room = min(pool.chunk, budget.states_left, spare)
            if spare <= 0:
                raise budget.memory_error(PoolFullError)
            chunk = options[done : done + room]
            done += len(chunk)
            budget.spend("expanded", len(chunk))
            for node, move, reading in pool.play(chunk):
                is_found = self.fulfils(problem, reading)
                if is_found or (problem.prefix is not None and self.is_record(reading)):
                    path = (*path_to(pool, node), move)
                    if problem.prefix is not None:
                        self.record(reading, problem.prefix + path)
                    if is_found:
                        yield path
            yield None


def path_to(pool: Pool, node: int) -> Path:
    moves = []
    while node:
        node, move = pool.link(node)
        moves.append(move)
    return tuple(reversed(moves))


class CircuitSpace(Space):
    """Plays by the circuit. States are integers, moves are numbers, and targets are wires."""

    def __init__(self, game: GroundGame, budget: Budget, bound: int, seed: int) -> None:
        super().__init__(budget, bound, seed)
        self.game = game
        self.circuit = game.circuit.extension()
        self._work = 0
        self._option_tapes: dict[tuple[Wire, ...], Tape] = {}
        self._native: NativeGame | None = None
        self._probes: dict[tuple[Wire | None, Wire, Wire], Tape] = {}

    @property
    def is_fast(self) -> bool:
        return self._work > _PLAIN_WORK and self.budget.bytes > _KERNEL_BYTES * 1.25

    def _charge(self, work: int) -> None:
        self._work += work

    def _probe(self, problem: SearchProblem) -> Tape:
        key = problem.target, problem.maintain, problem.heuristic_goal
        with self._lock:
            if key not in self._probes:
                distance = flip_distance(self.circuit, problem.heuristic_goal)
                wires = [problem.target or FALSE, problem.maintain ^ 1, *distance]
                self._probes[key] = assemble(self.circuit, wires)
        return self._probes[key]

    def _options(self, problem: SearchProblem) -> Tape:
        if problem.pruning is None or problem.pruning.moves is None:
            return self.game.legal_tape
        with self._lock:
            if problem.pruning.moves not in self._option_tapes:
                self._option_tapes[problem.pruning.moves] = assemble(
                    self.circuit, problem.pruning.moves
                )
        return self._option_tapes[problem.pruning.moves]

    def stepper(self, problem: SearchProblem) -> CircuitStepper:
        return CircuitStepper(self.game, self._probe(problem), self._charge, self._options(problem))

    def read(self, problem: SearchProblem) -> int:
        assert isinstance(problem.start, int)
        return self.stepper(problem).read(problem.start)

    def move_term(self, move: int) -> Term:
        return self.game.moves[move]

    def move_number(self, move: Term) -> int:
        return self._numbers[move]

    @cached_property
    def _numbers(self) -> dict[Term, int]:
        return {move: number for number, move in enumerate(self.game.moves)}

    def goal(self, problem: SearchProblem) -> Wire:
        """The wire that says that a problem of the whole game is solved."""
        if problem.target is not None:
            return int(problem.target)
        with self._lock:
            return self.circuit.both(self.game.terminal, self.game.scores[0][self.bound])

    def pool(self, problem: SearchProblem) -> Pool:
        ignored = problem.pruning.ignored if problem.pruning else 0
        if problem.heuristic or not self.is_fast:
            key = ignored.__or__ if ignored else None
            return self._plain_pool(self.stepper(problem), problem, key)
        from htnggp.search.native_pool import NativeGame, NativePool

        assert isinstance(problem.start, int)
        with self._lock:
            self._native = self._native or NativeGame(self.game, self.budget)
            self.allowance.set_aside = _KERNEL_BYTES
        return NativePool(
            self._native,
            self._probe(problem),
            problem.start,
            self.allowance.claim(),
            self.chance.getrandbits(64),
            self._options(problem),
            ignored,
        )


class ProverSpace(Space):
    """Plays by the prover. States are sets of facts, targets are terms, and none is maintained."""

    def __init__(self, prover: Prover, budget: Budget, bound: int, seed: int) -> None:
        super().__init__(budget, bound, seed)
        self._prover = prover

    def _stepper(self, problem: SearchProblem) -> ProverStepper:
        return ProverStepper(self._prover, problem.target, self.budget.check_clock)

    def read(self, problem: SearchProblem) -> int:
        assert isinstance(problem.start, frozenset)
        return self._stepper(problem).read(problem.start)

    def move_term(self, move: Term) -> Term:
        return move

    def pool(self, problem: SearchProblem) -> Pool:
        kinds = problem.pruning.kinds if problem.pruning else ()

        def key(facts: Facts) -> Facts:
            return frozenset(fact for fact in facts if signature(fact) not in kinds)

        return self._plain_pool(self._stepper(problem), problem, key if kinds else None)
