"""The library file: what it recognises, what it keeps, and what it refuses."""

import json
import subprocess

import pytest
from commands import COMMAND
from commands import htnggp as run
from method_games import blocks_world, fetch_and_deliver
from sheets import HOPELESS

import htnggp
from htnggp.files import bundled_folder

BLOCKS = bundled_folder("domains") / "blocks.library.json"
CORRIDORS = "\n\n".join(f"{'#' * (n + 5)}\n#@${' ' * n}.#\n{'#' * (n + 5)}" for n in range(1, 41))


def level(seed, size=4, **options):
    return htnggp.Game(blocks_world(size, seed, **options))


def games_in(path):
    return json.loads(path.read_text())["games"]


def edited(tmp_path, change):
    data = json.loads(BLOCKS.read_text())
    change(data)
    (path := tmp_path / "library.json").write_text(json.dumps(data))
    return path


@pytest.fixture
def corridors(tmp_path):
    (path := tmp_path / "corridors.xsb").write_text(CORRIDORS)
    return path


@pytest.mark.slow
def test_levels_share_an_entry_and_other_dynamics_get_their_own(tmp_path):
    library = htnggp.Library.open(path := tmp_path / "library.json")
    fetch = htnggp.Game(fetch_and_deliver(3, 1, 0))
    htnggp.learn([level(0), level(1, 3, goal="conjunction"), fetch], library)
    assert not path.exists()
    library.save()
    assert [game["levels"] for game in games_in(path)] == [2, 1]


def test_a_rule_against_moving_after_the_end_does_not_make_the_goal_part_of_the_dynamics(tmp_path):
    rule = "(<= (legal robot (put-down ?x))"
    sheets = [blocks_world(3, seed, goal="conjunction") for seed in range(2)]
    games = [htnggp.Game(sheet.replace(rule, f"{rule} (not terminal)")) for sheet in sheets]
    htnggp.learn(games, library := htnggp.Library())
    library.save(path := tmp_path / "library.json")
    assert [game["levels"] for game in games_in(path)] == [2]


def test_a_level_that_teaches_nothing_new_changes_only_counts(tmp_path):
    (path := tmp_path / "library.json").write_text(before := BLOCKS.read_text())
    library = htnggp.Library.open(path)
    [study] = htnggp.learn([level(3)], library, states=200_000)
    library.save()
    assert study.recalled
    lines = zip(before.splitlines(), path.read_text().splitlines(), strict=True)
    assert {old.split('"')[1] for old, new in lines if old != new} == {"levels", "evidence"}


@pytest.mark.slow
def test_a_method_that_only_wastes_states_is_dropped(tmp_path):
    futile = {"name": "futile", "task": "win", "subtasks": ["(put-down nothing)", "win"]}
    path = edited(tmp_path, lambda data: data["games"][0]["methods"].insert(0, futile))
    library = htnggp.Library.open(path)
    studies = htnggp.learn([level(seed) for seed in range(5)], library, states=10**6)
    library.save()
    assert "futile" in studies[-1].dropped
    [game] = games_in(path)
    dropped = {method["name"]: method["evidence"] for method in game["dropped"]}
    assert dropped["futile"]["wasted"] > dropped["futile"]["saved"] == 0
    assert "on-by-stack" not in dropped


@pytest.mark.parametrize(
    "method",
    [
        {"subtasks": ["win", "win"]},
        {"subtasks": []},
        {"precondition": "(clear ?x)", "subtasks": ["(achieve (on ?x ?x))", "win"]},
        {"precondition": "(on ?x ?y)", "subtasks": ["(achieve (on ?y ?x))", "win"]},
    ],
)
def test_bad_methods_do_not_lose_a_level_and_solving_never_writes(tmp_path, method):
    def spoil(data):
        methods = data["games"][0]["methods"]
        methods[:] = [one for one in methods if one["task"] != "win"]
        methods.append({"name": "bad", "task": "win", **method})

    before = (path := edited(tmp_path, spoil)).read_bytes()
    library, game = htnggp.Library.open(path), level(7, 5)
    alone = htnggp.solve(game, states=100_000).stats.states
    assert htnggp.solve(game, library=library, states=2 * alone).status == "solved"
    assert htnggp.solve(game, library=library, search=False, states=2000).status == "unknown"
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_newer_file_is_refused_untouched(tmp_path):
    before = (path := edited(tmp_path, lambda data: data.update(version=3))).read_bytes()
    for command in ("learn", "solve"):
        assert "version" in run(command, "blocks-world", "--library", path, status=2).stderr
    assert path.read_bytes() == before


def test_a_file_that_became_newer_meanwhile_is_not_saved_over(tmp_path):
    library = htnggp.Library.open(tmp_path / "library.json")
    htnggp.learn([level(0, 3)], library)
    before = (path := edited(tmp_path, lambda data: data.update(version=3))).read_bytes()
    with pytest.raises(htnggp.InputError, match="version"):
        library.save()
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"subtasks": ["(stak a b)"]}, "unknown task `stak`; did you mean `stack`"),
        ({"subtasks": ["(achieve (clear ?z))"]}, r"unbound variable \?z"),
        ({"precondition": "(clear a b)"}, "wrong arity"),
    ],
)
def test_a_mistaken_edit_is_named(tmp_path, fields, message):
    method = {"name": "mine", "task": "win", **fields}
    path = edited(tmp_path, lambda data: data["games"][0]["methods"].append(method))
    with pytest.raises(htnggp.InputError, match=f"method `mine`: {message}"):
        htnggp.Library.open(path)


@pytest.mark.slow
def test_two_writers_lose_nothing(tmp_path, corridors):
    path = tmp_path / "library.json"
    writers = [
        subprocess.Popen(
            [*COMMAND, "learn", corridors, "--library", path, "--levels", levels],
            stdout=subprocess.DEVNULL,
        )
        for levels in ("1-4", "5-8")
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert [game["levels"] for game in games_in(path)] == [8]


@pytest.mark.slow
def test_a_kill_keeps_each_level_that_was_reported_and_leaves_no_lock(tmp_path, corridors):
    path = tmp_path / "library.json"
    command = [*COMMAND, "learn", corridors, "--library", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
        lines = [writer.stdout.readline() for _ in range(2)]
        writer.kill()
    assert lines[1].startswith("[2/40]")
    assert 2 <= (saved := games_in(path)[0]["levels"]) < 40
    report = run("learn", corridors, "--library", path, "--levels", "3", "--json").stdout
    assert json.loads(report)["solved"] == 1
    assert games_in(path)[0]["levels"] == saved + 1


def test_show_lists_a_bundled_library():
    assert "method on-by-stack for (achieve (on ?x ?y))" in run("show", "blocks.library").stdout


def test_a_bundled_library_opens_by_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    library = htnggp.Library.open("blocks.library")
    assert htnggp.solve(htnggp.load("blocks-world"), library=library, search=False).score == 100
    assert "0 games" in repr(htnggp.Library.open("blocks"))  # the name of a bundled domain


def test_a_limit_of_the_whole_run_is_not_called_a_cancel():
    [study] = htnggp.learn([htnggp.Game(HOPELESS)], htnggp.Library(), time=1, memory=2)
    assert "limit" in study.reason
    assert "cancel" not in study.reason
