"""The engine against GTPyhop on blocks world, each in its own domain; and on very long plans."""

import argparse
import gc
import os
import time
from collections.abc import Callable
from statistics import median
from typing import Any

from helpers.domains import Towers, counting, random_blocks

import htnggp
from htnggp import htn


def timed(work: Callable[..., Any], *given: Any, **options: Any) -> tuple[float, Any]:
    gc.collect()
    started = time.perf_counter()
    result = work(*given, **options)
    return time.perf_counter() - started, result


def against_gtpyhop(count: int, runs: int) -> None:
    os.environ["GTPYHOP_QUIET"] = "true"
    import gtpyhop
    from gtpyhop.examples import blocks_htn  # noqa: F401

    from htnggp.adapters import gtpyhop as adapter

    def positions(stacks: Towers) -> dict[str, str]:
        return {
            top: below for own in stacks for below, top in zip(["table", *own], own, strict=False)
        }

    theirs, ours = gtpyhop.get_current_domain(), htnggp.load_domain("blocks")
    gtpyhop.set_verbose_level(0)
    results: dict[str, list[tuple[float, int]]] = {}
    for seed in range(runs):
        problem, start, goal = random_blocks(count, seed)
        clear = {block: block == own[-1] for own in start for block in own}
        state = gtpyhop.State("start", pos=positions(start), clear=clear, holding={"hand": False})
        todo = [("achieve", gtpyhop.Multigoal("goal", pos=positions(goal)))]
        seconds, plan = timed(htn.plan, ours, problem)
        htn.verify(ours, plan)
        results.setdefault("htnggp, on its own domain", []).append((seconds, len(plan.moves)))
        seconds, actions = timed(gtpyhop.find_plan, state, todo)
        results.setdefault("GTPyhop, on its own domain", []).append((seconds, len(actions)))
        seconds, plan = timed(adapter.plan, theirs, state, todo)
        assert plan.actions == actions
        results.setdefault("htnggp, on GTPyhop's domain", []).append((seconds, len(plan.moves)))
    print(f"| {count} blocks, median of {runs} | Seconds | Moves |\n| --- | --- | --- |")
    for name, rows in results.items():
        seconds, moves = map(median, zip(*rows, strict=True))
        print(f"| {name} | {seconds:.3f} | {moves:.0f} |")


def long_plans(runs: int) -> None:
    seconds: dict[int, list[float]] = {10_000: [], 100_000: []}
    for _ in range(runs):
        for steps, own in seconds.items():
            elapsed, plan = timed(htn.plan, *counting(steps), time=300)
            assert len(plan.moves) == steps
            own.append(elapsed)
            del plan
    short, long = map(median, seconds.values())
    print(f"10,000 steps: {short:.2f} s; 100,000 steps: {long:.2f} s; {long / short:.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    against_gtpyhop(200, arguments.runs)
    long_plans(arguments.runs)
