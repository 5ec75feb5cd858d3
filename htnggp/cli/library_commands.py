"""The command that fills a library. It imports what it needs, to start fast."""

import re
from dataclasses import asdict
from math import inf
from os.path import isfile
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from htnggp.cli import options
from htnggp.cli.terminal import INTERRUPTED, NOT_DONE, print_json, running, say, warn
from htnggp.errors import InputError
from htnggp.views.words import counted

if TYPE_CHECKING:
    from htnggp.budget import Budget
    from htnggp.learning.library import Library
    from htnggp.planner.studies import Studies, Study
    from htnggp.worlds.game import Game

_LOSSES_SHOWN = 3

GameNames = Annotated[
    list[str],
    Argument(
        metavar="GAME...",
        help="Rule sheets, level files or bundled names; or a PDDL domain, then its problems.",
    ),
]
Levels = Annotated[
    str | None,
    Option(
        "--levels", "--level", metavar="A-B", help="The levels of each game.", show_default="all"
    ),
]
FilledLibrary = Annotated[
    str, Option("--library", metavar="FILE", help="The library. It is made if it is missing.")
]
LibraryFile = Annotated[
    str | None,
    Option("--library", metavar="FILE", help="Try this library's methods first. It is only read."),
]


def read_library(name: str | None) -> "Library | None":
    """For commands that only read a library, so a missing file is a mistake."""
    if name is None:
        return None
    from htnggp.formats.domain_files import stored_source
    from htnggp.learning.library import library_from

    return library_from(stored_source(name, "library"))


def open_library(name: str | None) -> "Library":
    """For commands that learn. A file that cannot be written fails now, before any work."""
    if name is None:
        raise InputError("there is no library to learn into", "add --library FILE")
    from htnggp.learning.library import Library

    library = Library.open(name)
    library.save()
    return library


def learn(
    games: GameNames,
    file: FilledLibrary,
    levels: Levels = None,
    time: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="Wall-clock limit for all levels together.",
            show_default="30 for each, unless --states is given",
        ),
    ] = None,
    states: options.States = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Play games, and add the operators and methods that they teach to a library.

    The library is saved after each level.
    """
    with running(inf if time is None else time, states, memory) as run:
        from htnggp.learning.library import contents_of
        from htnggp.model.plan import Stats

        learner, playable, faults = _learner(games, levels, file, run.budget, seed, jobs)
        library, studies = learner.library, []
        for number, one in enumerate(learner.in_turn(playable), 1):
            studies.append(one)
            library.save()
            if not as_json:
                say(f"[{number}/{len(playable)}] {_line(one)}")
            if run.interrupted.is_set():
                break
        studies = learner.concluded(playable, studies)
        library.save()
    solved = sum(one.status == "solved" for one in studies)
    methods = sum(len(entry.methods) for entry in contents_of(library).games)
    if as_json:
        print_json(
            {
                "library": file,
                "solved": solved,
                "won_alone": sum(bool(one.wins_alone) for one in studies),
                "methods": methods,
                "levels": [asdict(one) for one in studies],
                "skipped": list(map(str, faults)),
                "stats": Stats.of(run.budget).model_dump(),
            }
        )
    else:
        for line in _verdict(studies):
            say(line)
        total = counted(len(playable) + len(faults), "level")
        say(f"solved {solved} of {total}; {file} has {counted(methods, 'method')}")
    if run.interrupted.is_set():
        raise Exit(INTERRUPTED)
    if faults or solved < len(playable):
        raise Exit(NOT_DONE)


def _learner(
    names: list[str], levels: str | None, file: str, budget: "Budget", seed: int, jobs: int
) -> tuple["Studies[Any]", list[Any], list[InputError]]:
    """What learns from these files, their levels, and the faults of those that are left out."""
    from htnggp.formats.domain_files import is_domain, load_domain, load_problem
    from htnggp.planner.domains import DomainStudies
    from htnggp.planner.learning import GameStudies

    domain_file = next((name for name in names if isfile(name) and is_domain(name)), None)
    if domain_file is None:
        playable, faults = _levels(names, *level_range(levels))
        return GameStudies(budget, open_library(file), seed, jobs), playable, faults
    domain, paths = load_domain(domain_file), [name for name in names if name != domain_file]
    if not paths or levels is not None:
        cause = "--levels is for games" if paths else f"{domain_file} is a domain, with no problem"
        raise InputError(cause, "name the problems to learn from, after their domain")
    problems = [(path, load_problem(path, domain)) for path in paths]
    return DomainStudies(budget, open_library(file), domain, problems), problems, []


def _verdict(studies: list["Study"]) -> list[str]:
    """Whether the methods now win by themselves, and where they first stick."""
    tried = [one for one in studies if one.wins_alone is not None]
    won = sum(bool(one.wins_alone) for one in tried)
    line = f"with no search, the methods now win {won} of {counted(len(tried), 'level')}"
    if untried := len(studies) - len(tried):
        line += f"; a limit ended their trial on {untried} more"
    stuck = [one for one in tried if one.stuck][:_LOSSES_SHOWN]
    return [line, *(f"  in {one.game}: {one.stuck}" for one in stuck)]


def level_range(text: str | None) -> tuple[int | None, int | None]:
    if text is None:
        return None, None
    found = re.fullmatch(r"([0-9]{1,9})(-([0-9]{1,9})?)?", text.strip())
    if not found:
        raise InputError(f"--levels {text} is not a range", "write it as 1-20, 5- or 7")
    first = int(found[1])
    last = int(found[3]) if found[3] else None if found[2] else first
    if first < 1 or (last is not None and last < first):
        raise InputError(f"--levels {text} holds no level", "count upwards from 1, as in 1-20")
    return first, last


def _levels(
    names: list[str], first: int | None, last: int | None
) -> tuple[list["Game"], list[InputError]]:
    """The levels that can be played, and why the others cannot."""
    from htnggp.planner.loading import load_levels
    from htnggp.planner.replay import puzzle_engine

    playable, faults = [], []
    for levels in [load_levels(name, first, last) for name in names]:
        for _, level in levels:
            try:
                if isinstance(level, InputError):
                    raise level
                puzzle_engine(level)
                playable.append(level)
            except InputError as fault:
                faults.append(fault)
    if not playable:
        raise InputError([one for fault in faults for one in fault.diagnostics])
    warn(one for fault in faults for one in fault.diagnostics)
    return playable, faults


def _line(study: "Study") -> str:
    if study.status != "solved":
        return f"{study.game}: {study.status}: {study.reason}"
    parts = [f"solved in {counted(study.moves or 0, 'move')}{' by methods' * study.recalled}"]
    parts += [f"added {', '.join(study.added)}"] if study.added else []
    parts += [f"dropped {', '.join(study.dropped)}"] if study.dropped else []
    parts += ["kept a strategy for other games"] * study.taught_strategy
    return f"{study.game}: {'; '.join(parts)}"
