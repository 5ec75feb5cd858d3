"""Learning from simulators and logs: operators, a simulator's problem, and methods."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import Any

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.classical.conditions import (
    UnsupportedError,
)
from htnggp.errors import InputError, LimitError
from htnggp.learning.library import Library
from htnggp.learning.simulators.exploration import (
    SHARE_FOR_EXPERIMENTS,
    STEPS_FOR_A_LOOK,
    Explorer,
)
from htnggp.learning.simulators.learner import (
    learn_schemas,
)
from htnggp.learning.simulators.observations import read_log
from htnggp.learning.simulators.schemas import Schema, domain_of
from htnggp.learning.simulators.simulator import (
    Simulator,
    check_goal,
)
from htnggp.model.domain import Domain, Problem
from htnggp.planner.domains import DomainStudies
from htnggp.planner.simulator_reading import Reading, fitting_entries
from htnggp.planner.studies import Study


def learn_operators(
    source: Simulator | Iterable[Simulator] | Iterable[Sequence[Any]],
    *,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Domain:
    """Learn a domain's operators from a simulator, from several of one domain, or from a log.

    A log lists `(facts, action, next_facts)`, with None last for an action that was refused.
    `states` limits the experiments. Raises `InputError` if no operator fits what was seen, and
    `LimitError` if `time` ends before they are drawn from it.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    check_seed_and_jobs(seed)
    if not isinstance(source, Simulator | Iterable) or isinstance(source, str):
        raise InputError(f"expected simulators or a log of transitions, not {source!r:.200}")
    given: list[Any] = [source] if isinstance(source, Simulator) else list(source)
    if any(isinstance(one, Simulator) for one in given):
        explorer = Explorer(_simulators(given), seed)
        with budget.briefly(1 if budget.counts_states else SHARE_FOR_EXPERIMENTS, inf):
            explorer.explore(budget)
        name, seen = given[0].name, explorer.observations
    else:
        name, seen = "domain", read_log(given)
    if not seen.transitions:
        raise InputError("there is nothing to learn from: no action was seen to apply")
    return domain_of(name, learn_schemas(seen, budget))


def problem_for(simulator: Simulator, domain: Domain) -> Problem:
    """The simulator's start and goal, as a problem of a domain that `learn_operators` gave.

    The types of its objects are found by a few experiments.
    """
    if not isinstance(simulator, Simulator) or not isinstance(domain, Domain):
        given = f"{type(simulator).__name__} and {type(domain).__name__}"
        raise InputError(f"expected a Simulator and a Domain, not {given}")
    try:
        schemas = [Schema.of(one) for one in domain.operators]
    except UnsupportedError as fault:
        raise InputError(str(fault), "give a domain from `learn_operators`") from None
    explorer, budget = Explorer([simulator], 0), Budget.unlimited()
    explorer.explore(budget, STEPS_FOR_A_LOOK)
    return Reading(explorer, explorer.subjects[0], schemas, budget).problem()


def learn_in_simulators(
    budget: Budget, levels: Sequence[Any], library: Library, seed: int = 0
) -> list[Study]:
    """`learn` for simulators of one domain. The library's operators are kept if they fit."""
    simulators = _simulators(levels)
    for simulator in simulators:
        check_goal(simulator)
    explorer = Explorer(simulators, seed)
    try:
        with budget.briefly(SHARE_FOR_EXPERIMENTS, inf):
            explorer.explore(budget)
        for _, schemas in fitting_entries(library, explorer):
            readings = [Reading(explorer, one, schemas, budget) for one in explorer.subjects]
            if all(one.is_exact() for one in readings):
                break
        else:
            schemas = learn_schemas(explorer.observations, budget)
            readings = [Reading(explorer, one, schemas, budget) for one in explorer.subjects]
    except LimitError as limit:
        reason = f"{limit} before the operators were learned"
        return [Study(one.name, "unknown", reason) for one in simulators]
    domain = domain_of(simulators[0].name, schemas)
    problems = [(one.simulator.name, one.problem()) for one in readings]
    return DomainStudies(budget, library, domain, problems).of_all(problems)


def _simulators(given: Sequence[Any]) -> list[Simulator]:
    for one in given:
        if not isinstance(one, Simulator):
            raise InputError(f"expected only simulators, not also {one!r:.200}")
    return list(given)
