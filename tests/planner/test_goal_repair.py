"""The repair of a plan for a goal with no tasks."""

import pytest

import htnggp
from htnggp import htn
from htnggp.budget import Budget
from htnggp.planner.goal_repair import repair_goal_plan

DOMAIN = htn.Domain(
    operators=[
        htn.Operator(
            name="walk",
            parameters="?a ?b",
            precondition="(at ?a) (path ?a ?b)",
            effect="(at ?b) (not (at ?a))",
        ),
        htn.Operator(
            name="water", parameters="?p ?a", precondition="(at ?a) (in ?p ?a)", effect="(wet ?p)"
        ),
    ]
)
PATHS = [
    f"(path {a} {b})" for pair in ("ab", "bc", "cd", "be", "ec") for a, b in (pair, pair[::-1])
]
STATE = {"(at a)", "(in rose b)", "(in fern d)", *PATHS}
GOAL = "(wet rose) (wet fern)"
MOVES = ["(walk a b)", "(water rose b)", "(walk b c)", "(walk c d)", "(water fern d)"]


def repaired(gone=(), new=(), executed=0, goal=GOAL, plan=None):
    plan = plan or htnggp.plan(DOMAIN, htn.Problem(state=STATE, goal=GOAL))
    assert plan.moves == MOVES
    now = htn.Problem(state=STATE - set(gone) | set(new), goal=goal)
    found = repair_goal_plan(Budget(), DOMAIN, plan, now, executed)
    if found.status == "solved":
        htn.verify(DOMAIN, found, now)
        htnggp.show(found, diff=plan if plan.tree else None)
    return found


def changes(plan):
    return {node.task: node.change for node in plan.nodes}


def test_a_closed_path_changes_only_the_walk_that_used_it():
    plan = repaired(gone=["(path b c)"])
    assert plan.moves == [*MOVES[:2], "(walk b e)", "(walk e c)", *MOVES[3:]]
    marks = changes(plan)
    assert marks["(achieve (wet rose))"] == marks["(walk c d)"] == marks["(water fern d)"] == "kept"
    assert (marks["(achieve (wet fern))"], marks["(walk b e)"]) == ("repaired", "added")
    assert [one.task for one in plan.repair.pruned] == ["(walk b c)"]


def test_executed_moves_are_left_out():
    plan = repaired(["(at a)"], ["(at c)", "(wet rose)"], executed=3)
    assert plan.moves == MOVES[3:] and set(changes(plan).values()) == {"kept"}


def test_a_goal_that_was_undone_is_reached_again():
    plan = repaired(["(at a)"], ["(at c)"], executed=3)
    assert plan.moves == [*MOVES[3:], "(walk d c)", "(walk c b)", "(water rose b)"]
    assert changes(plan)["(achieve (wet rose))"] == "added"


def test_a_task_is_dropped_if_its_goal_holds_or_was_given_up():
    assert repaired(new=["(wet fern)"]).moves == MOVES[:2]
    assert "(water rose b)" not in repaired(goal="(wet fern)").moves
    assert repaired(new=["(wet fern)", "(wet rose)"]).moves == []


def test_a_bare_list_of_moves_is_bridged():
    bare = htnggp.Plan(status="solved", moves=MOVES, problem=htn.Problem(state=STATE, goal=GOAL))
    plan = repaired(["(at a)"], ["(at b)"], plan=bare)
    assert plan.moves == MOVES[1:] and plan.repair.afresh is None


def test_a_goal_that_is_out_of_reach_is_said_to_be():
    assert repaired(gone=["(path c d)"]).status == "unsolvable"


def test_more_moves_than_the_plan_has_are_refused():
    with pytest.raises(htnggp.InputError, match="from 0 to 5"):
        repaired(executed=6)
