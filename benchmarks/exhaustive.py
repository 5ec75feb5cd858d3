"""Meet every state of a large game, beside OpenSpiel's playouts of connect four. For Linux."""

import argparse
import time
from pathlib import Path

from corpus import corpus
from playouts import GAMES, open_spiel

import htnggp
from htnggp.budget import Budget
from htnggp.search.best_first import best_first
from htnggp.search.space import CircuitSpace, SearchProblem
from htnggp.worlds.game import engine_of

NO_SUCH_SCORE = 101


def peak_bytes() -> int:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


class NativeSpace(CircuitSpace):
    """It keeps its last pool, so that the states can be counted."""

    is_fast = True

    def pool(self, problem):
        self.last_pool = super().pool(problem)
        return self.last_pool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="peg")
    parser.add_argument("--memory", type=int, default=18_000, help="in MB")
    arguments = parser.parse_args()
    engine = engine_of(htnggp.load(corpus() / "gdl" / f"{arguments.name}.kif"))
    budget = Budget(time=3600, memory=arguments.memory)
    game = engine.ground(engine.prover.initial(), budget)
    space = NativeSpace(game, budget, NO_SUCH_SCORE, 0)
    problem = SearchProblem(game.encode(engine.prover.initial()))
    space.pool(problem)  # loads the kernels
    before, started = peak_bytes(), time.perf_counter()
    for _ in best_first(space, problem):
        pass
    seconds, states = time.perf_counter() - started, len(space.last_pool)
    packed, taken = 8 * (len(game.facts) // 64 + 1), (peak_bytes() - before) / states
    peer, _ = open_spiel(GAMES["connectFour"], 5)
    print(f"{states:,} states kept of {budget.states:,} generated, in {seconds:.1f} s")
    print(f"OpenSpiel: {peer / 1e6:.2f} M states/s")
    for kind, count in (("generated", budget.states), ("kept", states)):
        print(f"{kind}: {count / seconds / 1e6:.1f} M/s, {count / seconds / peer:.1f} times that")
    print(f"{taken - packed:.1f} bytes a state at the peak, beyond the {packed} of a packed state")


if __name__ == "__main__":
    main()
