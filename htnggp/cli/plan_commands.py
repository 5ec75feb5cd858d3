"""The commands that make and check plans. Each imports what it needs, to start fast."""

from typing import Annotated

from typer import Argument, Exit, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.library_commands import LibraryFile, read_library
from htnggp.cli.terminal import NOT_DONE, deliver, print_json, running
from htnggp.files import read_source


def solve(
    game: options.GameName,
    output: options.Output = None,
    level: options.Level = None,
    library: LibraryFile = None,
    no_search: Annotated[
        bool, Option("--no-search", help="Use the library's methods alone.")
    ] = False,
    flat: Annotated[
        bool, Option("--flat", help="The same searches with no decomposition, for comparison.")
    ] = False,
    learning: Annotated[
        bool, Option(help="Guide the searches by analysis and experiments.")
    ] = True,
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Win a one-role game, and print the plan as a task tree."""
    with running(time, states, memory) as run:
        from htnggp.solver.solving import solve_within
        from htnggp.views.text import plan_text

        plan = solve_within(
            run.budget,
            htnggp.load(game, level),
            seed=seed,
            jobs=jobs,
            flat=flat,
            learning=learning,
            library=read_library(library),
            search=not no_search,
        )
    deliver(plan, plan.to_json() if as_json or output == "-" else plan_text(plan), output, run)


def verify(
    game: options.GameName,
    plan: Annotated[
        str, Argument(metavar="PLAN", help="A saved plan, a list of moves, or Sokoban's LURD.")
    ],
    level: options.Level = None,
    as_json: options.AsJson = False,
) -> None:
    """Check a saved plan, tree and constraints included, or a plain list of moves.

    For a plan that `plan` saved, GAME is its domain.
    """
    from htnggp.solver.replay import Verdict, read_moves
    from htnggp.views.text import counted

    source = read_source(plan)
    saved = htnggp.Plan._from_source(source) if source.text.lstrip().startswith("{") else None
    try:
        if saved and saved.problem:
            htnggp.htn.verify(htnggp.load_domain(game), saved)
            verdict = Verdict(len(saved.moves), None)
        else:
            rules = htnggp.load(game, level)
            verdict = htnggp.verify(rules, saved or read_moves(rules, source))
    except htnggp.InvalidPlanError as fault:
        if as_json:
            print_json({"valid": False, "reason": str(fault)})
        else:
            print(f"invalid: {fault}")
        raise Exit(NOT_DONE) from fault
    if as_json:
        print_json({"valid": True, **vars(verdict)})
    else:
        score = "" if verdict.score is None else f"score {verdict.score} in "
        start = ", from the plan's own start state" if verdict.has_own_start else ""
        goal = f", to its own goal {verdict.own_goal} and not to a win" if verdict.own_goal else ""
        print(f"valid: {score}{counted(verdict.moves, 'move')}{start}{goal}")
