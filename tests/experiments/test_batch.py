import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest
from commands import COMMAND
from commands import htnggp as run

import htnggp
from htnggp.experiments.batch_rows import results_file
from htnggp.experiments.batch_tasks import transfer_tasks
from htnggp.experiments.cluster import cluster_pool
from htnggp.experiments.processes import Failure, completed, local_pool
from htnggp.experiments.transfer import tasks_of
from htnggp.experiments.trials import Run

# One move, which counts to 2 ** 40: a task that lasts until a test ends it.
ENDLESS = """
(role r) (init (off 0)) (legal r tick) (carry 0) (goal r 100)
(<= (carry ?n) (succ ?m ?n) (carry ?m) (not (true (off ?m))))
(<= (next (off ?n)) (true (off ?n)) (not (carry ?n)))
(<= (next (off ?n)) (carry ?n) (not (true (off ?n))))
(<= terminal (not (true (off 40))))
""" + "".join(f"(succ {n} {n + 1}) (init (off {n + 1}))" for n in range(40))

# Holds a Dask worker's first task for as long as that worker lives.
STALL = """
import os, sys
if "htnggp.experiments.worker_process" in sys.orig_argv:
    open("stalled", "w").close()
    sys.stdin.buffer.read()
    os._exit(1)
"""


def corridor(pushes):
    row = f"#@${' ' * (pushes - 1)}.#"
    return f"{'#' * len(row)}\n{row}\n{'#' * len(row)}\n\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Level n of `halls.xsb` is won by n pushes."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "halls.xsb").write_text("".join(map(corridor, range(1, 9))))
    (tmp_path / "endless.kif").write_text(ENDLESS)
    return tmp_path


@pytest.fixture
def start():
    """Starts a process, which ends with the test."""
    processes = []

    def started(*words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(words, start_new_session=True, **pipes | options))
        return processes[-1]

    yield started
    for process in processes:
        process.kill()
        process.communicate()


def batch(words, **options):
    return json.loads(run("batch", *words.split(), "--json", **options).stdout)


def rows_in(path):
    """The whole lines, since a batch may be writing."""
    return list(map(json.loads, path.read_text().split("\n")[:-1])) if path.exists() else []


def until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def stuck(start, folder):
    """A batch that has solved one game, and is held up by the second of three."""
    words = "batch solve maze endless.kif hanoi --time 600 -o rows.jsonl"
    process = start(*COMMAND, *words.split())
    until(lambda: rows_in(folder / "rows.jsonl"))
    return process


def test_each_level_and_seed_gets_a_plan_and_bad_input_spoils_only_its_own_rows(folder):
    (folder / "broken.kif").write_text("(role")
    levels = corridor(2) + corridor(3).replace("@", " ") + corridor(4)
    words = "batch solve broken.kif - absent.kif tic-tac-toe --seeds 2 --jobs 2 -o rows.jsonl"
    finished = run(*words.split(), stdin=levels, status=1)
    rows = rows_in(folder / "rows.jsonl")
    assert {(row["format"], row["version"]) for row in rows} == {("htnggp-batch", 1)}
    solved = sorted((r["level"], r["seed"], r["plan"]["lurd"]) for r in rows if "plan" in r)
    assert solved == [(1, 0, "RR"), (1, 1, "RR"), (3, 0, "RRRR"), (3, 1, "RRRR")]
    assert finished.stdout.splitlines()[-1] == "12 tasks: 8 invalid, 4 solved"
    assert finished.stdout.splitlines()[3].split()[:6] == ["-", "1", "0", "solved", "100", "2"]
    assert finished.stderr.count("broken.kif:1:1") == finished.stderr.count("2 roles") == 1
    plan = next(row["plan"] for row in rows if row["status"] == "solved" and row["level"] == 1)
    assert htnggp.verify(htnggp.Game(corridor(2)), htnggp.Plan(**plan)).score == 100


