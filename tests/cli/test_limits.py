"""What is too large is refused quickly and clearly, in a process with caps on memory and time."""

import resource
import subprocess
import sys

import pytest
from commands import COMMAND

import htnggp
from htnggp import files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's limits")

GROWING = """(role me) (init (count z)) (legal me more)
(<= (next (count {})) (true (count ?n)))
(<= terminal (true (count never))) (goal me 100)"""
ENDLESS = """(role me) (legal me left) (legal me right)
(<= (next lit) (does me left)) (<= terminal (true lit) (not (true lit))) (goal me 100)"""
DIGITS = " ".join(f"(digit {digit})" for digit in range(10))
WIDE = " ".join(f"?d{place}" for place in range(9))
# A billion facts can hold, though play meets just two of them.
VAST = f"""(role me) {DIGITS} (init (dial {"0 " * 9})) (legal me turn)
(<= (next (dial ?new {WIDE[:-4]})) (true (dial {WIDE})) (digit ?new) (not (true (off ?new))))
{" ".join(f"(init (off {digit}))" for digit in range(10) if digit != 1)}
(<= (next (off ?d)) (true (off ?d)) (does me turn))
(<= terminal (true (dial 1 {"0 " * 8}))) (goal me 100)"""


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def capped(*arguments, stdin="", status):
    finished = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        preexec_fn=cap,
    )
    assert finished.returncode == status, finished.stderr
    assert "Traceback" not in finished.stderr
    return finished.stdout + finished.stderr


@pytest.mark.parametrize(
    "arguments, text, cause",
    [
        (["check", "/dev/zero"], "", "the limit is 8 MB"),
        (["check", "-"], "(role me) " * 900_000, "the limit is 8 MB"),
        (["check", "-"], "(f " * 20_000 + ")" * 20_000, "nested more than 150 deep"),
        (["check", "-"], "f(" * 20_000 + "x" + ")" * 20_000, "nested more than 150 deep"),
        (["plan", "-", "none"], "(and " * 20_000 + ")" * 20_000, "nested more than 150 deep"),
        (["show", "-"], '{"nodes": ' + "[" * 100_000, "cannot be read as JSON"),
        (["check", "-"], "#####\n#@$.#\n999999999999#\n", "run length is too large"),
        (["check", "-"], "#" * 300 + "\n#@$.#\n#####", "level is too large"),
        (["check", "-"], "(role me) (n z) (<= (n (s ?x)) (n ?x))", "recursion"),
    ],
    ids=["device", "size", "KIF", "infix", "HDDL", "JSON", "run", "side", "endless rule"],
)
def test_input_beyond_a_limit_is_refused(arguments, text, cause):
    assert cause in capped(*arguments, stdin=text, status=2)


def test_a_solution_of_endless_runs_is_refused(tmp_path):
    (tmp_path / "level.xsb").write_text("#####\n#@$.#\n#####\n")
    shown = capped("verify", tmp_path / "level.xsb", "-", stdin="999(999(999(lr)))", status=2)
    assert "at most 1,000,000" in shown


@pytest.mark.parametrize("growth", ["(s ?n)", "(pair ?n ?n)"])
def test_facts_that_grow_without_end_stop_the_search(growth):
    shown = capped(
        "solve", "-", "--states", 10**6, "--memory", 200, stdin=GROWING.format(growth), status=1
    )
    assert "a `count` fact grew beyond the limit" in shown


def test_a_game_too_large_to_ground_is_left_to_the_prover():
    assert "score 100" in capped(
        "solve", "-", "--states", 100, "--memory", 200, stdin=VAST, status=0
    )


@pytest.mark.slow
def test_a_game_that_never_ends_is_proved_so_or_cut_off():
    assert "none ends the game" in capped("solve", "-", stdin=ENDLESS, status=1)
    assert "cut off" in capped("simulate", "-", "--states", 5000, stdin=ENDLESS, status=0)
    assert "cut off" in capped("match", "-", "--players", "random", stdin=ENDLESS, status=0)


def test_a_stored_file_may_be_larger_than_a_rule_sheet(tmp_path, monkeypatch):
    plan = htnggp.solve(htnggp.load("3-puzzle"))
    (tmp_path / "plan.json").write_text(plan.to_json(), encoding="utf-16")
    monkeypatch.setattr(files, "_MAX_TEXT_BYTES", 100)
    assert htnggp.Plan.open(tmp_path / "plan.json") == plan
