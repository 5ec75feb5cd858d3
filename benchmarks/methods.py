"""Do learned methods generalise? Learn on small random levels, and win large ones with no search.

python benchmarks/methods.py [--only TEXT] [--train N] [--test N] [--disguise] [--save FOLDER]
"""

import argparse
import random
import statistics
from collections.abc import Callable
from functools import partial
from itertools import permutations
from pathlib import Path
from time import perf_counter

from helpers.method_games import BLOCKS, FETCH, GOALS, blocks_world, fetch_and_deliver, hanoi

import htnggp
from htnggp.experiments.disguise import disguise

# From a seed, and whether it is for the test: a rule sheet, and its blocks, parcels or discs.
Family = Callable[[int, bool], tuple[str, int]]


def _blocks(style: str, goal: str, seed: int, is_large: bool) -> tuple[str, int]:
    size = random.Random(seed).randint(*((10, 20) if is_large else (3, 6)))
    return blocks_world(size, seed, style, goal), size


def _fetch(style: str, seed: int, is_large: bool) -> tuple[str, int]:
    parcels = random.Random(seed).randint(1, 5 if is_large else 2)
    return fetch_and_deliver(15 if is_large else 5, parcels, seed, style), parcels


def _hanoi(seed: int, is_large: bool) -> tuple[str, int]:
    discs, pegs = 8 if is_large else 4, list(permutations(("left", "middle", "right"), 2))
    return hanoi(discs, *pegs[seed % len(pegs)]), discs


FAMILIES: dict[str, Family] = {
    **{f"blocks-{s}-{goal}": partial(_blocks, s, goal) for s in BLOCKS for goal in GOALS},
    **{f"fetch-{style}": partial(_fetch, style) for style in FETCH},
    "hanoi": _hanoi,
}


def measure(name: str, family: Family, options: argparse.Namespace) -> str:
    names: dict[str, str] = {}

    def game(seed: int, is_large: bool) -> tuple[htnggp.Game, int]:
        text, size = family(seed + options.seed, is_large)
        return htnggp.Game(disguise(text, seed, names) if options.disguise else text, name), size

    train, test = (min(n, 6) if family is _hanoi else n for n in (options.train, options.test))
    library, started = htnggp.Library(), perf_counter()
    htnggp.learn([game(seed, False)[0] for seed in range(train)], library, states=200_000 * train)
    seconds = perf_counter() - started
    if options.save:
        (path := Path(options.save, f"{name}.json")).unlink(missing_ok=True)
        library.save(path)
    won = []
    for level, size in (game(seed, True) for seed in range(1000, 1000 + test)):
        plan = htnggp.solve(level, library=library, search=False)
        if plan.status == "solved":
            moves = htnggp.verify(level, plan).moves
            won.append((moves / size, plan.stats.states / moves, plan.stats.seconds))
    columns = [f"{statistics.mean(one):6.2f} {max(one):6.2f}" for one in zip(*won, strict=True)]
    return f"{name:28} {seconds:7.1f} {len(won):3}/{test:<3} {'   '.join(columns)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="families with these in their names"
    )
    parser.add_argument("--train", type=int, default=30)
    parser.add_argument("--test", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--disguise", action="store_true", help="rename symbols and shuffle rules")
    parser.add_argument("--save", metavar="FOLDER", help="keep each library there")
    options = parser.parse_args()
    print("Pairs are the mean and the most over levels won. An item is a block, parcel or disc.")
    print(f"{'':28} learn s     won    moves/item     states/move         seconds")
    for name, family in FAMILIES.items():
        if any(text in name for text in options.only):
            print(measure(name, family, options), flush=True)


if __name__ == "__main__":
    main()
