"""Does relearning pay? One repair should teach doors, and a fault should cost less the second time.

python benchmarks/relearning.py [--seeds N] [--only doors|faults]
"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from statistics import median

from families import ENCODINGS, FAMILIES
from helpers.disturbances import Episode, doors_that_slam, meddled_with, repairs_in
from helpers.mazes import STYLES, Maze
from helpers.method_games import blocks_world, fetch_and_deliver

import htnggp
from htnggp.experiments.disguise import disguise

Sheets = Callable[[int, int, bool], str]  # from a side, a seed, and whether there are doors

UNSEEN_SIDES = (6, 8, 10, 12, 14)
STATES = 100_000
DOORS_AND_KEYS = re.compile(r"(?m)^\((between door|init \((shut|lying|gate|key) ).*$")


def _maze(style: str, side: int, seed: int, has_doors: bool) -> str:
    loops = side * (seed % 2) if side in UNSEEN_SIDES else 0
    return Maze(side, seed, (side // 2 - 1) * has_doors, loops).sheet(style)


def _family(encoding: int, side: int, seed: int, has_doors: bool) -> str:
    rules = FAMILIES["keys"].level(side, seed, encoding).rules
    return rules if has_doors else DOORS_AND_KEYS.sub("", rules)


def doors(sheets: Sheets, seed: int) -> tuple[int, int, list[float]]:
    """Unseen mazes won by methods before one repair, and after; and their moves over `solve`'s."""
    names: dict[str, str] = {}

    def game(*level) -> htnggp.Game:
        return htnggp.Game(disguise(sheets(*level), len(names) + seed, names))

    def by_methods(games: list[htnggp.Game]) -> list[htnggp.Plan]:
        return [htnggp.solve(one, library=library, search=False, states=STATES) for one in games]

    library = htnggp.Library()
    htnggp.learn([game(4, 2 * seed + n, False) for n in range(2)], library, states=STATES)
    unseen = [game(side, 100 + seed + side // 2, True) for side in UNSEEN_SIDES]
    before = by_methods(unseen)
    [old] = by_methods([game(5, 50 + seed, False)])
    htnggp.repair(game(5, 50 + seed, True), old, library=library, learn=True, states=STATES)
    lengths = [
        len(plan.moves) / len(htnggp.solve(one, states=STATES).moves)
        for one, plan in zip(unseen, by_methods(unseen), strict=True)
        if plan.status == "solved"
    ]
    return sum(plan.status == "solved" for plan in before), len(lengths), lengths


EPISODES: dict[str, Callable[[int], Episode]] = {
    "6 blocks, meddled with": lambda seed: meddled_with(blocks_world(6, seed), seed),
    "12 blocks, meddled with": lambda seed: meddled_with(blocks_world(12, seed), seed),
    "3 parcels, meddled with": lambda seed: meddled_with(fetch_and_deliver(7, 3, seed), seed),
    "A door locks, in 6 by 6 rooms": lambda seed: doors_that_slam(Maze(6, seed), "rooms"),
    "A door locks, in a 12 by 12 grid": lambda seed: doors_that_slam(Maze(12, seed), "grid"),
}


def faults(episode: Episode) -> list[float]:
    """The states of each repair, the moves of the second, and the seconds of each."""
    repairs = repairs_in(episode)
    stats = [plan.stats for plan in repairs]
    moves = len(repairs.second.moves)
    return [*(one.states for one in stats), moves, *(one.seconds for one in stats)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", choices=("doors", "faults"))
    options = parser.parse_args()
    seeds = range(options.seeds)
    if options.only != "faults":
        print("| Encoding | Unseen | Won before | Won after one repair | Moves, over `solve`'s |")
        print("| --- " * 5 + "|")
        encodings = {style: partial(_maze, style) for style in STYLES}
        encodings |= {f"keys family {one}": partial(_family, one) for one in ENCODINGS}
        for name, sheets in encodings.items():
            before, after, lengths = zip(*(doors(sheets, seed) for seed in seeds), strict=True)
            ratio = median([one for own in lengths for one in own] or [0])
            unseen = len(seeds) * len(UNSEEN_SIDES)
            print(f"| {name} | {unseen} | {sum(before)} | {sum(after)} | {ratio:.2f} |", flush=True)
    if options.only != "doors":
        print("\nMedians for an agent that meets a fault twice. The first includes learning.")
        print("The control mends the second with no library, and learns nothing.\n")
        columns = "first | second | control"
        print(f"| Fault | States: {columns} | Moves left | Seconds: {columns} |")
        print("| --- " * 8 + "|")
        for name, episode in EPISODES.items():
            runs = zip(*(faults(episode(seed)) for seed in seeds), strict=True)
            print(f"| {name} | {' | '.join(f'{median(one):g}' for one in runs)} |", flush=True)


if __name__ == "__main__":
    main()
