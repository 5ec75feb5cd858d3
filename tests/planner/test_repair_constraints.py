"""A repair keeps each constraint that the old plan states, or else names it."""

import json

import pytest
from commands import htnggp as command
from repairs import repaired

import htnggp

OPEN = "#########\n#       #\n#@   $ .#\n#       #\n#########\n"
WALLED = OPEN.replace("#@   $", "#@ # $")
ONE_WAY = WALLED.replace("#       #\n#@", "#  #    #\n#@")
MOVES = ["(move right)"] * 3 + ["(push right)"] * 2
WIN, DELIVER, WALK = 10, 11, 12


def plan_with(constraints, level=OPEN):
    """The straight plan, with a list of constraints for some of its tasks."""
    nodes = [
        {"id": WIN, "task": "win", "children": [DELIVER]},
        {"id": DELIVER, "task": "deliver", "children": [WALK, 3, 4]},
        {"id": WALK, "task": "walk", "children": [0, 1, 2]},
    ]
    nodes = [{**node, "constraints": constraints.get(node["id"], [])} for node in nodes]
    nodes += [{"id": step, "task": move, "step": step} for step, move in enumerate(MOVES)]
    game = htnggp.solve(htnggp.Game(level)).game
    return htnggp.Plan(status="solved", moves=MOVES, root=WIN, nodes=nodes, game=game)


def keep_off(x, y, **ends):
    return {"kind": "between", "literal": f"(not (true (at {x} {y})))", **ends}


def visited(level, plan):
    game = htnggp.Game(level)
    state, facts = game.initial_state, set()
    for move in plan.moves:
        state = game.next_state(state, move)
        facts |= set(state)
    return facts


def literals(plan):
    found = (one for node in plan.nodes for one in node.constraints or ())
    return {one.literal for one in found if one.kind != "precedence"}


def faults(plan):
    return " ".join(node.fault or "" for node in plan.nodes)


@pytest.mark.parametrize("row", [1, 3])
def test_a_detour_keeps_off_the_square_that_a_solved_plan_forbids(row):
    stored = json.loads(htnggp.solve(htnggp.Game(OPEN)).to_json())
    stored["nodes"][0].setdefault("constraints", []).append(keep_off(3, row))
    mended = repaired(htnggp.Game(WALLED), htnggp.Plan(**stored))
    assert f"(at 3 {row})" not in visited(WALLED, mended)
    assert keep_off(3, row)["literal"] in literals(mended)


@pytest.mark.parametrize("row", [1, 3])
@pytest.mark.parametrize(
    ("task", "ends"), [(DELIVER, {}), (WALK, {}), (DELIVER, {"end": [3]}), (WALK, {"start": [0]})]
)
def test_a_constraint_of_any_subtask_steers_a_detour(task, ends, row):
    mended = repaired(htnggp.Game(WALLED), plan_with({task: [keep_off(3, row, **ends)]}))
    assert f"(at 3 {row})" not in visited(WALLED, mended)
    assert keep_off(3, row)["literal"] in literals(mended)
    assert "without" not in faults(mended)


@pytest.mark.parametrize("row", [1, 3])
def test_a_task_that_is_relearned_keeps_its_constraints(row):
    far = "##############\n#            #\n#@  #     $ .#\n#            #\n##############\n"
    old = plan_with({DELIVER: [keep_off(4, row)]})
    library = htnggp.Library()
    htnggp.learn([htnggp.Game(OPEN)], library)
    for options in ({}, {"library": library}):
        mended = repaired(htnggp.Game(far), old, **options)
        assert f"(at 4 {row})" not in visited(far, mended)
        assert keep_off(4, row)["literal"] in literals(mended)


@pytest.mark.parametrize("row", [1, 3])
def test_a_constraint_binds_the_way_back_from_a_disturbance(row):
    old = htnggp.repair(htnggp.Game(OPEN), plan_with({WIN: [keep_off(5, row)]}))
    mended = repaired(htnggp.Game(OPEN), old, state=["(at 6 2)", "(box 5 2)"])
    squares = {1: "(move up)", 3: "(move down)"}
    assert mended.moves[0] == squares[4 - row]


@pytest.mark.parametrize("kind", ["before", "after"])
def test_moves_that_still_win_are_changed_to_meet_a_condition(kind):
    rules = """(role p) (init (n 0)) (succ 0 1) (succ 1 2) (legal p step) (legal p light) {}
        (<= (next (n ?y)) (does p step) (true (n ?x)) (succ ?x ?y))
        (<= (next (n ?x)) (does p light) (true (n ?x))) (<= (next lit) (does p light))
        (<= (next lit) (true lit)) (<= terminal (true (n 2))) (goal p 100)"""
    lit = {"kind": kind, "nodes": [2] if kind == "before" else [], "literal": "(true lit)"}
    nodes = [{"id": 0, "task": "win", "children": [1, 2], "constraints": [lit]}]
    nodes += [{"id": step + 1, "task": "step", "step": step} for step in (0, 1)]
    game = htnggp.solve(htnggp.Game(rules.format("(init lit)"))).game
    old = htnggp.Plan(status="solved", moves=["step"] * 2, root=0, nodes=nodes, game=game)
    mended = repaired(htnggp.Game(rules.format("")), old)
    assert sorted(mended.moves) == ["light", "step", "step"]
    assert literals(mended) == {"(true lit)"}


def test_the_constraint_that_cannot_be_kept_is_named_and_the_others_are_kept(tmp_path):
    level, old = tmp_path / "level.xsb", tmp_path / "old.json"
    level.write_text(ONE_WAY)
    plan_with({WIN: [keep_off(3, 3), keep_off(1, 3)]}).save(old)
    mended = repaired(htnggp.Game(ONE_WAY), htnggp.Plan.open(old))
    assert literals(mended) == {"(not (true (at 1 3)))"}
    assert mended.tree[mended.root].fault == "it works without (not (true (at 3 3)))"
    assert "it works without (not (true (at 3 3)))" in command("repair", level, old).stdout


def test_a_plan_that_is_made_afresh_names_the_constraints_that_it_lost():
    waiting = {"kind": "before", "literal": "(true (box 5 2))"}
    mended = repaired(htnggp.load("hanoi"), plan_with({WIN: [waiting]}))
    assert mended.repair.afresh
    assert "it works without (true (box 5 2))" in faults(mended)


def test_an_order_that_cannot_be_kept_is_named():
    rules = """(role p) (legal p {1}) (<= (legal p {0}) (not (true (did {1})))) (job a) (job b)
        (<= (next (did ?x)) (does p ?x)) (<= (next (did ?x)) (true (did ?x)))
        (<= open (job ?x) (not (true (did ?x)))) (<= terminal (not open))
        (<= (goal p 100) (not open)) (<= (goal p 0) open)"""
    order = {"kind": "precedence", "before": 1, "after": 2}
    nodes = [{"id": 0, "task": "win", "children": [1, 2], "constraints": [order]}]
    for step, move in enumerate("ab"):
        nodes.append({"id": 1 + step, "task": f"do-{move}", "children": [3 + step]})
        nodes.append({"id": 3 + step, "task": move, "step": step})
    game = htnggp.solve(htnggp.Game(rules.format("a", "b"))).game
    old = htnggp.Plan(status="solved", moves=["a", "b"], root=0, nodes=nodes, game=game)
    mended = repaired(htnggp.Game(rules.format("b", "a")), old)
    assert mended.moves == ["b", "a"]
    assert "do-a before do-b" in faults(mended)
