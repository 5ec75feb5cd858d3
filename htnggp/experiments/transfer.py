"""The transfer experiment: every scenario on every seed, with a library and without.

Both arms are one planner, with its survey and its path search. Only the source is taken out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from htnggp.budget import Signal
from htnggp.errors import InputError, LimitError
from htnggp.experiments.cities import CITIES
from htnggp.experiments.disguise import disguise
from htnggp.experiments.processes import Failure, completed, local_pool
from htnggp.experiments.scenarios import SCENARIOS, Scenario, rules_of
from htnggp.experiments.trials import Run, library_of, run, source_entry
from htnggp.learning.library import Library
from htnggp.model.library import Entry
from htnggp.planner.learning import learn
from htnggp.planner.loading import load
from htnggp.transfer.translation import Controls
from htnggp.worlds.game import Game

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


def tasks_of(types: str, seeds: Sequence[int], has_controls: bool) -> list[Task]:
    """`types` has commas between them."""
    known = dict.fromkeys(scenario.type for scenario in SCENARIOS)
    wanted = [kind.strip() for kind in types.split(",")]
    if unknown := [kind for kind in wanted if kind not in known]:
        raise InputError(f"`{unknown[0]}` is no type of transfer", f"use {', '.join(known)}")
    chosen = [scenario for scenario in SCENARIOS if scenario.type in wanted]
    return [Task(scenario, seed, has_controls) for seed in seeds for scenario in chosen]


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
    play = partial(run, disguise(rules_of(scenario.target, seed), seed), seed)
    runs = {ALONE: play(None), TRANSFER: play(library)}
    if has_controls:
        runs |= {
            "shuffled mapping": play(library, Controls(shuffle=seed)),
            "no minimal ascension": play(library, Controls(minimal_ascension=False)),
            "no metamapping": play(library, Controls(metamapping=False)),
            "irrelevant library": play(_irrelevant_library(scenario.target in CITIES)),
        }
    return Result(scenario, seed, runs)


def measure_all(
    tasks: Sequence[Task], jobs: int, cancel: Signal, report: Callable[[str], object]
) -> list[Result]:
    """The results in the order of the tasks; after a cancel, those that were finished."""
    results: dict[Task, Result] = {}
    with local_pool(jobs) as pool:
        for task, result in completed(pool, ((t, partial(measure, t)) for t in tasks), cancel):
            if isinstance(result, Failure):
                raise LimitError(f"{task.scenario.target}, seed {task.seed}: {result.reason}")
            results[task] = result
            report(f"{len(results):,} of {len(tasks):,} tasks")
    return [results[task] for task in tasks if task in results]
