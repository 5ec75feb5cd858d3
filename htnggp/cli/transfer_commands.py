"""The commands for analogy and its experiment. Each imports what it needs, to start fast."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.library_commands import read_library
from htnggp.cli.terminal import INTERRUPTED, NOT_DONE, emit, print_json, running, say

ALL_TYPES = "C,A,N,V,D,cities"

Types = Annotated[str, Option(metavar="A,B", help="The types of transfer.")]
Seeds = Annotated[int, Option(metavar="N", min=1, max=1000, help="How many seeds.")]
FirstSeed = Annotated[int, Option(metavar="N", help="The first seed.")]
Controls = Annotated[bool, Option("--controls", help="Also spoil the analogy, in four ways.")]
Processes = Annotated[int, Option(metavar="N", min=1, max=256, help="Processes to use.")]


def transfer(
    game: options.GameName,
    file: Annotated[
        str, Option("--library", metavar="FILE", help="A library that `learn` has filled.")
    ],
    level: options.Level = None,
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.UnusedSeed = 0,
    jobs: options.UnusedJobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Show the analogy to a library's closest games, and what it carries over.

    That is a game's methods, or its strategy. `solve --library` tries them by itself.
    """
    with running(time, states, memory) as run:
        from htnggp.model.plan import Stats
        from htnggp.planner.analogies import analogies_within
        from htnggp.views.analogy_text import analogy_text

        library = read_library(file)
        assert library is not None
        found, reason = analogies_within(run.budget, htnggp.load(game, level), library)
    if as_json:
        drawn = [one.model_dump() for one in found]
        why = {"reason": reason} if reason else {}
        print_json({"analogies": drawn, **why, "stats": Stats.of(run.budget).model_dump()})
    else:
        say(analogy_text(found) or f"no analogy: {reason}")
    if not found:
        raise Exit(NOT_DONE)


def generate(
    name: Annotated[
        str, Argument(metavar="NAME", help="Such as escape, wargame/rooms, micro-rogue or city.")
    ],
    seed: options.Seed = 0,
    renames: Annotated[
        bool, Option("--disguise", help="Rename every symbol, and shuffle the rules.")
    ] = False,
    output: options.Output = None,
) -> None:
    """Write a level of one of the transfer experiment's games, as a rule sheet."""
    from htnggp.experiments.disguise import disguise
    from htnggp.experiments.scenarios import rules_of

    rules = rules_of(name, seed)
    emit(disguise(rules, seed) if renames else rules, output)


def experiment(
    types: Types = ALL_TYPES,
    seeds: Seeds = 10,
    seed: FirstSeed = 1000,
    controls: Controls = False,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Plot the learning curves: .png, .svg or .pdf.")
    ] = None,
    jobs: Processes = 1,
    as_json: options.AsJson = False,
) -> None:
    """Measure transfer: learning curves with and without a library, and the regret between them.

    A seed takes a few minutes. After Ctrl-C, it reports what it has measured.
    """
    from htnggp.experiments.regrets import plotter, rows_of, table
    from htnggp.experiments.transfer import measure_all, tasks_of

    tasks = tasks_of(types, range(seed, seed + seeds), controls)
    draw = plotter(plot) if plot else None
    with running(None, None, None) as command:
        results = measure_all(tasks, jobs, command.interrupted, command.budget.report)
    if not results:
        raise Exit(INTERRUPTED)
    rows = rows_of(results)
    if as_json:
        runs = [
            {**one.scenario._asdict(), "seed": one.seed, "arm": arm, **asdict(run)}
            for one in results
            for arm, run in one.runs.items()
        ]
        print_json({"rows": list(map(asdict, rows)), "runs": runs})
    else:
        print(table(rows))
    if draw:
        draw(results)
    if len(results) < len(tasks):
        raise Exit(INTERRUPTED)
