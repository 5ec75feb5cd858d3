"""Matches over HTTP on loopback, with a manager that is written here from the protocol alone."""

import json
import random
import re
import socket
from contextlib import closing
from urllib.parse import quote_plus

import psutil
import pytest
from commands import htnggp as run
from contests import ROSHAMBO, UNGROUNDABLE, harvest, nim
from servers import exchange, post, serving

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.players.protocol import MAX_MESSAGE_BYTES
from htnggp.worlds.game import engine_of

AVAILABLE = "((name htnggp) (status available))"
TIC_TAC_TOE = engine_of(htnggp.load("tic-tac-toe")).rulebook.sheet.source.text


@pytest.fixture(scope="module")
def server():
    htnggp.match(htnggp.load("3-puzzle"), ["uct"], states=1)  # compiles the kernels, if need be
    with serving() as process:
        yield process


def ggp_base(port, message, seconds):
    return post(port, message.replace("(", "( ").replace(")", " )"), seconds)


def game_controller(port, message, seconds):
    return post(port, message.upper(), seconds, head="Content-length")


def by_get(port, message, seconds):
    return exchange(port, f"GET /{quote_plus(message)} HTTP/1.0\r\n\r\n".encode(), seconds)[1]


def manage(port, rules, seat, send, clock=2, overrules=False, between=lambda moves: None):
    """The server's score against random play. The socket's timeout is the clock."""
    rules = " ".join(re.sub(";.*", "", rules).split())
    game = htnggp.Game(rules.upper() if send is game_controller else rules)
    role, chance, state, moves = game.roles[seat], random.Random(0), game.initial_state, "nil"
    assert send(port, f"(start m.1 {role} ({rules}) {2 * clock} {clock})", 2 * clock) == "ready"
    while not game.is_terminal(state):
        answer = send(port, f"(play m.1 {moves})", clock)
        assert answer in game.legal_moves(state, role)
        between(moves)
        joint = [chance.choice(game.legal_moves(state, one)) for one in game.roles]
        joint[seat] = joint[seat] if overrules else answer
        state, moves = game.next_state(state, joint), f"({' '.join(joint)})"
    assert send(port, f"(stop m.1 {moves})", clock) == "done"
    assert post(port, "(info)") == AVAILABLE
    return game.score(state, role)


@pytest.mark.parametrize("send", [ggp_base, game_controller, by_get])
def test_whole_matches_with_every_symbol_renamed(server, send):
    assert manage(server.port, disguise(TIC_TAC_TOE), 1, send) >= 50
    assert manage(server.port, disguise(nim(8), 1), 0, send) == 100


@pytest.mark.slow
def test_a_puzzle_and_a_game_of_simultaneous_moves(server):
    maze = engine_of(htnggp.load("maze")).rulebook.sheet.source.text
    assert manage(server.port, disguise(maze), 0, game_controller) == 100
    assert manage(server.port, disguise(harvest(2)), 1, ggp_base, clock=1.5) >= 50


def test_the_state_comes_from_the_moves_that_the_manager_reports(server):
    manage(server.port, TIC_TAC_TOE, 0, ggp_base, overrules=True)


@pytest.mark.slow
def test_it_answers_in_time_while_the_game_is_grounding(server):
    assert manage(server.port, UNGROUNDABLE, 0, ggp_base, clock=1.5) == 100


@pytest.mark.slow
def test_it_answers_in_time_when_its_player_process_is_frozen_or_dead(server):
    (process,) = psutil.Process(server.pid).children()
    process.suspend()
    try:
        manage(server.port, ROSHAMBO, 0, ggp_base, clock=1)
    finally:
        process.kill()
    assert manage(server.port, nim(8), 0, ggp_base, clock=10) == 100


def test_moves_keep_the_spelling_of_keywords_and_of_empty_calls(server):
    rules = "(ROLE A) (LEGAL A (GO BASE (NOW))) (NEXT X) (<= TERMINAL (TRUE X))"
    assert post(server.port, f"(START M A ({rules}) 5 5)") == "ready"
    assert post(server.port, "(PLAY M NIL)") == "(GO BASE (NOW))"
    assert post(server.port, "(ABORT M)") == "aborted"


def test_nothing_malformed_or_dropped_ends_the_match(server):
    port = server.port

    def harass(moves):
        for message in ("(play", ")", "(dance)", "(play m.1)", "(play m.1 (x y z))", "(" * 5000):
            assert post(port, message, status=400)
        assert "not legal" in post(port, "(play m.1 ((take 9) wait))", status=400)
        for message in ("(play other nil)", "(abort other)", "(start other a ((role a)) 1 1)"):
            assert post(port, message) == "busy"
        assert "unsafe" in post(port, "(start m.1 a ((role a) (init ?x)) 5 5)", status=400)
        assert post(port, "") == "((name htnggp) (status busy))"
        assert post(port, "(preview ((role a)) 5)") == "ready"
        for request in (
            b"",
            b"\xff\x00\r\n\r\n",
            b"POST / HTTP/1.0\r\nContent-Length: 99\r\n\r\n(",
        ):
            with closing(socket.create_connection(("127.0.0.1", port))) as connection:
                connection.sendall(request)
        huge = f"POST / HTTP/1.0\r\nContent-Length: {MAX_MESSAGE_BYTES + 1}\r\n\r\n"
        assert " 413 " in exchange(port, huge.encode())[0]
        assert " 411 " in exchange(port, b"POST / HTTP/1.0\r\nContent-Length: -1\r\n\r\n")[0]
        assert post(port, f"(play m.1 {moves})"), "a message may come twice"

    assert manage(port, nim(8), 0, ggp_base, between=harass) == 100


def test_bad_rules_are_refused_and_leave_it_free(server):
    assert "unsafe rule" in post(server.port, "(start m a ((role a) (init ?x)) 5 5)", status=400)
    assert "not a role" in post(server.port, "(start m b ((role a)) 5 5)", status=400)
    assert "not a clock" in post(server.port, "(start m a ((role a)) soon 5)", status=400)
    assert post(server.port, "(INFO)") == AVAILABLE


def test_browsers_are_let_in(server):
    headers, body = exchange(server.port, b"OPTIONS / HTTP/1.0\r\n\r\n")
    assert (headers.split()[1], body) == ("200", "")
    for line in ("Origin: *", "Methods: POST, GET, OPTIONS", "Headers: Content-Type"):
        assert f"Access-Control-Allow-{line}" in headers


def test_our_manager_plays_our_server(server):
    players = f"http://127.0.0.1:{server.port},random"
    record = json.loads(
        run("match", "tic-tac-toe", "--players", players, "--time", 3, "--json").stdout
    )
    assert [game["faults"] for game in record["games"]] == [[], []]
    assert record["results"][0]["losses"] == 0


def test_a_taken_port_and_a_player_that_is_gone_are_named():
    with serving("--player", "random") as process:
        assert "cannot listen" in run("serve", "--port", process.port, status=2).stderr
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        players = f"http://127.0.0.1:{silent.getsockname()[1]},random"
        assert (
            "no player answers"
            in run("match", "tic-tac-toe", "--players", players, status=2).stderr
        )


def test_a_table_is_saved_when_the_server_is_stopped_in_a_match(server, tmp_path):
    with serving("--player", f"q-learning:{tmp_path / 'q.json'}") as process:
        assert post(process.port, f"(start m first ({nim(5)}) 60 5)", 60) == "ready"
    assert len(htnggp.QTable.open(tmp_path / "q.json")) > 0
