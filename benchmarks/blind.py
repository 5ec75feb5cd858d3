"""How hard the transfer experiment's games are, in states that breadth-first search meets.

Step counters are left out of the comparison, which only makes a game look easier.
"""

import argparse

import htnggp
from htnggp.analysis.dynamics import step_counters
from htnggp.budget import Budget
from htnggp.circuit.ground_game import set_bits
from htnggp.circuit.tape import transpose
from htnggp.experiments.scenarios import SCENARIOS, rules_of
from htnggp.worlds.game import engine_of


def blind_states(game: htnggp.Game, most: int) -> int:
    """Up to the first win, or just past `most`."""
    engine = engine_of(game)
    ground = engine.ground(engine.prover.initial(), Budget.unlimited())
    start = ground.encode(engine.prover.initial())
    timeless = ~sum(1 << fact for one in step_counters(ground, start) for fact in one.facts)
    layer, seen = [start], {start & timeless}
    while layer:
        states, layer = layer, []
        for first in range(0, len(states), 4096):
            batch = states[first : first + 4096]
            outputs = ground.view_tape.run(ground.slices(batch), len(batch))
            over, won = outputs[len(ground.moves) :][:2]
            if over & won or len(seen) > most:
                return len(seen)
            legal = transpose([lanes & ~over for lanes in outputs[: len(ground.moves)]], len(batch))
            tries = [(s, m) for s, own in zip(batch, legal, strict=True) for m in set_bits(own)]
            for state in ground.successors([s for s, _ in tries], [(m,) for _, m in tries]):
                if state & timeless not in seen:
                    seen.add(state & timeless)
                    layer.append(state)
    raise AssertionError("the level cannot be won")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--most", type=int, default=100_000)
    arguments = parser.parse_args()
    for name in dict.fromkeys(scenario.target for scenario in SCENARIOS):
        game = htnggp.Game(rules_of(name, arguments.seed))
        print(f"{name}: {blind_states(game, arguments.most):,}", flush=True)
