"""The states that each proved puzzle takes with guidance on and off, experiments included."""

import argparse

from corpus import corpus
from helpers.tables import table

import htnggp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="puzzles to run; all the proved ones by default")
    parser.add_argument("--time", type=float, default=10)
    arguments = parser.parse_args()
    folder = corpus() / "gdl"
    halved, lost = [], []
    print("| Puzzle | Guidance off | Guidance on | Experiments |\n" + "| --- " * 4 + "|")
    for row in table(folder / "puzzles.tsv"):
        name = row["puzzle"]
        if row["best_possible"] != "proved" or (arguments.names and name not in arguments.names):
            continue
        game = htnggp.load(folder / f"{name}.kif")
        off, on = (
            htnggp.solve(game, time=arguments.time, guidance=flag, shorten=False)
            for flag in (False, True)
        )
        was, now = (str(plan.score) == row["best_known"] for plan in (off, on))
        if now and 0 < 2 * on.stats.states <= off.stats.states:
            halved.append(name)
        if was and not now:
            lost.append(name)
        cells = [
            f"{plan.stats.states:,}{'' if won else ', unsolved'}"
            for plan, won in ((off, was), (on, now))
        ]
        print(f"| {name} | {' | '.join(cells)} | {on.stats.experiments} |", flush=True)
    print(f"half the states or fewer on {len(halved)}: {', '.join(halved)}")
    print(f"lost: {', '.join(lost) or 'none'}")


if __name__ == "__main__":
    main()
