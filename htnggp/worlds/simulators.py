"""The choice of simulator. The kernels are loaded only for a game that grounds."""

from __future__ import annotations

from htnggp.budget import Budget
from htnggp.circuit.ground_game import GroundGame
from htnggp.worlds.engine import Engine
from htnggp.worlds.prover_simulator import ProverSimulator
from htnggp.worlds.simulator import Simulator


def simulator_of(engine: Engine, game: GroundGame | None, seed: int, budget: Budget) -> Simulator:
    if game is None:
        return ProverSimulator(engine.prover, seed)
    from htnggp.worlds.circuit_simulator import CircuitSimulator

    return CircuitSimulator(game, seed, budget)
