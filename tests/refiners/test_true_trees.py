"""Each task says truly why its moves are made."""

import sys
from pathlib import Path

import pytest
from small_games import BLOCKERS, LIGHTS, TOWERS, ferry
from true_trees import false_tasks

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.planner import self_teaching

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from families import FAMILIES


def stored(plan):
    return plan.model_dump(mode="json", exclude_none=True)


def outline(plan, node=None):
    node = node or plan.tree[plan.root]
    children = [outline(plan, child) for child in plan.tree.children(node)]
    return [node.task, *children] if children else node.task


@pytest.mark.parametrize("guidance", [True, False])
@pytest.mark.parametrize("rules", [BLOCKERS, LIGHTS, TOWERS, ferry(3)], ids=range(4))
def test_an_independent_checker_finds_no_false_task(rules, guidance):
    game = htnggp.Game(disguise(rules, 1))
    plan = htnggp.solve(game, states=300_000, guidance=guidance)
    assert (plan.true_tasks, false_tasks(stored(plan))) == (True, [])
    assert htnggp.verify(game, plan).score == 100


def test_the_smaller_tower_is_moved_aside_by_plan_and_not_by_search():
    plan = htnggp.solve(htnggp.Game(TOWERS), states=10**6)
    task, aside, move = outline(plan)[1]
    assert (task, move) == ("(achieve (on d4 c))", "(put d4 c)")
    assert aside[0] == "(achieve (and (clear d4) (clear c)))"
    assert {node.origin for node in plan.nodes if node.children} == {"searched"}


def test_blockers_are_cleared_by_subtasks_and_repeated_moves_are_siblings():
    assert outline(htnggp.solve(htnggp.Game(BLOCKERS), guidance=False)) == [
        "win",
        [
            "(achieve (not (taken s3)))",
            ["(achieve (not (taken s4)))", "(roll barrel)"],
            "(roll crate)",
        ],
        ["(go-to (at cart s3))", "(roll cart)", "(roll cart)"],
    ]


def test_a_play_that_is_not_known_to_be_the_best_is_no_win():
    game = htnggp.Game(LIGHTS + "(<= terminal (true (lit 6 6)) (true (lit 6 1)))")
    plan = htnggp.solve(game, states=1500, guidance=False)
    assert (plan.status, plan.tree[plan.root].task) == ("partial", "finish")
    assert htnggp.verify(game, plan).score == plan.score
    assert htnggp.why(plan, 1).makes is None
    mended = htnggp.repair(game, plan, states=10**6)
    assert (mended.status, mended.tree[mended.root].task) == ("solved", "win")


def wrapped(task):
    """A plan for the bundled Sokoban, with one more task around the first subtask."""
    plan = stored(htnggp.solve(htnggp.load("sokoban")))
    root, number = plan["nodes"][0], len(plan["nodes"])
    first = plan["nodes"][root["children"][0]]
    plan["nodes"].append({"id": number, "task": task or first["task"], "children": [first["id"]]})
    root["children"][0], root["constraints"] = number, []
    return plan


@pytest.mark.parametrize(
    "task, fault, kind",
    [
        (None, "has itself as a subtask", "its own only child"),
        ("(achieve (box 3 3))", "is done before it starts", "held already"),
    ],
)
def test_verify_refuses_a_false_task_in_a_new_plan_only(task, fault, kind):
    game, plan = htnggp.load("sokoban"), wrapped(task)
    assert kind in {one.kind for one in false_tasks(plan)}
    with pytest.raises(htnggp.InvalidPlanError, match=fault):
        htnggp.verify(game, htnggp.Plan(**plan))
    old = {**plan, "version": 1, "true_tasks": None}
    assert htnggp.verify(game, htnggp.Plan(**old)).score == 100


def test_the_checker_finds_a_condition_that_nothing_needs():

    faults = false_tasks(wrapped("(achieve (not (box 1 3)))"))
    assert "not needed" in {one.kind for one in faults}


@pytest.mark.parametrize("seed", [5, 7])
def test_a_walk_that_meets_a_goal_on_the_way_is_no_go_to(seed, monkeypatch):
    monkeypatch.setattr(self_teaching, "regress_briefly", lambda puzzle: None)
    family = FAMILIES["visit-all"]
    game = htnggp.Game(family.level(family.medium, seed, encoding=1).rules)
    plan = htnggp.solve(game, states=200_000, shorten=False)
    assert htnggp.verify(game, plan).score == 100


def test_chains_that_know_one_direction_do_not_make_a_tour_of_detours():
    family = FAMILIES["visit-all"]
    level = family.level(family.medium, 7, encoding=1)
    plan = htnggp.solve(htnggp.Game(level.rules), states=200_000, shorten=False)
    assert len(plan.moves) <= 1.1 * len(level.reference)
