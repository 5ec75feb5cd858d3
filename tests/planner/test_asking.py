"""`why`, `hint`, a start and a goal of one's own, progress, and the reason for `unsolvable`."""

import json
import re
from pathlib import Path

import pytest
from commands import htnggp as run
from small_games import BLOCKERS, ferry

import htnggp

GAMES = Path(__file__).parents[2] / "games"


def test_why_names_what_a_move_makes_who_needs_it_and_what_it_keeps():
    plan = htnggp.solve(htnggp.load("maze"))
    taking, walking = htnggp.why(plan, 11), htnggp.why(plan, 12)
    assert (taking.move, taking.tasks[-1]) == ("take", "(achieve has-key)")
    assert [(one.condition, one.needed_by) for one in taking.makes] == [("has-key", 18)]
    sentence = "It must not disturb has-key, which move 11 made true and move 18, unlock, needs."
    assert sentence in str(walking).splitlines()
    assert "It makes (at 5 5) true, which the goal needs." in str(htnggp.why(plan, 22))


def test_why_sees_through_a_negated_view():
    plan = htnggp.solve(htnggp.Game(BLOCKERS))
    answer = htnggp.why(plan, plan.moves.index("(roll barrel)") + 1)
    assert (answer.makes[0].condition, answer.makes[0].needing_move) == (
        "(not (taken s4))",
        "(roll crate)",
    )


def test_why_gives_the_tasks_alone_for_a_plan_with_no_rules():
    domain = htnggp.load_domain("logistics")
    plan = htnggp.htn.plan(domain, htnggp.load_problem("logistics/cold-chain", domain))
    answer = htnggp.why(plan, 1)
    assert (answer.makes, answer.tasks[0]) == (None, plan.tree[plan.root].task)


def test_the_why_command_reads_a_plan_of_version_1_and_refuses_a_move_that_it_lacks():
    plan = Path(__file__).parents[1] / "released" / "plan-1.json"
    answer = json.loads(run("why", plan, 3, "--json").stdout)
    assert {"condition": "(box 3 2)", "made_by": 3} in answer["makes"]
    assert "there is no move 8" in run("why", plan, 8, status=2).stderr


def test_a_hint_goes_on_from_the_moves_so_far(tmp_path):
    level, moves = tmp_path / "level.xsb", tmp_path / "moves.txt"
    level.write_text("#######\n#@  $.#\n#######")
    moves.write_text("r")
    assert run("hint", level, "--moves", moves).stdout.splitlines()[:2] == [
        "Play (move right).",
        "It serves (go-to (at 3 1)), which serves win.",
    ]
    moves.write_text("rrR")
    assert "the game is over" in run("hint", level, "--moves", moves, status=1).stdout
    moves.write_text("ru")
    assert "move 2: " in run("hint", level, "--moves", moves, status=2).stderr


def test_there_is_no_hint_where_there_is_no_win():
    with pytest.raises(htnggp.NoPlanError, match="there is no win from here"):
        htnggp.hint(htnggp.load("sokoban"), state=["(at 2 4)"])


def test_the_solve_command_takes_a_state_and_a_goal(tmp_path):
    (state := tmp_path / "state.txt").write_text("(at 7 1) (key 7 1) (door 7 4) (step 0)")
    plan = json.loads(run("solve", "maze", "--state", state, "--goal", "has-key", "--json").stdout)
    assert plan["moves"] == ["take"]


def test_progress_counts_subgoals():
    seen = []
    htnggp.solve(htnggp.Game(ferry(4)), on_progress=lambda one: seen.append(one.activity))
    assert set(re.findall(r"(\d) of 4 subgoals", " ".join(seen))) >= set("0123")


def test_a_key_behind_its_own_door_is_named():
    rules = (GAMES / "maze.kif").read_text().replace("(init (key 7 1))", "(init (key 6 5))")
    assert htnggp.solve(htnggp.Game(rules)).reason.endswith(
        "the goal (at 5 5) is out of reach: it needs (not (door 7 4)), which needs has-key, "
        "which needs (at 6 5), which needs (not (door 7 4)): a cycle"
    )


def test_where_no_link_is_missing_it_says_how_near_the_search_came():
    # Two tiles are swapped, so half of the 4 * 3 * 2 boards are out of reach, and the goal too.
    squares = "(next-to a b) (next-to b c) (next-to c d) (next-to d a)"
    rules = f"""(role me) {squares} (init (on 2 a)) (init (on 1 b)) (init (on 3 c)) (init (gap d))
    (<= (beside ?x ?y) (or (next-to ?x ?y) (next-to ?y ?x)))
    (<= (legal me (slide ?t)) (true (on ?t ?x)) (true (gap ?y)) (beside ?x ?y))
    (<= (next (on ?t ?y)) (does me (slide ?t)) (true (gap ?y)))
    (<= (next (gap ?x)) (does me (slide ?t)) (true (on ?t ?x)))
    (<= (next (on ?t ?x)) (true (on ?t ?x)) (not (does me (slide ?t))))
    (<= done (true (on 1 a)) (true (on 2 b)) (true (on 3 c)))
    (<= terminal done) (<= (goal me 100) done)"""
    reason = htnggp.solve(htnggp.Game(rules)).reason
    assert "the nearest of 12 positions lacks 1 subgoal: (on " in reason


def test_the_door_that_is_blamed_is_the_first_that_cannot_be_opened():
    rooms = " ".join(f"(way r{n} r{n + 1}) (way r{n + 1} r{n})" for n in range(4))
    rules = f"""(role me) (init (in r0)) {rooms}
    (init (barred r2)) (fits far r2) (init (lies far r3))
    (init (barred r4)) (fits near r4) (init (lies near r1))
    (<= (legal me (go ?b)) (true (in ?a)) (way ?a ?b) (not (true (barred ?b))))
    (<= (legal me (take ?k)) (true (in ?a)) (true (lies ?k ?a)))
    (<= (legal me (open ?b)) (true (in ?a)) (way ?a ?b) (fits ?k ?b) (true (has ?k)))
    (<= walked (does me (go ?b)))
    (<= (next (in ?b)) (does me (go ?b))) (<= (next (in ?a)) (true (in ?a)) (not walked))
    (<= (next (has ?k)) (or (does me (take ?k)) (true (has ?k))))
    (<= (next (lies ?k ?a)) (true (lies ?k ?a)) (not (does me (take ?k))))
    (<= (next (barred ?b)) (true (barred ?b)) (not (does me (open ?b))))
    (<= terminal (true (in r4))) (<= (goal me 100) (true (in r4)))"""
    assert (
        "it needs (not (barred r2)), which needs (has far)"
        in htnggp.solve(htnggp.Game(rules)).reason
    )
