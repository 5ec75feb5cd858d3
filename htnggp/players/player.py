"""`Player`: a strategy in one role, as callers see it."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import IllegalMoveError, InputError, LimitError
from htnggp.logic.terms import Facts, Term, format_term
from htnggp.players.role_context import RoleContext
from htnggp.players.strategies import BASELINES, check_name, strategy_for
from htnggp.worlds.game import Game, engine_of

if TYPE_CHECKING:
    from htnggp.players.q_table import QTable

_SECONDS_TO_PREPARE, _SECONDS_TO_ACT = 5.0, 1.0


class RolePlayer:
    """Plays one role by a named strategy. It has a legal move even when its budget runs out."""

    def __init__(self, context: RoleContext, name: str, table: QTable | None = None) -> None:
        check_name(name, context.game)
        self.context = context
        self._chance = None if name == "first-legal" else random.Random(context.seed)
        self.strategy = None if name in BASELINES else strategy_for(name, context, table)

    def prepare(self, facts: Facts, budget: Budget) -> None:
        with suppress(LimitError):
            prover = self.context.engine.prover
            if self.strategy and not prover.is_terminal(facts, budget.check_clock):
                self.strategy.prepare(facts, budget)

    def choose(self, facts: Facts, legal: list[Term], budget: Budget) -> Term:
        move = None
        if self.strategy and len(legal) > 1:
            with suppress(LimitError):
                move = self.strategy.choose(facts, budget)
        if move is not None and move in legal:
            return move
        return self._chance.choice(legal) if self._chance else legal[0]

    def finish(self, facts: Facts) -> None:
        if self.strategy:
            self.strategy.finish(facts)


class Player:
    """Plays one role of a game with any number of roles. Make a new one for each game played.

    `role` is the first role if left out. `table` is for `q-learning`, which adds to it.
    """

    def __init__(
        self,
        game: Game,
        role: str | None = None,
        strategy: str = "default",
        *,
        table: QTable | None = None,
        memory: int | None = None,
        seed: int = 0,
        jobs: int = 1,
        cancel: Signal | None = None,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> None:
        self._engine = engine_of(game)
        self._role = self._engine.role(role)
        check_seed_and_jobs(seed, jobs)
        if table is not None and strategy != "q-learning":
            raise InputError(f"a table is for `q-learning`, not for {strategy!r}")
        self._limits = memory, cancel, on_progress
        Budget(None, None, *self._limits)  # bad limits are refused now, and not at the first move
        number = self._engine.rulebook.roles.index(self._role)
        context = RoleContext(game, number, seed, jobs, may_ground=True)
        self._player = RolePlayer(context, strategy, table)

    def _budget(self, time: float | None, states: int | None, usual: float) -> Budget:
        return Budget(usual if time is None and states is None else time, states, *self._limits)

    def prepare(self, time: float | None = None, states: int | None = None) -> None:
        """Study the game from its initial state, for at most 5 s unless a limit is given."""
        budget = self._budget(time, states, _SECONDS_TO_PREPARE)
        self._player.prepare(self._engine.prover.initial(), budget)

    def act(
        self, state: Iterable[str], time: float | None = None, states: int | None = None
    ) -> str:
        """A legal move, after at most 1 s of thought unless a limit is given."""
        budget = self._budget(time, states, _SECONDS_TO_ACT)
        prover, facts = self._engine.prover, self._engine.facts(state)
        if prover.is_terminal(facts):
            raise IllegalMoveError("the game is over, so there is no move to make")
        if not (legal := prover.legal(facts, self._role)):
            raise IllegalMoveError(f"{format_term(self._role)} has no legal move")
        return format_term(self._player.choose(facts, legal, budget))

    def finish(self, state: Iterable[str]) -> None:
        """Show the player how the game ended. Q-learning learns from it."""
        self._player.finish(self._engine.facts(state))
