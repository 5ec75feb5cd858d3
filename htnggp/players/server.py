"""The match protocol over HTTP. Each connection has a thread, and carries one message."""

import socket
import socketserver
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from time import monotonic
from typing import Any
from urllib.parse import unquote_plus

from htnggp.budget import Budget
from htnggp.errors import Error, InputError
from htnggp.players.entries import read_entry
from htnggp.players.player_process import PlayerProcess
from htnggp.players.protocol import MAX_MESSAGE_BYTES, read_message
from htnggp.players.session import Session

_SECONDS_OF_SILENCE = 10  # then a connection is dropped
_SECONDS_TO_DRAIN = 2
_LONGEST_ERROR = 2000
_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "POST, GET, OPTIONS",
    "Access-Control-Allow-Headers": "Content-Type",
    "Connection": "close",
}


class Server(socketserver.ThreadingTCPServer):
    """A player for a game manager. It listens once it is made, and `serve_forever` answers."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 64

    def __init__(
        self,
        host: str,
        port: int,
        log: Callable[[str], None],
        player: str = "default",
        memory: int | None = None,
        seed: int = 0,
        jobs: int = 1,
    ) -> None:
        read_entry(player)
        Budget(memory=memory)
        self.log = log
        self.session: Session | None = None
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except (OSError, OverflowError, TypeError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            cure = "choose another --port or --host"
            raise InputError(f"cannot listen on {host}:{port}: {cause}", cure) from error
        settings = {"player": player, "memory": memory, "seed": seed, "jobs": jobs}
        self.session = Session(PlayerProcess(settings, log), log)

    @property
    def url(self) -> str:
        host, port = map(str, self.server_address[:2])
        return f"http://{f'[{host}]' if ':' in host else host}:{port}"

    def server_close(self) -> None:
        super().server_close()
        if self.session is not None:
            self.session.close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        self.log("a connection broke off")


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = _SECONDS_OF_SILENCE

    def setup(self) -> None:
        self._arrival = monotonic()
        super().setup()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_OPTIONS(self) -> None:
        self._send(HTTPStatus.OK, "")

    def do_GET(self) -> None:
        self._answer(unquote_plus(self.path[1:]))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0").strip()
        if "Transfer-Encoding" in self.headers or not (length.isascii() and length.isdigit()):
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "give the message's Content-Length")
        elif len(length) > 20 or int(length) > MAX_MESSAGE_BYTES:
            cause = f"a message may take at most {MAX_MESSAGE_BYTES // 2**20} MB"
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)
        elif len(body := self.rfile.read(int(length))) < int(length):
            self._refuse(HTTPStatus.BAD_REQUEST, "the message is shorter than its Content-Length")
        else:
            try:
                text = body.decode()
            except UnicodeDecodeError:
                text = body.decode("latin-1")
            self._answer(text)

    def _answer(self, text: str) -> None:
        assert self.server.session is not None
        try:
            reply = self.server.session.answer(read_message(text), self._arrival)
        except (Error, RecursionError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error)[:_LONGEST_ERROR])
        else:
            self._send(HTTPStatus.OK, reply)

    def _refuse(self, status: HTTPStatus, cause: str) -> None:
        self.server.log(f"refused a message: {cause}")
        self._send(status, cause)
        # Closing on unread input would reset the connection, and could lose the reply.
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_WR)
            self.connection.settimeout(_SECONDS_TO_DRAIN)
            deadline = monotonic() + _SECONDS_TO_DRAIN
            while monotonic() < deadline and self.connection.recv(2**16):
                pass

    def _send(self, status: HTTPStatus, text: str) -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        kind = "text/acl" if status == HTTPStatus.OK else "text/plain; charset=utf-8"
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **_HEADERS}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
