"""UCT against a perfect player and against OpenSpiel's C++ MCTS; Q-learning against random play."""

import argparse
import random
from functools import cache
from statistics import mean

import pyspiel
from corpus import corpus

import htnggp

PARTS = ("perfect", "open-spiel", "q-learning")


def perfect_player(game, seed):
    """Minimax by the prover, which draws among equally good moves."""
    chance, first = random.Random(seed), game.roles[0]

    def outcomes(state, role):
        moves = {one: game.legal_moves(state, one) for one in game.roles}
        for move in moves[role]:
            joint = [move if one == role else moves[one][0] for one in game.roles]
            yield move, value(game.next_state(state, joint))

    @cache
    def value(state):
        if game.is_terminal(state):
            return game.score(state, first)
        # With one square left nobody has a choice, and either role may be asked.
        mover = max(game.roles, key=lambda role: len(game.legal_moves(state, role)))
        return (max if mover == first else min)(score for _, score in outcomes(state, mover))

    def perfect(state, role):
        if len(legal := game.legal_moves(state, role)) == 1:
            return legal[0]
        scores = dict(outcomes(state, role))
        best = (max if role == first else min)(scores.values())
        return chance.choice([move for move in scores if scores[move] == best])

    value(game.initial_state)
    return perfect


def open_spiel_player(game, seconds, exploration, seed):
    """With its solver on, and one playout for each leaf."""
    peer = pyspiel.load_game("connect_four(rows=6,columns=8)")
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    bot = pyspiel.MCTSBot(
        peer, evaluator, exploration, 10**9, 1000, True, seed, False, max_wall_clock_time=seconds
    )
    board, known = peer.new_initial_state(), set()

    def open_spiel(state, role):
        nonlocal board, known
        discs = {fact for fact in state if fact.startswith("(cell")}
        if not known <= discs:
            board, known = peer.new_initial_state(), set()
        for disc in discs - known:  # it is asked at every step, so there is at most one
            board.apply_action(int(disc.split()[1]) - 1)
        known = discs
        legal = game.legal_moves(state, role)
        return legal[0] if len(legal) == 1 else f"(drop {bot.step(board) + 1})"

    return open_spiel


def report(title, record):
    ours = record.results[0]
    thought = [mean(game.seconds[player] for game in record.games) for player in (0, 1)]
    faults = sum(len(game.faults) for game in record.games)
    print(
        f"{title}: {ours.wins} won, {ours.draws} drawn, {ours.losses} lost; mean score {ours.mean} "
        f"({ours.interval[0]} to {ours.interval[1]}); seconds of thought in a game: "
        f"{thought[0]:.2f} and {thought[1]:.2f}; {faults} late or illegal moves",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--time", type=float, default=0.1, help="seconds for a move")
    parser.add_argument("--games", type=int, default=100, help="of connect four")
    parser.add_argument("--exploration", type=float, default=2**0.5, help="OpenSpiel's uct_c")
    arguments = parser.parse_args()
    # OpenSpiel has no use for a start clock, so we get none to speak of.
    clocks = {"start_clock": 1e-3, "play_clock": arguments.time}
    small = htnggp.load(corpus() / "gdl" / "ticTacToe.kif")
    if "perfect" in arguments.only:
        players = ["uct", perfect_player(small, 0)]
        report("uct, perfect", htnggp.match(small, players, games=200, **clocks))
    if "open-spiel" in arguments.only:
        game = htnggp.load(corpus() / "gdl" / "connectFour.kif")
        players = ["uct", open_spiel_player(game, arguments.time, arguments.exploration, 0)]
        report("uct, OpenSpiel", htnggp.match(game, players, games=arguments.games, **clocks))
    if "q-learning" in arguments.only:
        report("q-learning, random", htnggp.match(small, ["q-learning", "random"], games=2000))


if __name__ == "__main__":
    main()
