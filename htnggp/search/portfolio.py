"""Several searches under one budget, since no one of them wins on every game."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

from htnggp.circuit.gates import TRUE
from htnggp.search.beam import beam, dive
from htnggp.search.best_first import best_first
from htnggp.search.space import Path, PoolFullError, Pruning, Search, SearchProblem, Space
from htnggp.search.tours import tours
from htnggp.worlds.prover import OvergrownError

_FIRST_WIDTH = 4
_GROWTH = 4
_DIVE_LENGTH = 250
_PRUNING_ADVANTAGE = 4.0
_MOST_FOR_PLANNERS = 0.4  # of the time, for all of them together
_STATES_BEFORE_TOURS = 100_000  # for each unit of share
PAUSE_COST = 200  # in states: what a batch costs however few states it holds


def widening_beams(space: Space, problem: SearchProblem, width: int = _FIRST_WIDTH) -> Search:
    """Ever wider beams, until one needs no cut. Where memory is short, they differ by chance."""
    growth = _GROWTH
    while True:
        try:
            if (yield from beam(space, problem, width)):
                return True
            width *= growth
        except PoolFullError:
            if width == 1:
                raise
            width, growth = max(1, width // 2), 1


@dataclass(eq=False)
class _Member:
    """`spent` counts states. A planner counts none, so its `spent` and `share` are of the time."""

    search: Search
    share: float
    can_prove: bool = False
    spent: float = 0.0
    is_timed: bool = False
    seconds: float = 0.0


class Planner(NamedTuple):
    """A search that gets a `share` of the time, once the others have had some `seconds`."""

    search: Search
    share: float
    seconds: float


class Portfolio:
    """It can be paused and taken up again. `path` or `is_exhausted` is set when it is done."""

    def __init__(
        self,
        space: Space,
        problem: SearchProblem,
        prunings: Sequence[Pruning] = (),
        planners: Sequence[Planner] = (),
    ) -> None:
        """Searches under each of the `prunings` get more of the budget than those after them."""
        self.path: Path | None = None
        self.is_exhausted = False
        self._space = space
        self._members = [_Member(dive(space, problem, _DIVE_LENGTH), share=100)]
        for rank, pruning in enumerate([*prunings, None]):
            own, share = replace(problem, pruning=pruning), _PRUNING_ADVANTAGE**-rank
            searches = [(widening_beams(space, own), 2), (best_first(space, own), 1)]
            if problem.heuristic_goal != TRUE:
                searches.append((widening_beams(space, replace(own, heuristic_goal=TRUE)), 2))
            self._members += [
                _Member(search, weight * share, can_prove=not pruning)
                for search, weight in searches
            ]
        self._members.append(_Member(tours(space, problem), 1, spent=_STATES_BEFORE_TOURS))
        self._members += [
            _Member(search, share, spent=share * seconds, is_timed=True)
            for search, share, seconds in planners
        ]

    @property
    def is_done(self) -> bool:
        return self.path is not None or self.is_exhausted

    def run(self, states: float, jobs: int = 1) -> None:
        """Search until done, or for about so many states. Only kernels gain from more jobs."""
        space = self._space
        until = space.budget.states + states
        self._work(
            self._members, lambda: space.budget.states >= until or (jobs > 1 and space.is_fast)
        )
        if self.is_done or space.budget.states >= until:
            return
        stop = threading.Event()
        teams = [self._members[job::jobs] for job in range(min(jobs, len(self._members)))]

        def work(team: list[_Member]) -> None:
            self._work(team, lambda: space.budget.states >= until or stop.is_set())

        with ThreadPoolExecutor(len(teams)) as threads:
            try:
                list(threads.map(work, teams))
            finally:
                stop.set()

    def _work(self, team: list[_Member], is_over: Callable[[], bool]) -> None:
        budget = self._space.budget
        while not self.is_done and not is_over():
            running = [member for member in team if member in self._members]
            if not running:
                return
            member = _whose_turn(running)
            before, started = budget.states, budget.seconds
            try:
                if path := next(member.search):
                    self.path = path
            except StopIteration as end:
                self._members.remove(member)
                if end.value and member.can_prove:
                    self.is_exhausted = True
            except (PoolFullError, OvergrownError):
                self._members.remove(member)
                if not any(other.can_prove for other in self._members):
                    raise
            seconds = budget.seconds - started
            member.seconds += seconds
            member.spent += seconds if member.is_timed else budget.states - before + PAUSE_COST


def _whose_turn(team: Sequence[_Member]) -> _Member:
    """A planner goes before all others if it is due, and otherwise after them."""
    seconds = sum(member.seconds for member in team)
    planned = sum(member.seconds for member in team if member.is_timed)

    def urgency(member: _Member) -> tuple[int, float]:
        used = member.spent / member.share
        is_due = used <= seconds and planned <= _MOST_FOR_PLANNERS * seconds
        return (-1 if is_due else 1) if member.is_timed else 0, used

    return min(team, key=urgency)
