"""Interruptions, kills and full disks leave no process behind, and damage no stored file."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from commands import COMMAND
from commands import htnggp as run
from sheets import HOPELESS, successors

import htnggp

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's signals")

# Clingo compares a million million rows, and keeps none.
SLOW_TO_GROUND = f"""(role me) {successors(1000)} (legal me wait) (<= (n ?x) (succ ?x ?y))
(<= (next done) (does me wait)) (<= terminal (true done)) (goal me 100)
(<= (next (never ?a ?b ?c ?d)) (true done) (n ?a) (n ?b) (n ?c) (n ?d)
    (not (distinct (all ?a ?b ?c ?d) (all ?d ?a ?b none))))"""


def started(*arguments, **environment):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
    )


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_end_during_grounding_leaves_no_process_and_no_file(tmp_path, ending):
    (game := tmp_path / "game.kif").write_text(SLOW_TO_GROUND)
    (scratch := tmp_path / "scratch").mkdir()
    with started("solve", game, "--flat", "--states", 1000, TMPDIR=scratch) as command:
        (grounder,) = wait_until(psutil.Process(command.pid).children)
        wait_until(lambda: grounder.cpu_times().user > 0.3)
        command.send_signal(ending)
        assert "Traceback" not in command.stderr.read()
    assert command.returncode == (130 if ending == signal.SIGINT else -ending)
    wait_until(lambda: has_ended(grounder))
    assert not list(scratch.iterdir())


@pytest.mark.slow
def test_ctrl_c_during_compiling_does_not_wait_for_every_kernel(tmp_path):
    (game := tmp_path / "game.kif").write_text(HOPELESS)
    with started("solve", game, "--json", NUMBA_CACHE_DIR=tmp_path / "kernels") as command:
        assert "compiling" in command.stderr.readline()
        command.send_signal(signal.SIGINT)
        output, errors = command.communicate()
    assert (command.returncode, errors, "cancelled" in json.loads(output)["reason"]) == (
        130,
        "",
        True,
    )
    assert not list(tmp_path.rglob("*play_options*"))


SAVES = {
    "plan": ["solve", "sokoban", "--level", "2", "-o"],
    "library": ["learn", "sokoban", "--library"],
}


@pytest.fixture(params=SAVES)
def saving(request, tmp_path):
    """A command that is about to replace a stored file, and that file."""
    path, game = tmp_path / "stored.json", htnggp.load("3-puzzle")
    if request.param == "plan":
        htnggp.solve(game).save(path)
    else:
        htnggp.learn([game], library := htnggp.Library.open(path), states=500)
        library.save()
    return [*SAVES[request.param], str(path)], path


@pytest.mark.slow
def test_a_kill_during_a_save_leaves_the_old_file(saving):
    (arguments, path), before = saving, saving[1].read_bytes()
    script = """import os
os.fsync = lambda descriptor: os.kill(os.getpid(), 9)
import htnggp.__main__"""
    command = [sys.executable, "-c", script, *arguments]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert path.read_bytes() == before
    run(*arguments)
    assert path.read_bytes() != before


def test_a_full_disk_leaves_the_old_file_and_no_other(saving):
    (arguments, path), before = saving, saving[1].read_bytes()
    finished = subprocess.run(
        [*COMMAND, *arguments],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert finished.returncode == 2
    assert f"cannot write {path}" in finished.stderr
    assert path.read_bytes() == before
    assert not list(path.parent.glob("*.tmp"))


@pytest.mark.parametrize("arguments", [["solve", "sokoban"], ["check", "maze", "--json"], ["-h"]])
def test_a_closed_pipe_ends_a_command_quietly(arguments):
    with started(*arguments) as command:
        command.stdout.close()
        assert command.stderr.read() == ""
    assert command.returncode == 1


def test_a_full_output_device_is_named():
    with open("/dev/full", "w") as full:
        finished = subprocess.run([*COMMAND, "check", "maze"], stdout=full, stderr=subprocess.PIPE)
    assert finished.stderr.decode().splitlines() == ["htnggp: [Errno 28] No space left on device"]
    assert finished.returncode == 2


@pytest.mark.slow
def test_an_install_where_nothing_can_be_written_still_compiles_and_plays(tmp_path):
    """A file stands where each folder for caches would go, which stops even root."""
    source = Path(htnggp.__file__).parent
    shutil.copytree(source, tmp_path / "htnggp", ignore=shutil.ignore_patterns("__pycache__"))
    for package in list(tmp_path.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    environment = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "PYTHONPATH": str(tmp_path)}
    before = sorted(tmp_path.rglob("*"))
    finished = subprocess.run(
        [*COMMAND, "simulate", "-", "--states", "5000000"],
        input=HOPELESS,
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=environment,
    )
    assert "on the circuit" in finished.stdout
    assert "compiling" in finished.stderr
    assert sorted(tmp_path.rglob("*")) == before
