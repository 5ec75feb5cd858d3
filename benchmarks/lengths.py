"""How long plans are, against the optimum or a person's strategy; and what `optimal` can prove.

A family's levels are of its medium size. For Microban, the fewest moves are those that `optimal`
proves here. Each run has 10 s, and no library.
"""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from statistics import median
from typing import NamedTuple

from corpus import corpus
from families import ENCODINGS, FAMILIES
from helpers.true_trees import false_tasks

import htnggp

SECONDS = 10
PROOFS = {"sliding-tiles": (3, 50), "hanoi": (10, 2), "rush-hour": (6, 10)}  # size, and seeds
MICROBAN_LEVELS = 155


class Run(NamedTuple):
    """Unless it was solved, it has no `moves`."""

    moves: int | None
    is_optimal: bool
    seconds: float
    false_tasks: int = 0


def attempt(game: htnggp.Game, is_judged: bool = False, **options: bool) -> Run:
    plan = htnggp.solve(game, time=SECONDS, **options)
    if plan.status != "solved":
        return Run(None, False, plan.stats.seconds)
    htnggp.verify(game, plan)
    faults = false_tasks(plan.model_dump(mode="json", exclude_none=True)) if is_judged else []
    return Run(len(plan.moves), bool(plan.optimal), plan.stats.seconds, len(faults))


def family_level(name: str, seed: int) -> tuple[int, Run, Run]:
    """The reference's length, the default run, and the run that does not shorten."""
    level = FAMILIES[name].level(FAMILIES[name].medium, seed, ENCODINGS[seed % 2])
    first = attempt(htnggp.Game(level.rules), shorten=False)
    return len(level.reference), attempt(htnggp.Game(level.rules), is_judged=True), first


def families(pool: ProcessPoolExecutor, seeds: int, names: list[str]) -> None:
    cases = list(product(names or FAMILIES, range(seeds)))
    rows = defaultdict(list)
    for (name, _), row in zip(
        cases, pool.map(family_level, *zip(*cases, strict=True)), strict=True
    ):
        rows[name].append(row)
    rows["all"] = [row for own in rows.values() for row in own]
    print("| Family | Won | Median | Worst | Seconds | Unshortened | Seconds | False tasks |")
    for name, own in rows.items():
        ratios = [run.moves / best if run.moves else float("inf") for best, run, _ in own]
        first = [run.moves / best if run.moves else float("inf") for best, _, run in own]
        cells = [
            f"{sum(bool(run.moves) for _, run, _ in own)} of {len(own)}",
            f"{median(ratios):.2f}",
            f"{max(ratios):.2f}",
            f"{median(run.seconds for _, run, _ in own):.1f}",
            f"{median(first):.2f}",
            f"{median(run.seconds for _, _, run in own):.1f}",
            sum(run.false_tasks for _, run, _ in own),
        ]
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)


def proof(name: str, seed: int) -> Run:
    level = FAMILIES[name].level(PROOFS[name][0], seed, ENCODINGS[seed % 2])
    run = attempt(htnggp.Game(level.rules), optimal=True)
    assert level.is_optimal and (not run.is_optimal or run.moves == len(level.reference))
    return run


def proofs(pool: ProcessPoolExecutor) -> None:
    for name, (size, seeds) in PROOFS.items():
        runs = list(pool.map(proof, [name] * seeds, range(seeds)))
        proved, slowest = sum(run.is_optimal for run in runs), max(run.seconds for run in runs)
        print(
            f"{name} {size}: {proved} of {seeds} proved, the slowest in {slowest:.1f} s", flush=True
        )


def microban_level(number: int) -> tuple[Run, Run | None]:
    path = corpus() / "sokoban" / "Microban.txt"
    best = attempt(htnggp.load(path, number), optimal=True)
    return best, attempt(htnggp.load(path, number)) if best.is_optimal else None


def microban(pool: ProcessPoolExecutor, every: int) -> None:
    numbers = range(1, MICROBAN_LEVELS + 1, every)
    pairs = [(best, run) for best, run in pool.map(microban_level, numbers) if run]
    ratios = [run.moves / best.moves if run.moves else float("inf") for best, run in pairs]
    print(
        f"Microban: {len(pairs)} of {len(numbers)} proved. On those, the default plan has a median"
        f" of {median(ratios):.2f} of the fewest moves, and at worst {max(ratios):.2f};"
        f" {ratios.count(1)} have the fewest"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="families to run; all by default")
    parser.add_argument("--only", choices=("families", "proofs", "microban"))
    parser.add_argument("--seeds", type=int, default=10, help="the encodings alternate")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="each Nth Microban level")
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    htnggp.solve(htnggp.load("8-puzzle"), optimal=True)  # the kernels compile once
    with ProcessPoolExecutor(options.processes) as pool:
        if options.only in (None, "families"):
            families(pool, options.seeds, options.names)
        if options.only in (None, "proofs"):
            proofs(pool)
        if options.only in (None, "microban"):
            microban(pool, options.every)


if __name__ == "__main__":
    main()
