"""`verify` holds each task of a game's tree to its name."""

import pytest

import htnggp

ROOM = htnggp.Game("#######\n#@ $ .#\n#     #\n#######")
MOVES = ["(move right)", "(push right)", "(push right)"]
ROAD = """
(role r) (init (at 1)) (succ 1 2) (succ 2 3) (succ 3 4)
(<= (legal r (go ?b)) (true (at ?a)) (succ ?a ?b) (not (blocked ?b)))
(legal r wait)
(<= (next (at ?b)) (does r (go ?b)))
(<= (next (at ?a)) (does r wait) (true (at ?a)))
(<= terminal (true (at 4)))
(<= (goal r 100) (true (at 4)))
"""
BESIDE_WALKING = {
    "a clock that opens a gate": """(init (day 1)) (<= (blocked 4) (not (true (day 2))))
        (<= (next (day 2)) (true (day ?any)))""",
    "a square that is left free": """(init (free 3)) (init (free 4))
        (<= (blocked 4) (not (true (free 2))))
        (<= (next (free ?a)) (true (free ?a)))
        (<= (next (free 2)) (does r (go 2)))""",
    "a mark that nothing needs": """(init (mood calm)) (<= (blocked 4) (true (at 1)))
        (<= (next (mood glad)) (does r (go 2)))
        (<= (next (mood ?m)) (true (mood ?m)))""",
}


def plan_with(task, count, moves=MOVES):
    """A plan whose first `count` moves are under `task`."""
    leaves = [{"id": 2 + step, "task": move, "step": step} for step, move in enumerate(moves)]
    ids = [leaf["id"] for leaf in leaves]
    nodes = [
        {"id": 0, "task": "win", "children": [1, *ids[count:]]},
        {"id": 1, "task": task, "children": ids[:count]},
    ]
    return htnggp.Plan(status="solved", moves=moves, root=0, nodes=[*nodes, *leaves])


@pytest.mark.parametrize(
    ("task", "count", "reason"),
    [
        ("win", 2, "stops after 2 of the 3 moves"),
        ("WIN", 1, "stops after 1 of the 3 moves"),
        ("finish", 2, "stops after 2 of the 3 moves"),
        ("(ACHIEVE (box 5 1))", 2, "is false after move 2"),
        ("(Go-To (at 1 2))", 1, "is false after move 1"),
        ("(go-to (at 3 1))", 2, r"move 2, \(push right\), changes \(box 4 1\)"),
        ("(GO-TO (true (at 4 1)))", 3, "does more than walk"),
    ],
)
def test_a_task_that_does_not_do_what_its_name_says_is_invalid(task, count, reason):
    with pytest.raises(htnggp.InvalidPlanError, match=reason):
        htnggp.verify(ROOM, plan_with(task, count))


@pytest.mark.parametrize(
    ("task", "count"),
    [("win", 3), ("finish", 3), ("(ACHIEVE (box 4 1))", 2), ("(go-to (at 2 1))", 1), ("chore", 2)],
)
def test_a_task_that_does_what_its_name_says_is_valid(task, count):
    assert htnggp.verify(ROOM, plan_with(task, count)).score == 100


@pytest.mark.parametrize("rules", BESIDE_WALKING.values(), ids=BESIDE_WALKING)
def test_a_walk_may_change_what_goes_with_walking(rules):
    plan = plan_with("(go-to (at 3))", 2, ["(go 2)", "(go 3)", "(go 4)"])
    assert htnggp.verify(htnggp.Game(ROAD + rules), plan).score == 100
