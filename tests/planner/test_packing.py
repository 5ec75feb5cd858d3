"""Games of an agent among pieces are won by transfers, under any encoding, with a true tree."""

import re
import subprocess
import sys
from dataclasses import replace

import pytest
from sokoban_levels import drawings, wins
from sokoban_styles import STYLES, board_of, name, steps
from sokoban_variants import Variant, verbs_and_ways
from true_trees import false_tasks
from warehouses import hall, warehouse

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.views.text import plan_text
from htnggp.worlds.engine import Engine

STORE = """\
############
#    #######
# $$ #     #
#    $  @  #
# $  #     #
#    ### ###
######     #
######     #
###### ....#
############
"""


def methods_of(plan):
    return [node.method for node in plan.nodes if node.step is None and "go-to" not in node.task]


def solved(text, **options):
    game = htnggp.Game(text)
    plan = htnggp.solve(game, **{"states": 400_000, **options})
    assert plan.status == "solved"
    htnggp.verify(game, plan)
    return plan


def test_the_tree_packs_each_goal_for_good():
    plan = solved(STORE)
    assert wins(STORE, plan.lurd)
    assert methods_of(plan)[0] == "pack-in-order"
    packs = [node.task for node in plan.nodes if node.method == "pack"]
    assert sorted(packs) == [f"(achieve (box {x} 8))" for x in (10, 7, 8, 9)]
    assert plan.true_tasks
    assert "(achieve (box 7 8))  [pack, searched]" in plan_text(plan)


@pytest.mark.parametrize("level", [34, 62, 110, 145])
def test_an_independent_checker_finds_no_false_task(corpus, level):
    plan = htnggp.solve(htnggp.load(corpus / "sokoban" / "Microban.txt", level), states=200_000)
    assert "clear-door" in methods_of(plan)
    assert not false_tasks(plan.model_dump(mode="json", exclude_none=True))


@pytest.mark.parametrize("style", STYLES)
def test_every_disguised_style_is_packed(style):
    names = {}
    plan = solved(disguise(STYLES[style](board_of(STORE)), 5, names))
    assert wins(STORE, steps(plan.moves, names))
    assert methods_of(plan).count("pack") == 4


def variant_of(kind):
    plain = Variant.of(board_of(STORE))
    if kind == "coloured":
        return plain.coloured(solved(STORE).lurd)
    return {
        "pulled": replace(plain, pulls=True),
        "spare box": replace(plain, targets=dict(list(plain.targets.items())[1:])),
        "spare goal": replace(plain, targets={**plain.targets, (10, 3): "plain"}),
    }[kind]


@pytest.mark.parametrize("kind", ["pulled", "coloured", "spare box", "spare goal"])
@pytest.mark.parametrize("is_ground", [True, False], ids=["by the rules", "by the operators"])
def test_variants_are_packed(kind, is_ground, monkeypatch):
    variant, names = variant_of(kind), {}
    if not is_ground:
        monkeypatch.setattr("htnggp.planner.packing._MANY_FACTS", 0)
        if kind != "spare goal":  # whose goal is no list of facts
            monkeypatch.delattr(Engine, "ground")
    plan = solved(disguise(variant.sheet(), 2, names))
    assert variant.wins(verbs_and_ways(plan.moves, names))
    assert methods_of(plan)[0] == "pack-in-order"


@pytest.mark.slow
def test_a_level_of_the_classic_kind_is_won_the_same_way_each_time():
    drawing = warehouse(3)
    first, second = solved(drawing), solved(drawing)
    assert wins(drawing, first.lurd)
    assert (first.lurd, first.stats.states) == (second.lurd, second.stats.states)


def test_a_flat_search_has_no_subtasks():
    plan = solved(STORE, flat=True)
    assert wins(STORE, plan.lurd)
    assert [node.task for node in plan.nodes if node.step is None] == ["win"]


def test_a_board_of_50_by_50_is_won_with_nothing_ground(monkeypatch):
    monkeypatch.delattr(Engine, "ground")
    drawing = hall(50, boxes=5)
    assert wins(drawing, solved(drawing, shorten=False).lurd)


def test_with_a_library_a_large_board_needs_no_grounding(monkeypatch):
    library = htnggp.Library()
    htnggp.learn([htnggp.load("sokoban")], library, states=50_000)
    monkeypatch.delattr(Engine, "ground")
    plan = solved(hall(40, boxes=5), library=library, shorten=False)
    assert methods_of(plan)[0] == "pack-in-order"


WAITING = """
(legal keeper wait)
(<= (next (keeper-on ?a)) (does keeper wait) (true (keeper-on ?a)))
"""
FREE_MARKS = """
(<= (next (free ?b)) (vacated ?b))
(<= (next (free ?s)) (true (free ?s)) (not (filled ?s)))
(<= (filled ?c) (does keeper (shove ?d)) (true (keeper-on ?a)) (link ?a ?d ?b) (link ?b ?d ?c))
"""


def test_a_move_that_does_nothing_makes_no_difference():
    assert methods_of(solved(STYLES["linked"](board_of(STORE)) + WAITING))[0] == "pack-in-order"


def test_sites_may_be_marked_as_free_of_boxes():
    board = board_of(STORE)
    sheet = re.sub(
        r"\(not \(true \(crate-on (\?\w)\)\)\)", r"(true (free \1))", STYLES["linked"](board)
    )
    marks = " ".join(f"(init (free {name(one)}))" for one in sorted(board.floor - board.boxes))
    assert methods_of(solved(sheet + marks + FREE_MARKS))[0] == "pack-in-order"


def test_a_spare_box_that_is_moved_aside_is_not_said_to_be_packed():
    variant = variant_of("spare box")
    plan = solved(variant.sheet())
    packs = {node.task for node in plan.nodes if node.method == "pack"}
    assert packs == {f"(achieve (crate {name(one)} plain))" for one in variant.targets}


def test_a_limit_on_states_is_kept_on_a_large_board():
    assert htnggp.solve(htnggp.Game(hall(40, boxes=20)), states=10_000).stats.states <= 10_000


def test_a_goal_of_ones_own_is_reached():
    goal = "(box 7 7) (box 8 8) (at 1 1) (box 9 8) (box 10 8)"
    plan = solved(STORE, goal=goal)
    assert methods_of(plan)[0] == "pack-in-order"


def test_a_plan_that_the_rules_refuse_is_not_returned():
    game = htnggp.Game(STYLES["deadline"](board_of(STORE), moves=8))
    assert htnggp.solve(game, states=400_000).status == "unsolvable"


def test_the_rules_still_prove_a_level_unsolvable():
    level = "#######\n#@$$..#\n# $$..#\n#     #\n#######\n"
    assert htnggp.solve(htnggp.Game(level), states=400_000).status == "unsolvable"


FILLING = """
import resource, sys
import htnggp, htnggp.planner.solving
game = htnggp.Game(sys.argv[1])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
plan = htnggp.solve(game, memory=200, time=100)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1024, plan.reason)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak in kilobytes")
def test_a_search_that_fills_its_memory_stays_within_it(corpus):
    solved(STORE)  # so that the kernels are compiled
    drawing = drawings(corpus / "sokoban" / "Sasquatch-III.txt")[25]
    command = [sys.executable, "-c", FILLING, drawing]
    growth, reason = subprocess.check_output(command, text=True).split(maxsplit=1)
    assert "memory limit of 200 MB" in reason
    assert int(growth) <= 200
