"""What built-in players need before any clock runs: the circuit, and the compiled kernels."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.players.entries import Entry
from htnggp.players.player import Mind
from htnggp.players.seat import Seat
from htnggp.worlds.game import Game, engine_of

_SMALLEST_GAME = "(role r) (legal r m) (next done) (<= terminal (true done)) (goal r 100)"


def warm_up(game: Game, entries: Sequence[Entry], budget: Budget) -> None:
    """Raises `InputError` for a player that cannot play this game."""
    seat = Seat(game, 0, 0, 1, may_ground=False)
    minds = [Mind(seat, entry.strategy, entry.table) for entry in entries]
    if any(mind.strategy for mind in minds):
        with suppress(LimitError):
            load_kernels(budget, for_puzzles=len(game.roles) == 1)
            start = seat.engine.prover.initial(budget.check_clock)
            seat.engine.ground(start, budget)
            seat.simulator(start, budget)


def load_kernels(budget: Budget, for_puzzles: bool) -> None:
    from htnggp.players.uct import Playouts, Uct
    from htnggp.search.native_pool import NativeGame
    from htnggp.worlds.circuit_simulator import CircuitSimulator

    if ground := engine_of(Game(_SMALLEST_GAME)).ground(frozenset(), budget):
        Uct(CircuitSimulator(ground, 0, budget), Playouts(), 0, 0, budget)
        if for_puzzles:
            NativeGame(ground, budget)
