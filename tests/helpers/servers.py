"""Start `htnggp serve` on loopback, and talk to it as a game manager does."""

import socket
import subprocess
from contextlib import closing, contextmanager

import psutil
from commands import COMMAND


@contextmanager
def serving(*options):
    command = [*COMMAND, "serve", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.port = int(process.stdout.readline().rpartition(":")[2])
            yield process
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.terminate()
    assert not [child for child in children if child.is_running()]


def exchange(port, request, seconds=10):
    """The head and body of the reply, which must be whole, and closed, within the time."""
    with closing(socket.create_connection(("127.0.0.1", port), seconds)) as connection:
        connection.sendall(request)
        return b"".join(iter(lambda: connection.recv(4096), b"")).decode().split("\r\n\r\n", 1)


def post(port, message, seconds=10, head="Host: 127.0.0.1\r\nContent-Length", status=200):
    body = message.encode()
    lines = f"POST / HTTP/1.0\r\nContent-Type: text/acl\r\n{head}: {len(body)}\r\n\r\n"
    headers, reply = exchange(port, lines.encode() + body, seconds)
    assert f" {status} " in headers.splitlines()[0], reply
    assert status != 200 or "text/acl" in headers
    return reply
