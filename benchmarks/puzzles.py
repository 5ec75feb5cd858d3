"""Solve the public puzzles, each in a process of its own, and list where each tree came from.

Each puzzle runs as written, disguised (renamed and shuffled), and with `--flat` as the peer.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass

from corpus import corpus, table

from htnggp.experiments.disguise import disguise
from htnggp.files import read_source

MODES = ("written", "disguised", "flat")


@dataclass
class Result:
    score: int | None
    seconds: float
    origins: Counter[str]
    searched_children: int  # of `win`, with at least one move

    @property
    def shows_work(self) -> bool:
        return self.searched_children >= 2 and not self.origins["explained"]


def run(rules: str, *options: str) -> Result:
    command = [sys.executable, "-m", "htnggp", "solve", "-", "--json", *options]
    started = time.perf_counter()
    finished = subprocess.run(command, input=rules.encode(), capture_output=True, check=False)
    seconds = time.perf_counter() - started
    plan = json.loads(finished.stdout)
    nodes = plan["nodes"]
    children = [nodes[child] for child in nodes[plan["root"]]["children"]] if nodes else []
    return Result(
        plan.get("score"),
        seconds,
        Counter(node["origin"] for node in nodes if "origin" in node),
        sum(child.get("origin") == "searched" and bool(child["children"]) for child in children),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="puzzles to run; all by default")
    parser.add_argument("--time", type=float, default=10)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    arguments = parser.parse_args()
    folder = corpus() / "gdl"
    puzzles = table(folder / "puzzles.tsv")
    puzzles = [row for row in puzzles if not arguments.names or row["puzzle"] in arguments.names]
    run(read_source(folder / "peg.kif").text)  # the kernels compile once, outside every limit

    best, trees, longest = Counter[str](), Counter[str](), 0.0
    print(f"| Puzzle | Best known | {' | '.join(arguments.modes)} | Origins |")
    print("| --- " * (len(arguments.modes) + 3) + "|")
    for row in puzzles:
        text = read_source(folder / f"{row['puzzle']}.kif").text
        results = {}
        for mode in arguments.modes:
            options = ["--time", str(arguments.time), *["--flat"] * (mode == "flat")]
            result = results[mode] = run(disguise(text) if mode == "disguised" else text, *options)
            longest = max(longest, result.seconds)
            is_best = str(result.score) == row["best_known"] and result.seconds <= arguments.time
            if is_best and row["best_possible"] == "proved":
                best[mode] += 1
                trees[mode] += result.shows_work
        first = results[arguments.modes[0]]
        cells = [f"{result.score} in {result.seconds:.1f} s" for result in results.values()]
        origins = ", ".join(f"{count} {origin}" for origin, count in first.origins.items())
        known = f"{row['best_known']} ({row['best_possible']})"
        print(f"| {row['puzzle']} | {known} | {' | '.join(cells)} | {origins} |", flush=True)

    proved = sum(row["best_possible"] == "proved" for row in puzzles)
    for mode in arguments.modes:
        print(
            f"{mode}: {best[mode]} of {proved} proved puzzles at their best score in time; on "
            f"{trees[mode]}, `win` has two or more searched children and no node is explained"
        )
    print(f"longest process: {longest:.1f} s")


if __name__ == "__main__":
    main()
