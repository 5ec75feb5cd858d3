"""Plays a list of moves by the rules, in the way that is quickest for its length."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from htnggp.budget import Check, never
from htnggp.errors import IllegalMoveError
from htnggp.logic.terms import Facts, Term
from htnggp.worlds.game_world import GameWorld
from htnggp.worlds.incremental_prover import IncrementalProver

# Below either, it is quicker to prove whole states than to compile the rules a second time.
_FEWEST_MOVES = 64
_FEWEST_MOVES_TIMES_FACTS = 10_000
_MOVES_PER_NEW_FACT = 8  # a guess, since a state may start small and grow


def start_replay(world: GameWorld, moves: int, check: Check = never) -> Replay:
    """A replay at the world's start, for about so many moves."""
    facts = max(len(world.start), moves // _MOVES_PER_NEW_FACT)
    is_long = moves >= _FEWEST_MOVES and moves * facts >= _FEWEST_MOVES_TIMES_FACTS
    return IncrementalReplay(world, check) if is_long else Replay(world, check)


class Replay:
    """Plays moves from the world's start. The prover proves each state whole."""

    def __init__(self, world: GameWorld, check: Check = never) -> None:
        self._world, self._check = world, check
        self._state = world.start

    @property
    def state(self) -> Facts:
        return self._state

    def holds(self, formula: Term) -> bool:
        """Whether a formula is true now, for some values of its variables if it has any."""
        return self._world.engine.prover.holds(self._state, formula, self._check)

    def doubted(self) -> Iterable[Term] | None:
        """The formulas asked so far that the last move may have changed, or None for all."""
        return None

    def attempt(self, move: Term) -> Facts | None:
        """Play a move if it can be played, and return the facts that it added or deleted."""
        with suppress(IllegalMoveError):
            return self.play(move)
        return None

    def play(self, move: Term) -> Facts:
        """Like `attempt`, but an `IllegalMoveError` says why a move cannot be played."""
        before, self._state = self._state, self._world.step(self._state, move, self._check)
        return before ^ self._state


class IncrementalReplay(Replay):
    """A replay in which a move costs about what it changes, however large the state is.

    The world remembers each change, so moves that begin another replay are not proved or charged
    again. Its observers are not told of them, since no whole state is made.
    """

    def __init__(self, world: GameWorld, check: Check = never) -> None:
        super().__init__(world, check)
        self._facts = set(world.start)
        self._line = 0
        self._stepped: Facts | None = world.start  # this state, if the world has stepped to it
        self._prover: IncrementalProver | None = None
        self._doubted: list[Term] = []

    def _proving(self) -> IncrementalProver:
        if self._prover is None:
            self._prover = IncrementalProver(self._world.engine, self._facts, self._check)
        return self._prover

    @property
    def state(self) -> Facts:
        return frozenset(self._facts) if self._stepped is None else self._stepped

    def holds(self, formula: Term) -> bool:
        return self._proving().holds(formula)

    def doubted(self) -> Iterable[Term]:
        return self._doubted

    def attempt(self, move: Term) -> Facts | None:
        self._check()
        before = self._stepped
        after = None if before is None else self._world.known_step(before, move)
        if (branch := self._world.lines.follow(self._line, move)) is None:
            if before is not None and after is not None:
                changed = before ^ after
            elif (proved := self._proving().change(move)) is not None:
                changed = proved
                self._world.budget.spend("replay")
            else:
                return None
            branch = self._world.lines.extend(self._line, move, changed)
        (self._line, changed), self._stepped = branch, after
        self._facts ^= changed
        if self._prover is not None:
            self._doubted = self._prover.toggle(changed)
        return changed

    def play(self, move: Term) -> Facts:
        if (changed := self.attempt(move)) is None:
            self._world.engine.play(self.state, [move], self._check)  # which raises, and says why
            raise AssertionError(f"the provers disagree about the move {move}")
        return changed
