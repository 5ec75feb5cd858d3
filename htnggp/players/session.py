"""The player's side of the match protocol: one match at a time, and every answer in time."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from time import monotonic

from htnggp.budget import Budget
from htnggp.errors import IllegalMoveError, InputError
from htnggp.logic.terms import Term, format_term, parse_term
from htnggp.players.daemon_executor import DaemonExecutor
from htnggp.players.player_process import PlayerProcess
from htnggp.players.protocol import ManagerSpelling, Message, inside, items_of, read_clock
from htnggp.worlds.game import Game, engine_of

_SHARE_OF_CLOCK_TO_SPARE = 0.25
_MOST_SECONDS_TO_SPARE = 1.5
_SECONDS_FOR_STOP = 1.0
_PATIENCE_IN_CLOCKS, _PATIENCE_IN_SECONDS = 10, 60  # then a silent match may be taken over


def _deadlines(arrival: float, clock: float) -> tuple[float, float]:
    """When the player's process must have answered, and when we must."""
    spare = min(clock * _SHARE_OF_CLOCK_TO_SPARE, _MOST_SECONDS_TO_SPARE)
    return arrival + clock - spare, arrival + clock - spare / 2


class _Turn:
    """One request for a move. `spare_move` is a legal move, once one is known."""

    def __init__(self) -> None:
        self.spare_move: str | None = None
        self.is_answered = threading.Event()


class _Match:
    """The match under way. Its work is done in order on one thread, and nobody need wait for it."""

    def __init__(
        self, name: str, start_clock: float, play_clock: float, process: PlayerProcess
    ) -> None:
        self.name, self.play_clock = name, play_clock
        self.patience = start_clock + _PATIENCE_IN_CLOCKS * play_clock + _PATIENCE_IN_SECONDS
        self.heard = monotonic()
        self.is_over = threading.Event()
        self.is_loaded = False
        self.latest_move = "nil"
        self.replaced: _Match | None = None  # it goes on if this one is refused
        self._process = process
        self._check = Budget(float("inf"), None, 2**40, self.is_over).check_clock
        self._chance = random.Random(name)
        self._reported: list[Term] | None = None

    def load(self, role: str, rules: str, deadline: float) -> str:
        self._spelling = ManagerSpelling(rules)
        rules = self._spelling.rules
        self._engine = engine_of(Game(rules, "<start>"))
        self._role = self._engine.role(self._spelling.read(role))
        self._facts = self._engine.prover.initial(self._check)
        self.is_loaded = True
        self._process.start(rules, self._engine.rulebook.roles.index(self._role), deadline)
        return "ready"

    def _follow(self, report: str) -> None:
        if not self.is_loaded:
            raise InputError("the rules of this match could not be read")
        if report.lower() == "nil":
            return
        engine = self._engine
        moves = [engine.term(move, "move") for move in items_of(self._spelling.read(report))]
        if len(moves) != (roles := len(engine.rulebook.roles)):
            raise InputError(f"{len(moves)} moves were given for {roles} roles")
        try:
            self._facts, self._reported = engine.play(self._facts, moves, self._check), moves
        except IllegalMoveError:
            if moves != self._reported:  # or else the manager asks again, as it lost our answer
                raise

    def play(self, report: str, turn: _Turn, deadline: float) -> str:
        self._follow(report)
        check = Budget(float("inf"), None, 2**40, turn.is_answered).check_clock
        check()
        legal = self._engine.prover.legal(self._facts, self._role, check)
        if not legal:
            raise InputError(f"{format_term(self._role)} has no legal move")
        turn.spare_move = self.latest_move = self._spelling.write(self._chance.choice(legal))
        if len(legal) > 1 and monotonic() < deadline:
            answer = self._process.choose(list(map(format_term, self._facts)), deadline)
            if answer is not None and parse_term(answer) in legal:
                return self._spelling.write(parse_term(answer))
        return turn.spare_move

    def stop(self, report: str) -> str:
        self._follow(report)
        self._process.finish(list(map(format_term, self._facts)))
        return "done"


class Session:
    """Answers a manager's messages, from any thread. A `play` that fails changes nothing."""

    def __init__(self, process: PlayerProcess, log: Callable[[str], None]) -> None:
        self._process, self._log = process, log
        self._worker = DaemonExecutor()
        self._lock = threading.Lock()
        self._match: _Match | None = None

    def answer(self, message: Message, arrival: float) -> str:
        verb, parts, turn = message.verb, message.parts, _Turn()
        with self._lock:
            match = self._match
            is_free = match is None or arrival - match.heard > match.patience
            if verb in ("info", "ping"):
                status = "available" if is_free else "busy"
                return f"((name htnggp) (status {status}))" if verb == "info" else status
            if verb == "preview":
                return "ready"
            is_ours = match is not None and match.name.lower() == parts[0].lower()
            if verb == "start" and (is_free or is_ours):
                match, work, deadline = self._start(parts, arrival)
            elif match is None or not is_ours:
                return "busy"
            elif verb == "abort":
                self._end(match, "aborted")
                self._worker.submit(self._process.finish, None)
                return "aborted"
            else:
                match.heard = arrival
                early, deadline = _deadlines(arrival, match.play_clock)
                if verb == "play":
                    work = self._worker.submit(match.play, parts[1], turn, early)
                else:
                    work = self._worker.submit(match.stop, parts[1])
                    deadline = arrival + min(_SECONDS_FOR_STOP, deadline - arrival)
        wait([work], max(0, deadline - monotonic()))
        try:
            return self._reply(verb, match, turn, work)
        finally:
            turn.is_answered.set()

    def _start(self, parts: tuple[str, ...], arrival: float) -> tuple[_Match, Future[str], float]:
        name, role, rules, *clocks = parts
        start_clock, play_clock = map(read_clock, clocks)
        rules = inside(rules)
        match = _Match(name, start_clock, play_clock, self._process)
        match.replaced, self._match = self._match, match
        self._log(f"match {name[:80]}: playing {role[:80]}")
        early, deadline = _deadlines(arrival, start_clock)
        return match, self._worker.submit(match.load, role, rules, early), deadline

    def _reply(self, verb: str, match: _Match, turn: _Turn, work: Future[str]) -> str:
        if verb == "stop":  # the match is over even if its last moves make no sense
            with self._lock:
                self._end(match, "over")
            self._worker.submit(self._process.finish, None)
            return "done"
        if work.done() and not match.is_loaded:
            with self._lock:
                self._end(match, "refused")
                self._match = self._match or match.replaced
        elif match.replaced is not None:
            match.replaced.is_over.set()
        match.replaced = None
        if work.done():
            return work.result()
        if verb == "play" and turn.spare_move is None:
            cause = "the rules are too slow to give a legal move in time"
            self._log(f"{cause}; repeating an earlier one")
        return "ready" if verb == "start" else turn.spare_move or match.latest_move

    def _end(self, match: _Match, how: str) -> None:
        match.is_over.set()
        if self._match is match:
            self._process.interrupt()
            self._match = None
            self._log(f"match {match.name[:80]}: {how}")

    def close(self) -> None:
        with self._lock:
            if self._match is not None:
                self._end(self._match, "abandoned")
        self._worker.close()
        self._process.close()
