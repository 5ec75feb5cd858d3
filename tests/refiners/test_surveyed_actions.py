"""With no library, a survey finds the tools and threats, and the tree says what each was for."""

import pytest

import htnggp
from htnggp.budget import Budget
from htnggp.experiments.disguise import disguise
from htnggp.experiments.scenarios import rules_of
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.transferring import by_survey


def solved(rules):
    game = htnggp.Game(rules)
    plan = htnggp.solve(game, states=20_000)
    assert htnggp.verify(game, plan).score == 100
    return plan


def subtasks(plan, text):
    [node] = [node for node in plan.tree.nodes if node.task.startswith(text)]
    return [child.task for child in plan.tree.children(node)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["escape/rooms", "wargame-with-loading/objects", "micro-rogue+escape/stocks"]
)
def test_a_renamed_adventure_is_won_in_few_states_by_a_tree_of_subtasks(name):
    plan = solved(disguise(rules_of(name, 3), 3))
    assert plan.stats.states <= 3_000
    assert {node.origin for node in plan.tree.nodes if node.children} == {"searched"}
    assert max(depth for _, depth in plan.tree.walk()) >= 4


@pytest.mark.slow
def test_a_tool_is_fetched_for_the_task_that_needs_it_and_kept_until_then():
    plan = solved(rules_of("escape/stocks", 1))
    assert subtasks(plan, "win")[1:] == ["finish"]
    assert subtasks(plan, "(achieve (not (cell 7")[0] == "(achieve (stock bridge 1))"
    *fetched, last = subtasks(plan, "(achieve (stock bridge 1))")
    needs = ["hammer 1", "nails 1", "plank 1", "plank 2"]
    assert (sorted(fetched), last) == ([f"(achieve (stock {one}))" for one in needs], "build")
    assert subtasks(plan, "(achieve (stock hammer 1))")[0].startswith("(go-to (at")
    constraints = [one for node in plan.tree.nodes for one in node.constraints or ()]
    assert ("between", "(true (stock hammer 1))") in {
        (one.kind, getattr(one, "literal", None)) for one in constraints
    }


@pytest.mark.slow
def test_health_is_restored_before_harm_is_accepted_and_junk_is_left_alone():
    moves = solved(rules_of("micro-rogue/stocks", 1)).moves
    assert {"quaff", "read", "unlock"} <= set(moves)
    assert moves.count("take") == 4  # the key, the potion, the scroll and the amulet
    assert not {"taste", "tie"} & set(moves)


@pytest.mark.slow
def test_a_way_that_is_open_is_taken_without_any_tool():
    rules = rules_of("escape/stocks", 1)
    assert "(init (cell 7 1 water))" in rules
    moves = solved(rules.replace("(init (cell 7 1 water))", "")).moves
    assert set(moves) <= {"north", "south", "east", "west"}


def test_the_richest_choices_go_first_where_nobody_walks():
    plan = htnggp.solve(htnggp.Game(disguise(rules_of("metropolis", 2), 2)), shorten=False)
    assert (plan.score, plan.stats.states < 1_000) == (100, True)


@pytest.mark.parametrize("name", ["sokoban", "8-puzzle", "hanoi", "blocks-world"])
def test_a_game_with_nothing_to_carry_is_not_surveyed(name):
    engine, budget = puzzle_engine(htnggp.load(name)), Budget(states=10**6)
    puzzle = Puzzle(engine, budget, engine.prover.initial())
    assert puzzle.model.operators
    before = budget.states
    assert by_survey(puzzle, True) is by_survey(puzzle, False) is None
    assert budget.states - before <= 24


@pytest.mark.slow
def test_a_survey_serves_a_solve_from_the_middle_of_a_game():
    rules = rules_of("escape/stocks", 1)
    played, moves = htnggp.Game(rules), solved(rules).moves
    state = played.initial_state
    for move in moves[:12]:
        state = played.next_state(state, move)
    plan = htnggp.solve(htnggp.Game(rules), state=list(state), states=3_000)
    assert (plan.score, "lay" in plan.moves) == (100, True)
