"""The command that mends a plan. It imports what it needs, to start fast."""

from typing import Annotated

from typer import Argument, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.library_commands import open_library, read_library
from htnggp.cli.terminal import check_plan_file, deliver, running
from htnggp.errors import InputError
from htnggp.files import read_source


def repair(
    game: options.GameName,
    plan: Annotated[
        str, Argument(metavar="PLAN", help="A plan for another level or state, or its moves.")
    ],
    output: options.Output = None,
    level: options.Level = None,
    state: options.StateFile = None,
    library: Annotated[
        str | None, Option(metavar="FILE", help="Stored methods, to try before any search.")
    ] = None,
    learn: Annotated[
        bool, Option("--learn", help="Save what was relearned in the library, made if missing.")
    ] = False,
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Mend a plan: keep the subtrees that still hold, and relearn only those that fail."""
    if [game, plan, state].count("-") > 1:
        raise InputError("only one of GAME, PLAN and --state can be standard input")
    check_plan_file(output, [game, state, library])
    with running(time, states, memory) as run:
        from htnggp.planner.reading import read_plan, read_state
        from htnggp.planner.repairing import repair_within
        from htnggp.views.text import plan_text

        rules = htnggp.load(game, level)
        old = read_plan(rules, read_source(plan))
        facts = None if state is None else read_state(rules, read_source(state))
        stored = (open_library if learn else read_library)(library)
        check_plan_file(output, [library])  # it may have been made just now
        mended = repair_within(
            run.budget,
            rules,
            old,
            state=facts,
            library=stored,
            learn=learn,
            seed=seed,
            jobs=jobs,
        )
        if stored and learn:
            stored.save()
    text = mended.to_json() if as_json or output == "-" else plan_text(mended)
    deliver(mended, text, output, run)
