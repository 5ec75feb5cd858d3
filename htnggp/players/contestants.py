"""What a game manager talks to: a built-in player, a function, or a player at a URL."""

from __future__ import annotations

import http.client
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from time import monotonic
from typing import Protocol
from urllib.parse import urlsplit

from htnggp.budget import Budget
from htnggp.errors import Error, InputError
from htnggp.formats.gdl.writer import portable_kif
from htnggp.logic.terms import Facts, Term, format_term
from htnggp.players.entries import Entry
from htnggp.players.player import RolePlayer
from htnggp.players.protocol import write_moves
from htnggp.players.role_context import RoleContext
from htnggp.worlds.state import State

Function = Callable[[State, str], str]

GRACE_SECONDS = 0.25  # an answer may be this late, for the way that it has to travel
_SECONDS_TO_CONNECT = 5.0
_LONGEST_REPLY = 2**16
_HEADERS = {"Content-Type": "text/acl"}


class SilenceError(Error):
    """A player at a URL gave no answer."""


class RefusalError(Error):
    """A player at a URL answered START, but not with `ready`. The message is its answer."""


@dataclass(frozen=True)
class Turn:
    """What a contestant is told when it must move. `last` is the joint move that led here."""

    facts: Facts
    last: Sequence[Term] | None
    legal: list[Term]


class Contestant(Protocol):
    """One player of a match. Each call comes on its own thread, in order."""

    def start(self, name: str, context: RoleContext, budget: Budget) -> None: ...

    def play(self, turn: Turn, budget: Budget) -> str: ...

    def stop(self, turn: Turn | None) -> None:
        """The game has ended in this turn's state, or was broken off if there is no turn."""


class BuiltIn:
    """One of our own strategies."""

    _player: RolePlayer

    def __init__(self, entry: Entry) -> None:
        self._entry = entry

    def start(self, name: str, context: RoleContext, budget: Budget) -> None:
        self._player = RolePlayer(context, self._entry.strategy, self._entry.table)
        self._player.prepare(context.engine.prover.initial(), budget)

    def play(self, turn: Turn, budget: Budget) -> str:
        return format_term(self._player.choose(turn.facts, turn.legal, budget))

    def stop(self, turn: Turn | None) -> None:
        if turn is not None:
            self._player.finish(turn.facts)


class Called:
    """A caller's function from a state and a role to a move."""

    _role: str

    def __init__(self, function: Function) -> None:
        self._function = function

    def start(self, name: str, context: RoleContext, budget: Budget) -> None:
        self._role = context.game.roles[context.role]

    def play(self, turn: Turn, budget: Budget) -> str:
        try:
            return self._function(State(turn.facts), self._role)
        except Exception as error:  # a fault in the record, and not the end of the match
            return f"raised {error!r}"

    def stop(self, turn: Turn | None) -> None:
        pass


class Remote:
    """A player at a URL, spoken to by the match protocol. Making one asks whether it is there."""

    def __init__(self, url: str, start_clock: float, play_clock: float) -> None:
        try:
            parts = urlsplit(url)
            self._address = parts.hostname or "", parts.port
        except ValueError as error:
            raise InputError(f"`{url}` is not a URL: {error}") from error
        if parts.scheme != "http" or not parts.hostname:
            raise InputError(f"`{url}` is not a player's URL", "write it as http://HOST:PORT")
        self._path, self._clocks, self._name = parts.path or "/", (start_clock, play_clock), ""
        try:
            status = self._post("(info)", _SECONDS_TO_CONNECT)
        except SilenceError as error:
            raise InputError(f"no player answers at {url}: {error}", "start it first") from error
        if "status busy" in " ".join(status.lower().split()):
            raise InputError(f"the player at {url} is busy with another match")

    def _post(self, message: str, seconds: float) -> str:
        deadline, reply = monotonic() + seconds, b""
        try:
            with closing(http.client.HTTPConnection(*self._address, timeout=seconds)) as connection:
                connection.request("POST", self._path, message.encode(), _HEADERS)
                with connection.getresponse() as response:
                    while len(reply) < _LONGEST_REPLY and (part := response.read1(_LONGEST_REPLY)):
                        reply += part
                        if monotonic() > deadline:
                            raise TimeoutError("timed out")
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise SilenceError(getattr(error, "strerror", None) or str(error)) from error
        return reply.decode(errors="replace").strip()

    def start(self, name: str, context: RoleContext, budget: Budget) -> None:
        self._name, (start_clock, play_clock) = name, self._clocks
        rules = portable_kif(context.engine.rulebook)
        role = context.game.roles[context.role]
        message = f"(start {name} {role} ({rules}) {start_clock:g} {play_clock:g})"
        reply = self._post(message, start_clock + GRACE_SECONDS)
        if reply.lower().strip('()" ') != "ready":
            raise RefusalError(reply or "an empty answer")

    def play(self, turn: Turn, budget: Budget) -> str:
        message = f"(play {self._name} {write_moves(turn.last)})"
        return self._post(message, self._clocks[1] + GRACE_SECONDS)

    def stop(self, turn: Turn | None) -> None:
        message = f"stop {self._name} {write_moves(turn.last)}" if turn else f"abort {self._name}"
        self._post(f"({message})", self._clocks[1] + GRACE_SECONDS)
