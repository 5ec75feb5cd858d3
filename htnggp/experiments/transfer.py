"""The transfer experiment: every scenario on every seed, alone and with a library."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from functools import lru_cache
from multiprocessing import get_context
from typing import NamedTuple

from htnggp.experiments.cities import CITIES
from htnggp.experiments.disguise import disguise
from htnggp.experiments.scenarios import Scenario, rules_of
from htnggp.experiments.trials import Run, library_of, run, source_entry, warm_up
from htnggp.learning.entries import Entry
from htnggp.learning.library import Library
from htnggp.machine.game import Game
from htnggp.solver.loading import load
from htnggp.solver.studying import learn
from htnggp.transfer.translation import Controls

ALONE, TRANSFER = "alone", "transfer"

_SOURCE_SEEDS = 100_000  # added to a target's seed, so that no source has the target's level
_IRRELEVANT = ("3-puzzle", "blocks-world", "hanoi", "sokoban")


class Task(NamedTuple):
    scenario: Scenario
    seed: int
    has_controls: bool = False


class Result(NamedTuple):
    """`runs` has one for each arm."""

    scenario: Scenario
    seed: int
    runs: dict[str, Run]


@lru_cache(maxsize=32)
def _source(name: str, seed: int) -> Entry:
    return source_entry(Game(rules_of(name, _SOURCE_SEEDS + seed), name))


@lru_cache(maxsize=2)
def _irrelevant_library(is_for_city: bool) -> Library:
    """Classic puzzles, and a game of the other family, so that it has a strategy to offer."""
    library, names = Library(), (*_IRRELEVANT, "escape" if is_for_city else "city")
    learn(map(load, names), library, states=500_000_000)
    return library


def measure(task: Task) -> Result:
    """The target's symbols are renamed, so nothing but structure can carry over."""
    scenario, seed, has_controls = task
    library = library_of(_source(name, seed) for name in scenario.sources)
    game = Game(disguise(rules_of(scenario.target, seed), seed), scenario.target)
    warm_up(game)
    runs = {ALONE: run(game, None, seed), TRANSFER: run(game, library, seed)}
    if has_controls:
        runs |= {
            "shuffled mapping": run(game, library, seed, Controls(shuffle=seed)),
            "no minimal ascension": run(game, library, seed, Controls(minimal_ascension=False)),
            "no metamapping": run(game, library, seed, Controls(metamapping=False)),
            "irrelevant library": run(game, _irrelevant_library(scenario.target in CITIES), seed),
        }
    return Result(scenario, seed, runs)


def measure_all(tasks: Sequence[Task], jobs: int) -> Iterator[Result]:
    if jobs == 1:
        yield from map(measure, tasks)
        return
    ignoring = (signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    with get_context("spawn").Pool(min(jobs, len(tasks)), signal.signal, ignoring) as pool:
        yield from pool.imap(measure, tasks)
