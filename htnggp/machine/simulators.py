"""The choice of simulator. The kernels are loaded only for a game that grounds."""

from __future__ import annotations

from htnggp.budget import Budget
from htnggp.machine.engine import Engine
from htnggp.machine.ground_game import GroundGame
from htnggp.machine.prover_simulator import ProverSimulator
from htnggp.machine.simulator import Simulator


def simulator_of(engine: Engine, game: GroundGame | None, seed: int, budget: Budget) -> Simulator:
    if game is None:
        return ProverSimulator(engine.prover, seed)
    from htnggp.machine.circuit_simulator import CircuitSimulator

    return CircuitSimulator(game, seed, budget)
