"""What users were promised. Lines and files may be added to `released`, but never changed."""

import json
from pathlib import Path

import pytest
from interface import promises

import htnggp

RELEASED = Path(__file__).parent / "released"


def test_the_public_interface_is_the_promised_one():
    files = RELEASED.glob("interface*.txt")
    promised = {line for file in files for line in file.read_text().splitlines()}
    offered = set(promises())
    assert not promised - offered, "these were released, and must go on working"
    assert not offered - promised, "make these private, or promise them in a new interface file"


@pytest.mark.parametrize(
    "name, kind",
    [
        ("plan", htnggp.Plan),
        ("library", htnggp.Library),
        ("domain", htnggp.htn.Domain),
        ("problem", htnggp.htn.Problem),
        ("q-table", htnggp.QTable),
        ("match", htnggp.Match),
    ],
)
def test_a_version_1_file_opens_whole(name, kind, tmp_path):
    stored = json.loads((RELEASED / f"{name}-1.json").read_text())
    assert (stored["format"], stored["version"]) == (f"htnggp-{name}", 1)
    (tmp_path / "old.json").write_text(json.dumps(stored))
    kind.open(tmp_path / "old.json").save(tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text()) == stored


def test_a_version_1_plan_verifies_and_is_repaired():
    plan = htnggp.Plan.open(RELEASED / "plan-1.json")
    assert htnggp.verify(htnggp.load("sokoban"), plan).score == 100
    assert htnggp.repair(htnggp.load("sokoban", level=2), plan).score == 100


def test_a_version_1_library_still_has_its_methods_and_its_strategy():
    library = htnggp.Library.open(RELEASED / "library-1.json")
    assert htnggp.solve(htnggp.load("sokoban"), library=library, search=False).score == 100
    assert htnggp.analogies(htnggp.load("micro-rogue"), library)


def test_a_version_2_library_opens_whole_and_wins_by_its_agenda(tmp_path):
    stored = json.loads((RELEASED / "library-2.json").read_text())
    assert (stored["format"], stored["version"]) == ("htnggp-library", 2)
    (tmp_path / "old.json").write_text(json.dumps(stored))
    (library := htnggp.Library.open(tmp_path / "old.json")).save(tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text()) == stored
    plan = htnggp.solve(htnggp.load("blocks-world"), library=library, search=False)
    assert (plan.score, plan.tree[plan.root].method) == (100, "agenda")


def test_a_version_1_domain_plans():
    domain = htnggp.load_domain(RELEASED / "domain-1.json")
    plan = htnggp.htn.plan(domain, htnggp.load_problem(RELEASED / "problem-1.json", domain))
    assert plan.status == "solved"


def test_a_version_1_q_table_still_knows_the_way():
    game = htnggp.load("3-puzzle")
    table = htnggp.QTable.open(RELEASED / "q-table-1.json")
    player, state = htnggp.Player(game, "robot", "q-learning", table=table), game.initial_state
    while not game.is_terminal(state):
        state = game.next_state(state, player.act(state, states=1))
    assert game.score(state) == 100
