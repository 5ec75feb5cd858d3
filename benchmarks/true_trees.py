"""Count the false tasks in the trees of the twelve families and of the proved public puzzles.

The judge is tests/helpers/true_trees.py, which shares no code with the planner.
"""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from corpus import corpus
from families import ENCODINGS, FAMILIES
from helpers.tables import table
from helpers.true_trees import false_tasks

import htnggp
from htnggp.files import read_source

SHOWN = 3  # faults of one plan


def levels(names: list[str], only: str | None, seeds: int) -> dict[str, str]:
    found = {}
    for name, seed, encoding in product(FAMILIES, range(seeds), ENCODINGS):
        if only != "puzzles" and name in (names or FAMILIES):
            level = FAMILIES[name].level(FAMILIES[name].medium, seed, encoding)
            found[f"{name}-seed{seed}-encoding{encoding}"] = level.rules
    for row in table(corpus() / "gdl" / "puzzles.tsv") if only != "families" else ():
        if row["best_possible"] == "proved" and row["puzzle"] in (names or [row["puzzle"]]):
            found[row["puzzle"]] = read_source(corpus() / "gdl" / f"{row['puzzle']}.kif").text
    return found


def judge(name: str, rules: str, seconds: float, folder: Path | None) -> Counter[str]:
    game = htnggp.Game(rules)
    plan = htnggp.solve(game, time=seconds)
    if plan.status != "solved":
        print(f"{name}: {plan.status}", flush=True)
        return Counter(unsolved=1)
    if folder:
        plan.save(folder / f"{name}.json")
    htnggp.verify(game, plan)
    faults = false_tasks(json.loads(plan.to_json()))
    if not plan.true_tasks:
        print(f"{name}: the causal links took too long", flush=True)
    tasks = sum(node.step is None for node in plan.nodes)
    shown = "".join(f"; {one.kind}: #{one.node} {one.task}" for one in faults[:SHOWN])
    print(
        f"{name}: {len(plan.moves)} moves, {tasks} tasks, {len(faults)} faults{shown}", flush=True
    )
    return Counter(one.kind for one in faults) + Counter(trees=1, tasks=tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="families or puzzles to run; all by default")
    parser.add_argument("--only", choices=("families", "puzzles"))
    parser.add_argument("--seeds", type=int, default=10, help="for each family and encoding")
    parser.add_argument("--time", type=float, default=10)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--save", type=Path, help="a folder for the plans")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes) as pool:
        started = [
            pool.submit(judge, name, rules, options.time, options.save)
            for name, rules in levels(options.names, options.only, options.seeds).items()
        ]
        total = sum((future.result() for future in started), Counter[str]())
    trees, tasks, unsolved = (total.pop(key, 0) for key in ("trees", "tasks", "unsolved"))
    print(f"{trees} trees with {tasks} tasks, and {unsolved} unsolved. Faults: {dict(total) or 0}")
    sys.exit(bool(total))


if __name__ == "__main__":
    main()
