"""Methods learned on small levels win large ones with no search, and run in other planners."""

import json
import runpy

import pytest
from commands import htnggp as run
from method_games import blocks_world, fetch_and_deliver, hanoi

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.files import bundled_folder


def learned(sheets):
    library = htnggp.Library()
    htnggp.learn([htnggp.Game(sheet) for sheet in sheets], library, states=200_000 * len(sheets))
    return library


def won_by_methods(sheet, library, shorten=True):
    game = htnggp.Game(sheet)
    plan = htnggp.solve(game, library=library, search=False, shorten=shorten)
    assert plan.status == "solved", plan.reason
    assert htnggp.verify(game, plan).score == 100
    assert {node.origin for node in plan.nodes if node.children} == {"method"}
    assert plan.stats.states <= 10 * len(plan.moves)
    return plan


def bundled(name):
    return htnggp.Library.open(bundled_folder("domains") / f"{name}.library.json")


@pytest.mark.slow
@pytest.mark.parametrize("style, goal", [("gripper", "wanted"), ("counted", "conjunction")])
def test_small_blocks_worlds_teach_large_ones_whatever_the_names(style, goal):
    names = {}

    def sheet(size, seed):
        return disguise(blocks_world(size, seed, style, goal), seed, names)

    library = learned([sheet(5 + seed % 2, seed) for seed in range(5)])
    for size in (12, 20):
        assert len(won_by_methods(sheet(size, 100 + size), library).moves) <= 4 * size


@pytest.mark.slow
@pytest.mark.parametrize("style", ["squares", "things", "depot"])
def test_small_boards_teach_fetching_on_large_ones(style):
    library = learned([fetch_and_deliver(5, 2, seed, style) for seed in range(3)])
    sheet = fetch_and_deliver(15, 3, 100, style)
    plan = won_by_methods(sheet, library, shorten=False)  # shortening tries other orders
    assert len(plan.moves) <= 3 * (2 * 28 + 2)  # two crossings of the board for each parcel
    shortened = htnggp.solve(htnggp.Game(sheet), library=library, search=False)
    assert shortened.score == 100
    assert len(shortened.moves) <= len(plan.moves)


@pytest.mark.slow
def test_walls_are_learned_though_the_first_level_had_none():
    walled = [fetch_and_deliver(5, 2, seed, "walls") for seed in range(3)]
    library = learned([fetch_and_deliver(5, 1, 0), *walled])
    won_by_methods(fetch_and_deliver(15, 3, 100, "walls"), library)


@pytest.mark.slow
def test_a_goal_that_counts_deliveries_becomes_a_recursion():
    def sheet(size, parcels, seed):
        counting = f"""
            (init (count 0)) (<= gives (given ?p)) (<= done (true (count {parcels})))
            (<= (next (count ?m)) gives (true (count ?n)) (more ?n ?m))
            (<= (next (count ?n)) (true (count ?n)) (not gives))
            {" ".join(f"(more {n} {n + 1})" for n in range(parcels))}"""
        level = fetch_and_deliver(size, parcels, seed, "courier")
        return level.replace("(<= done (not undone))", counting)

    library = learned([sheet(5, 1 + seed % 2, seed) for seed in range(6)])
    assert won_by_methods(sheet(15, 4, 100), library).moves.count("give") == 4


@pytest.mark.slow
def test_the_bundled_libraries_win_unseen_levels():
    won_by_methods(fetch_and_deliver(15, 4, 500, "walls"), bundled("fetch"))
    for seed in range(500, 505):
        assert len(won_by_methods(blocks_world(20, seed), bundled("blocks")).moves) <= 80


def test_where_methods_fail_search_still_wins():
    library, game = learned([hanoi(3)]), htnggp.Game(hanoi(5))
    assert htnggp.solve(game, library=library, states=200_000).score == 100


@pytest.fixture(params=["hand", "counted"])
def exportable(request, tmp_path):
    """A library, and a large level. The second has a counter, and moves with open arguments."""
    style, library = request.param, "blocks.library"
    if style != "hand":
        library = tmp_path / "library.json"
        learned([blocks_world(5, seed, style) for seed in range(5)]).save(library)
    (level := tmp_path / "level.kif").write_text(blocks_world(14, 500, style))
    return library, level


@pytest.mark.slow
def test_a_blocks_library_wins_in_gtpyhop_and_as_hddl(exportable, tmp_path):
    game = htnggp.load(exportable[1])
    run("convert", *exportable, "--to", "gtpyhop", "-o", tmp_path / "blocks.py")
    module = runpy.run_path(str(tmp_path / "blocks.py"))
    steps = module["find_plan"](module["STATE"], module["TASKS"])
    assert htnggp.verify(game, [f"({' '.join(step)})" for step in steps]).score == 100

    run("convert", *exportable, "--to", "hddl", "-o", tmp_path / "blocks.hddl")
    domain, problem = htnggp.load_hddl(tmp_path / "blocks.hddl", tmp_path / "blocks-problem.hddl")
    assert htnggp.verify(game, htnggp.htn.plan(domain, problem).moves).score == 100


def test_a_library_alone_converts_to_a_domain():
    domain = json.loads(run("convert", "blocks.library", "--to", "json").stdout)
    assert {one["name"] for one in domain["operators"]} == {
        "pick-up",
        "put-down",
        "stack",
        "unstack",
    }


def test_a_conversion_warns_of_what_it_cannot_express():
    said = run("convert", "fetch.library", "--to", "hddl").stderr
    assert "warning: an HTN domain cannot express `nearer`" in said


def test_what_cannot_be_converted_is_refused():
    said = run("convert", "blocks.library", "maze", "--to", "hddl", status=2).stderr
    assert "knows no game" in said
