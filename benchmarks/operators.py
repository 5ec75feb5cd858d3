"""How well learned operators predict playouts that the learner never saw.

Each puzzle gets at most 5,000 experiments and 10 s. Then its operators alone must give the legal
moves and the whole next state for 1,000 transitions of fresh random playouts.
"""

import argparse
import time
from collections.abc import Sequence

from corpus import corpus
from helpers.predictions import accuracy, held_out
from helpers.tables import table

import htnggp
from htnggp.budget import Budget, never
from htnggp.learning.operators.learner import Learner, learn_operators
from htnggp.worlds.game import engine_of
from htnggp.worlds.game_world import GameWorld

CURVE_POINTS = [0, 1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200]


def over_the_corpus(names: Sequence[str], seconds: float) -> None:
    folder, exact = corpus() / "gdl", 0
    names = names or [row["puzzle"] for row in table(folder / "puzzles.tsv")]
    print(
        "| Puzzle | Accuracy | Experiments | Seconds | Effects never seen | Notes |\n"
        + "| --- " * 6
        + "|"
    )
    for name in names:
        engine, started = engine_of(htnggp.load(folder / f"{name}.kif")), time.perf_counter()
        operators, learner = learn_operators(engine, budget := Budget(time=seconds))
        elapsed = time.perf_counter() - started
        share = accuracy(engine, operators, held_out(engine))
        exact += share == 1 and elapsed <= 10
        cells = (
            name,
            f"{share:.1%}",
            budget.spent["experiments"],
            f"{elapsed:.1f}",
            learner.unseen_effects(),
            "; ".join(learner.notes),
        )
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print(f"exact within the limits: {exact} of {len(names)}")


def plot_curves(path: str, seeds: int = 10) -> None:
    from matplotlib import pyplot

    names = ["sokoban", "3-puzzle", "blocks-world", "hanoi", "maze"]
    figure, plots = pyplot.subplots(
        1, len(names), figsize=(11, 2.6), sharey=True, layout="constrained"
    )
    for name, plot in zip(names, plots, strict=True):
        engine = engine_of(htnggp.load(name))
        transitions = held_out(engine, 300)
        for label, style in (("agenda", "-"), ("random", "--")):
            means = [0.0] * len(CURVE_POINTS)
            for seed in range(seeds):
                learner = Learner(
                    engine, GameWorld(engine, Budget.unlimited()), never, seed, label == "random"
                )
                for index, experiments in enumerate(CURVE_POINTS):
                    learner.experiment(experiments)
                    means[index] += accuracy(engine, learner.operators(), transitions) / seeds
            plot.plot(CURVE_POINTS, means, style, label=label)
            print(name, label, " ".join(f"{mean:.2f}" for mean in means))
        plot.set(title=name, xscale="symlog", xlabel="experiments", xlim=(0, CURVE_POINTS[-1]))
    plots[0].set(ylabel="transitions predicted exactly")
    plots[0].legend()
    figure.savefig(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="puzzles to run; all by default")
    parser.add_argument("--time", type=float, default=10)
    parser.add_argument("--plot", metavar="FILE", help="plot accuracy against experiments instead")
    arguments = parser.parse_args()
    if arguments.plot:
        plot_curves(arguments.plot)
    else:
        over_the_corpus(arguments.names, arguments.time)
