"""What small levels teach wins large ones with no search. Lengths are held to the references."""

import json
import sys
from functools import cache
from pathlib import Path

import pytest

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.learning.library import contents_of

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from families import LEARNED


@cache
def library_for(name, encoding=0):
    family, library = LEARNED[name], htnggp.Library()
    sizes = (family.small, family.small, family.small + 1)
    levels = (family.level(size, seed, encoding) for seed, size in enumerate(sizes))
    studies = htnggp.learn([htnggp.Game(one.rules) for one in levels], library, states=400_000)
    assert all(study.wins_alone for study in studies)
    return library


def solved(name, size, encoding=0, library=None, **options):
    level = LEARNED[name].level(size, 7, encoding)
    game, library = htnggp.Game(level.rules), library or library_for(name, encoding)
    return game, htnggp.solve(game, library=library, search=False, **options), len(level.reference)


def edited(name, change, tmp_path, encoding=0):
    contents = json.loads(contents_of(library_for(name, encoding)).to_json())
    change(contents["games"][0])
    (tmp_path / "edited.json").write_text(json.dumps(contents))
    return htnggp.Library.open(tmp_path / "edited.json")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, encoding, size, most",
    [
        ("hanoi", 0, 8, 1),
        ("hanoi", 1, 8, 1),
        ("gripper", 0, 60, 1),
        ("ferry", 1, 60, 1.1),
        ("lift", 0, 50, 1.2),
        ("spanner", 1, 40, 1),
        ("visit-all", 0, 12, 1.3),
        ("keys", 1, 10, 1.2),
        ("blocks", 1, 60, 1.2),
    ],
)
def test_three_small_levels_teach_enough_for_a_large_one(name, encoding, size, most):
    game, plan, reference = solved(name, size, encoding)
    assert htnggp.verify(game, plan).score == 100
    assert len(plan.moves) <= most * reference
    assert plan.true_tasks
    assert {node.origin for node in plan.nodes if node.children} == {"method"}


def test_hanoi_is_learned_as_the_textbook_has_it():
    [entry] = contents_of(library_for("hanoi", 1)).games
    [recursive] = [one for one in entry.methods if len(one.subtasks) == 3]
    assert (recursive.task, recursive.subtasks) == (
        "(shift-all ?n ?p ?q ?spare)",
        ("(shift-all ?next-n ?p ?spare ?q)", "(shift ?p ?q)", "(shift-all ?next-n ?spare ?q ?p)"),
    )


@pytest.mark.slow
def test_learning_does_not_rest_on_the_names():
    names, family, library = {}, LEARNED["gripper"], htnggp.Library()
    small, large = (family.level(size, 0, 1) for size in (4, 30))
    htnggp.learn([htnggp.Game(disguise(small.rules, 1, names))], library)
    game = htnggp.Game(disguise(large.rules, 2, names))
    assert len(htnggp.solve(game, library=library, search=False).moves) == len(large.reference)


def test_ten_times_the_balls_cost_about_ten_times_the_states():
    few, many = (solved("gripper", size)[1].stats.states for size in (40, 400))
    assert many <= 12 * few


@pytest.mark.slow
def test_one_goal_may_lie_behind_any_number_of_doors():
    game, plan, _ = solved("keys", 46, shorten=False)
    assert sum(move.startswith("(open") for move in plan.moves) == 23
    assert htnggp.verify(game, plan).score == 100


def test_without_gathering_the_spanners_are_left_behind(tmp_path):
    library = edited("spanner", lambda game: game["agenda"].pop("gathering"), tmp_path, 1)
    _, plan, _ = solved("spanner", 10, 1, library)
    assert plan.status == "unknown"
    assert "stuck on (achieve (status nut" in plan.reason


def test_without_its_order_of_goals_a_tower_takes_more_moves_or_is_not_built(tmp_path):
    library = edited("blocks", lambda game: game["agenda"].pop("orders"), tmp_path, 1)
    _, plan, reference = solved("blocks", 30, 1, library)
    assert plan.status == "unknown" or len(plan.moves) > 1.3 * reference


def test_a_deleted_method_is_missed(tmp_path):
    def forget_picking(game):
        game["methods"] = [one for one in game["methods"] if "pick" not in one["name"]]

    _, plan, _ = solved("gripper", 4, library=edited("gripper", forget_picking, tmp_path))
    assert (plan.status, plan.failure.method) == ("unknown", "at-by-drop")
    assert plan.failure.condition.startswith("(holding ?hand ball")


def test_a_library_with_an_agenda_is_of_version_2():
    assert json.loads(contents_of(library_for("gripper")).to_json())["version"] == 2


def test_what_show_prints_wins_as_advice_with_its_agenda(tmp_path):
    text = htnggp.show(library_for("spanner", 1), "text")
    (tmp_path / "advice.txt").write_text(text)
    level = LEARNED["spanner"].level(6, 1, 1)
    game = htnggp.Game(level.rules)
    plan = htnggp.solve(game, methods=tmp_path / "advice.txt", search=False)
    assert len(plan.moves) == len(level.reference)

    (tmp_path / "advice.txt").write_text(text.replace("gather by", "hoard by"))
    with pytest.raises(htnggp.InputError, match=r"advice.txt:\d+:3: this is no line of an agenda"):
        htnggp.solve(game, methods=tmp_path / "advice.txt", search=False)


@pytest.mark.slow
def test_with_no_library_a_level_of_many_goals_teaches_its_own_methods():
    level = LEARNED["spanner"].level(30, 0, 1)
    plan = htnggp.solve(htnggp.Game(level.rules), states=300_000)
    assert len(plan.moves) == len(level.reference)


@pytest.mark.slow
def test_other_ways_to_break_ties_shorten_a_small_plan():
    levels = [htnggp.Game(LEARNED["blocks"].level(15, seed, 0).rules) for seed in range(201, 207)]
    first, best = (
        sum(
            len(htnggp.solve(one, library=library_for("blocks"), search=False, shorten=on).moves)
            for one in levels
        )
        for on in (False, True)
    )
    assert best < first


def test_a_long_tour_from_a_small_start_has_a_true_tree_without_the_rules_proofs(monkeypatch):
    library = library_for("visit-all")
    monkeypatch.delattr("htnggp.planner.drafts.CausalLinks")
    game, plan, _ = solved("visit-all", 12, library=library)
    assert plan.true_tasks and htnggp.verify(game, plan).score == 100