@pytest.mark.slow
def test_a_second_run_does_only_what_is_new_or_torn(folder):
    path = folder / "rows.jsonl"
    batch("solve halls.xsb --levels 1-3 -o rows.jsonl")
    first, second, third = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + second + third[:100])
    (folder / "moved.xsb").write_text("".join(map(corridor, (9, 1, 2, 3))))
    report = batch("solve moved.xsb --time 30 -o rows.jsonl")
    assert report["resumed"] == 2
    assert [(row["level"], row["length"]) for row in report["rows"]] == list(
        enumerate((9, 1, 2, 3), 1)
    )
    assert path.read_bytes().startswith(first + second)
    path.write_bytes(path.read_bytes().rstrip())  # a row that lacks only its line end is kept
    assert batch("solve halls.xsb --levels 1 --time 31 -o rows.jsonl")["resumed"] == 0
    assert [row["length"] for row in rows_in(path)] == [1, 2, 9, 3, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"my notes", "line 1 of .* is not a row"),
        (b'{"format": "htnggp-plan", "version": 1}', "line 1 of .* is not a row"),
        (b'\n{"format": "htnggp-batch", "ver\n{"format', "line 2 of .* is not a row"),
        (b'{"format": "htnggp-batch", "version": 3}\n{"format', "upgrade htnggp"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_and_left_alone(folder, content, cause):
    (folder / "other").write_bytes(content)
    with pytest.raises(htnggp.InputError, match=cause), results_file("other") as file:
        list(file.rows())
    assert (folder / "other").read_bytes() == content


@pytest.mark.slow
def test_a_batch_teaches_what_learn_does_and_each_task_counts_once(folder):
    def games():
        return json.loads((folder / "batch.json").read_text())["games"]

    learn = "learn halls.xsb --library batch.json --states 1000000"
    batch(f"{learn} --levels 2 -o rows.jsonl")
    early = (folder / "batch.json").read_bytes()
    batch(f"{learn} --levels 2-4 -o rows.jsonl")
    library = htnggp.Library.open("plain.json")
    htnggp.learn([htnggp.load("halls.xsb", n) for n in (2, 3, 4)], library, states=1_000_000)
    library.save()
    expected = json.loads((folder / "plain.json").read_text())["games"]
    assert games() == expected and expected[0]["methods"]

    (folder / "batch.json").write_bytes(early)  # as if killed between the rows and the library
    assert batch(f"{learn} --levels 2-4 -o rows.jsonl")["resumed"] == 3
    assert games() == expected
    assert batch(f"{learn} --levels 4-6 --jobs 2")["resumed"] == 0
    assert games()[0]["levels"] == 5

    report = batch("solve halls.xsb --levels 8 --library batch.json --no-search")
    assert report["rows"][0]["length"] == 8


@pytest.mark.slow
def test_only_a_row_with_an_agenda_has_version_2_and_it_holds_the_review(folder):
    batch(
        "learn blocks-world halls.xsb --levels 1 --library batch.json --states 200000 -o rows.jsonl"
    )
    with results_file("rows.jsonl") as file:
        versions = {
            row.game: (row.version, bool(row.experience.game.agenda)) for row in file.rows()
        }
    assert versions["blocks-world"] == (2, True)
    assert all(version == 1 + has_agenda for version, has_agenda in versions.values())
    library = htnggp.Library.open("plain.json")
    htnggp.learn([htnggp.load("blocks-world")], library, states=200_000)
    library.save()
    [expected] = json.loads((folder / "plain.json").read_text())["games"]
    assert expected in json.loads((folder / "batch.json").read_text())["games"]


@pytest.mark.slow
def test_transfer_reports_regret_over_old_rows_and_new(folder):
    def stored(task):
        runs = {"alone": Run([0, 100], 2000, 1.0), "transfer": Run([100], 1000, 1.0)}
        return task.row.having(status="measured", runs=runs)

    with results_file("rows.jsonl") as file:
        for task in transfer_tasks(tasks_of("V,D", [1], False))[1:]:
            file.append(stored(task))
    report = batch("transfer --types V,D --seeds 1 --seed 1 -o rows.jsonl")
    assert (report["statuses"], report["resumed"]) == ({"measured": 8}, 7)
    assert rows_in(folder / "rows.jsonl")[-1]["runs"]["transfer"]["curve"][-1] == 100
    last = report["regrets"][-1]
    assert (last["type"], last["arm"], last["runs"], last["regret"]) == ("D", "transfer", 4, 50)


@pytest.mark.slow
def test_ctrl_c_keeps_what_is_done_and_leaves_no_process(stuck, folder):
    assert "another batch" in batch("solve hanoi -o rows.jsonl", status=2)["error"]
    children = psutil.Process(stuck.pid).children(recursive=True)
    os.killpg(stuck.pid, signal.SIGINT)
    assert stuck.wait() == 130
    assert children and all(map(is_gone, children))
    output, errors = stuck.communicate()
    assert output.endswith("3 tasks: 2 not run, 1 solved\n") and "Traceback" not in errors
    assert [row["game"] for row in rows_in(folder / "rows.jsonl")] == ["maze"]


def test_a_killed_batch_takes_its_workers_along_and_can_be_resumed(stuck):
    [worker] = psutil.Process(stuck.pid).children()
    stuck.kill()
    until(lambda: is_gone(worker))
    assert batch("solve maze --time 600 -o rows.jsonl")["resumed"] == 1


def test_a_task_that_keeps_crashing_spoils_only_its_own_row(stuck, folder):
    killed = set()
    for _ in range(2):
        [worker] = until(lambda: set(psutil.Process(stuck.pid).children()) - killed)
        worker.kill()
        killed.add(worker)
    assert "endless.kif, level 1, seed 0: its process died" in stuck.communicate()[1]
    assert stuck.returncode == 1
    statuses = [row["status"] for row in rows_in(folder / "rows.jsonl")]
    assert statuses == ["solved", "failed", "solved"]


def test_a_call_that_raises_comes_back_as_a_failure():
    calls = {"bad": partial(divmod, 1, 0), "loud": partial(print, "x", flush=True)}
    with local_pool(1) as pool:
        results = dict(completed(pool, calls.items(), threading.Event()))
    assert isinstance(results["bad"], Failure) and "ZeroDivisionError" in results["bad"].reason
    assert results["loud"] is None


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_every_result_once(start, folder):
    distributed = pytest.importorskip("distributed")
    away = folder / "away"  # the cluster does not see the level file
    (away / "stall").mkdir(parents=True)
    (away / "stall" / "sitecustomize.py").write_text(STALL)

    def dask(words, **environment):
        loopback = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
        words = f"-m dask {words} {loopback} --scheduler-file scheduler.json".split()
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(away)} | environment
        return start(sys.executable, *words, cwd=away, env=environment, stderr=subprocess.DEVNULL)

    dask("scheduler --port 0")
    dask("worker --nthreads 1 --no-nanny")
    doomed = dask("worker --nthreads 1 --no-nanny", PYTHONPATH=str(away / "stall"))
    with distributed.Client(scheduler_file=str(away / "scheduler.json"), timeout=300) as client:
        client.wait_for_workers(2, timeout=300)
        address = client.scheduler.address
    words = f"batch solve halls.xsb --seeds 2 -o rows.jsonl --scheduler {address}"
    process = start(*COMMAND, *words.split())
    until(lambda: (away / "stalled").exists() and rows_in(folder / "rows.jsonl"))
    assert len(rows_in(folder / "rows.jsonl")) < 16
    doomed.kill()
    output, errors = process.communicate(timeout=300)
    assert (process.returncode, output.splitlines()[-1]) == (0, "16 tasks: 16 solved"), errors
    found = sorted((r["level"], r["seed"], r["length"]) for r in rows_in(folder / "rows.jsonl"))
    assert found == [(level, seed, level) for level in range(1, 9) for seed in (0, 1)]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(htnggp.Error, match=r"pip install '\.\[cluster\]'"):
        cluster_pool("", print).__enter__()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("solve maze --levels 3-2", "holds no level"),
        ("solve maze --no-search", "give --library"),
        ("solve absent.kif", "neither a file nor a bundled game"),
        ("learn maze --library both -o both", "cannot hold both"),
    ],
)
def test_bad_usage_has_status_2(words, cause):
    assert cause in run("batch", *words.split(), status=2).stderr
