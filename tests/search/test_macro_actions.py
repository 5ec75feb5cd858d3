"""Walks fold into `go-to`, and dead positions are learned, in any style and under any names."""

from math import inf

import pytest
from sokoban_levels import wins
from sokoban_styles import STYLES, board_of, steps

import htnggp
from htnggp.budget import Budget
from htnggp.experiments.disguise import disguise
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import puzzle_engine
from htnggp.worlds.engine import Engine

ROOMS = """\
#########
#   #   #
# $   $ #
#@  # $ #
## ###  #
# ...   #
#########
"""
OPEN = """\
########
#      #
# $ $  #
#@  .. #
#      #
########
"""
BOXED_IN = """\
#######
#.$@$.#
#######
"""


def macros_of(game):
    engine = puzzle_engine(game)
    return Puzzle(engine, Budget(states=10**6), engine.prover.initial())._macros


def is_dead(*facts):
    """Whether the push that leads from the first boxes to the second is known to be fatal."""
    game = htnggp.Game(OPEN)
    macros = macros_of(game)
    ground = macros._space.game
    before, after = (
        sum(1 << ground.facts.index(("box", str(x), str(y))) for x, y in boxes) for boxes in facts
    )
    push = next(step for step in macros.abstraction.steps if step.flips == before ^ after)
    return macros.matching.rise(before, push) == inf


@pytest.mark.parametrize("style", STYLES)
def test_every_disguised_style_is_won_with_go_to_tasks(style):
    names = {}
    game = htnggp.Game(disguise(STYLES[style](board_of(ROOMS)), 3, names))
    plan = htnggp.solve(game, states=300_000)
    assert plan.status == "solved"
    assert wins(ROOMS, steps(plan.moves, names))
    assert any(node.task.startswith("(go-to ") for node in plan.nodes)
    assert plan.stats.reachability > 0


def test_a_go_to_holds_only_walks_and_ends_where_it_says():
    game = htnggp.Game(ROOMS)
    plan = htnggp.solve(game, states=300_000)
    states = [game.initial_state]
    for move in plan.moves:
        states.append(game.next_state(states[-1], move))
    walks = [node for node in plan.nodes if node.task.startswith("(go-to ")]
    assert walks
    for node in walks:
        leaves = plan.tree.children(node)
        assert all(leaf.task.startswith("(move ") for leaf in leaves)
        assert node.task.removeprefix("(go-to ")[:-1] in states[leaves[-1].step + 1]


def test_a_flat_search_keeps_the_macro_actions_and_lacks_only_the_subtasks():
    game = htnggp.Game(ROOMS)
    flat, unguided = (
        htnggp.solve(game, states=10**6, flat=True, guidance=flag, shorten=False)
        for flag in (True, False)
    )
    assert flat.status == unguided.status == "solved"
    assert 5 * flat.stats.expanded <= unguided.stats.expanded
    assert [node.task for node in flat.nodes if node.step is None] == ["win"]


def test_a_search_by_macro_actions_counts_each_square_that_it_walks_to():
    macros = macros_of(htnggp.Game(OPEN))
    spent = macros._space.budget.spent
    before = spent["expanded"]
    next(macros.paths(macros._whole))
    free_squares, pushes = 6 * 4 - 2, 2 * 4
    assert spent["expanded"] - before == free_squares + pushes


def test_a_box_against_a_bare_wall_is_dead():
    assert is_dead([(2, 2), (4, 2)], [(2, 1), (4, 2)])
    assert not is_dead([(2, 2), (4, 2)], [(3, 2), (4, 2)])


def test_two_boxes_side_by_side_on_a_wall_are_dead_though_each_alone_is_not():
    level = "########\n#.    .#\n# $ $  #\n#@     #\n#      #\n########\n"
    macros = macros_of(htnggp.Game(level))
    facts = macros._space.game.facts

    def board(*squares):
        return sum(1 << facts.index(("box", str(x), str(y))) for x, y in squares)

    def rise(other):
        push = next(one for one in macros.abstraction.steps if one.flips == board((3, 2), (3, 1)))
        return macros.matching.rise(board(other, (3, 2)), push)

    # The experiments on pairs wait until the question has come up often enough.
    assert [rise((4, 1)) for _ in range(200)][-1] == inf
    assert rise((5, 1)) < inf


def test_a_player_who_can_only_push_at_first_still_wins():
    assert htnggp.solve(htnggp.Game(BOXED_IN)).lurd in ("LrR", "RlL")


def test_only_the_rules_prove_a_level_unsolvable():
    plan = htnggp.solve(htnggp.Game("######\n#$  .#\n# @  #\n######\n"), states=10**5)
    assert plan.status == "unsolvable"


@pytest.mark.parametrize("name", ["3-puzzle", "8-puzzle", "blocks-world"])
def test_games_with_no_walking_player_get_no_macro_actions(name):
    assert macros_of(htnggp.load(name)) is None


@pytest.mark.parametrize("side", [30, 60])
def test_an_easy_level_in_a_large_room_is_won_at_once_with_nothing_ground(side, monkeypatch):
    monkeypatch.delattr(Engine, "ground")
    rows = [f"{side}#", f"#@-$.{side - 6}-#", *[f"#{side - 2}-#"] * (side - 3), f"{side}#"]
    assert htnggp.solve(htnggp.Game("|".join(rows)), states=1000).lurd == "rR"
