"""Large levels that are easy piece by piece, solved with no library. The rules replay each plan.

python benchmarks/large_levels.py [--family sliding-tiles] [--size 10] [--seeds 3] [--disguise]
"""

import argparse
import time
from itertools import product
from statistics import median
from typing import NamedTuple

from families import ENCODINGS, FAMILIES

import htnggp
from htnggp.experiments.disguise import disguise

SIZES = {"sliding-tiles": (5, 7), "spanner": (30,), "logistics": (30,)}


class Win(NamedTuple):
    moves: int
    reference: int  # the moves of the family's own solver
    subtasks: int  # of the root
    seconds: float


def win(family: str, size: int, seed: int, encoding: int, options) -> Win | None:
    level = FAMILIES[family].level(size, seed, encoding)
    started = time.perf_counter()
    game = htnggp.Game(disguise(level.rules, seed) if options.disguise else level.rules)
    plan = htnggp.solve(game, time=options.time)
    seconds = time.perf_counter() - started
    if plan.status != "solved" or htnggp.verify(game, plan).score != 100:
        return None
    subtasks = sum(depth == 1 and node.step is None for node, depth in plan.tree.walk())
    return Win(len(plan.moves), len(level.reference), subtasks, seconds)


def row(family: str, size: int, encoding: int, options) -> str:
    found = (win(family, size, seed, encoding, options) for seed in range(options.seeds))
    wins = list(filter(None, found))
    cells = [family, size, encoding, f"{len(wins)} of {options.seeds}"]
    if wins:
        moves, reference, subtasks, seconds = zip(*wins, strict=True)
        cells += [f"{median(moves):.0f}", max(moves), f"{median(reference):.0f}"]
        cells += [f"{median(subtasks):.0f}", f"{median(seconds):.1f}", f"{max(seconds):.1f}"]
    return "| " + " | ".join(map(str, cells + ["-"] * 6 * (not wins))) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--family", choices=SIZES, help="only this one")
    parser.add_argument("--size", type=int, help="in place of the usual sizes")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--time", type=float, default=30, help="seconds for each level")
    parser.add_argument("--disguise", action="store_true", help="rename symbols, shuffle rules")
    options = parser.parse_args()
    print(
        "| Family | Size | Encoding | Solved | Median moves | Most | Reference | Subtasks"
        " | Median seconds | Most |"
    )
    print("| --- " * 10 + "|")
    for family in [options.family] if options.family else SIZES:
        for size, encoding in product([options.size] if options.size else SIZES[family], ENCODINGS):
            print(row(family, size, encoding, options), flush=True)


if __name__ == "__main__":
    main()
