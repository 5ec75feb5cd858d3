"""A counter that actions raise and lower, with trees written by hand."""

import pytest

import htnggp
from htnggp.htn import After, Before, Between, Method, Node, Precedence, Tree
from htnggp.htn.verification import verify_tree

MOVES = ["up", "up", "down", "up"]  # the counter reads 0 1 2 1 2


def check(*constraints, moves=MOVES, **changes):
    """Node 1 holds the first two moves, 2 is empty, 3 is the third move, and 4 is the last."""
    nodes = {
        0: Node(id=0, task="all", children=(1, 2, 3, 4), constraints=constraints),
        1: Node(id=1, task="twice", children=(5, 6)),
        2: Node(id=2, task="nothing", children=(), at=2),
        3: Node(id=3, task="down", step=2),
        4: Node(id=4, task="up", step=3),
        5: Node(id=5, task="up", step=0),
        6: Node(id=6, task="up", step=1),
    }
    nodes.update({node.id: node for node in changes.values()})
    return verify_tree(
        Tree(root=0, nodes=tuple(nodes.values())),
        moves,
        0,
        lambda count, move: count + (1 if move == "up" else -1),
        lambda count, literal: str(count) in literal,
    )


@pytest.mark.parametrize(
    "kept, broken",
    [
        (Precedence(before=1, after=3), Precedence(before=3, after=1)),
        (Precedence(before=2, after=3), Precedence(before=2, after=1)),
        (Before(nodes=(3, 1), literal="0"), Before(nodes=(3, 1), literal="2")),
        (Before(nodes=(2,), literal="2"), Before(nodes=(2,), literal="1")),
        (Before(literal="0"), Before(literal="1")),
        (After(nodes=(3, 1), literal="1"), After(nodes=(3, 1), literal="2")),
        (After(literal="2"), After(literal="1")),
        (Between(start=(1,), end=(4,), literal="12"), Between(start=(1,), end=(4,), literal="2")),
        (Between(start=(1,), end=(3,), literal="2"), Between(start=(1,), end=(4,), literal="1")),
        (Between(start=(1,), literal="12"), Between(start=(1,), literal="2")),
        (Between(end=(3,), literal="012"), Between(end=(3,), literal="02")),
        (Between(start=(3,), end=(4,), literal="1"), Between(start=(4,), end=(3,), literal="012")),
    ],
)
def test_each_kind_of_constraint_is_checked(kept, broken):
    assert check(kept) == 2
    with pytest.raises(htnggp.InvalidPlanError, match=f"{broken.kind}-constraint of node 0"):
        check(broken)


@pytest.mark.parametrize(
    "node, cause",
    [
        (Node(id=1, task="twice", children=(5, 6, 0)), "reached twice"),
        (Node(id=1, task="twice", children=(5, 9)), "no node 9"),
        (Node(id=7, task="orphan", at=0), "do not hang from the root"),
        (Node(id=4, task="up", step=2), "each of the 4 moves once"),
        (Node(id=4, task="down", step=3), "but move 4 is up"),
        (Node(id=2, task="nothing", at=5), "beyond the last move"),
        (Node(id=2, task="nothing"), "no `children`, `step` or `at`"),
        (
            Node(id=1, task="t", children=(5, 6), constraints=[After(nodes=[4], literal="2")]),
            "another's",
        ),
    ],
)
def test_a_malformed_tree_is_refused(node, cause):
    with pytest.raises(htnggp.InvalidPlanError, match=cause):
        check(node=node)


def test_models_are_frozen_and_refuse_bad_fields_with_our_own_error():
    method = Method(name="both", task=("win",), subtasks=[("go", "?x"), "( stop )"])
    assert (method.task, method.subtasks) == ("win", ("(go ?x)", "stop"))
    with pytest.raises(ValueError, match="frozen"):
        method.name = "other"
    with pytest.raises(htnggp.InputError, match=r"subtasks\[0\].*lacks a `\)`"):
        Method(name="both", task="win", subtasks=["(go"])
