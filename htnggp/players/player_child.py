"""The other end of a `PlayerProcess`. It plays while it grounds the game in the background."""

from __future__ import annotations

import json
import os
import queue
import signal
import sys
import threading
from contextlib import suppress
from time import monotonic, sleep
from typing import Any

from htnggp.budget import COMPILING, Budget, Progress
from htnggp.children import take_stdin
from htnggp.errors import Error, LimitError
from htnggp.logic.terms import format_term, parse_term
from htnggp.players.entries import Entry, read_entry
from htnggp.players.player import RolePlayer
from htnggp.players.player_process import SECONDS_TO_SAVE
from htnggp.players.role_context import RoleContext
from htnggp.players.strategies import BASELINES
from htnggp.players.warming import load_kernels
from htnggp.worlds.game import Game, engine_of

_SHARE_FOR_THOUGHT = 0.92
_SECONDS_FOR_REPLY = 0.03
_SHARE_TO_AWAIT_GROUNDING = 0.7
_SECONDS_FOR_GROUNDING = 600
_SECONDS_FOR_GROUNDER_TO_END = 0.3


class _Worker:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self.is_match_over = threading.Event()
        self.is_idle = threading.Event()
        self._settings = settings
        self._entry: Entry | None = None
        self._player: RolePlayer | None = None
        self._lock = threading.Lock()
        self._has_announced = False

    @property
    def has_table(self) -> bool:
        return bool(self._entry and self._entry.path)

    def is_set(self) -> bool:
        """Whether a newer request waits. So the worker is the signal that cancels a thought."""
        return not self.requests.empty()

    def _say(self, **reply: object) -> None:
        with self._lock, suppress(OSError):
            print(json.dumps(reply), flush=True)

    def _relay(self, progress: Progress) -> None:
        if not progress.is_notice:
            return
        if progress.activity != COMPILING:
            self._say(notice=progress.activity)
        elif not self._has_announced:
            self._has_announced = True
            self._say(notice="compiling the kernels, once; until that is done, moves are random")

    def _budget(self, deadline: float) -> Budget:
        seconds = (deadline - monotonic()) * _SHARE_FOR_THOUGHT - _SECONDS_FOR_REPLY
        return Budget(max(seconds, 1e-6), None, self._settings["memory"], self, self._relay)

    def serve(self) -> None:
        with suppress(LimitError):
            if self._settings["player"] not in BASELINES:
                load_kernels(Budget(on_progress=self._relay), for_puzzles=True)
        while True:
            request, move = self.requests.get(), None
            try:
                move = self._answer(request)
            except (Error, MemoryError, RecursionError) as error:
                self._say(notice=f"the player failed, so it moves at random: {error}")
            if not request["n"]:
                return self.is_idle.set()
            self._say(n=request["n"], move=move)

    def _answer(self, request: dict[str, Any]) -> str | None:
        player = self._player
        if "facts" not in request:
            self.is_match_over.set()
            self._player = None
            if player and self._entry:
                if request.get("last") is not None:
                    player.finish(frozenset(map(parse_term, request["last"])))
                self._entry.save()
        if "rules" in request:
            self._start(Game(request["rules"]), request["role"], request["deadline"])
        elif player and "facts" in request and not self.is_set():
            facts, prover = (
                frozenset(map(parse_term, request["facts"])),
                player.context.engine.prover,
            )
            legal = prover.legal(facts, prover.roles[player.context.role])
            return format_term(player.choose(facts, legal, self._budget(request["deadline"])))
        return None

    def _start(self, game: Game, role: int, deadline: float) -> None:
        settings, engine = self._settings, engine_of(game)
        self._entry = read_entry(settings["player"])
        context = RoleContext(game, role, settings["seed"], settings["jobs"], may_ground=False)
        name = "default" if self._entry.strategy == "planner" else self._entry.strategy
        self._player = RolePlayer(context, name, self._entry.table)
        self.is_match_over = threading.Event()
        start = engine.prover.initial()
        budget = Budget(
            _SECONDS_FOR_GROUNDING, None, settings["memory"], self.is_match_over, self._relay
        )

        def ground() -> None:
            with suppress(LimitError, MemoryError):
                engine.ground(start, budget)

        if self._player.strategy:
            grounder = threading.Thread(target=ground, daemon=True)
            grounder.start()
            grounder.join(max(0, deadline - monotonic()) * _SHARE_TO_AWAIT_GROUNDING)
            self._player.prepare(start, self._budget(deadline))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends us
    worker, lines = _Worker(json.loads(sys.argv[1])), take_stdin()

    def listen() -> None:
        with suppress(ValueError):  # a killed server may leave half a line
            for line in lines:
                worker.requests.put(json.loads(line))
        worker.is_match_over.set()
        worker.requests.put({"n": 0})
        sleep(_SECONDS_FOR_GROUNDER_TO_END)
        worker.is_idle.wait(SECONDS_TO_SAVE if worker.has_table else 0)
        os._exit(0)

    threading.Thread(target=listen).start()
    try:
        worker.serve()
    except BaseException:  # the server will start another
        os._exit(1)


if __name__ == "__main__":
    main()
