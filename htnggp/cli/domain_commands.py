"""The commands for hand-written domains, and `convert`. Each imports what it needs."""

import gc
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.library_commands import LibraryFile, read_library
from htnggp.cli.terminal import check_plan_file, deliver, emit, running, warn
from htnggp.errors import Diagnostic
from htnggp.files import check_writable

DomainName = Annotated[
    str, Argument(metavar="DOMAIN", help="A domain in PDDL, HDDL or JSON, or a bundled name.")
]


class PlanFormat(StrEnum):
    text = "text"
    ipc = "ipc"


class Target(StrEnum):
    kif = "kif"
    infix = "infix"
    pddl = "pddl"
    json = "json"
    hddl = "hddl"
    gtpyhop = "gtpyhop"


def plan(
    domain: DomainName,
    problem: Annotated[str, Argument(metavar="PROBLEM", help="One of its problems, likewise.")],
    style: Annotated[
        PlanFormat, Option("--format", help="A tree, or the planning competition's format.")
    ] = PlanFormat.text,
    output: options.Output = None,
    library: LibraryFile = None,
    no_search: options.NoSearch = False,
    optimal: options.Optimal = False,
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.UnusedSeed = 0,
    jobs: options.UnusedJobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Plan in an HTN domain, or for the goal of a classical PDDL problem."""
    check_plan_file(output, [domain, problem, library])
    with running(time, states, memory) as run:
        from htnggp.formats.ipc import ipc_text
        from htnggp.planner.domains import plan_within
        from htnggp.views.text import plan_text

        model = htnggp.load_domain(domain)
        task, known = htnggp.load_problem(problem, model), read_library(library)
        # A search keeps nearly all that it makes, and walking that would be much of its time.
        gc.disable()
        try:
            found = plan_within(run.budget, model, task, known, not no_search, optimal)
        finally:
            gc.enable()
    if as_json or output == "-":
        text = found.to_json()
    elif style == PlanFormat.text:
        text = plan_text(found)
    elif found.tree:
        text = ipc_text(found)
    else:
        text = ""
        print(plan_text(found), file=sys.stderr)
    deliver(found, text, output, run)


def convert(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="IN...",
            help="A game; a domain, then perhaps a problem; or a library, then perhaps either.",
        ),
    ],
    to: Annotated[
        Target, Option(help="kif, infix or pddl for a game; else json, hddl or gtpyhop.")
    ],
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="A problem goes beside it, as NAME-problem."),
    ] = None,
    level: options.Level = None,
    time: options.Seconds = None,
) -> None:
    """Write a game in another syntax, or a domain or library in another format."""
    from htnggp.adapters.conversion import INPUTS, convert_domain, convert_game

    is_game = to in (Target.kif, Target.infix, Target.pddl)
    if len(inputs) > (1 if is_game else 3):
        raise htnggp.InputError(f"--to {to} takes {'one game' if is_game else INPUTS}")
    path = None if output in (None, "-") else Path(str(output))
    beside = str(path.with_stem(f"{path.stem}-problem")) if path and path.name else None
    check_writable(output, inputs)
    with running(time, None, None) as run:
        if is_game:
            converted = convert_game(htnggp.load(inputs[0], level), to, run.budget)
        else:
            converted = convert_domain(inputs, level, to, run.budget)
        run.budget.check_cancelled()
    warn(Diagnostic(note, is_warning=True) for note in converted.warnings)
    check_writable(beside if converted.problem else None, inputs)
    emit(converted.text, output)
    if converted.problem:
        emit(converted.problem, beside)
