"""One game under the clock. A late or illegal move is replaced by a random one."""

from __future__ import annotations

import os
import random
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from time import monotonic
from typing import Literal, TypeVar

from htnggp.budget import Budget
from htnggp.errors import InputError
from htnggp.logic.terms import Term, format_term
from htnggp.players.contestants import (
    GRACE_SECONDS,
    Called,
    Contestant,
    RefusalError,
    Remote,
    SilenceError,
    Turn,
)
from htnggp.players.daemon_executor import DaemonExecutor
from htnggp.players.records import Fault, FaultKind, PlayedGame
from htnggp.players.role_context import RoleContext
from htnggp.views.words import printable
from htnggp.worlds.game import Game, engine_of

LONGEST_GAME = 10_000
_SHARE_FOR_THOUGHT = 0.95
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_FOR_STOP = 5.0
_LONGEST_DETAIL = 200

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Clock:
    """The limits on one answer. Only built-in players heed `states`."""

    seconds: float | None
    states: int | None


@dataclass(frozen=True)
class Lineup:
    """What a match's games share. `whole` can cancel a game, and `memory` is for each player."""

    contestants: Sequence[Contestant]
    threads: Sequence[DaemonExecutor]
    start_clock: Clock
    play_clock: Clock
    memory: int | None
    jobs: int
    whole: Budget


class Referee:
    """Runs one game, given each contestant's role. Raises `LimitError` if it is cancelled."""

    def __init__(self, game: Game, lineup: Lineup, roles: Sequence[int], seed: int) -> None:
        self._game, self._lineup, self._roles = game, lineup, roles
        self._engine = engine_of(game)
        self._chance = random.Random(seed)
        self._moves: list[list[Term]] = []
        self._faults: list[Fault] = []
        self._seconds = [0.0] * len(roles)
        self._is_over = False

    def is_set(self) -> bool:
        """Whether the game is over. So the referee is the signal that stops the players."""
        return self._is_over

    def play(self) -> PlayedGame:
        last: Turn | None = None
        try:
            self._start()
            last, ending = self._play_moves()
        finally:
            self._is_over = True
            pairs = zip(self._lineup.threads, self._lineup.contestants, strict=True)
            told = [(thread, one) for thread, one in pairs if not isinstance(one, Called)]
            wait([thread.submit(one.stop, last) for thread, one in told], _SECONDS_FOR_STOP)
        prover = self._engine.prover
        return PlayedGame(
            roles=[self._game.roles[role] for role in self._roles],
            scores=[
                prover.score(last.facts, prover.roles[role]) if ending == "terminal" else 0
                for role in self._roles
            ],
            ending=ending,
            seconds=[round(seconds, 3) for seconds in self._seconds],
            faults=self._faults,
            moves=[list(map(format_term, joint)) for joint in self._moves],
        )

    def _start(self) -> None:
        name, lineup = f"htnggp{os.urandom(6).hex()}", self._lineup
        calls = []
        for contestant, role in zip(lineup.contestants, self._roles, strict=True):
            seed = self._chance.getrandbits(32)
            context = RoleContext(self._game, role, seed, lineup.jobs, may_ground=False)
            calls.append(partial(contestant.start, name, context))
        for player, answer in enumerate(self._ask(calls, lineup.start_clock)):
            try:
                if answer is not None:
                    answer.result()
                elif isinstance(lineup.contestants[player], Remote):
                    raise SilenceError("timed out")
            except RefusalError as refusal:
                self._note(player, "not ready", f"refused START: {refusal}")
            except SilenceError as silence:
                self._note(player, "not ready", f"did not answer START: {silence}")

    def _note(self, player: int, kind: FaultKind, detail: str) -> None:
        """The detail may be a peer's own text, and may be shown on a terminal."""
        detail = printable(detail[:_LONGEST_DETAIL])
        self._faults.append(Fault(step=len(self._moves), player=player, kind=kind, detail=detail))

    def _play_moves(self) -> tuple[Turn, Literal["terminal", "dead end", "cut off"]]:
        prover, lineup, check = self._engine.prover, self._lineup, self._lineup.whole.check_clock
        facts, last = prover.initial(check), None
        while legal := prover.joint_options(facts, check):
            if len(self._moves) == LONGEST_GAME:
                return Turn(facts, last, []), "cut off"
            turns = [Turn(facts, last, legal[role]) for role in self._roles]
            pairs = zip(lineup.contestants, turns, strict=True)
            calls = [partial(contestant.play, turn) for contestant, turn in pairs]
            moves = {
                self._roles[player]: self._accept(player, answer, turns[player].legal)
                for player, answer in enumerate(self._ask(calls, lineup.play_clock, self._seconds))
            }
            last = [moves[role] for role in sorted(moves)]
            self._moves.append(last)
            facts = prover.next(facts, last, check)
        return Turn(facts, last, []), "terminal" if prover.is_terminal(facts, check) else "dead end"

    def _ask(
        self,
        calls: Sequence[Callable[[Budget], _Answer]],
        clock: Clock,
        seconds_used: list[float] | None = None,
    ) -> list[Future[_Answer] | None]:
        """Each contestant's answer, or None if it is late."""
        whole, started = self._lineup.whole, monotonic()
        thought = clock.seconds and clock.seconds * _SHARE_FOR_THOUGHT

        def timed(player: int, budget: Budget) -> _Answer:
            try:
                return calls[player](budget)
            finally:
                if seconds_used is not None:
                    seconds_used[player] += monotonic() - started

        answers = [
            thread.submit(timed, player, Budget(thought, clock.states, self._lineup.memory, self))
            for player, thread in enumerate(self._lineup.threads)
        ]
        deadline = started + (clock.seconds or inf) + GRACE_SECONDS
        while wait(answers, max(0, min(_SECONDS_BETWEEN_LOOKS, deadline - monotonic()))).not_done:
            whole.check_clock()
            if monotonic() >= deadline:
                break
        whole.check_clock()
        in_time = [answer if answer.done() else None for answer in answers]
        for answer, one in zip(answers, self._lineup.contestants, strict=True):
            # A busy player skips the turns that it missed, but one at a URL must hear every move.
            if seconds_used is not None and not isinstance(one, Remote):
                answer.cancel()
        return in_time

    def _accept(self, player: int, answer: Future[str] | None, legal: Sequence[Term]) -> Term:
        kind: FaultKind = "late"
        detail = "no answer in time"
        if answer is not None:
            try:
                reply = answer.result()
            except SilenceError as silence:
                detail = str(silence)
            else:
                with suppress(InputError):
                    if (move := self._engine.term(reply, "move")) in legal:
                        return move
                kind, detail = "illegal", str(reply)
        self._note(player, kind, detail)
        return self._chance.choice(legal)
