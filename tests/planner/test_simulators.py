"""Solving, learning, repairing and verifying in a simulator."""

import pytest
from simulated import courier, having, world

import htnggp

PARCELS = {"p": ("t1", "t2"), "q": ("t3", "t4")}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    learned, path = htnggp.Library(), tmp_path_factory.mktemp("library") / "courier.library"
    htnggp.learn([courier(3, {"a": ("t1", "t2")}), courier(4, {"a": ("t2", "t1")})], learned)
    learned.save(path)
    return htnggp.Library.open(path)


def test_a_plan_is_found_saved_shown_and_verified(tmp_path):
    simulator = courier(5, {"p": ("t1", "t2")})
    htnggp.solve(simulator).save(tmp_path / "plan.json")
    plan = htnggp.Plan.open(tmp_path / "plan.json")
    there = ["(drive van t0 t1)", "(load p van t1)", "(drive van t1 t2)", "(unload p van t2)"]
    assert plan.moves == there
    assert "(achieve (at p t2))" in htnggp.show(plan) and "<html" in htnggp.show(plan, "html")
    assert htnggp.verify(simulator, plan).moves == 4
    with pytest.raises(htnggp.InvalidPlanError, match=r"move 1: .* does not offer"):
        htnggp.verify(simulator, there[1:])
    with pytest.raises(htnggp.InvalidPlanError, match=r"the goal \(at p t2\) is false"):
        htnggp.verify(simulator, there[:3])


def test_a_library_from_small_simulators_solves_a_large_one_with_few_experiments(library):
    plan = htnggp.solve(courier(100, {"p": ("t40", "t45")}), library=library, search=False)
    assert len(plan.moves) == 40 + 1 + 5 + 1
    assert plan.stats.experiments <= 60


def test_a_wrong_prediction_revises_the_operators(library):
    flooded = courier(8, {"p": ("t2", "t3")}, [("flooded", "t1")])
    plan = htnggp.solve(flooded, library=library)
    assert htnggp.verify(flooded, plan).moves == 6 + 1 + 1 + 1  # the long way round
    assert [(one.name, one.reason) for one in plan.relearned if one.name == "drive"] == [
        ("drive", "the simulator refused (drive van t0 t1)")
    ]


def test_learning_again_adds_to_the_same_entry():
    library = htnggp.Library()
    for towns in (3, 5):
        htnggp.learn([courier(towns, {f"p{towns}": ("t1", "t2")})], library)
    assert repr(library).startswith("<Library of 1 games")


def test_learned_operators_prove_nothing():
    def moves(state):
        return {("eat", *one): ([("cake", *one)], [("fed",)]) for one in having(state, "cake")}

    lost = htnggp.solve(world([("cake", "a")], moves, ["fed", ("cake", "a")]))
    assert (lost.status, lost.moves) == ("unknown", [])
    assert "the simulator may allow more" in lost.reason
    best = htnggp.solve(world([("cake", "a")], moves, ["fed"]), optimal=True)
    assert (best.moves, best.optimal) == (["(eat a)"], False)


def test_a_simulator_with_no_action_has_only_the_empty_plan():
    assert htnggp.solve(world([("fed",)], lambda state: {}, ["fed"])).status == "solved"
    lost = htnggp.solve(world([], lambda state: {}, ["fed"]))
    assert (lost.status, lost.reason) == ("unknown", "no action was seen to change a fact like fed")


def test_a_limit_gives_an_unknown_plan():
    plan = htnggp.solve(courier(9, PARCELS), states=3)
    assert plan.status == "unknown" and "limit on states" in plan.reason


def test_a_repair_takes_the_plan_up_where_the_state_is(library):
    simulator = courier(12, PARCELS)
    plan = htnggp.solve(simulator, library=library)
    state = simulator.start - {("at", "van", "t0"), ("at", "p", "t1"), ("at", "q", "t3")}
    state |= {("at", "van", "t2"), ("at", "p", "t2"), ("at", "q", "t3")}
    repaired = htnggp.repair(simulator, plan, state=state, library=library)
    assert repaired.moves == plan.moves[4:]
    assert {node.change for node in repaired.nodes} == {"kept"}
    assert htnggp.verify(simulator.starting_from(state), repaired).moves == 4
    with pytest.raises(htnggp.InvalidPlanError, match="starting_from"):
        htnggp.verify(simulator, repaired)


def test_a_simulator_with_no_goal_cannot_be_solved():
    with pytest.raises(htnggp.InputError, match="has no goal"):
        htnggp.solve(world([], lambda state: {}))
