"""A long plan is checked without proving each state whole, and its faults are told as ever."""

import sys
from pathlib import Path

import pytest

import htnggp
from htnggp.budget import Budget
from htnggp.errors import InvalidPlanError
from htnggp.model.tasks import Between
from htnggp.model.tree import Node, Tree
from htnggp.planner.replay import first_fault, replay
from htnggp.worlds import replays
from htnggp.worlds.game import engine_of
from htnggp.worlds.game_world import GameWorld
from htnggp.worlds.prover import Prover

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from families import FAMILIES

LEVEL = FAMILIES["spanner"].level(50)
GAME, MOVES = htnggp.Game(LEVEL.rules), LEVEL.reference


@pytest.fixture(params=["incremental", "whole states"])
def world(request, monkeypatch):
    if request.param == "incremental":
        monkeypatch.delattr(Prover, "next")
    else:
        monkeypatch.setattr(replays, "_FEWEST_MOVES", 10**9)
    return GameWorld(engine_of(GAME), Budget.unlimited())


def keeping(literal):
    leaves = [Node(id=step + 1, task=move, step=step) for step, move in enumerate(MOVES)]
    constraints = (Between(literal="(at ?l)"), Between(literal=literal))
    children = tuple(leaf.id for leaf in leaves)
    root = Node(id=0, task="win", children=children, constraints=constraints)
    return Tree(root=0, nodes=(root, *leaves))


def test_each_move_is_charged_once_however_often_it_is_replayed(world):
    assert first_fault(world, world.engine.terms(MOVES, "move")) is None
    assert replay(world, MOVES, None).score == 100
    assert world.budget.spent["replay"] == len(MOVES)


def test_the_first_fault_is_an_illegal_move_or_a_move_after_the_end_or_a_missing_one(world):
    moves = world.engine.terms(MOVES, "move")
    assert first_fault(world, moves[:21] + moves[20:]) == 21
    assert first_fault(world, moves + moves[:3]) == len(moves)
    assert first_fault(world, moves[:-1]) == len(moves) - 1


@pytest.mark.parametrize(
    ("moves", "fault"),
    [
        (MOVES[:21] + MOVES[20:], r"move 22: .* is not legal for fitter; the legal moves are: \("),
        ([*MOVES, "wait"], f"move {len(MOVES) + 1}: wait cannot be played: the game is over"),
        (MOVES[:-1], f"the game is not over after all {len(MOVES) - 1} moves"),
    ],
    ids=["illegal", "late", "short"],
)
def test_a_fault_is_explained(world, moves, fault):
    with pytest.raises(InvalidPlanError, match=fault):
        replay(world, moves, None)


def test_a_lasting_constraint_fails_at_the_move_that_breaks_it(world):
    assert replay(world, MOVES, keeping("(or (usable spanner7) (tight nut7))")).score == 100
    number = MOVES.index("(tighten nut7 spanner7)") + 1
    with pytest.raises(InvalidPlanError, match=f"is false after move {number},"):
        replay(world, MOVES, keeping("(usable spanner7)"))


def test_the_steps_of_a_replay_grow_as_the_plan_does():
    def steps(balls):
        level, checks = FAMILIES["gripper"].level(balls, 0, 1), []
        world = GameWorld(engine_of(htnggp.Game(level.rules)), Budget.unlimited())
        world.check = lambda: checks.append(None)  # once a move, and once in 256 steps of a proof
        assert first_fault(world, world.engine.terms(level.reference, "move")) is None
        return len(checks) / len(level.reference)

    assert steps(320) < 1.1 * steps(80)
