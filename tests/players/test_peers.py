"""Matches with other people's managers and players, which are written here on loopback."""

import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from commands import COMMAND
from commands import htnggp as run
from servers import post, serving

import htnggp

AND = """(role r) (init (step 0)) (p a) (q a) (p b)
(<= (legal r (go ?x)) (and (p ?x) (q ?x)))
(<= (next done) (does r (go ?x))) (<= terminal (true done)) (goal r 100)"""
TWO_SPELLINGS = """(role r) (init (step 0)) (Go a) (Go b)
(<= (legal r (go ?x)) (Go ?x) (true (step 0)))
(<= (next (went ?x)) (does r (go ?x))) (<= terminal (true (went ?x)))
(<= (goal r 100) (true (went a))) (<= (goal r 0) (true (went b)))"""


@contextmanager
def player(**replies):
    """The URL of a player with one reply for each verb, and the messages that it gets."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()
            self.wfile.write(replies.get(heard[-1].strip("()").split()[0], "ready").encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", heard
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    "rules, move, sent",
    [
        (AND, "(go a)", "(<= (legal r (go ?x)) (p ?x) (q ?x))"),
        (TWO_SPELLINGS, "(Go a)", "(<= (legal r (Go ?x)) (Go ?x) (true (step 0)))"),
    ],
)
def test_a_player_gets_rules_with_no_and_and_one_spelling(rules, move, sent):
    with player(play=move) as (url, heard):
        record = htnggp.match(htnggp.Game(rules), [url], play_clock=10)
    assert sent in heard[1]
    assert (record.games[0].faults, record.scores) == ([], [[100]])


def test_rules_that_any_player_reads_are_sent_as_written():
    rules = "(role r) (<= (legal r go) (not (true a)) (role r)) (next a) (<= terminal (true a))"
    with player(play="go") as (url, heard):
        htnggp.match(htnggp.Game(rules), [url], play_clock=10)
    assert f"({rules})" in heard[1]


def test_match_says_who_refused_start_and_spells_out_the_answer():
    with player(start="busy\x1b[2J", play="\x1b[2J") as (url, _):
        done = run("match", "-", "--players", url, "--time", 10, "--json", stdin=AND)
    assert rf"{url} refused START: busy\x1b[2J" in done.stderr
    assert "\x1b" not in done.stderr + done.stdout
    faults = json.loads(done.stdout)["games"][0]["faults"]
    assert [fault["kind"] for fault in faults] == ["not ready", "illegal"]


def test_the_server_minds_case_as_its_manager_does_and_ignores_extra_arguments():
    rules = "(role R) (role r) (legal R Go) (legal r go) (next a) (<= terminal (true a))"
    with serving("--player", "first-legal") as server:
        for text, role, moves in [
            (TWO_SPELLINGS, "r", ["(go a)", "(go b)"]),
            (rules, "R", ["Go"]),
            (rules, "r", ["go"]),
        ]:
            assert post(server.port, f"(start m {role} ({text}) 9 9 extra (more 1))") == "ready"
            assert post(server.port, "(play m nil)") in moves
            assert post(server.port, "(abort m)") == "aborted"


def test_the_servers_log_spells_out_a_managers_control_characters():
    command = [*COMMAND, "serve", "--port", "0", "--player", "first-legal"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            post(port, "(start m\x1b[2J who\x07 ((role r)) 9 9)", status=400)
        finally:
            server.terminate()
        log = server.stderr.read()
    assert r"match m\x1b[2J: playing who\x07" in log
    assert log.replace("\n", "").isprintable()
