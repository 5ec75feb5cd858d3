"""What a repair keeps and what it costs, beside a fresh solve of the changed level.

The changes are the pairs of halls.xsb, and seeded single edits to Microban levels. A box subtree is
a task, below the root, that pushes a box and is not inside another such task. It counts as kept if
the new plan has the same task over the same moves, whatever its mark says.

Seconds are CPU time, without loading. Each arm gets a newly loaded game whose ground rules are
already in the cache on disk, which favours the fresh solve, since a repair often needs none. The
fresh solve also stops at its first win, since a repair does not shorten what it keeps.
"""

import argparse
import gc
import os
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

from corpus import corpus
from helpers.sokoban_levels import EDITS, drawings, edited
from helpers.sokoban_styles import board_of

import htnggp
from htnggp.formats.sokoban.boards import board_rules

TRIES_PER_EDIT = 4  # most edits to a small level leave it unsolvable


def box_subtrees(plan: htnggp.Plan) -> Counter[tuple[str, ...]]:
    extents = plan.tree.extents()
    found = (
        (node.task, *plan.moves[slice(*extents[node.id])])
        for node in plan.tree.children(plan.tree[plan.root])
        if node.step is None
    )
    return Counter(tree for tree in found if any(re.match(r"\(push ", move) for move in tree[1:]))


@dataclass(frozen=True)
class Comparison:
    old: htnggp.Plan
    mended: htnggp.Plan
    fresh: htnggp.Plan
    seconds: float
    fresh_seconds: float

    @property
    def subtrees_kept(self) -> float | None:
        before = box_subtrees(self.old)
        after = box_subtrees(self.mended) if self.mended.tree else Counter()
        return (before & after).total() / before.total() if before else None

    @property
    def moves_kept(self) -> float:
        kept = sum(node.step is not None and node.change == "kept" for node in self.mended.nodes)
        return kept / len(self.old.moves)

    @property
    def cost(self) -> float:
        return self.mended.stats.states / self.fresh.stats.states

    def __str__(self) -> str:
        kept = "-" if self.subtrees_kept is None else f"{self.subtrees_kept:.0%}"
        how = "afresh" if self.mended.repair.afresh else "mended"
        return (
            f"{how if self.mended.status == 'solved' else 'UNSOLVED'} | {kept}"
            f" | {self.moves_kept:.0%} | {self.mended.stats.states:,}"
            f" | {self.fresh.stats.states:,} | {self.cost:.2f}"
            f" | {self.seconds:.2f} | {self.fresh_seconds:.2f}"
            f" | {self.seconds / self.fresh_seconds:.2f}"
            f" | {len(self.mended.moves)} | {len(self.fresh.moves)}"
        )


def timed(run: Callable[..., htnggp.Plan], *arguments, **limits) -> tuple[htnggp.Plan, float]:
    gc.collect()
    started = process_time()
    return run(*arguments, **limits), process_time() - started


def compare(old: htnggp.Plan, load: Callable[[], htnggp.Game], **limits) -> Comparison | None:
    """None unless a fresh solve wins."""
    with TemporaryDirectory() as cache, patch.dict(os.environ, HTNGGP_CACHE=cache):
        htnggp.solve(load(), flat=True, states=1000)  # fills the cache
        fresh, fresh_seconds = timed(htnggp.solve, load(), shorten=False, **limits)
        if fresh.status != "solved" or not fresh.moves:
            return None
        mended, seconds = timed(htnggp.repair, game := load(), old, **limits)
    if mended.status == "solved":
        htnggp.verify(game, mended)
    return Comparison(old, mended, fresh, seconds, fresh_seconds)


def halls(limit: float) -> Iterator[tuple[str, str, Comparison | None]]:
    path = corpus() / "sokoban" / "halls.xsb"
    for first in range(1, len(drawings(path)), 2):
        old = htnggp.solve(htnggp.load(path, first), time=limit)
        is_solved = old.status == "solved"
        found = is_solved and compare(old, lambda n=first: htnggp.load(path, n + 1), time=limit)
        yield "halls", str(first // 2 + 1), found or None


def microban(count: int, seed: int, states: int) -> Iterator[tuple[str, str, Comparison | None]]:
    chance = random.Random(seed)
    boards = dict(enumerate(map(board_of, drawings(corpus() / "sokoban" / "Microban.txt")), 1))
    for level in sorted(chance.sample(sorted(boards), min(count, len(boards)))):
        old = htnggp.solve(htnggp.Game(board_rules(boards[level])), states=states)
        for edit in EDITS:
            found = None
            for _ in range(TRIES_PER_EDIT if old.status == "solved" else 0):
                if board := edited(boards[level], edit, chance):
                    found = compare(old, lambda b=board: htnggp.Game(board_rules(b)), states=states)
                if found:
                    break
            yield edit, str(level), found


def summary(change: str, rows: list[Comparison | None]) -> str:
    done = list(filter(None, rows))
    if not done:
        return f"{change}: a fresh solve won none of {len(rows)}"
    shares = [row.subtrees_kept for row in done if row.subtrees_kept is not None]
    return (
        f"{change}: a fresh solve won {len(done)} of {len(rows)}, and repair"
        f" {sum(row.mended.status == 'solved' for row in done)} of those,"
        f" {sum(bool(row.mended.repair.afresh) for row in done)} afresh; medians:"
        + (f" {median(shares):.0%} of box subtrees kept," if shares else "")
        + f" {median(row.moves_kept for row in done):.0%} of moves kept,"
        f" {median(row.cost for row in done):.3f} of the states,"
        f" {median(row.seconds / row.fresh_seconds for row in done):.2f} of the seconds,"
        f" {median(len(row.mended.moves) / len(row.fresh.moves) for row in done):.2f}"
        " of the length;"
        f" in all, {sum(row.seconds for row in done):.1f} s"
        f" against {sum(row.fresh_seconds for row in done):.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("halls", "microban"))
    parser.add_argument("--levels", type=int, default=20, help="how many Microban levels to edit")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time", type=float, default=30, help="for each run on a hall")
    parser.add_argument("--states", type=int, default=400_000, help="for each run on Microban")
    arguments = parser.parse_args()
    parts = {
        "halls": halls(arguments.time),
        "microban": microban(arguments.levels, arguments.seed, arguments.states),
    }
    print(
        "| Change | Level | Repair | Box subtrees kept | Moves kept | States | Fresh states"
        " | Ratio | Seconds | Fresh seconds | Ratio | Moves | Fresh moves |\n" + "| --- " * 13 + "|"
    )
    results: dict[str, list[Comparison | None]] = {}
    for part in [arguments.only] if arguments.only else parts:
        for change, level, row in parts[part]:
            results.setdefault(change, []).append(row)
            if row:
                print(f"| {change} | {level} | {row} |", flush=True)
    for change, rows in results.items():
        print(summary(change, rows))


if __name__ == "__main__":
    main()
