"""Pieces that share one gap are brought home a few at a time, however the rules are written."""

import pytest
from small_games import TOWERS, ferry
from tile_sheets import AUTHORS, rectangle, sheet
from true_trees import false_tasks

import htnggp
from htnggp.analysis.pebble_graph import pieces_of
from htnggp.budget import Budget
from htnggp.experiments.disguise import disguise
from htnggp.logic.terms import parse_term
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import puzzle_engine
from htnggp.refiners.tasks import conditions_of

STATES = 10_000  # far too few for a search of the whole game


def won(rules, shorten=False, **options):
    game = htnggp.Game(rules)
    plan = htnggp.solve(game, states=STATES, shorten=shorten, **options)
    assert plan.status == "solved"
    htnggp.verify(game, plan)
    return plan


def subgoals(plan):
    tasks = plan.tree.children(plan.tree[plan.root])
    return [conditions_of(parse_term(task.task)) for task in tasks]


def methods(plan):
    return {node.method for node in plan.tree.children(plan.tree[plan.root])}


def test_a_5_by_5_board_keeps_a_task_for_each_tile_or_pair_after_shortening():
    plan = won(sheet(rectangle(5, 5), "nested"), shorten=True)
    *sizes, last = map(len, subgoals(plan))
    assert len(plan.moves) <= 3 * 5**3
    assert set(sizes) == {1, 2}
    assert last <= 3
    assert [fact[2] for fact in subgoals(plan)[0]] == ["1"]  # the corner opposite the gap's home


@pytest.mark.parametrize("author", AUTHORS)
def test_any_authors_sheet_is_won_with_its_symbols_renamed(author):
    assert "in-projection" in methods(won(disguise(sheet(rectangle(3, 4), author), 1)))


def test_an_independent_checker_finds_no_false_task():
    plan = won(sheet(rectangle(2, 5), "nested"), shorten=True)
    assert false_tasks(plan.model_dump(mode="json", exclude_none=True)) == []


@pytest.mark.parametrize(
    "drawing",
    [["tttt", "t_tt", "tttt"], ["ttt", "ttt", "ttt", "##_"], ["t??t", "????", "t_?t"]],
    ids=["gap inside", "gap in a pocket", "few goals"],
)
def test_the_order_follows_from_the_board_and_the_goal(drawing):
    plan = won(sheet(drawing, "nested"))
    assert "in-projection" in methods(plan)
    assert max(map(len, subgoals(plan))) <= 3


def test_a_goal_out_of_reach_is_searched_with_the_one_before():
    # The last two tiles share a cycle with one that may end anywhere, and lie in the wrong order.
    plan = won(sheet(["ttt?", "ttt?", "ttt_"], "nested", seed=0))
    assert "in-projection" in methods(plan)


def test_a_board_that_is_nearly_solved_is_not_stirred():
    assert len(won(sheet(rectangle(5, 5), "nested", slides=20)).moves) <= 20


def test_a_callers_goal_costs_only_the_moves_for_its_tile():
    plan = won(sheet(rectangle(4, 4), "no-gap"), goal="(at 7 1 1)")
    assert len(plan.moves) <= 6 + 5 * 6  # fetch it, and go round it for each of its steps


def test_a_board_of_the_wrong_parity_is_not_called_won():
    game = htnggp.Game(sheet(rectangle(2, 5), "nested", is_solvable=False))
    assert htnggp.solve(game, states=2000).status == "unknown"


@pytest.mark.parametrize("rules", [TOWERS, ferry(9)], ids=["towers", "ferry"])
def test_other_games_have_no_such_pieces(rules):
    engine, budget = puzzle_engine(htnggp.Game(rules)), Budget(states=STATES)
    puzzle = Puzzle(engine, budget, engine.prover.initial(budget.check_clock))
    assert pieces_of(puzzle.model.invariants, puzzle.start) is None
