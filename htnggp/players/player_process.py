"""A player in a process of its own, so that nothing it does can make the server late.

Each way, a line is one JSON object. Requests are numbered, and a new one cancels the one before.
"""

from __future__ import annotations

import json
import queue
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic
from typing import Any

from htnggp.children import describe_exit, start_python

_SECONDS_TO_LEAVE = 2.0
SECONDS_TO_SAVE = 30.0  # a Q-table


class PlayerProcess:
    """The server's handle on the process that chooses its moves, for one thread at a time.

    A process that has died is replaced, and told the match again.
    """

    def __init__(self, settings: dict[str, Any], log: Callable[[str], None]) -> None:
        self._settings, self._log = settings, log
        self._replies: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._writer = ThreadPoolExecutor(1)  # a full pipe must not hold up the caller
        self._match: dict[str, Any] | None = None
        self._number = 0
        self._is_closed = False
        self._spawn()

    def _spawn(self) -> None:
        arguments = "-m", "htnggp.players.player_child", json.dumps(self._settings)
        self._process = start_python(*arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        threading.Thread(target=self._listen, args=(self._process,), daemon=True).start()

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout is not None
        with process.stdout, suppress(ValueError):  # a killed process may leave half a line
            for reply in map(json.loads, process.stdout):
                if "notice" in reply:
                    self._log(reply["notice"])
                else:
                    self._replies.put(reply)
        status = process.wait()
        if not self._is_closed:
            self._log(f"the thinking process has died ({describe_exit(status)})")
            self._replies.put({"n": None, "dead": process})  # or it would pass for a time-out

    def _send(self, request: dict[str, Any]) -> None:
        def write(process: subprocess.Popen[bytes], line: str) -> None:
            assert process.stdin is not None
            with suppress(OSError, ValueError):
                process.stdin.write(line.encode())
                process.stdin.flush()

        self._number += 1
        self._writer.submit(write, self._process, json.dumps({**request, "n": self._number}) + "\n")

    def _ask(self, request: dict[str, Any], deadline: float) -> dict[str, Any]:
        if self._is_closed:
            return {}
        if self._process.poll() is not None:
            self._log("starting another thinking process")
            self._spawn()
            if self._match is not None and "rules" not in request:
                self._send({**self._match, "deadline": 0})
        self._send({**request, "deadline": deadline})
        with suppress(queue.Empty):
            while True:
                reply = self._replies.get(timeout=max(0, deadline - monotonic()))
                if reply["n"] == self._number or reply.get("dead") is self._process:
                    return reply
        return {}

    def start(self, rules: str, role: int, deadline: float) -> None:
        """Have it prepare for a match. Deadlines are by `monotonic`, which all processes share."""
        self._match = {"rules": rules, "role": role}
        self._ask(self._match, deadline)

    def choose(self, facts: list[str], deadline: float) -> str | None:
        return self._ask({"facts": facts}, deadline).get("move")

    def finish(self, facts: list[str] | None) -> None:
        self._match = None
        self._send({"last": facts})

    def interrupt(self) -> None:
        """From any thread: stop waiting for the answer to the latest request."""
        self._replies.put({"n": self._number})

    def close(self) -> None:
        """The process leaves by itself once its input ends, and takes the grounder with it."""
        process, self._is_closed = self._process, True
        self.interrupt()
        assert process.stdin is not None
        self._writer.submit(process.stdin.close)
        try:
            process.wait(SECONDS_TO_SAVE if ":" in self._settings["player"] else _SECONDS_TO_LEAVE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        self._writer.shutdown()
