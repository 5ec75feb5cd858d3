"""One role in one game, and the fastest simulator that is at hand for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from htnggp.budget import Budget
from htnggp.circuit.ground_game import GroundGame
from htnggp.logic.terms import Facts
from htnggp.worlds.game import Game, engine_of

if TYPE_CHECKING:
    from htnggp.worlds.simulator import Simulator


class RoleContext:
    """What a strategy knows of its place: the game, its role, and a simulator.

    With `may_ground`, the first call for a simulator grounds the game, within its budget. Otherwise
    the prover serves until someone else has grounded it.
    """

    def __init__(self, game: Game, role: int, seed: int, jobs: int, may_ground: bool) -> None:
        self.game, self.role, self.seed, self.jobs = game, role, seed, jobs
        self.engine = engine_of(game)
        self._may_ground = may_ground
        self._ground: GroundGame | None = None
        self._simulator: Simulator | None = None

    def simulator(self, facts: Facts, budget: Budget) -> Simulator:
        """The same one as last time, unless a better one can be had or that one cannot serve."""
        from htnggp.worlds.prover_simulator import simulator_of

        if self._may_ground:
            self._may_ground = False
            self.engine.ground(facts, budget)
        ground = self.engine.known_ground(facts)
        if self._simulator is None or self._simulator.is_full or ground is not self._ground:
            self._simulator = simulator_of(self.engine, ground, self.seed, budget)
            self._ground = ground
        return self._simulator
