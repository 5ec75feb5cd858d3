"""Random playouts on one thread and on two, beside OpenSpiel's hand-written C++ games."""

import argparse
import random
import time
from statistics import mean

import pyspiel
from corpus import corpus

import htnggp
from htnggp.budget import Budget
from htnggp.worlds.game import engine_of
from htnggp.worlds.playouts import simulate

GAMES = {
    "connectFour": "connect_four(rows=6,columns=8)",
    "ticTacToe": "tic_tac_toe",
    "breakthrough": "breakthrough",
    "reversi": "othello",
    "checkers": "checkers",
    "speedChess": "chess",
}
STATES_PER_CALL = 50_000
STATES_FOR_LENGTH = 200_000


def open_spiel(name: str, seconds: float) -> tuple[float, float]:
    """States a second, and the mean length. The C++ playouts give no length: Python finds it."""
    game, chance = pyspiel.load_game(name), random.Random(0)
    lengths, states = [], 0
    while states < STATES_FOR_LENGTH:
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(chance.choice(state.legal_actions()))
        lengths.append(len(state.history()))
        states += lengths[-1]
    per_call = int(STATES_PER_CALL / mean(lengths))
    # Python reaches the evaluator only through a search: one simulation evaluates just the root.
    evaluator = pyspiel.RandomRolloutEvaluator(per_call, 0)
    bot = pyspiel.MCTSBot(game, evaluator, 2.0, 1, 100, False, 0, False)
    start = game.new_initial_state()
    playouts, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        root = bot.mcts_search(start)
        assert root.explore_count == 1 and not root.children
        playouts += per_call
    return playouts * mean(lengths) / elapsed, mean(lengths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=float, default=5)
    seconds = parser.parse_args().time
    print("| Game | htnggp, M states/s | OpenSpiel | Ratio | Two jobs | Mean lengths |")
    print("| --- " * 6 + "|")
    for name, peer in GAMES.items():
        engine = engine_of(htnggp.load(corpus() / "gdl" / f"{name}.kif"))
        ours = simulate(engine, Budget(time=seconds))
        both = simulate(engine, Budget(time=seconds), jobs=2)
        speed, length = open_spiel(peer, seconds)
        print(
            f"| {name} | {ours.states_per_second / 1e6:.1f} | {speed / 1e6:.2f} | "
            f"{ours.states_per_second / speed:.1f} | "
            f"{both.states_per_second / ours.states_per_second:.2f} | "
            f"{ours.mean_length:.1f}, {length:.1f} |"
        )


if __name__ == "__main__":
    main()
