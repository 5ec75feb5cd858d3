"""The planner inside a program: beside GTPyhop, in ticks of an actor, and in slices of a frame.

The two sides of each ratio take turns in one process, and each figure is a median of the runs.
"""

import argparse
import contextlib
import importlib
import io
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from helpers.domains import counting, random_blocks

import htnggp
from htnggp import htn

_TASK = "htn_ordered_subtask_"
_LONGEST = 1  # second; a package is left once GTPyhop takes so long, as its problems only grow

os.environ["GTPYHOP_QUIET"] = "true"
sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))


def side_by_side(works: list[Callable[[], Any]], runs: int) -> list[float]:
    """Milliseconds for each."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(runs):
        for own, work in zip(times, works, strict=True):
            started = time.perf_counter()
            work()
            own.append(1000 * (time.perf_counter() - started))
    return list(map(median, times))


def size_of(path: str, first: str, last: str) -> str:
    text = Path(path).read_text()
    part = text[text.index(first) : text.rindex(last) + len(last)]
    lines = [line for line in part.splitlines() if line.strip()]
    return f"{len(lines)} lines, {len(''.join(part.split()))} characters"


def robot(runs: int) -> None:
    import courier
    import gtpyhop
    import gtpyhop_courier

    gtpyhop.set_verbose_level(0)
    gtpyhop.set_current_domain(gtpyhop_courier.robot)
    costs = {"drive": lambda state, a, b: courier.distance(a, b), "charge": 5}
    in_python = htn.PythonDomain.of(gtpyhop_courier.robot, costs=costs)
    print("`Domain`:", size_of(courier.__file__, "robot = ", "    ],\n)"))
    print("GTPyhop:", size_of(gtpyhop_courier.__file__, "def drive", ")"))
    print("| Parcels | Moves | GTPyhop, ms | `Domain`, ms | `PythonDomain`, ms |")
    for count in (2, 10, 50, 250):
        chance = random.Random(count)
        trips = {f"p{n}": chance.sample(sorted(courier.PLACES), 2) for n in range(count)}
        todo = [("deliver", item, end) for item, (_, end) in trips.items()]
        place = {item: start for item, (start, _) in trips.items()}
        facts = ["(at dock)", "(= battery 60)", *(("in", *pair) for pair in place.items())]
        problem = htn.Problem(state=facts, tasks=todo)
        state = gtpyhop.State("start", at="dock", battery=60, place=place)
        works: list[Callable[[], Any]] = [
            lambda state=state, todo=todo: gtpyhop.find_plan(state, todo),
            lambda problem=problem: htn.plan(courier.robot, problem),
            lambda state=state, todo=todo: htn.plan(in_python, state, tasks=todo),
        ]
        theirs, declared, functions = (work() for work in works)
        htn.verify(courier.robot, declared)
        assert declared.cost <= functions.cost
        assert [one for one in functions.actions if one[1:] != ("dock", "dock")] == theirs
        peer, *ours = side_by_side(works, runs)
        cells = " | ".join(f"{own:.2f} ({own / peer:.2f})" for own in ours)
        print(f"| {count} | {len(theirs)} | {peer:.2f} | {cells} |")


def gtpyhop_problems() -> Iterator[tuple[str, Any, Any, list[Any]]]:
    """The problems of each package in `gtpyhop-examples`, in the order that it gives them."""
    import gtpyhop.examples

    folder = Path(next(iter(gtpyhop.examples.__path__)))
    for path in sorted(folder.rglob("problems.py")):
        name = ".".join(path.parent.relative_to(folder).parts)
        with contextlib.redirect_stdout(io.StringIO()):
            package = importlib.import_module(f"gtpyhop.examples.{name}")
            names = vars(package.problems)
            # Those from the planning competition list a goal, and keep its task under another name.
            tasks = [key for key in names if key.startswith(_TASK)]
            problems = [(names[key.replace(_TASK, "state_")], [names[key]]) for key in tasks]
            problems = problems or list(package.get_problems().values())
        for state, todo, *_ in problems:
            yield name, package.the_domain, state, todo


def unchanged_domains(runs: int) -> None:
    import gtpyhop

    from htnggp.adapters.gtpyhop import plan

    ratios, differing, left = [], 0, set()
    for name, domain, state, todo in gtpyhop_problems():
        if name in left:
            continue
        with contextlib.redirect_stdout(io.StringIO()):
            gtpyhop.set_verbose_level(0)
            gtpyhop.set_current_domain(domain)
            works: list[Callable[[], Any]] = [
                lambda state=state, todo=todo: gtpyhop.find_plan(state, todo),
                lambda own=(domain, state, todo): plan(*own, time=120),
            ]
            # Its default strategy is the quickest. It is told to backtrack only where it must.
            for strategy in ("iterative_greedy", "iterative_dfs_backtracking"):
                gtpyhop.set_recursive_planning(strategy)
                started = time.perf_counter()
                if (theirs := works[0]()) is not False:
                    break
            seconds = time.perf_counter() - started
            left |= {name} if seconds > _LONGEST else set()
            ours = works[1]()
            peer, taken = side_by_side(works, 3 if seconds > 0.1 else runs)
        kept = iter(ours.actions)  # GTPyhop leaves out an action that changes nothing
        is_same = (theirs is not False) == (ours.status == "solved")
        if not (is_same and all(tuple(one) in kept for one in theirs or ())):
            differing += 1
            print(f"In {name}, GTPyhop has {len(theirs or ())} actions: {ours} {ours.reason or ''}")
        ratios.append((taken / peer, name))
    for package in dict.fromkeys(name.split(".")[0] for _, name in ratios):
        own = [ratio for ratio, name in ratios if name.startswith(package)]
        print(f"| {package} | {len(own)} | {median(own):.2f} |")
    values = sorted(ratio for ratio, _ in ratios)
    print(f"{len(values)} problems, {differing} with another result.", end=" ")
    print(f"Our time over GTPyhop's: median {median(values):.2f},", end=" ")
    print(f"90th percentile {quantiles(values, n=10)[-1]:.2f}, most {max(ratios)}")


def ticks(runs: int) -> None:
    domain = htn.Domain(
        operators=[
            htn.Operator(
                name="walk",
                parameters="?a ?b",
                precondition="(at ?a) (road ?a ?b) (not (shut ?b))",
                effect="(not (at ?a)) (at ?b)",
            )
        ],
        methods=[htn.Method(name="round", task="patrol", subtasks="(walk a b) (walk b a)")],
    )

    def ticker(size: int, kind: str) -> Callable[[], Any]:
        facts = {"(at a)", "(road a b)", "(road b a)"}
        facts |= {f"(road n{n} n{n + 1})" for n in range(size - len(facts))}
        actor = htn.Actor(domain, htn.Problem(state=facts, tasks="patrol"))
        actor.step(facts)
        places = ["(at a)", "(at b)"]

        def tick() -> None:
            facts.symmetric_difference_update(places)
            places.reverse()
            added, removed = [places[0]], [places[1]]
            if kind == "that repairs":
                (removed if "(shut n0)" in facts else added).append("(shut n0)")
                facts.symmetric_difference_update(["(shut n0)"])
            if actor.executed == len(actor.plan.moves):
                actor.assign("patrol")
            whole = kind == "with the whole state"
            assert actor.step(facts) if whole else actor.step(added=added, removed=removed)

        return tick

    print("| A tick | 5 facts, ms | 5,000 facts, ms | Ratio |")
    for kind in ("as planned", "that repairs", "with the whole state"):
        # A round has two ticks. The first plans afresh, and the second is of the kind.
        small, large = ticker(5, kind), ticker(5000, kind)
        times = [side_by_side([small, large], 1) for _ in range(200 * runs)]
        rows = {kind: times[0::2]} | ({"that plans": times[1::2]} if kind == "as planned" else {})
        for name, own in rows.items():
            few, many = map(median, zip(*own, strict=True))
            print(f"| {name} | {few:.3f} | {many:.3f} | {many / few:.2f} |")


def slices(runs: int) -> None:
    import courier
    import gtpyhop
    import gtpyhop_courier

    chance = random.Random(0)
    place = {f"p{n}": chance.choice(sorted(courier.PLACES)) for n in range(300)}
    todo = [("deliver", item, chance.choice(sorted(courier.PLACES))) for item in place]
    facts = ["(at dock)", "(= battery 60)", *(("in", *pair) for pair in place.items())]
    state = gtpyhop.State("start", at="dock", battery=60, place=place)
    cases = {
        "200 blocks": (htnggp.load_domain("blocks"), random_blocks(200, 0)[0], None),
        "5,000 facts and moves": (*counting(5000), None),
        "The robot, 300 parcels": (courier.robot, htn.Problem(state=facts, tasks=todo), None),
        "The same in Python": (gtpyhop_courier.robot, state, todo),
    }
    print("| Problem | Slices | Under 4 ms | Longest, ms | Same plan |")
    for name, (domain, problem, tasks) in cases.items():
        unbroken, lengths, is_same = htn.plan(domain, problem, tasks=tasks), [], True
        for _ in range(runs):
            planning = found = None  # to drop the last run's plan is no part of a slice
            started = time.perf_counter()
            planning = htn.Planning(domain, problem, tasks=tasks)
            while found is None:
                found = planning.run(0.002)
                lengths.append(1000 * (time.perf_counter() - started))
                started = time.perf_counter()
            is_same &= (found.moves, found.nodes) == (unbroken.moves, unbroken.nodes)
        short = sum(length < 4 for length in lengths) / len(lengths)
        print(f"| {name} | {len(lengths)} | {short:.1%} | {max(lengths):.1f} | {is_same} |")


PARTS = {"robot": robot, "ticks": ticks, "slices": slices, "gtpyhop": unchanged_domains}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.runs)
