"""The commands for analogy and its experiment. Each imports what it needs, to start fast."""

import sys
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.library_commands import read_library
from htnggp.cli.terminal import INTERRUPTED, NOT_DONE, emit, print_json, running
from htnggp.errors import InputError


def transfer(
    game: options.GameName,
    file: Annotated[
        str, Option("--library", metavar="FILE", help="A library that `learn` has filled.")
    ],
    level: options.Level = None,
    time: options.Seconds = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Show the analogy to a library's closest games, and the translated strategy.

    `solve --library` tries that strategy by itself.
    """
    with running(time, states, memory) as run:
        from htnggp.htn.results import Stats
        from htnggp.solver.transferring import analogies_within
        from htnggp.views.analogy_text import analogy_text
        from htnggp.views.text import printable

        library = read_library(file)
        assert library is not None
        found, reason = analogies_within(run.budget, htnggp.load(game, level), library)
    if as_json:
        drawn = [one.model_dump() for one in found]
        why = {"reason": reason} if reason else {}
        print_json({"analogies": drawn, **why, "stats": Stats.of(run.budget).model_dump()})
    else:
        print(printable(analogy_text(found) or f"no analogy: {reason}"))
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
    types: Annotated[
        str, Option(metavar="A,B", help="The types of transfer.")
    ] = "C,A,N,V,D,cities",
    seeds: Annotated[int, Option(metavar="N", min=1, max=1000, help="How many seeds.")] = 10,
    seed: Annotated[int, Option(metavar="N", help="The first seed.")] = 1000,
    controls: Annotated[
        bool, Option("--controls", help="Also spoil the analogy, in four ways.")
    ] = False,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Plot the learning curves: .png, .svg or .pdf.")
    ] = None,
    jobs: Annotated[int, Option(metavar="N", min=1, max=256, help="Processes to use.")] = 1,
    as_json: options.AsJson = False,
) -> None:
    """Measure transfer: learning curves with and without a library, and the regret between them.

    A seed takes a few minutes. After Ctrl-C, it reports what it has measured.
    """
    from htnggp.experiments.regrets import plotter, rows_of, table
    from htnggp.experiments.scenarios import SCENARIOS
    from htnggp.experiments.transfer import Task, measure_all

    known = dict.fromkeys(scenario.type for scenario in SCENARIOS)
    wanted = [kind.strip() for kind in types.split(",")]
    if unknown := [kind for kind in wanted if kind not in known]:
        raise InputError(f"`{unknown[0]}` is no type of transfer", f"use {', '.join(known)}")
    draw = plotter(plot) if plot else None
    chosen = [scenario for scenario in SCENARIOS if scenario.type in wanted]
    tasks = [Task(one, seed + number, controls) for number in range(seeds) for one in chosen]
    results = []
    try:
        for result in measure_all(tasks, jobs):
            results.append(result)
            if sys.stderr.isatty():
                print(f"[{len(results)}/{len(tasks)}] {result.scenario.target}", file=sys.stderr)
    except KeyboardInterrupt:
        if not results:
            raise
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
