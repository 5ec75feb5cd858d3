"""The states of one game as searches see them, and the best whole game that any has met."""

from __future__ import annotations

import random
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.logic.terms import Signature, Term, signature
from htnggp.machine.circuit import FALSE, TRUE, Wire
from htnggp.machine.ground_game import GroundGame
from htnggp.machine.prover import Facts, Prover
from htnggp.machine.tape import Tape, assemble
from htnggp.search.allowance import Allowance
from htnggp.search.distance import flip_distance
from htnggp.search.pools import PlainPool, Pool
from htnggp.search.readings import BROKEN, REACHED, TERMINAL, score_in
from htnggp.search.steppers import CircuitStepper, ProverStepper

if TYPE_CHECKING:
    from htnggp.search.native_pool import NativeGame

Path: TypeAlias = tuple[Any, ...]
# A search yields each path to its target, and None whenever it can pause. It returns whether it
# has seen every state, which makes its failure a proof.
Search: TypeAlias = Generator[Path | None, None, bool]

_PLAIN_WORK = 250_000_000  # nanoseconds in pure Python, after which loading the kernels pays
_KERNEL_BYTES = 150 * 2**20  # what loading them takes


class Focus(NamedTuple):
    """States that differ only in the `ignored` facts count as one. `moves` stands in for legality.

    It must allow only legal moves. A search with a focus proves nothing. The prover ignores the
    facts of some `kinds`.
    """

    ignored: int = 0
    moves: tuple[Wire, ...] | None = None
    kinds: frozenset[Signature] = frozenset()


@dataclass(frozen=True)
class Quest:
    """From `start`, which `prefix` leads to, reach `target` while `guard` holds.

    The game may end only with the best score. With no target, that end is the aim. `lure` is what
    distances are measured to. With no `prefix`, the whole games that it meets are not recorded.
    """

    start: Hashable
    prefix: Path | None = ()
    target: Any = None
    guard: Wire = TRUE
    lure: Wire = TRUE
    focus: Focus | None = None


class Playthrough(NamedTuple):
    score: int
    moves: Path


class PoolFullError(LimitError):
    """A search has filled its share of the memory."""


class Space(ABC):
    """`bound` is a score that no play can beat. A subclass supplies pools."""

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
    def pool(self, quest: Quest) -> Pool: ...

    @abstractmethod
    def read(self, quest: Quest) -> int:
        """The reading of the quest's start."""

    @abstractmethod
    def move_term(self, move: Any) -> Term: ...

    def fulfils(self, quest: Quest, reading: int) -> bool:
        if reading & BROKEN:
            return False
        if reading & TERMINAL:
            return score_in(reading) >= self.bound and (
                quest.target is None or bool(reading & REACHED)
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

    def accept(self, quest: Quest, path: Path) -> Path:
        """Record a path that fulfils a quest for the whole game, and that no pool found."""
        if quest.target is None:
            self.record(TERMINAL | self.bound << 1, path)
        return path

    def play(
        self, quest: Quest, pool: Pool, options: Sequence[Any], depth: int
    ) -> Iterator[Path | None]:
        """Play the options, which lie at most `depth` moves deep. It yields as a search does."""
        budget = self.budget
        budget.hold_back(2 * (len(quest.prefix or ()) + depth + 1))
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
                is_found = self.fulfils(quest, reading)
                if is_found or (quest.prefix is not None and self.is_record(reading)):
                    path = _path(pool, node, move)
                    if quest.prefix is not None:
                        self.record(reading, quest.prefix + path)
                    if is_found:
                        yield path
            yield None


def _path(pool: Pool, node: int, move: Any) -> Path:
    moves = [move]
    while node:
        node, move = pool.link(node)
        moves.append(move)
    return tuple(reversed(moves))


class CircuitSpace(Space):
    """States are integers, moves are their numbers, and targets are wires of `circuit`."""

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

    def _probe(self, quest: Quest) -> Tape:
        key = quest.target, quest.guard, quest.lure
        with self._lock:
            if key not in self._probes:
                distance = flip_distance(self.circuit, quest.lure)
                wires = [quest.target or FALSE, quest.guard ^ 1, *distance]
                self._probes[key] = assemble(self.circuit, wires)
        return self._probes[key]

    def _options(self, quest: Quest) -> Tape:
        if quest.focus is None or quest.focus.moves is None:
            return self.game.legal_tape
        with self._lock:
            if quest.focus.moves not in self._option_tapes:
                self._option_tapes[quest.focus.moves] = assemble(self.circuit, quest.focus.moves)
        return self._option_tapes[quest.focus.moves]

    def stepper(self, quest: Quest) -> CircuitStepper:
        return CircuitStepper(self.game, self._probe(quest), self._charge, self._options(quest))

    def read(self, quest: Quest) -> int:
        assert isinstance(quest.start, int)
        return self.stepper(quest).read(quest.start)

    def move_term(self, move: int) -> Term:
        return self.game.moves[move]

    def aim(self, quest: Quest) -> Wire:
        """The wire that says that a quest for the whole game is fulfilled."""
        if quest.target is not None:
            return int(quest.target)
        with self._lock:
            return self.circuit.both(self.game.terminal, self.game.scores[0][self.bound])

    def pool(self, quest: Quest) -> Pool:
        seed = self.chance.getrandbits(64)
        ignored = quest.focus.ignored if quest.focus else 0
        if not self.is_fast:
            key = ignored.__or__ if ignored else None
            return PlainPool(self.stepper(quest), quest.start, self.allowance.claim(), seed, key)
        from htnggp.search.native_pool import NativeGame, NativePool

        assert isinstance(quest.start, int)
        with self._lock:
            self._native = self._native or NativeGame(self.game, self.budget)
            self.allowance.set_aside = _KERNEL_BYTES
        return NativePool(
            self._native,
            self._probe(quest),
            quest.start,
            self.allowance.claim(),
            seed,
            self._options(quest),
            ignored,
        )


class ProverSpace(Space):
    """States are sets of facts, and moves and targets are terms. There are no guards or lures."""

    def __init__(self, prover: Prover, budget: Budget, bound: int, seed: int) -> None:
        super().__init__(budget, bound, seed)
        self._prover = prover

    def _stepper(self, quest: Quest) -> ProverStepper:
        return ProverStepper(self._prover, quest.target, self.budget.check_clock)

    def read(self, quest: Quest) -> int:
        assert isinstance(quest.start, frozenset)
        return self._stepper(quest).read(quest.start)

    def move_term(self, move: Term) -> Term:
        return move

    def pool(self, quest: Quest) -> Pool:
        kinds, seed = quest.focus.kinds if quest.focus else (), self.chance.getrandbits(64)

        def key(facts: Facts) -> Facts:
            return frozenset(fact for fact in facts if signature(fact) not in kinds)

        claim = self.allowance.claim()
        return PlainPool(self._stepper(quest), quest.start, claim, seed, key if kinds else None)
