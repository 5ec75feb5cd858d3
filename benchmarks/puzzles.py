"""Solve the public puzzles, each in a process of its own, and list where each tree came from.

Each puzzle runs as written, disguised (renamed and shuffled), and by plain bounded planning in
clingo as the peer. A proved puzzle gets 10 s, and an open one 60 s.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from corpus import corpus
from flat import against_flat, fair_options
from helpers.tables import table

from htnggp.experiments.disguise import disguise
from htnggp.files import read_source

MODES = ("written", "disguised", "clingo", "flat")


@dataclass
class Result:
    score: int | None
    seconds: float
    origins: Counter[str]
    searched_children: int  # of `win`, with at least one move
    states: int | None = None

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
        plan["stats"]["states"],
    )


def run_peer(path: Path, score: str, seconds: float) -> Result:
    """The peer is told which score to look for."""
    command = [sys.executable, Path(__file__).with_name("plain_clingo.py"), path, score]
    started = time.perf_counter()
    try:
        found = subprocess.run(command, capture_output=True, check=False, timeout=seconds).stdout
    except subprocess.TimeoutExpired:
        found = b""
    return Result(int(found) if found else None, time.perf_counter() - started, Counter(), 0)


def seconds_for(row: dict[str, str]) -> int:
    return 10 if row["best_possible"] == "proved" else 60


def target_of(row: dict[str, str]) -> str:
    return row["best_known"] if row["best_possible"] == "proved" else "100"


def attempt(row: dict[str, str], mode: str, *options: str) -> Result:
    path = corpus() / "gdl" / f"{row['puzzle']}.kif"
    if mode == "clingo":
        return run_peer(path, target_of(row), seconds_for(row))
    text, flat = read_source(path).text, ["--flat"] * (mode == "flat")
    rules = disguise(text) if mode == "disguised" else text
    return run(rules, "--time", str(seconds_for(row)), *flat, *options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="puzzles to run; all by default")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES[:3])
    parser.add_argument("--only", choices=("proved", "open"))
    parser.add_argument("--processes", type=int, default=1)
    arguments = parser.parse_args()
    folder, modes = corpus() / "gdl", arguments.modes
    kinds = {
        row["puzzle"]: "proved" if row["best_possible"] == "proved" else "open"
        for row in table(folder / "puzzles.tsv")
    }
    puzzles = [
        row
        for row in table(folder / "puzzles.tsv")
        if row["puzzle"] in (arguments.names or kinds)
        and arguments.only in (None, kinds[row["puzzle"]])
    ]
    run(read_source(folder / "peg.kif").text)  # the kernels compile once, outside every limit

    options = fair_options() if "flat" in modes else []
    won_by_both = []
    best, trees, longest = Counter[tuple[str, str]](), Counter[str](), Counter[tuple[str, str]]()
    print(f"| Puzzle | Best known | {' | '.join(modes)} | Origins |")
    print("| --- " * (len(modes) + 3) + "|")
    with ThreadPoolExecutor(arguments.processes) as threads:
        started = [
            [threads.submit(attempt, row, mode, *options) for mode in modes] for row in puzzles
        ]
        for row, futures in zip(puzzles, started, strict=True):
            results, kind = [future.result() for future in futures], kinds[row["puzzle"]]
            for mode, result in zip(modes, results, strict=True):
                if str(result.score) == target_of(row) and result.seconds <= seconds_for(row):
                    best[mode, kind] += 1
                    trees[mode] += result.shows_work and kind == "proved"
                    longest[mode, kind] = max(longest[mode, kind], result.seconds)
            won = {
                mode: result
                for mode, result in zip(modes, results, strict=True)
                if str(result.score) == target_of(row)
            }
            if {"written", "flat"} <= won.keys():
                won_by_both.append((won["written"], won["flat"]))
            cells = " | ".join(f"{result.score} in {result.seconds:.1f} s" for result in results)
            origins = ", ".join(f"{count} {origin}" for origin, count in results[0].origins.items())
            known = f"{row['best_known']} ({kind})"
            print(f"| {row['puzzle']} | {known} | {cells} | {origins} |", flush=True)

    for mode in modes:
        for kind, count in Counter(kinds[row["puzzle"]] for row in puzzles).items():
            slowest = f"the slowest in {longest[mode, kind]:.1f} s"
            print(f"{mode}: {best[mode, kind]} of {count} {kind} puzzles on target, {slowest}")
        print(f"{mode}: {trees[mode]} have two or more searched subtasks and none explained")
    print(*against_flat(won_by_both), sep="\n")


if __name__ == "__main__":
    main()
