"""The heuristic player against UCT, beside the table of Świechowski and Mańdziuk (2012)."""

import argparse
from concurrent.futures import ProcessPoolExecutor

from corpus import corpus

import htnggp

CLOCKS = ((16, 2), (32, 4), (64, 8))  # in units of T
# T in seconds, the games to play at each clock, and the paper's percentages of wins and losses.
GAMES = {
    "speedChess": (0.080, 4, ((14, 0), (35, 10), (45, 9))),
    "checkers": (0.025, 10, ((64, 22), (66, 20), (84, 10))),
    "reversi": (0.008, 20, ((50, 25), (29, 49), (38, 49))),
    "breakthrough": (0.004, 20, ((50, 50), (50, 50), (48, 52))),
    "pacman2p": (0.004, 20, ((78, 22), (75, 25), (55, 45))),
    "sheepAndWolf": (0.004, 20, ((89, 11), (76, 24), (70, 30))),
    "wallmaze": (0.004, 20, ((3, 0), (6, 0), (29, 25))),
    "connectFour": (0.004, 20, ((48, 40), (45, 44), (45, 46))),
    "bomberman2p": (0.004, 20, ((6, 94), (11, 86), (21, 70))),
    "ticTacToe": (0.004, 20, ((55, 25), (30, 33), (44, 46))),
}


def row(name, player):
    unit, games, paper = GAMES[name]
    game, cells, faults = htnggp.load(corpus() / "gdl" / f"{name}.kif"), [], 0
    for (start, play), (won, lost) in zip(CLOCKS, paper, strict=True):
        clocks = {"start_clock": start * unit, "play_clock": play * unit}
        record = htnggp.match(game, [player, "uct"], games=games, **clocks)
        ours, faults = record.results[0], faults + sum(len(one.faults) for one in record.games)
        cells += [f"{100 * ours.wins // games}-{100 * ours.losses // games}", f"{won}-{lost}"]
    return f"| {name} | {unit * 1000:g} | {games} | {' | '.join(cells)} | {faults} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(GAMES))
    parser.add_argument("--player", default="heuristic")
    parser.add_argument("--processes", type=int, default=1)
    arguments = parser.parse_args()
    heads = " | ".join(f"{start}T, {play}T | Paper" for start, play in CLOCKS)
    print(f"| Game | T, ms | Games | {heads} | Late |\n" + "| --- " * 10 + "|")
    with ProcessPoolExecutor(arguments.processes) as pool:
        for line in pool.map(row, arguments.names, [arguments.player] * len(arguments.names)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
