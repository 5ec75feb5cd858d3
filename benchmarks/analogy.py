"""What another game's methods save on large levels, against the same `solve` with no library.

    renamed     each family and encoding, with every symbol renamed and the rules shuffled
    pairs       other encodings and cousins; the target is renamed too
    irrelevant  what a library costs whose methods cannot serve the target

Each case runs in a process of its own. Seconds are those of the whole call: reading the rules, the
experiments, the mapping, planning, and replaying the plan. Learning the source is left out. A run
that does not win counts with the seconds that it took.
"""

import argparse
import gc
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from math import inf
from statistics import median
from time import perf_counter
from typing import NamedTuple

from families import ENCODINGS, LEARNED
from generalisation import FIRST_TEST_SEED, TRAINING_SIZES, shown

import htnggp
from htnggp.experiments.disguise import disguise

os.environ["HTNGGP_CACHE"] = "off"  # every run pays for its own grounding

WITH_ROUTES = ("gripper", "ferry", "lift", "logistics", "spanner", "visit-all", "keys")
WITHOUT_ROUTES = ("hanoi", "blocks")
# A case is SOURCE:TARGET. Each is FAMILY/ENCODING, and `+` joins the sources of one library.
CASES = {
    "renamed": [f"{n}/{e}:{n}/{e}" for n in WITHOUT_ROUTES + WITH_ROUTES for e in ENCODINGS],
    "pairs": [
        *(f"{name}/{one}:{name}/{1 - one}" for name in WITH_ROUTES for one in ENCODINGS),
        "gripper/0:ferry/0",
        "ferry/1:gripper/1",
        "ferry/0:lift/1",
        "logistics/0:ferry/1",
        "spanner/0:keys/1",
    ],
    "irrelevant": [
        *(f"hanoi/0+blocks/0+visit-all/0:{name}/1" for name in WITH_ROUTES if name != "visit-all"),
        "hanoi/0+blocks/0+gripper/0:visit-all/1",
        "hanoi/0+gripper/0+keys/0:blocks/1",
        "gripper/0+keys/0+visit-all/0:sliding-tiles/0",
    ],
}
TARGET_SHARE = {"renamed": 0.2, "pairs": 0.2, "irrelevant": 1.1}  # of the seconds with no library


class Run(NamedTuple):
    """Unless it was won, its `moves` are infinite."""

    moves: float
    seconds: float
    is_transferred: bool


def library_of(sources: str, options: argparse.Namespace) -> htnggp.Library:
    library = htnggp.Library()
    for source in sources.split("+"):
        name, encoding = source.split("/")
        family = LEARNED[name]
        around = (max(family.small - 1, family.smallest), family.small, family.small + 1)
        sizes = sorted(islice(cycle(TRAINING_SIZES.get(name, around)), options.levels))
        levels = (family.level(size, seed, int(encoding)) for seed, size in enumerate(sizes))
        games = [htnggp.Game(level.rules, f"{name}-{encoding}") for level in levels]
        htnggp.learn(games, library, time=options.learning_time)
    return library


def run(rules: str, library: htnggp.Library | None, seconds: float) -> Run:
    gc.collect()
    start = perf_counter()
    plan = htnggp.solve(htnggp.Game(rules), library=library, time=seconds)
    moves = len(plan.moves) if plan.status == "solved" else inf
    return Run(moves, perf_counter() - start, bool(plan.analogies))


def measure(options: argparse.Namespace, case: str) -> tuple[list[Run], list[Run]]:
    """The runs with the library, and those without. The two take turns to go first."""
    sources, target = case.split(":")
    name, encoding = target.split("/")
    family, library = LEARNED[name], library_of(sources, options)
    helped, alone = list[Run](), list[Run]()
    arms = [(helped, library), (alone, None)]
    for _, own in arms:  # so that neither pays for the imports
        run(disguise(family.level(family.small, 0, int(encoding)).rules), own, options.time)
    for seed in range(FIRST_TEST_SEED, FIRST_TEST_SEED + options.seeds):
        rules = family.level(getattr(family, options.size), seed, int(encoding)).rules
        for runs, own in arms:
            runs.append(run(disguise(rules, seed), own, options.time))
        arms.reverse()
    return helped, alone


def cells(runs: list[Run]) -> list[str]:
    won = sum(one.moves < inf for one in runs)
    moves, seconds = median(one.moves for one in runs), median(one.seconds for one in runs)
    return [f"{won} of {len(runs)}", shown(moves, 0), shown(seconds)]


def table(mode: str, options: argparse.Namespace) -> Iterator[str]:
    cases = options.cases or [
        case
        for case in CASES[mode]
        if not options.names or case.split(":")[1].split("/")[0] in options.names
    ]
    headings = ["Source", "Target", "By transfer", "Won", "Moves", "Seconds"]
    headings += ["Won alone", "Moves alone", "Seconds alone", "Share of the seconds"]
    yield f"## {mode}\n\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}"
    shares = []
    with ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool:
        results = pool.map(partial(measure, options), cases)
        for case, (helped, alone) in zip(cases, results, strict=True):
            pairs = zip(helped, alone, strict=True)
            shares.append(median(one.seconds / other.seconds for one, other in pairs))
            transferred = str(sum(one.is_transferred for one in helped))
            row = [*case.split(":"), transferred, *cells(helped), *cells(alone), shown(shares[-1])]
            yield f"| {' | '.join(row)} |"
    if shares:
        figures = f"{median(shares):.2f}, and the worst {max(shares):.2f}"
        yield f"\nThe median share is {figures}. The target is {TARGET_SHARE[mode]} or less.\n"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="the targets' families; all by default")
    parser.add_argument("--modes", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--cases", nargs="+", help="your own, such as gripper/0+keys/1:ferry/1")
    parser.add_argument("--size", choices=("small", "medium", "large"), default="large")
    parser.add_argument("--levels", type=int, default=10, help="to learn each source on")
    parser.add_argument("--seeds", type=int, default=3, help="levels to test on")
    parser.add_argument("--time", type=float, default=60, help="seconds for each test")
    parser.add_argument("--learning-time", type=float, default=300, help="seconds for each source")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.names) - set(LEARNED):
        parser.error(f"no such family: {', '.join(sorted(unknown))}")
    for mode in ["pairs"] if options.cases else options.modes:
        for line in table(mode, options):
            print(line, flush=True)


if __name__ == "__main__":
    main()
