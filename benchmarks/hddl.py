"""The 2020 competition's HDDL problems, beside Aries, with our plans checked by `aries-val`.

Our time is a whole process. Aries gets the same time to solve, after its Python front end has read
the files.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpus import corpus
from helpers.tables import table


def in_aries_terms(problem: Any, plan_file: str) -> Any:
    """Our plan for the HDDL files, in the problem that unified-planning read from them."""
    from htnggp import Plan
    from htnggp.adapters.unified_planning.names import Names
    from htnggp.adapters.unified_planning.plans import exported

    plan = Plan.open(plan_file)
    nodes = tuple(
        node.model_copy(update={"bindings": {k.lower(): v for k, v in node.bindings.items()}})
        if node.bindings
        else node
        for node in plan.nodes
    )

    class InLowerCase(Names):
        def original(self, name: str) -> str:
            return name.lower()

        def parameter(self, parameter: Any) -> str:
            return f"?{parameter.name}"

        def value(self, name: str) -> Any:
            return problem.environment.expression_manager.ObjectExp(problem.object(name.lower()))

    return exported(plan.model_copy(update={"nodes": nodes}), problem, InLowerCase(problem))


def peer(job: str, domain: str, problem_file: str, plan_file: str, seconds: str) -> None:
    """Prints `read` once it has the problem, then its verdicts."""
    from unified_planning.io import PDDLReader
    from unified_planning.plans import SequentialPlan
    from unified_planning.plans.hierarchical_plan import HierarchicalPlan
    from unified_planning.shortcuts import OneshotPlanner, PlanValidator, get_environment

    sys.setrecursionlimit(100_000)
    get_environment().credits_stream = None
    get_environment().error_used_name = False
    problem = PDDLReader().parse_problem(domain, problem_file)
    if job == "solve":
        with OneshotPlanner(name="aries") as planner:
            planner.skip_checks = True
            print("read", flush=True)
            print(
                "solved" if planner.solve(problem, timeout=float(seconds)).plan else "no",
                flush=True,
            )
        return
    print("read", flush=True)
    plan = in_aries_terms(problem, plan_file)
    # The check must be able to fail: it should refuse the same moves in reverse.
    backwards = HierarchicalPlan(SequentialPlan(plan.action_plan.actions[::-1]), plan.decomposition)
    with PlanValidator(name="aries-val") as validator:
        validator.skip_checks = True
        for candidate in (plan, backwards):
            print(validator.validate(problem, candidate).status.name.lower(), flush=True)


def run_peer(job: str, files: tuple[Path, ...], seconds: float) -> list[str]:
    """Its verdicts. Aries often overruns its own limit, so it is stopped a second after it."""
    command = [sys.executable, __file__, "--peer", job, *map(str, files), str(seconds)]
    options: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, start_new_session=True, **options) as child:
        assert child.stdout is not None
        has_read = child.stdout.readline() == "read\n"
        with suppress(subprocess.TimeoutExpired):
            child.wait(seconds + 1)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)  # with the servers that it started
        verdicts = child.stdout.read().split()
    return (verdicts or ["no" if job == "solve" else "no verdict"]) if has_read else ["cannot read"]


def main(pattern: str, seconds: float, aries_on: str) -> None:
    folder, totals = corpus() / "hddl", Counter[str]()
    print("| Problem | htnggp | Seconds | Moves | Aries | aries-val |\n" + "| --- " * 6 + "|")
    for row in table(folder / "problems.tsv"):
        if pattern not in row["problem"]:
            continue
        files, track = (
            (folder / row["domain"], folder / row["problem"]),
            row["problem"].split("/")[0],
        )
        with tempfile.TemporaryDirectory() as scratch:
            saved = Path(scratch, "plan.json")
            command = [
                sys.executable,
                "-m",
                "htnggp",
                "plan",
                *files,
                "-o",
                saved,
                "--time",
                str(seconds),
            ]
            started = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
            elapsed = time.perf_counter() - started
            plan = json.loads(saved.read_text(encoding="utf-8"))
            verdicts = {"aries": "not run", "validator": "-"}
            if aries_on in row["problem"]:
                verdicts["aries"] = run_peer("solve", (*files, saved), seconds)[0]
            if plan["status"] == "solved":
                verdicts.update(
                    zip(
                        ("validator", "reversed"),
                        run_peer("check", (*files, saved), seconds),
                        strict=False,
                    )
                )
        totals[f"{track}: problems"] += 1
        totals[f"{track}: htnggp solved"] += plan["status"] == "solved" and elapsed <= seconds
        totals[f"{track}: Aries {verdicts['aries']}"] += 1
        if plan["status"] == "solved":
            totals[f"aries-val: {verdicts['validator']}"] += 1
            totals[f"aries-val, moves reversed: {verdicts.get('reversed', '-')}"] += 1
        cells = (
            row["problem"],
            plan["status"],
            f"{elapsed:.1f}",
            len(plan["moves"]),
            verdicts["aries"],
            verdicts["validator"],
        )
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    for name, total in sorted(totals.items()):
        print(f"{name}: {total}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run problems whose path holds this")
    parser.add_argument("--time", type=float, default=10)
    parser.add_argument("--aries-on", default="", help="run Aries only where the path holds this")
    parser.add_argument("--peer", nargs=5, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        peer(*arguments.peer)
    else:
        main(arguments.pattern, arguments.time, arguments.aries_on)
