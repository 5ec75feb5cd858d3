"""What commands write loses no file, and cannot command a terminal."""

import json
import os
import subprocess
from contextlib import suppress

import pytest
from commands import COMMAND
from commands import htnggp as run

import htnggp
from htnggp.formats.domain_files import bundled_files

STUCK = "#####\n#$@.#\n#####\n"
ESCAPE = "\x1b[31m"


def sheet(move):
    return (
        f"(role r) (init s) (legal r {move}) (<= (next done) (does r {move}))"
        " (<= terminal (true done)) (goal r 100)"
    )


def on_terminal(*arguments):
    reader, writer = pytest.importorskip("pty").openpty()
    shown = b""
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=writer, stderr=writer):
        os.close(writer)
        with suppress(OSError):  # how Linux ends a terminal's output
            while data := os.read(reader, 4096):
                shown += data
    os.close(reader)
    return shown.decode()


@pytest.mark.parametrize("command", ["solve", "repair", "plan"])
def test_a_failure_leaves_the_saved_plan_as_it_was(tmp_path, command):
    saved, level = tmp_path / "p.json", tmp_path / "stuck.xsb"
    level.write_text(STUCK)
    htnggp.Plan(status="solved", moves=["(push right)"]).save(saved)
    before = saved.read_bytes()
    inputs = {
        "solve": [level],
        "repair": [level, saved],
        "plan": ["blocks", "blocks/sussman", "--states", 1],
    }
    assert "left as it was" in run(command, *inputs[command], "-o", saved, status=1).stderr
    assert saved.read_bytes() == before


def test_a_failure_is_saved_where_nothing_is_lost(tmp_path):
    (empty := tmp_path / "p.json").touch()
    run("solve", "-", "-o", empty, stdin=STUCK, status=1)
    assert json.loads(empty.read_text())["status"] == "unsolvable"


@pytest.mark.parametrize("command", [["solve"], ["convert", "--to", "infix"]])
def test_the_file_on_standard_input_is_not_overwritten(tmp_path, command):
    (game := tmp_path / "s.kif").write_text(sheet("go"))
    with game.open() as stdin:
        done = subprocess.run([*COMMAND, *command, "-", "-o", game], stdin=stdin)
    assert (done.returncode, game.read_text()) == (2, sheet("go"))


def test_a_match_record_cannot_take_the_place_of_a_q_table(tmp_path):
    table = tmp_path / "q.json"
    players = f"random, q-learning:{table}"
    refusal = run("match", "tic-tac-toe", "--players", players, "-o", table, status=2)
    assert "would be overwritten" in refusal.stderr


def test_an_action_name_is_spelled_out_in_the_competition_format(tmp_path):
    text = bundled_files()["blocks"].read_text().replace("unstack", "un\\u001b[31mstack")
    (domain := tmp_path / "domain.json").write_text(text)
    assert "un\\x1b[31mstack" in run("plan", domain, "blocks/sussman", "--format", "ipc").stdout


def test_converted_rules_are_spelled_out_only_on_a_terminal(tmp_path):
    (game := tmp_path / "s.kif").write_text(sheet(f"go{ESCAPE}"))
    assert "(legal r go\\x1b[31m)" in on_terminal("convert", game, "--to", "kif")
    assert f"(legal r go{ESCAPE})" in run("convert", game, "--to", "kif").stdout


@pytest.mark.parametrize("words", [["analyze", "maze", "x"], ["--x"], ["check", "x"]])
def test_an_error_spells_out_an_argument(words):
    message = run(*words[:-1], words[-1] + ESCAPE, status=2).stderr
    assert "x\\x1b[31m" in message
    assert f"x{ESCAPE}" not in message


def test_redirected_rules_keep_symbols_that_the_locale_lacks(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "(legal r 左)" in run("convert", "-", "--to", "kif", stdin=sheet("左")).stdout
