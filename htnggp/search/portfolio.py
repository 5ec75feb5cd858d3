"""Runs several searches of one problem in turns, since no one of them wins on every game."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from htnggp.budget import Entrant, take_turns
from htnggp.circuit.gates import TRUE
from htnggp.search.beam import dive, widening_beams
from htnggp.search.best_first import best_first
from htnggp.search.space import Path, PoolFullError, Pruning, SearchProblem, Space
from htnggp.search.tours import tours
from htnggp.worlds.prover import OvergrownError

_DIVE_LENGTH = 250
_PRUNING_ADVANTAGE = 4.0
_STATES_BEFORE_TOURS = 100_000
PAUSE_COST = 200  # in states: what a batch costs however few states it holds


class Portfolio:
    """A random walk, beams, best-first search and tours, with any `others` that the caller adds.

    Searches under each of the `prunings` get more of the budget than those after them, and prove
    nothing. It can be paused and taken up again. `path` is set once a search finds one.
    """

    def __init__(
        self,
        space: Space,
        problem: SearchProblem,
        prunings: Sequence[Pruning] = (),
        others: Sequence[Entrant[Path]] = (),
    ) -> None:
        self.path: Path | None = None
        self._space = space
        self._members = [Entrant(dive(space, problem, _DIVE_LENGTH), pace=0.01)]
        for rank, pruning in enumerate([*prunings, None]):
            own, pace = replace(problem, pruning=pruning), _PRUNING_ADVANTAGE**rank
            searches = [(widening_beams(space, own), pace / 2), (best_first(space, own), pace)]
            if problem.heuristic_goal != TRUE:
                blind = replace(own, heuristic_goal=TRUE)
                searches.append((widening_beams(space, blind), pace / 2))
            self._members += [Entrant(search, not pruning, pace) for search, pace in searches]
        self._members += [Entrant(tours(space, problem), handicap=_STATES_BEFORE_TOURS), *others]
        for member in self._members:
            member.steps = self._while_it_fits(member, member.steps)

    def _while_it_fits(
        self, member: Entrant[Path], search: Iterator[Path | None]
    ) -> Iterator[Path | None]:
        """A search that runs out of memory drops out, unless no other could give a proof."""
        try:
            yield from search
        except (PoolFullError, OvergrownError):
            member.is_complete = False
            if not any(other.is_complete for other in self._members):
                raise

    @property
    def is_done(self) -> bool:
        """Whether it has a path, or has seen every state."""
        return self.path is not None or any(m.is_complete and m.has_ended for m in self._members)

    def run(self, states: float, jobs: int = 1) -> None:
        """Search until done, or for about so many states. Only kernels gain from more jobs."""
        space, stop = self._space, threading.Event()
        until = space.budget.states + states

        def work(team: list[Entrant[Path]], must_pause: Callable[[], bool] = stop.is_set) -> None:
            for path in take_turns(team, space.budget, pause_cost=PAUSE_COST):
                self.path = path or self.path
                if self.is_done or space.budget.states >= until or must_pause():
                    return

        work(self._members, lambda: jobs > 1 and space.is_fast)
        if self.is_done or space.budget.states >= until:
            return
        teams = [self._members[job::jobs] for job in range(min(jobs, len(self._members)))]
        with ThreadPoolExecutor(len(teams)) as threads:
            try:
                list(threads.map(work, teams))
            finally:
                stop.set()
