"""The commands that answer a question about one move. Each imports what it needs."""

from typing import Annotated

from typer import Argument, Exit, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.library_commands import LibraryFile, read_library
from htnggp.cli.terminal import NOT_DONE, print_json, running, say
from htnggp.files import read_source


def why(
    plan: Annotated[str, Argument(metavar="PLAN", help="A saved plan.")],
    number: Annotated[int, Argument(metavar="N", help="The move, counting from 1.")],
    domain: options.PlanDomain = None,
    time: Annotated[
        float | None, Option(metavar="SECONDS", help="Wall-clock limit.", show_default="30")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Say what a move makes true, what needs that, and what the move must not disturb."""
    from htnggp.planner.reading import saved_plan

    source = read_source(plan)
    if (saved := saved_plan(source)) is None:
        raise htnggp.InputError(f"{source.name} is not a saved plan", "`solve -o FILE` saves one")
    answer = htnggp.why(
        saved, number, domain=None if domain is None else htnggp.load_domain(domain), time=time
    )
    if as_json:
        print_json(answer.model_dump(mode="json", exclude_none=True))
    else:
        say(str(answer))


def hint(
    game: options.GameName,
    moves: Annotated[
        str | None, Option(metavar="FILE", help="The moves made so far, or Sokoban's LURD.")
    ] = None,
    state: options.StateFile = None,
    level: options.Level = None,
    library: LibraryFile = None,
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Give the next move of a one-role game, and the chain of tasks that it serves."""
    if [game, moves, state].count("-") > 1:
        raise htnggp.InputError("only one of GAME, --moves and --state can be standard input")
    with running(time, states, memory) as run:
        from htnggp.planner.asking import hint_within
        from htnggp.planner.reading import read_moves, read_state

        rules = htnggp.load(game, level)
        played = None if moves is None else read_moves(rules, read_source(moves))
        facts = None if state is None else read_state(rules, read_source(state))
        try:
            answer = hint_within(
                run.budget, rules, played, facts, read_library(library), seed, jobs
            )
            text, fields = str(answer), answer.model_dump(mode="json", exclude_none=True)
        except htnggp.NoPlanError as reason:
            text, fields = f"no hint: {reason}", {"reason": str(reason)}
    if as_json:
        print_json(fields)
    else:
        say(text)
    run.exit_if_interrupted()
    if "move" not in fields:
        raise Exit(NOT_DONE)
