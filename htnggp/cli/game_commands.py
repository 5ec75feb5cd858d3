"""The commands that look at a game. Each imports what it needs, to start fast."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Exit, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.terminal import BAD_INPUT, diagnostic_json, print_json, running, say, warn
from htnggp.files import read_source
from htnggp.views.words import counted

_SIMULATION_SECONDS = 5.0


def check(
    game: options.GameName,
    problem: Annotated[
        str | None, Argument(metavar="[PROBLEM]", help="If GAME is a domain, one of its problems.")
    ] = None,
    level: options.Level = None,
    as_json: options.AsJson = False,
) -> None:
    """Validate a game or a domain, and warn of likely slips and of a collection's bad levels."""
    from htnggp.formats.domain_files import is_domain
    from htnggp.planner.loading import load_first

    try:
        if problem is not None or is_domain(game):
            _check_domain(game, problem, as_json)
            return
        rules, others, faults = (
            load_first(game) if level is None else (htnggp.load(game, level), 0, [])
        )
    except htnggp.InputError as error:
        warn(error.diagnostics)
        if as_json:
            errors = list(map(diagnostic_json, error.diagnostics))
            print_json({"valid": False, "errors": errors, "warnings": []})
        raise Exit(BAD_INPUT) from error
    bad = (replace(one, is_warning=True) for fault in faults for one in fault.diagnostics)
    warn(warnings := [*rules.warnings, *bad])
    if as_json:
        listed = list(map(diagnostic_json, warnings))
        print_json({"valid": True, "roles": rules.roles, "errors": [], "warnings": listed})
        return
    warned = counted(len(rules.warnings), "warning") if rules.warnings else "no warnings"
    say(f"{rules.name} is valid, with {warned}; roles: {', '.join(rules.roles)}")
    if faults:
        say(f"{len(faults):,} of the file's {others + 1:,} levels cannot be played")


def _check_domain(name: str, problem: str | None, as_json: bool) -> None:
    domain = htnggp.load_domain(name)
    htnggp.htn.check(domain, None if problem is None else htnggp.load_problem(problem, domain))
    if as_json:
        print_json({"valid": True, "roles": [], "errors": [], "warnings": []})
        return
    sizes = counted(len(domain.operators), "action"), counted(len(domain.methods), "method")
    fit = "" if problem is None else "; the problem fits it"
    say(f"{domain.name} is valid, with {' and '.join(sizes)}{fit}")


def query(
    game: options.GameName,
    goal: Annotated[str, Argument(metavar="GOAL", help="A query such as '(legal ?p ?m)'.")],
    state: Annotated[
        str | None, Option(metavar="FILE", help="A file of facts, in place of the initial state.")
    ] = None,
    level: options.Level = None,
    time: options.Seconds = None,
    as_json: options.AsJson = False,
) -> None:
    """Answer a query about the initial state. The exit status is 0 even if there is no answer."""
    with running(time, None, None) as run:
        from htnggp.planner.reading import read_state
        from htnggp.worlds.game import engine_of

        rules = htnggp.load(game, level)
        engine = engine_of(rules)
        if state:
            facts = engine.facts(read_state(rules, read_source(state)))
        else:
            facts = engine.prover.initial(run.budget.check_clock)
        answers = engine.answers(facts, engine.condition(goal), run.budget)
    if as_json:
        print_json({"answers": answers})
    elif not answers:
        say("no")
    for answer in () if as_json else answers:
        say(", ".join(f"{name} = {value}" for name, value in answer.items()) or "yes")


def analyze(
    game: options.GameName,
    level: options.Level = None,
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.UnusedJobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Report the game's structure, and the operators that experiments teach."""
    with running(time, states, memory) as run:
        from htnggp.planner.analyzing import analyze_within
        from htnggp.views.analysis_text import analysis_text

        analysis = analyze_within(run.budget, htnggp.load(game, level), seed)
    say(analysis.to_json().rstrip() if as_json else analysis_text(analysis))
    run.exit_if_interrupted()


def simulate(
    game: options.GameName,
    level: options.Level = None,
    time: Annotated[
        float | None,
        Option(metavar="SECONDS", help="How long to play, loading included.", show_default="5"),
    ] = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Play random games, and report their speed, length and scores."""
    if time is None and states is None:
        time = _SIMULATION_SECONDS
    with running(time, states, memory) as run:
        from htnggp.worlds import playouts
        from htnggp.worlds.game import engine_of

        rules = htnggp.load(game, level)
        result = playouts.simulate(engine_of(rules), run.budget, seed, jobs)
    if as_json:
        print_json({**vars(result), "roles": rules.roles})
    else:
        say(f"{result.playouts:,} playouts and {result.states:,} states in {result.seconds:.2f} s")
        say(f"speed: {result.states_per_second:,} states a second, on the {result.machine}")
        say(f"mean length: {'unknown' if result.mean_length is None else result.mean_length}")
        for role, score in zip(rules.roles, result.mean_scores or (), strict=False):
            say(f"mean score of {role}: {score}")
        if result.dead_ends:
            say(f"dead ends, where a role had no move: {result.dead_ends:,}")
        if result.unfinished:
            say(f"cut off before their end: {result.unfinished:,}")
    run.exit_if_interrupted()
