"""What is drawn for each kind of puzzle, whatever its encoding and its names."""

import re

import pytest
from drawings import bare_plan, family_level, family_plan, scene_and_film, wandering
from tables import table

import htnggp
from htnggp.experiments.disguise import disguise

KINDS = {
    "map": ["ferry", "gripper", "lift", "logistics", "spanner"],
    "grid": ["keys", "visit-all", "sliding-tiles", "rush-hour", "lights-out"],
    "stacks": ["hanoi", "blocks"],
}
CASES = [(name, kind) for kind, names in KINDS.items() for name in names]


def renamed(level):
    names = {}
    rules = disguise(level.rules, 1, names)
    moves = [re.sub(r"[^\s()]+", lambda word: names[word[0]], move) for move in level.reference]
    return bare_plan(rules, moves)


@pytest.mark.parametrize("is_renamed", [False, True])
@pytest.mark.parametrize("encoding", [0, 1])
@pytest.mark.parametrize("name, kind", CASES)
def test_each_family_gets_its_kind_of_drawing_and_each_move_shows(name, kind, encoding, is_renamed):
    plan = renamed(family_level(name, encoding)) if is_renamed else family_plan(name, encoding)
    scene, film = scene_and_film(plan)
    # Only the names of its rooms say how a maze with no loops lies on a grid.
    assert scene.kind == ("map" if (name, encoding, is_renamed) == ("keys", 0, True) else kind)
    for change in film.changes:
        assert any(mark.kind != "gauge" for fact in change for mark in scene.marks.get(fact, ()))


@pytest.mark.parametrize("encoding", [0, 1])
def test_the_people_on_a_rivers_banks_are_gauges(encoding):
    scene, _ = scene_and_film(family_plan("river", encoding))
    assert scene.kind is None
    assert sum("left" in gauge.name or "right" in gauge.name for gauge in scene.gauges) == 4


@pytest.mark.parametrize("encoding", [0, 1])
def test_no_step_of_a_maze_crosses_a_wall_and_every_other_side_has_one(encoding):
    scene, film = scene_and_film(family_plan("keys", encoding))
    walls = {frozenset((mark.where, mark.extra)) for mark in scene.fixed if mark.kind == "side"}
    steps = [
        frozenset(
            m.where
            for f in change
            for m in scene.marks[f]
            if scene.looks[m.look].style == "agent" and m.kind == "at"
        )
        for change in film.changes
    ]
    assert walls.isdisjoint(steps)
    side = len(scene.rows)
    assert len(walls) == (side - 1) ** 2  # a maze with no loops


def test_a_board_is_turned_so_that_north_is_up():
    rules = """(role r) (init (at 1 1)) (succ 1 2) (succ 2 3)
    (<= (legal r north) (true (at ?x ?y)) (succ ?y ?z))
    (<= (legal r east) (true (at ?x ?y)) (succ ?x ?z))
    (<= (next (at ?x ?z)) (does r north) (true (at ?x ?y)) (succ ?y ?z))
    (<= (next (at ?z ?y)) (does r east) (true (at ?x ?y)) (succ ?x ?z))
    (<= terminal (true (at 3 3))) (<= (goal r 100) terminal)"""
    scene, _ = scene_and_film(bare_plan(rules, ["north", "east", "north", "east"]))
    assert (scene.columns, scene.rows) == (["1", "2", "3"], ["3", "2", "1"])


@pytest.mark.parametrize("encoding", [0, 1])
def test_a_lifts_floors_stand_one_above_another(encoding):
    scene, _ = scene_and_film(family_plan("lift", encoding))
    floors = sorted((site.y, site.x, site.name[-1]) for site in scene.sites if site.x is not None)
    assert [(x, name) for _, x, name in floors] == [(0, str(n)) for n in range(len(floors), 0, -1)]


def test_every_public_puzzle_has_a_page(corpus, request):
    names = [row["puzzle"] for row in table(corpus / "gdl" / "puzzles.tsv")]
    names = [name for name in names if name != "ruleDepthExponential"]
    for name in names if request.config.getoption("--whole-corpus") else names[::9]:
        assert '"film":{' in htnggp.show(wandering(corpus / "gdl" / f"{name}.kif", 5), "html"), name
