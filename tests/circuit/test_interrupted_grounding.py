"""Work that was cut short proves nothing, and whoever cut it is named."""

import gzip
import os
import resource
import subprocess
import sys
from time import monotonic

import psutil
import pytest
from commands import COMMAND
from sheets import UNGROUNDABLE, queens

import htnggp
from htnggp.circuit import grounding, grounding_process
from htnggp.players.player_process import PlayerProcess

CORRIDOR = """
(role me) (init (at a)) (door a b) (door b c)
(<= (legal me (go ?y)) (true (at ?x)) (door ?x ?y))
(<= (next (at ?y)) (does me (go ?y)))
(<= terminal (true (at c)))
(<= (goal me 100) (true (at c)))
"""
WAY = ["(go b)", "(go c)"]


def solve(sheet, **limits):
    """The plan of a flat search, which always grounds the game, and the notices with it."""
    reports = []
    plan = htnggp.solve(htnggp.Game(sheet), flat=True, on_progress=reports.append, **limits)
    return plan, " ".join(report.activity for report in reports if report.is_notice)


def grounder_writes(monkeypatch, text):
    monkeypatch.setattr(grounding, "_run_clingo", lambda _, output, *rest: output.write_text(text))


@pytest.fixture
def entry(tmp_path, monkeypatch):
    """The corridor's file in the cache."""
    monkeypatch.setenv("HTNGGP_CACHE", str(tmp_path))
    monkeypatch.setattr(grounding, "_SMALLEST_CACHED_BYTES", 0)
    assert solve(CORRIDOR)[1] == ""
    (path,) = tmp_path.iterdir()
    return path


def heading_and_rules(entry):
    heading, rules = gzip.decompress(entry.read_bytes()).decode().split("\n", 1)
    return heading + "\n", rules


@pytest.mark.slow
def test_output_that_is_cut_at_any_offset_is_neither_used_nor_cached(entry, monkeypatch):
    _, rules = heading_and_rules(entry)
    entry.unlink()
    for offset in [*range(0, len(rules), 4), *range(len(rules) - 9, len(rules))]:
        grounder_writes(monkeypatch, rules[:offset])
        plan, notices = solve(CORRIDOR)
        assert (plan.status, list(plan.moves)) == ("solved", WAY)
        assert "prover stands in" in notices and "disk" in notices
        assert not entry.exists()


@pytest.mark.slow
def test_an_entry_that_is_cut_at_any_offset_is_replaced(entry, monkeypatch):
    heading, rules = heading_and_rules(entry)
    grounder_writes(monkeypatch, rules)
    whole = entry.read_bytes()
    cut_files = [whole[:offset] for offset in range(0, len(whole), 5)]
    cut_rules = [gzip.compress((heading + rules[:at]).encode()) for at in range(0, len(rules), 7)]
    for data in cut_files + cut_rules:
        entry.write_bytes(data)
        plan, notices = solve(CORRIDOR)
        assert (plan.status, list(plan.moves), notices) == ("solved", WAY, "")
        assert heading_and_rules(entry) == (heading, rules)


@pytest.mark.parametrize("room", [0, 100, 4096])
def test_a_full_disk_is_named_and_the_puzzle_is_solved(room, tmp_path):
    finished = subprocess.run(
        [*COMMAND, "solve", "sokoban", "--flat"],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "HTNGGP_CACHE": str(tmp_path), "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert finished.returncode == 0, finished.stderr
    assert "disk" in finished.stderr and "Traceback" not in finished.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("import os; os.kill(os.getpid(), 9)", "signal 9"),
        ("raise ImportError('no clingo')", "exit status 1: ImportError: no clingo"),
    ],
)
def test_a_crash_of_the_grounder_is_reported_as_one(program, cause, tmp_path, monkeypatch):
    (tmp_path / "grounder.py").write_text(program)
    monkeypatch.setattr(grounding_process, "__file__", str(tmp_path / "grounder.py"))
    plan, notices = solve(CORRIDOR)
    assert list(plan.moves) == WAY
    assert f"the grounder crashed ({cause})" in notices
    plan, _ = solve(queens(8), states=3)
    assert plan.status == "unknown"
    assert f"the grounder crashed ({cause})" in plan.reason


@pytest.mark.parametrize(
    ("memory", "seconds", "status"),
    [(2**26, 60, grounding_process.OUT_OF_MEMORY), (2**30, 0.2, grounding_process.OUT_OF_TIME)],
)
def test_the_grounder_keeps_its_limits_with_no_help_from_the_system(
    memory, seconds, status, tmp_path
):
    (tmp_path / "endless.lp").write_text("n(0). n(X+1) :- n(X).")
    files = [tmp_path / "endless.lp", tmp_path / "out"]
    command = [sys.executable, "-P", grounding_process.__file__, *files, str(memory), str(seconds)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
        assert child.wait(60) == status


def test_a_game_that_does_not_ground_says_why_the_prover_stands_in():
    _, notices = solve(UNGROUNDABLE, states=100, memory=100)
    assert "the slower prover stands in for the circuit: the ground" in notices


def test_a_player_process_that_is_killed_is_reported_dead():
    lines = []
    others = psutil.Process().children()
    player = PlayerProcess({"player": "random", "seed": 0, "jobs": 1, "memory": None}, lines.append)
    (child,) = set(psutil.Process().children()) - set(others)
    child.kill()
    player.start(CORRIDOR, 0, monotonic() + 600)
    player.close()
    assert "the thinking process has died (signal 9)" in lines


def test_a_child_reads_requests_from_a_stream_that_is_not_standard_input():
    program = (
        "import os; from htnggp.children import take_stdin; requests = take_stdin();"
        "print(os.read(0, 9), requests.read())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], input=b"request")
    assert printed.split() == [b"b''", b"b'request'"]


@pytest.mark.slow
def test_a_kernel_runs_although_the_disk_has_no_room_for_it(tmp_path):
    (tmp_path / "double.py").write_text(
        "from htnggp.circuit.native import kernel\n"
        "@kernel\n"
        "def double(number): return 2 * number\n"
        "print(double(21))"
    )
    printed = subprocess.check_output(
        [sys.executable, tmp_path / "double.py"],
        env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert printed.split() == [b"42"]
