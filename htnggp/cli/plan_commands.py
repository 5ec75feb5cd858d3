"""The commands that make and check plans. Each imports what it needs, to start fast."""

from os.path import isfile
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.library_commands import LibraryFile, read_library
from htnggp.cli.terminal import NOT_DONE, check_plan_file, deliver, print_json, running, say
from htnggp.files import read_source
from htnggp.views.words import counted

if TYPE_CHECKING:
    from htnggp.planner.replay import Verdict


def solve(
    game: options.GameName,
    output: options.Output = None,
    level: options.Level = None,
    library: LibraryFile = None,
    methods: options.MethodsFile = None,
    no_search: options.NoSearch = False,
    flat: Annotated[
        bool, Option("--flat", help="The same searches with no decomposition, for comparison.")
    ] = False,
    no_guidance: Annotated[
        bool, Option("--no-guidance", help="No analysis or experiments, for comparison.")
    ] = False,
    no_shortening: Annotated[
        bool, Option("--no-shortening", help="Return the first win that is found.")
    ] = False,
    optimal: options.Optimal = False,
    state: options.StateFile = None,
    goal: options.Goal = None,
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Win a one-role game, and print the plan as a task tree."""
    if game == state == "-":
        raise htnggp.InputError("only one of GAME and --state can be standard input")
    if methods == "-" and "-" in (game, state):
        raise htnggp.InputError("only one of GAME, --state and --methods can be standard input")
    check_plan_file(output, [game, state, library, methods])
    with running(time, states, memory) as run:
        from htnggp.planner.reading import read_state
        from htnggp.planner.solving import solve_within
        from htnggp.views.text import plan_text

        rules = htnggp.load(game, level)
        plan = solve_within(
            run.budget,
            rules,
            state=None if state is None else read_state(rules, read_source(state)),
            goal=goal,
            shorten=not no_shortening,
            optimal=optimal,
            seed=seed,
            jobs=jobs,
            flat=flat,
            guidance=not no_guidance,
            library=read_library(library),
            methods=methods,
            search=not no_search,
        )
    deliver(plan, plan.to_json() if as_json or output == "-" else plan_text(plan), output, run)


def verify(
    game: options.GameName,
    plan: Annotated[
        list[str],
        Argument(
            metavar="[PROBLEM] PLAN", help="A saved plan, a list of moves, or Sokoban's LURD."
        ),
    ],
    level: options.Level = None,
    time: Annotated[
        float | None,
        Option(
            metavar="SECONDS", help="Limit on the search for a decomposition.", show_default="30"
        ),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Check a saved plan, tree and constraints included, or a plain list of moves.

    GAME may be a domain. With its PROBLEM, PLAN may be any planner's: in the competition's format,
    or a list of actions.
    """
    if len(plan) > 2:
        raise htnggp.InputError("too many files", "give GAME PLAN, or DOMAIN PROBLEM PLAN")
    if isfile(game) and read_source(game).kind == "a saved plan":
        raise htnggp.InputError(f"{game} is a plan", "give the game first, and then the plan")
    try:
        verdict = _verdict(game, plan, level, time)
    except htnggp.InvalidPlanError as fault:
        if as_json:
            print_json({"valid": False, "reason": str(fault)})
        else:
            say(f"invalid: {fault}")
        raise Exit(NOT_DONE) from fault
    if as_json:
        print_json({"valid": True, **vars(verdict)})
    else:
        score = "" if verdict.score is None else f"score {verdict.score} in "
        start = ", from the plan's own start state" if verdict.has_own_start else ""
        goal = f", to its own goal {verdict.own_goal} and not to a win" if verdict.own_goal else ""
        say(f"valid: {score}{counted(verdict.moves, 'move')}{start}{goal}")


def _verdict(game: str, files: list[str], level: int | None, time: float | None) -> "Verdict":
    from htnggp.formats.domain_files import is_domain
    from htnggp.planner.loading import bundled_games
    from htnggp.planner.reading import read_moves, saved_plan
    from htnggp.planner.replay import Verdict

    if len(files) == 2:
        domain = htnggp.load_domain(game)
        problem = htnggp.load_problem(files[0], domain)
        plan = htnggp.load_plan(files[1], domain, problem)
        htnggp.htn.verify(domain, plan, problem, time=time)
        return Verdict(len(plan.moves), None, any(node.begun for node in plan.nodes))
    source = read_source(files[0])
    saved = saved_plan(source)
    if saved and saved.problem and (game not in bundled_games() or isfile(game)):
        htnggp.htn.verify(htnggp.load_domain(game), saved, time=time)
        return Verdict(len(saved.moves), None, any(node.begun for node in saved.nodes))
    if not saved and is_domain(game):
        raise htnggp.InputError(f"{game} is a domain", "give DOMAIN PROBLEM PLAN")
    rules = htnggp.load(game, level)
    return htnggp.verify(rules, saved or read_moves(rules, source))
