import json
import os
import pty
import signal
import subprocess
import sys

import pytest
from commands import COMMAND, htnggp
from drawings import SOKOBAN_PLAN
from sheets import HOPELESS


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("plans") / "plan.json"
    path.write_bytes(SOKOBAN_PLAN.read_bytes())
    return path


def test_solve_prints_the_documented_json():
    finished = htnggp("solve", "3-puzzle", "--json")
    plan = json.loads(finished.stdout)
    assert finished.stderr == ""
    assert [plan[key] for key in ("format", "version", "status", "score")] == [
        "htnggp-plan",
        2,
        "solved",
        100,
    ]
    assert [node["task"] for node in plan["nodes"] if "step" in node] == plan["moves"]
    assert len(plan["moves"]) == 6
    assert set(plan["stats"]) == {
        "states",
        "expanded",
        "reachability",
        "experiments",
        "replay",
        "seconds",
    }


def test_show_draws_the_tree_to_any_depth(saved):
    assert htnggp("show", saved, "--depth", 1).stdout.splitlines()[2:] == [
        "win  [searched]",
        "├─ (achieve (box 3 2))  [searched, moves 1-3]  keep it through move 7",
        "└─ (achieve (box 1 2))  [searched, moves 4-7]",
    ]
    assert (
        "between #1 and the end: (true (box 3 2))" in htnggp("show", saved, "--constraints").stdout
    )


@pytest.mark.slow
def test_verify_takes_a_plan_or_a_list_of_moves(saved):
    moves = json.loads(saved.read_text())["moves"]
    infix = "\n".join(move[1:].replace(" ", "(") for move in moves)
    for text in (saved.read_text(), " ".join(moves).upper(), json.dumps(moves), infix):
        assert (
            htnggp("verify", "sokoban", "-", stdin=text).stdout == "valid: score 100 in 7 moves\n"
        )


def test_verify_names_a_broken_constraint(saved):
    changed = saved.read_text().replace(
        '"literal": "(true (box 3 2))"', '"literal": "(true (at 3 3))"'
    )
    verdict = json.loads(htnggp("verify", "sokoban", "-", "--json", stdin=changed, status=1).stdout)
    assert not verdict["valid"]
    assert "(true (at 3 3)) is false after move 4" in verdict["reason"]


def test_check_reports_faults_with_their_place():
    finished = htnggp("check", "-", "--json", stdin="(role me)\n(init ?x)", status=2)
    assert finished.stderr.startswith("<stdin>:2:1: unsafe rule")
    assert json.loads(finished.stdout)["errors"][0]["line"] == 2
    assert "warning" in htnggp("check", "-", stdin="(role me)").stderr


def test_query_prints_each_answer():
    assert htnggp("query", "3-puzzle", "(legal robot ?m)").stdout == "?m = down\n?m = right\n"
    assert htnggp("query", "3-puzzle", "terminal").stdout == "no\n"
    assert (
        htnggp("query", "3-puzzle", "terminal", "--state", "-", stdin="(step 7)").stdout == "yes\n"
    )


def test_simulate_reports_speed_and_length():
    result = json.loads(htnggp("simulate", "3-puzzle", "--states", 5_000_000, "--json").stdout)
    assert result["mean_length"] == 6
    assert result["states_per_second"] > 0


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["solve", "no-such-file.kif"], "neither a file nor a bundled game"),
        (["solve", "."], "cannot read"),
        (["solve", "tic-tac-toe"], "2 roles"),
        (["solve", "sokoban", "--time", "-1"], "time must be a number above 0"),
        (["show", "-"], "not JSON"),
        (["query", "sokoban", "(legal ?p"], "never closed"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(arguments, cause):
    assert cause in htnggp(*arguments, status=2).stderr


@pytest.mark.skipif(
    not os.path.exists("/dev/full"), reason="there is no device that is always full"
)
def test_a_plan_that_cannot_be_saved_is_still_printed():
    finished = htnggp("solve", "sokoban", "-o", "/dev/full", status=2)
    assert "7 moves" in finished.stdout
    assert "cannot write" in finished.stderr


def test_an_unsolved_game_exits_with_1():
    assert htnggp("solve", "-", "--states", 10, stdin=HOPELESS, status=1).stdout.startswith(
        "unknown"
    )


def test_a_terminal_shows_progress_and_ctrl_c_prints_the_best_plan_so_far(tmp_path):
    (tmp_path / "game.kif").write_text(HOPELESS)
    screen, terminal = pty.openpty()
    command = [*COMMAND, "solve", tmp_path / "game.kif", "--json", "--time", "300"]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as child:
        os.close(terminal)
        shown = b""
        while b"best score 10" not in shown:
            shown += os.read(screen, 4096)
        child.send_signal(signal.SIGINT)
        plan = json.loads(child.stdout.read())
    os.close(screen)
    assert (child.returncode, plan["status"], plan["score"]) == (130, "partial", 10)


def test_small_jobs_never_import_the_kernels(saved):
    for arguments in (
        ["solve", "3-puzzle"],
        ["check", "maze"],
        ["show", saved],
        ["verify", "sokoban", saved],
    ):
        command = [sys.executable, "-X", "importtime", "-m", "htnggp", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "typer" in imports
        assert "numba" not in imports
        assert "numpy" not in imports
