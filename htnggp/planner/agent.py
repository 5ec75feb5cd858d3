"""`Agent`: the acting loop for a one-role game."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import IllegalMoveError, InputError, NoPlanError, suggestion
from htnggp.formats.gdl.keywords import LEGAL
from htnggp.htn.acting import ActingLoop
from htnggp.htn.beliefs import WHERE, Belief, Changes, Prediction, Request
from htnggp.learning.library import Library, contents_of, library_with
from htnggp.learning.simulators.simulator import Simulator
from htnggp.logic.terms import (
    Facts,
    Term,
    format_term,
    is_variable,
    name_of,
    signature,
)
from htnggp.model.plan import Plan
from htnggp.planner.bans import game_without
from htnggp.planner.repairing import repair_within
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.simulator_belief import SimulatorBelief
from htnggp.planner.solving import solve_within
from htnggp.worlds.game import Game
from htnggp.worlds.state import State


class Agent(ActingLoop[Any]):
    """Plays a one-role game, or a simulator.

    The limits are those of `solve`, for each time that it has to plan. In a game,
    `library` begins as a copy of the one given, and gains what each repair relearns.
    """

    def __init__(
        self,
        game: Game | Simulator,
        *,
        library: Library | None = None,
        optimal: bool = False,
        interrupt: bool = False,
        retries: int | None = None,
        frame: float | None = None,
        time: float | None = None,
        states: int | None = None,
        memory: int | None = None,
        seed: int = 0,
        jobs: int = 1,
        cancel: Signal | None = None,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> None:
        check_seed_and_jobs(seed, jobs)
        self.library = Library() if library is None else library_with(contents_of(library))
        belief: Belief
        if isinstance(game, Simulator):
            belief = SimulatorBelief(game, None if library is None else self.library, seed)
        else:
            belief = _GameBelief(game, self.library, seed, jobs, frame is not None)
        budget = partial(Budget, time, states, memory, cancel, on_progress)
        super().__init__(belief, budget, optimal, interrupt, retries, frame)

    def act(self, state: Any) -> Any:
        """As `step`, but it plans to the end, and raises `NoPlanError` if the game is over."""
        if (move := self._step(state, None, None, None)) is None:
            raise NoPlanError("the game is over, so there is no move to make")
        return move


class _GameBelief(Belief):
    def __init__(self, game: Game, library: Library, seed: int, jobs: int, in_slices: bool) -> None:
        self._engine = puzzle_engine(game)
        # A proof may be suspended between slices, so planning has a prover of its own.
        self._game = copy.deepcopy(game) if in_slices else game
        self._library, self._seed, self._jobs = library, seed, jobs
        self._facts = self._expected = self._engine.prover.initial()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engine": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _engine=puzzle_engine(copy.deepcopy(state["_game"])))

    def _become(self, facts: Facts) -> Changes:
        before, self._facts = self._facts, facts
        return set(before ^ facts)

    def observe(self, state: Any) -> Changes:
        return self._become(self._engine.facts(state))

    def change(self, added: Any, removed: Any) -> Changes:
        return self._become(self._facts - self._engine.facts(removed) | self._engine.facts(added))

    def is_over(self) -> bool:
        return self._engine.prover.is_terminal(self._facts)

    def predict(self, plan: Plan, step: int) -> Prediction | None:
        engine, self._expected = self._engine, self._facts
        try:
            self._expected = engine.play(self._facts, [engine.term(plan.moves[step], "move")])
        except IllegalMoveError:
            return None
        return Prediction(set(self._facts ^ self._expected))

    def assume(self) -> Changes:
        return self._become(self._expected)

    def read_ban(self, action: Any) -> Term:
        [move] = self._engine.terms([action], "move") or [self._engine.term(action, "move")]
        rules = self._engine.rulebook.sheet.rules
        names = {name_of(rule.head[2]) for rule in rules if signature(rule.head) == LEGAL}
        if name_of(move) not in names and not any(map(is_variable, names)):
            cure = suggestion(name_of(move), names, f"they are: {', '.join(sorted(names))}")
            raise InputError(f"the game has no move `{name_of(move)}`", cure)
        return move

    def failure_ban(self, move: Term) -> Term:
        """A move such as `up` means another thing at each square, so it is banned only here."""
        return WHERE, move, *sorted(self._facts - self._expected, key=format_term)

    def planning(self, request: Request) -> Callable[[], Plan]:
        return partial(self._plan, State(self._facts), request)

    def _plan(self, state: State, request: Request) -> Plan:
        game, budget = game_without(self._game, request.bans), request.budget
        options: dict[str, Any] = {"library": self._library, "seed": self._seed, "jobs": self._jobs}
        if request.plan is None or request.is_afresh:
            start = None if state == game.initial_state else state
            return solve_within(budget, game, state=start, optimal=request.optimal, **options)
        return repair_within(
            budget,
            game,
            request.plan,
            state=state,
            learn=True,
            executed=request.executed,
            **options,
        )
