"""A repair adds what it found to a library, and that wins levels which nobody has seen."""

import json
from itertools import pairwise

import pytest
from commands import htnggp as run
from disturbances import doors_that_slam, meddled_with, repairs_in
from mazes import STYLES, Maze
from method_games import blocks_world

import htnggp
from htnggp.experiments.disguise import disguise

UNSEEN = [Maze(7, 20, doors=2), Maze(9, 21, doors=4), Maze(9, 22, doors=4, loops=8)]


def learned(games):
    library = htnggp.Library()
    htnggp.learn(games, library, states=10_000 * len(games))
    return library


def level(rooms, key):
    """A chain of rooms from `start` to `exit`, where `door` is locked."""
    rules = Maze(2, 0).sheet().partition("(init (at")[0]
    passages = " ".join(f"(passage {one} {other})" for one, other in pairwise(rooms))
    facts = "(init (at start)) (exit exit) (init (locked door)) (opens k door)"
    return htnggp.Game(f"{rules} {passages} {facts} (init (key k {key}))")


def by_methods(game, library):
    return htnggp.solve(game, library=library, search=False, states=20_000)


def assert_won_by_methods(game, library):
    plan = by_methods(game, library)
    assert plan.status == "solved", plan.reason
    assert htnggp.verify(game, plan).score == 100
    assert {node.origin for node in plan.nodes if node.children} == {"method"}


@pytest.mark.parametrize("style", STYLES)
def test_one_repair_teaches_doors_whatever_the_names(style):
    names = {}

    def game(maze):
        return htnggp.Game(disguise(maze.sheet(style), len(names), names))

    library = learned([game(Maze(4, seed)) for seed in range(2)])
    assert by_methods(game(UNSEEN[0]), library).status == "unknown"
    old = by_methods(game(Maze(5, 8)), library)
    htnggp.repair(game(Maze(5, 8, doors=1)), old, library=library, learn=True, states=50_000)
    for maze in UNSEEN:
        assert_won_by_methods(game(maze), library)


def test_a_method_that_walked_into_a_door_gains_the_condition_that_it_lacked():
    plain, guarded = (htnggp.Game(Maze(5, 8, doors).sheet("passes")) for doors in (0, 1))
    library = learned([plain])
    assert "guarded" not in htnggp.show(library)
    mended = htnggp.repair(guarded, by_methods(plain, library), library=library, learn=True)
    reasons = {(one.kind, one.name): one.reason for one in mended.relearned}
    assert reasons["method", "towards-at-by-walk"] == "it gained (not (guarded ?to))"
    assert reasons["operator", "walk"].endswith("was predicted to be legal, and was not")


def test_methods_fetch_a_key_before_they_walk_to_its_door():
    library = learned([htnggp.Game(Maze(4, 1, doors=1).sheet())])
    hall = ["cellar", "start", "a", "b", "c", "door", "exit"]
    moves = by_methods(level(hall, key="cellar"), library).moves
    assert moves[:3] == ["(walk cellar)", "(take k)", "(walk start)"]
    assert len(moves) == 9


def test_methods_go_round_a_door_whose_key_is_behind_it():
    library = learned([htnggp.Game(Maze(4, 1, doors=1).sheet())])
    ring = ["start", "door", "exit", "far", "farther", "farthest", "start"]
    assert_won_by_methods(level(ring, key="door"), library)


@pytest.mark.slow
def test_a_method_that_has_helped_to_win_is_not_dropped_where_it_fails():
    won = [Maze(4, seed, doors=1).sheet() for seed in range(2)]
    # The exit opens to a spell too, but the methods fetch a key that cannot be reached.
    lost = [
        Maze(5, seed, doors=1).sheet().replace("(init (key k0", "(init (key k0 vault)) (was (k0")
        + "(<= out (true (has spell))) (init (key spell r0-0))"
        for seed in range(6)
    ]
    library = htnggp.Library()
    studies = htnggp.learn(list(map(htnggp.Game, won + lost)), library, states=100_000)
    assert [one.status for one in studies] == ["solved"] * 8
    assert not any(one.recalled for one in studies[2:])
    assert_won_by_methods(htnggp.Game(UNSEEN[0].sheet()), library)


@pytest.mark.slow
def test_an_agent_spends_at_most_a_fifth_on_the_second_fault_of_a_kind():
    first, second, control = repairs_in(meddled_with(blocks_world(12, 0), 0))
    assert 5 * second.stats.states <= first.stats.states
    assert second.stats.states < control.stats.states  # the first also paid for learning


def test_an_agent_opens_the_second_door_by_the_methods_that_the_first_taught():
    first, second, _ = repairs_in(doors_that_slam(Maze(12, 0), "rooms"))
    assert {"has-by-take", "not-locked-by-unlock"} <= {one.name for one in first.relearned}
    assert "not-locked-by-unlock" in {one.method for one in second.nodes if one.origin == "method"}


def test_an_agent_leaves_the_library_that_it_was_given_alone():
    library, episode = htnggp.Library(), meddled_with(blocks_world(5, 0), 0)
    agent, start = htnggp.Agent(episode.game, library=library), episode.game.initial_state
    agent.act(start)
    agent.act(episode.disturbed(0, 3, start))
    assert "method" in htnggp.show(agent.library)
    assert htnggp.show(library) == "The library is empty."


@pytest.fixture
def files(tmp_path):
    """A library and a plan for a maze, and that maze with a door."""
    library, plan, door = (tmp_path / name for name in ("library.json", "plan.json", "door.kif"))
    plain = htnggp.Game(Maze(5, 8).sheet())
    learned([plain]).save(library)
    by_methods(plain, htnggp.Library.open(library)).save(plan)
    door.write_text(Maze(5, 8, doors=1).sheet())
    return door, plan, library


@pytest.mark.slow
def test_the_command_saves_only_with_learn(files, tmp_path):
    door, plan, library = files
    before = library.read_bytes()
    run("repair", door, plan, "--library", library)
    assert library.read_bytes() == before
    said = run("repair", door, plan, "--library", library, "--learn").stdout
    assert "relearned method has-by-take: a new way to (achieve (has ?k))" in said
    (unseen := tmp_path / "unseen.kif").write_text(UNSEEN[1].sheet())
    run("solve", unseen, "--library", library, "--no-search")


def test_learn_makes_a_missing_library_and_needs_one_to_be_named(files, tmp_path):
    door, plan, _ = files
    assert "add --library" in run("repair", door, plan, "--learn", status=2).stderr
    with pytest.raises(htnggp.InputError, match="no library"):
        htnggp.repair(htnggp.load(door), htnggp.Plan.open(plan), learn=True)
    run("repair", door, plan, "--library", tmp_path / "new.json", "--learn")
    [entry] = json.loads((tmp_path / "new.json").read_text())["games"]
    assert {"towards-at-by-walk", "has-by-take"} <= {one["name"] for one in entry["methods"]}


def test_the_plan_does_not_replace_a_library_that_was_just_made(files, tmp_path):
    door, plan, _ = files
    new = tmp_path / "new.json"
    run("repair", door, plan, "--library", new, "--learn", "-o", new, status=2)
    assert json.loads(new.read_text())["format"] == "htnggp-library"
