"""Sample every suite in about 17 minutes, and compare the figures with those in baseline.json.

It exits with 1 if a figure is worse by more than its tolerance. Seconds compare only on the machine
that recorded them, with nothing else running.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import blocks
import methods
import puzzles
import repair
import sokoban
from corpus import corpus
from helpers.tables import table

import htnggp
from htnggp import htn

BASELINE = Path(__file__).with_name("baseline.json")
SECONDS = 10
OPEN_PUZZLES = ("futoshiki6", "hidato37", "queens31lg", "mummymaze1p", "rubiksCubeSuperflip")
TRANSFER_TYPES = ("V", "A", "N", "C", "D", "cities")
FAMILIES = ("blocks-hand-wanted", "fetch-walls")
PLAYOUT_GAMES = ("ticTacToe", "connectFour", "breakthrough", "reversi", "checkers", "speedChess")


class Scale(NamedTuple):
    """Whether more is better, and the share by which a figure may be worse than its baseline."""

    more_is_better: bool
    tolerance: float

    def is_worse(self, value: float, baseline: float) -> bool:
        loss = baseline - value if self.more_is_better else value - baseline
        return loss > self.tolerance * abs(baseline)


WINS, GAIN, COST, TIME = Scale(True, 0), Scale(True, 0.1), Scale(False, 0.1), Scale(False, 0.25)
Figures = Iterator[tuple[str, float, Scale]]


def command(*arguments: object) -> tuple[Any, float]:
    """What a command prints with `--json`, and the seconds of its whole process."""
    words = [sys.executable, "-m", "htnggp", *map(str, arguments), "--json"]
    started = time.perf_counter()
    finished = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
    seconds = time.perf_counter() - started
    if finished.returncode not in (0, 1) or not finished.stdout:
        sys.exit(f"`{' '.join(words[2:])}` failed:\n{finished.stdout}{finished.stderr}")
    return json.loads(finished.stdout), seconds


def wins(kind: str, outcomes: dict[Any, bool]) -> Figures:
    """The misses are named too, so that each can be run alone."""
    if missed := [str(name) for name, is_won in outcomes.items() if not is_won]:
        print(f"{kind} missed: {', '.join(missed)}", file=sys.stderr)
    yield f"{kind} won, of {len(outcomes)}", sum(outcomes.values()), WINS


def medians(scale: Scale, **columns: Sequence[float]) -> Figures:
    for name, values in columns.items():
        if values:
            yield f"median {name.replace('_', ' ')}", median(values), scale


def public_puzzles(most: int | None) -> Figures:
    rows = table(corpus() / "gdl" / "puzzles.tsv")
    kinds = {
        "proved": [row for row in rows if row["best_possible"] == "proved"],
        "open": [row for row in rows if row["puzzle"] in OPEN_PUZZLES],
    }
    for kind, chosen in kinds.items():
        runs = [(row, puzzles.attempt(row, "written")) for row in chosen[:most]]
        won = {row["puzzle"]: str(run.score) == puzzles.target_of(row) for row, run in runs}
        yield from wins(f"{kind} puzzles", won)
        yield f"{kind} puzzles, seconds", sum(run.seconds for _, run in runs), TIME
        if kind == "proved":
            trees = sum(won[row["puzzle"]] and run.shows_work for row, run in runs)
            yield "trees with two subtasks and none explained", trees, WINS


def microban(most: int | None) -> Figures:
    path = corpus() / "sokoban" / "Microban.txt"
    levels = list(enumerate(sokoban.drawings(path), 1))[::2][:most]
    runs = {level: sokoban.attempt("ours", path, level, board, SECONDS) for level, board in levels}
    yield from wins("levels", {level: run.length is not None for level, run in runs.items()})
    won = [run for run in runs.values() if run.length is not None]
    yield from medians(COST, moves=[run.length for run in won])
    yield from medians(COST, states=[run.states for run in won])
    yield "seconds", sum(run.seconds for run in runs.values()), TIME


def halls(most: int | None) -> Figures:
    pairs = {pair: row for _, pair, row in islice(repair.halls(SECONDS), min(most or 5, 5))}
    won = {pair: row for pair, row in pairs.items() if row and row.mended.status == "solved"}
    yield from wins("repairs", {pair: pair in won for pair in pairs})
    rows = won.values()
    yield from medians(GAIN, share_of_box_subtrees_kept=[row.subtrees_kept or 0 for row in rows])
    yield from medians(COST, states=[row.mended.stats.states for row in rows])
    yield from medians(
        TIME,
        seconds=[row.mended.stats.seconds for row in rows],
        seconds_of_a_fresh_solve=[row.fresh.stats.seconds for row in rows],
    )


def hddl(most: int | None) -> Figures:
    folder = corpus() / "hddl"
    rows = table(folder / "problems.tsv")[::2]
    for track in ("total-order", "partial-order"):
        chosen = [row for row in rows if row["problem"].startswith(track)][:most]
        runs = {
            row["problem"]: command(
                "plan", folder / row["domain"], folder / row["problem"], "--time", SECONDS
            )
            for row in chosen
        }
        yield from wins(track, {name: run[0]["status"] == "solved" for name, run in runs.items()})
        yield f"{track}, seconds", sum(seconds for _, seconds in runs.values()), TIME


def blocks_world(most: int | None) -> Figures:
    domain = htnggp.load_domain("blocks")
    problems = [blocks.random_blocks(200, seed)[0] for seed in range(9)[:most]]
    runs = [blocks.timed(htn.plan, domain, problem) for problem in problems]
    for _, plan in runs:
        htn.verify(domain, plan)
    yield from medians(COST, moves=[len(plan.moves) for _, plan in runs])
    yield from medians(TIME, seconds=[seconds for seconds, _ in runs])
    seconds, plan = blocks.timed(htn.plan, *blocks.counting(10_000))
    assert len(plan.moves) == 10_000
    yield "seconds for 10,000 steps", seconds, TIME


def transfer(most: int | None) -> Figures:
    types = TRANSFER_TYPES[:most]
    report, _ = command("experiment", "--types", ",".join(types), "--seeds", 1)
    for row in report["rows"]:
        if row["type"] in types:
            name = f"{row['type']}, {row['arm']}"
            yield f"{name}: won, of {row['runs']}", row["won"], WINS
            yield f"{name}: median states", row["states"], COST


def learned_methods(most: int | None) -> Figures:
    for name in FAMILIES[:most]:
        family, library = methods.FAMILIES[name], htnggp.Library()
        small = [htnggp.Game(family(seed, False)[0], name) for seed in range(30)[:most]]
        seconds, _ = blocks.timed(htnggp.learn, small, library, states=200_000 * len(small))
        yield f"{name}: seconds to learn", seconds, TIME
        won, states = {}, []
        for seed in range(1000, 1010)[:most]:
            game = htnggp.Game(family(seed, True)[0], name)
            plan = htnggp.solve(game, library=library, search=False)
            won[seed] = plan.status == "solved"
            if won[seed]:
                states.append(plan.stats.states / htnggp.verify(game, plan).moves)
        yield from wins(f"{name}: large levels", won)
        if states:
            yield f"{name}: median states a move", median(states), COST


def playouts(most: int | None) -> Figures:
    for name in PLAYOUT_GAMES[:most]:
        report, _ = command("simulate", corpus() / "gdl" / f"{name}.kif", "--time", 5)
        yield f"{name}: states a second", report["states_per_second"], GAIN


def three_puzzle(most: int | None) -> Figures:
    runs = [command("solve", "3-puzzle") for _ in range(5)[:most]]
    yield from wins("runs", {run: plan.get("score") == 100 for run, (plan, _) in enumerate(runs)})
    yield from medians(TIME, seconds=[seconds for _, seconds in runs])


SUITES: dict[str, Callable[[int | None], Figures]] = {
    "puzzles": public_puzzles,
    "microban": microban,
    "halls": halls,
    "hddl": hddl,
    "blocks": blocks_world,
    "transfer": transfer,
    "methods": learned_methods,
    "playouts": playouts,
    "3-puzzle": three_puzzle,
}
SUITES_WITH_NO_KERNELS = {"hddl", "blocks", "3-puzzle"}


def written(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--record", action="store_true", help="store these suites' figures")
    parser.add_argument("--most", type=int, metavar="N", help="only the first N cases of a kind")
    parser.add_argument("--baseline", type=Path, default=BASELINE, metavar="FILE")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    if options.most is not None and options.most < 1:
        parser.error("--most must be at least 1")
    suites, path = options.suites or list(SUITES), options.baseline
    stored = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    if not SUITES_WITH_NO_KERNELS.issuperset(suites):
        command("solve", corpus() / "gdl" / "peg.kif")  # they compile once, outside every figure

    worse = 0
    print("| Suite | Figure | Baseline | Measured | Ratio | Verdict |\n" + "| --- " * 6 + "|")
    for suite in suites:
        key = f"{suite}, first {options.most}" if options.most else suite
        baseline, measured = stored.get(key, {}), {}
        for name, value, scale in SUITES[suite](options.most):
            old, measured[name] = baseline.get(name), round(value, 4)
            verdict = "new" if old is None else "WORSE" * scale.is_worse(measured[name], old)
            worse += verdict == "WORSE"
            cells = suite, name, written(old), written(value), f"{value / old:.2f}" if old else "-"
            print(f"| {' | '.join(cells)} | {verdict} |", flush=True)
        for name in sorted(baseline.keys() - measured.keys()):
            worse += 1
            print(f"| {suite} | {name} | {written(baseline[name])} | - | - | MISSING |")
        if options.record:
            stored[key] = measured
            path.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")
    print(f"Figures that are worse or missing: {worse}")
    return int(worse > 0 and not options.record)


if __name__ == "__main__":
    sys.exit(main())
