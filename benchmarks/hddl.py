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

from corpus import corpus, table

PEER_SECONDS = 90  # for the front end to read, and the validator to check


def in_aries_terms(problem: Any, plan: dict[str, Any]) -> Any:
    from unified_planning.plans import ActionInstance, SequentialPlan
    from unified_planning.plans.hierarchical_plan import (
        Decomposition,
        HierarchicalPlan,
        MethodInstance,
    )

    nodes, steps = plan["nodes"], {}

    def objects(names: list[str]) -> tuple[Any, ...]:
        return tuple(
            problem.environment.expression_manager.ObjectExp(problem.object(name.lower()))
            for name in names
        )

    def decomposition(node: dict[str, Any], network: Any) -> Any:
        children = [nodes[child] for child in node["children"]]
        return Decomposition(
            {network.subtasks[child["subtask"]].identifier: instance(child) for child in children}
        )

    def instance(node: dict[str, Any]) -> Any:
        if "step" in node:
            name, *names = node["task"].strip("()").split()
            steps[node["step"]] = ActionInstance(problem.action(name.lower()), objects(names))
            return steps[node["step"]]
        method = problem.method(node["method"].lower())
        bindings = {name[1:].lower(): value for name, value in node.get("bindings", {}).items()}
        values = objects([bindings[parameter.name] for parameter in method.parameters])
        return MethodInstance(method, values, decomposition(node, method))

    root = decomposition(nodes[plan["root"]], problem.task_network)
    return HierarchicalPlan(SequentialPlan([steps[step] for step in sorted(steps)]), root)


def peer(domain: str, problem_file: str, plan_file: str, seconds: float) -> None:
    """Prints a line for each verdict, as soon as it is known."""
    from unified_planning.io import PDDLReader
    from unified_planning.plans import SequentialPlan
    from unified_planning.plans.hierarchical_plan import HierarchicalPlan
    from unified_planning.shortcuts import OneshotPlanner, PlanValidator, get_environment

    sys.setrecursionlimit(100_000)
    get_environment().credits_stream = None
    get_environment().error_used_name = False
    problem = PDDLReader().parse_problem(domain, problem_file)
    print("aries no", flush=True)
    with suppress(Exception), OneshotPlanner(name="aries") as planner:
        planner.skip_checks = True
        if planner.solve(problem, timeout=seconds).plan is not None:
            print("aries solved", flush=True)
    plan = json.loads(Path(plan_file).read_text(encoding="utf-8"))
    if plan["status"] == "solved":
        print("validator no verdict", flush=True)
        converted = in_aries_terms(problem, plan)
        with PlanValidator(name="aries-val") as validator:
            validator.skip_checks = True
            print(
                f"validator {validator.validate(problem, converted).status.name.lower()}",
                flush=True,
            )
            # The check must be able to fail: it should refuse the same moves in reverse.
            backwards = SequentialPlan(converted.action_plan.actions[::-1])
            status = validator.validate(
                problem, HierarchicalPlan(backwards, converted.decomposition)
            ).status
            print(f"reversed {status.name.lower()}", flush=True)


def run_peer(*arguments: object) -> dict[str, str]:
    command = [sys.executable, __file__, "--peer", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        child = subprocess.Popen(
            command, stdout=output, stderr=subprocess.DEVNULL, start_new_session=True
        )
        with suppress(subprocess.TimeoutExpired):
            child.wait(PEER_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)  # with the servers that it started
        child.wait()
        output.seek(0)
        verdicts = dict(line.strip().split(" ", 1) for line in output if " " in line.strip())
    return {"aries": "cannot read", "validator": "-" if verdicts else "cannot read", **verdicts}


def main(pattern: str, seconds: float, with_peer: bool) -> None:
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
            verdicts = (
                run_peer(*files, saved, seconds) if with_peer else {"aries": "-", "validator": "-"}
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
    parser.add_argument("--alone", action="store_true", help="leave Aries out")
    parser.add_argument("--peer", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        peer(*arguments.peer[:3], float(arguments.peer[3]))
    else:
        main(arguments.pattern, arguments.time, not arguments.alone)
