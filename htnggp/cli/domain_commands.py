"""The commands for hand-written domains, and `convert`.

Each imports what it needs, to start fast.
"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.terminal import deliver, emit, running, warn
from htnggp.errors import Diagnostic

if TYPE_CHECKING:
    from htnggp.htn.domain import Domain, Problem

DomainName = Annotated[
    str, Argument(metavar="DOMAIN", help="A domain in HDDL or JSON, or a bundled name.")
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
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: Annotated[int, Option(hidden=True)] = 0,  # taken like any search's, but it has no chance
    jobs: Annotated[int, Option(hidden=True, min=1)] = 1,
    as_json: options.AsJson = False,
) -> None:
    """Plan in a hand-written HTN domain."""
    with running(time, states, memory) as run:
        from htnggp.formats.ipc import ipc_text
        from htnggp.htn.planning import Planner
        from htnggp.views.text import plan_text

        model = htnggp.load_domain(domain)
        found = Planner(model, htnggp.load_problem(problem, model), run.budget).first_plan()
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
            help="A game; a domain, then perhaps a problem; or a library, then perhaps a game.",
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
    from htnggp.adapters.gtpyhop_export import export
    from htnggp.formats.hddl_writer import hddl_texts
    from htnggp.gdl.writer import infix_text, kif_text
    from htnggp.machine.game import engine_of

    is_game = to in (Target.kif, Target.infix, Target.pddl)
    if len(inputs) > (1 if is_game else 2):
        pair = "a domain and at most one problem, or a library and at most one game"
        raise htnggp.InputError(f"--to {to} takes {'one game' if is_game else pair}")
    second: str | None = None
    if to == Target.pddl:
        first, second = _pddl(htnggp.load(inputs[0], level), time)
    elif is_game:
        sheet = engine_of(htnggp.load(inputs[0], level)).rulebook.sheet
        first = kif_text(sheet) if to == Target.kif else infix_text(sheet)
    else:
        domain, problem = _domain_and_problem(inputs, level, time)
        if to == Target.hddl:
            first, second = hddl_texts(domain, problem)
        elif to == Target.json:
            first, second = domain.to_json(), problem.to_json() if problem else None
        else:
            first = export(domain, problem)
    emit(first, output)
    if second:
        path = None if output in (None, "-") else Path(str(output))
        emit(second, str(path.with_stem(f"{path.stem}-problem")) if path else None)


def _domain_and_problem(
    inputs: list[str], level: int | None, time: float | None
) -> tuple["Domain", "Problem | None"]:
    from htnggp.formats.domain_files import domain_from, is_library, stored_source

    source = stored_source(inputs[0])
    if not is_library(source):
        domain = domain_from(source)
        return domain, htnggp.load_problem(inputs[1], domain) if inputs[1:] else None
    from htnggp.adapters.library_domain import library_domain
    from htnggp.learning.library import library_from

    library, game = library_from(source), htnggp.load(inputs[1], level) if inputs[1:] else None
    with running(time, None, None) as run:
        return library_domain(library, game, run.budget)


def _pddl(game: "htnggp.Game", time: float | None) -> tuple[str, str]:
    from htnggp.adapters.pddl import PddlExport
    from htnggp.learning.learner import learn_operators
    from htnggp.solver.replay import puzzle_engine

    engine = puzzle_engine(game)
    with running(time, None, None) as run:
        operators, learner = learn_operators(engine, run.budget)
        run.budget.check_clock()
    warn(Diagnostic(note, is_warning=True) for note in learner.notes)
    export = PddlExport(engine, game.name, operators)
    return export.domain, export.problem
