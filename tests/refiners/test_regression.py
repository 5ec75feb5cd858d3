"""Plain `solve` plans with learned operators: preconditions are subtasks, and nothing is ground."""

import pytest
from method_games import FETCH, blocks_world, fetch_and_deliver

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.worlds.engine import Engine

DOORS = """
(role you) (init (in hall)) (init (locked study)) (init (lies key attic))
(door hall stairs) (door stairs attic) (door hall study) (door study garden) (opens key study)
(<= (joined ?a ?b) (or (door ?a ?b) (door ?b ?a)))
(<= (facing ?b) (true (in ?a)) (joined ?a ?b))
(<= (legal you (walk ?b)) (facing ?b) (not (true (locked ?b))))
(<= (legal you (take ?k)) (true (in ?a)) (true (lies ?k ?a)))
(<= (legal you (unlock ?b)) (facing ?b) (true (locked ?b)) (opens ?k ?b) (true (has ?k)))
(<= walks (does you (walk ?b)))
(<= (next (in ?b)) (does you (walk ?b)))
(<= (next (in ?a)) (true (in ?a)) (not walks))
(<= (next (has ?k)) (or (does you (take ?k)) (true (has ?k))))
(<= (next (lies ?k ?a)) (true (lies ?k ?a)) (not (does you (take ?k))))
(<= (next (locked ?b)) (true (locked ?b)) (not (does you (unlock ?b))))
(<= terminal (true (in garden)))
(<= (goal you 100) (true (in garden)))
(<= (goal you 0) (not (true (in garden))))
"""

BELLS = """
(role you) (init (rung 0)) (more 0 1) (more 1 2)
(legal you pull) (legal you rest)
(<= (next swinging) (does you pull) (not (true swinging)))
(<= (next (rung ?n)) (true swinging) (true (rung ?m)) (more ?m ?n))
(<= (next (rung ?m)) (not (true swinging)) (true (rung ?m)))
(<= terminal (true (rung 2)))
(<= (goal you 100) (true (rung 2)))
(<= (goal you 0) (not (true (rung 2))))
"""


SUSSMAN = """
(role you) (init (on c a)) (init (table a)) (init (table b)) (init (clear b)) (init (clear c))
(<= (legal you (lift ?x ?y)) (true (clear ?x)) (true (on ?x ?y)))
(<= (legal you (put ?x ?y)) (true (clear ?x)) (true (table ?x)) (true (clear ?y)) (distinct ?x ?y))
(<= (raised ?x) (does you (put ?x ?y)))
(<= (covered ?y) (does you (put ?x ?y)))
(<= (next (on ?x ?y)) (does you (put ?x ?y)))
(<= (next (on ?x ?y)) (true (on ?x ?y)) (not (does you (lift ?x ?y))))
(<= (next (table ?x)) (does you (lift ?x ?y)))
(<= (next (table ?x)) (true (table ?x)) (not (raised ?x)))
(<= (next (clear ?y)) (does you (lift ?x ?y)))
(<= (next (clear ?y)) (true (clear ?y)) (not (covered ?y)))
(<= terminal (true (on a b)) (true (on b c)))
(<= (goal you 100) (true (on a b)) (true (on b c)))
(<= (goal you 0) (or (not (true (on a b))) (not (true (on b c)))))
"""


@pytest.fixture(autouse=True)
def no_grounding(monkeypatch):
    monkeypatch.setattr(Engine, "ground", lambda *_: pytest.fail("the game was ground"))


def won(rules):
    game = htnggp.Game(rules)
    plan = htnggp.solve(game, states=50_000)
    assert htnggp.verify(game, plan).score == 100
    assert {node.origin for node in plan.nodes if node.step is None} == {"searched"}
    return plan


def outline(plan, node=None):
    node = plan.nodes[plan.root if node is None else node]
    return (
        [node.task, *(outline(plan, one) for one in node.children)] if node.children else node.task
    )


def test_preconditions_become_subtasks_and_the_way_to_a_place_is_a_go_to():
    assert outline(won(DOORS)) == [
        "win",
        [
            "(achieve (not (locked study)))",
            [
                "(achieve (has key))",
                ["(go-to (in attic))", "(walk stairs)", "(walk attic)"],
                "(take key)",
            ],
            ["(go-to (in hall))", "(walk stairs)", "(walk hall)"],
            "(unlock study)",
        ],
        ["(go-to (in garden))", "(walk study)", "(walk garden)"],
    ]


def test_a_count_that_events_raise_is_reached_in_stages():
    plan = won(BELLS)
    assert len(plan.moves) == 4
    assert [task for task, *_ in outline(plan)[1:]] == ["(achieve (rung 1))", "(achieve (rung 2))"]


def test_a_step_that_another_goal_would_rule_out_comes_first():
    plan = won(SUSSMAN)
    assert [task for task, *_ in outline(plan)[1:]] == [
        "(achieve (clear a))",
        "(achieve (on b c))",
        "(achieve (on a b))",
    ]


# Where a held parcel moves with the robot, 40 experiments may miss that, and search steps in.
@pytest.mark.parametrize("style", [style for style in FETCH if style != "things"])
def test_each_parcel_is_a_subtask_whatever_the_encoding_and_the_names(style):
    plan = won(disguise(fetch_and_deliver(7, 4, seed=1, style=style)))
    assert len(plan.nodes[plan.root].children) >= 4


def test_towers_are_built_from_the_bottom_with_two_moves_a_block_at_most():
    assert len(won(blocks_world(20, 1, "table")).moves) <= 2 * 20
