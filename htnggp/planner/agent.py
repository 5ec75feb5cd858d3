"""The acting loop for a game: plan once, then repair the plan when the world disagrees with it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import NoPlanError
from htnggp.learning.library import Library, contents_of, library_with
from htnggp.model.plan import Plan
from htnggp.planner.repairing import repair_within
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.solving import solve_within
from htnggp.worlds.game import Game
from htnggp.worlds.state import State


class Agent:
    """Plays a one-role game. The limits are those of `solve`, for each call that has to plan.

    `plan` is the current plan, of which `executed` moves were handed out.
    `repairs` counts the times that it was mended. `library` begins as a copy of the one given, and
    gains what each repair relearns.
    """

    def __init__(
        self,
        game: Game,
        *,
        library: Library | None = None,
        time: float | None = None,
        states: int | None = None,
        memory: int | None = None,
        seed: int = 0,
        jobs: int = 1,
        cancel: Signal | None = None,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> None:
        puzzle_engine(game)
        self._budget = partial(Budget, time, states, memory, cancel, on_progress)
        self._budget()  # bad limits are refused now, and not at the first move
        check_seed_and_jobs(seed, jobs)
        self.library = Library() if library is None else library_with(contents_of(library))
        self.plan: Plan | None = None
        self.executed = 0
        self.repairs = 0
        self._game, self._seed, self._jobs = game, seed, jobs
        self._before: State | None = None
        self._expected: State | None = None

    def act(self, state: Iterable[str]) -> str:
        """The next move, given all the facts that now hold.

        Raises `NoPlanError` if the game is over or there is no way on. The old plan stays, so a
        later call may succeed.
        """
        game = self._game
        observed = game.state(state)
        if game.is_terminal(observed):
            raise NoPlanError("the game is over, so there is no move to make")
        if observed == self._before != self._expected:  # the last move did nothing: try it again
            self.executed -= 1
        elif observed != self._expected:
            found = self._plan_from(observed)
            if not found.moves:
                raise NoPlanError(found.reason)
            self.repairs += self.plan is not None
            self.plan, self.executed = found, 0
        assert self.plan is not None
        move = self.plan.moves[self.executed]
        self.executed += 1
        self._before, self._expected = observed, game.next_state(observed, move)
        return move

    def _plan_from(self, state: State) -> Plan:
        game, budget, library = self._game, self._budget(), self.library
        seed, jobs = self._seed, self._jobs
        if self.plan is None:
            start = None if state == game.initial_state else state
            return solve_within(budget, game, state=start, library=library, seed=seed, jobs=jobs)
        return repair_within(
            budget,
            game,
            self.plan,
            state=state,
            library=library,
            learn=True,
            seed=seed,
            jobs=jobs,
            executed=self.executed,
        )
