"""Whether methods that were learned on ten small levels win large ones with no search.

    large    wins, moves over the reference's, and seconds, on large levels
    lengths  the median plan on medium levels, with the library and without
    scaling  the seconds for some objects, and for ten times as many

Each family and encoding learns its own library, in a process of its own. Seconds include reading
the rules and replaying the plan.
"""

import argparse
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice, product
from math import inf, sqrt
from statistics import median
from time import perf_counter
from typing import NamedTuple

from families import ENCODINGS, LEARNED

import htnggp
from htnggp.experiments.disguise import disguise

os.environ["HTNGGP_CACHE"] = "off"  # every run pays for its own grounding

TRAINING_SIZES = {"hanoi": (3, 4, 5), "sliding-tiles": (3, 4)}
FIRST_TEST_SEED = 100  # training levels have the seeds below it
NEAR_ENOUGH = 1.3  # times the reference's moves
MOST_GROWTH = 15  # times the seconds, for a plan ten times as long


class Run(NamedTuple):
    """Unless it was won, its `moves` are infinite."""

    moves: float
    reference: int
    seconds: float


class Course:
    """One family in one encoding, with the library that its small levels taught."""

    def __init__(self, name: str, encoding: int, options: argparse.Namespace) -> None:
        self.name, self.family = name, LEARNED[name]
        self.options, self._encoding = options, encoding
        self._names: dict[str, str] = {}  # one disguise for all levels
        self._library = htnggp.Library()
        sizes = sorted(islice(cycle(self._training_sizes()), options.levels))
        games = [htnggp.Game(self._level(size, seed)[0]) for seed, size in enumerate(sizes)]
        start = perf_counter()
        htnggp.learn(games, self._library, time=options.learning_time)
        self.learning_seconds = perf_counter() - start

    def _training_sizes(self) -> tuple[int, ...]:
        small = self.family.small
        around = (max(small - 1, self.family.smallest), small, small + 1)
        return TRAINING_SIZES.get(self.name, around)

    def _level(self, size: int, seed: int) -> tuple[str, int]:
        """Its rules, and the length of its reference."""
        level = self.family.level(size, seed, self._encoding)
        rules = level.rules
        if self.options.disguise:
            rules = disguise(rules, size * 10_000 + seed, self._names)
        return rules, len(level.reference)

    def runs(self, size: int, *, search: bool = False, has_library: bool = True) -> list[Run]:
        library, found = self._library if has_library else None, []
        for seed in range(FIRST_TEST_SEED, FIRST_TEST_SEED + self.options.seeds):
            rules, reference = self._level(size, seed)
            start = perf_counter()
            game = htnggp.Game(rules)
            plan = htnggp.solve(game, library=library, search=search, time=self.options.time)
            moves = len(plan.moves) if plan.status == "solved" else inf
            found.append(Run(moves, reference, perf_counter() - start))
        return found


def won(runs: list[Run]) -> str:
    return f"{sum(run.moves < inf for run in runs)} of {len(runs)}"


def ratio(runs: list[Run]) -> float:
    return median(run.moves / run.reference for run in runs)


def seconds(runs: list[Run]) -> float:
    return median(run.seconds for run in runs)


def shown(number: float, places: int = 2) -> str:
    return f"{number:,.{places}f}" if number < inf else "-"


def large(course: Course) -> tuple[list[object], bool]:
    size = course.options.size or course.family.large
    runs = course.runs(size)
    worst = max(run.moves / run.reference for run in runs)
    cells = [size, won(runs), shown(ratio(runs)), shown(worst), shown(seconds(runs), 1)]
    return cells, worst < inf and ratio(runs) <= NEAR_ENOUGH


def lengths(course: Course) -> tuple[list[object], bool]:
    size = course.options.size or course.family.medium
    helped = course.runs(size, search=True)
    alone = course.runs(size, search=True, has_library=False)
    cells = [size, won(helped), shown(ratio(helped)), won(alone), shown(ratio(alone))]
    return cells, ratio(helped) <= ratio(alone) and ratio(helped) < inf


def tenfold(course: Course) -> tuple[int, int]:
    """A size, and one with ten times the objects. Hanoi's has eight times the moves instead."""
    given, family = course.options.size, course.family
    if course.name == "hanoi":
        size = given or family.large - 3
        return size, size + 3
    size = given or family.large
    return size, round(size * (sqrt(10) if family.unit == "cells a side" else 10))


def scaling(course: Course) -> tuple[list[object], bool]:
    sizes = tenfold(course)
    both = [course.runs(size) for size in sizes]
    moves = [median(run.moves for run in runs) for runs in both]
    times = list(map(seconds, both))
    growth = 10 * (times[1] / times[0]) / (moves[1] / moves[0]) if max(moves) < inf else inf
    pairs = (sizes, [shown(one, 0) for one in moves], map(shown, times))
    cells = [" to ".join(map(str, pair)) for pair in pairs]
    return [*cells, shown(growth, 1)], growth <= MOST_GROWTH


MODES = {
    "large": (large, ["Size", "Won", "Median moves over the reference's", "Worst", "Seconds"]),
    "lengths": (lengths, ["Size", "Won with it", "Median", "Won without", "Median"]),
    "scaling": (
        scaling,
        ["Sizes", "Moves", "Seconds", "Times the seconds, per 10 times the moves"],
    ),
}


def measure(options: argparse.Namespace, case: tuple[str, int]) -> tuple[list[object], bool]:
    """A row of the table, and whether it meets the mode's target. A crash costs only its row."""
    try:
        course = Course(*case, options)
        cells, is_met = MODES[options.mode][0](course)
    except Exception as error:
        return [*case, f"{type(error).__name__}: {error}".splitlines()[0]], False
    return [*case, shown(course.learning_seconds, 1), *cells, "yes" if is_met else "no"], is_met


def table(options: argparse.Namespace) -> Iterator[str]:
    headings = ["Family", "Encoding", "Seconds to learn", *MODES[options.mode][1], "Target met"]
    yield f"| {' | '.join(headings)} |\n|{' --- |' * len(headings)}"
    names = options.names or list(LEARNED)
    cases = list(product(names, options.encodings))
    missed = set()
    with ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool:
        rows = pool.map(partial(measure, options), cases)
        for (name, _), (cells, is_met) in zip(cases, rows, strict=True):
            yield f"| {' | '.join(map(str, cells))} |"
            missed |= set() if is_met else {name}
    yield f"\n{len(names) - len(missed)} of {len(names)} families meet the target in each encoding."


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=f"of {', '.join(LEARNED)}; all by default")
    parser.add_argument("--mode", choices=MODES, default="large")
    parser.add_argument("--encodings", type=int, nargs="+", choices=ENCODINGS, default=ENCODINGS)
    parser.add_argument("--disguise", action="store_true", help="rename symbols and shuffle rules")
    parser.add_argument("--levels", type=int, default=10, help="to learn on")
    parser.add_argument("--seeds", type=int, default=3, help="levels to test on")
    parser.add_argument("--size", type=int, help="to test on, in place of the family's own")
    parser.add_argument("--time", type=float, default=60, help="seconds for each test")
    parser.add_argument("--learning-time", type=float, default=300, help="seconds for each library")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.names) - set(LEARNED):
        parser.error(f"no such family: {', '.join(sorted(unknown))}")
    for line in table(options):
        print(line, flush=True)


if __name__ == "__main__":
    main()
