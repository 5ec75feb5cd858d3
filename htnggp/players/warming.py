"""What built-in players need before any clock runs: the circuit, and the compiled kernels."""

from collections.abc import Sequence
from contextlib import suppress

from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.players.entries import Entry
from htnggp.players.player import RolePlayer
from htnggp.players.role_context import RoleContext
from htnggp.worlds.game import Game, engine_of

_SMALLEST_GAME = "(role r) (legal r m) (next done) (<= terminal (true done)) (goal r 100)"


def warm_up(game: Game, entries: Sequence[Entry], budget: Budget) -> None:
    """Ground the game and load the kernels. Raises `InputError` if a player cannot play it."""
    context = RoleContext(game, 0, 0, 1, may_ground=False)
    players = [RolePlayer(context, entry.strategy, entry.table) for entry in entries]
    if any(player.strategy for player in players):
        with suppress(LimitError):
            load_kernels(budget, for_puzzles=len(game.roles) == 1)
            start = context.engine.prover.initial(budget.check_clock)
            context.engine.ground(start, budget)
            context.simulator(start, budget)


def load_kernels(budget: Budget, for_puzzles: bool) -> None:
    from htnggp.players.uct import Playouts, Uct
    from htnggp.search.native_pool import NativeGame
    from htnggp.worlds.circuit_simulator import CircuitSimulator

    if ground := engine_of(Game(_SMALLEST_GAME)).ground(frozenset(), budget):
        Uct(CircuitSimulator(ground, 0, budget), Playouts(), 0, 0, budget)
        if for_puzzles:
            NativeGame(ground, budget)
