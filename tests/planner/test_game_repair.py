import json
import threading
from pathlib import Path

import pytest
from commands import htnggp as command
from method_games import blocks_world
from repairs import changes, repaired, rooms
from sokoban_styles import STYLES, board_of

import htnggp
from htnggp import htn
from htnggp.experiments.disguise import disguise
from htnggp.views.text import plan_text

GOAL_1 = ["(move up)", "(move right)", "(push up)"]
GOAL_2 = ["(move down)", "(move left)", "(move left)", "(push up)"]
SETTING_2 = [*GOAL_1, *GOAL_2[:3], "(move up)", "(push up)"]
FIGURE_5 = {
    "format": "htnggp-plan",
    "version": 1,
    "status": "solved",
    "moves": GOAL_1 + GOAL_2,
    "root": 0,
    "nodes": [
        {
            "id": 0,
            "task": "win",
            "children": [1, 2],
            "constraints": [{"kind": "precedence", "before": 1, "after": 2}],
        },
        {"id": 1, "task": "put-box-on-goal1", "children": [3, 4, 5]},
        {"id": 2, "task": "put-box-on-goal2", "children": [6, 7, 8, 9]},
        *({"id": 3 + n, "task": move, "step": n} for n, move in enumerate(GOAL_1 + GOAL_2)),
    ],
}


@pytest.fixture(scope="module")
def plan():
    return htnggp.solve(htnggp.Game(rooms()), states=100_000)


def mark_of(plan, task):
    return dict(changes(plan))[task]


def test_figure_5_keeps_its_first_subtask_and_gains_one_move_up():
    mended = repaired(htnggp.load("sokoban", 2), htnggp.Plan(**FIGURE_5))
    assert mended.moves == SETTING_2
    assert changes(mended) == [("put-box-on-goal1", "kept"), ("put-box-on-goal2", "repaired")]
    (added,) = (node for node in mended.nodes if node.change == "added")
    (second,) = (node for node in mended.nodes if node.task == "put-box-on-goal2")
    assert added.id in second.children
    assert second.fault == "old move 7, (push up), is not legal"
    assert mended.stats.expanded == 0


def test_a_tree_that_was_found_repairs_as_locally_as_figure_5():
    mended = repaired(htnggp.load("sokoban", 2), htnggp.solve(htnggp.load("sokoban", 1)))
    assert mark_of(mended, "(achieve (box 3 2))") == "kept"
    assert mark_of(mended, "(achieve (box 1 1))") == "repaired"
    (second,) = (node for node in mended.nodes if node.task == "(achieve (box 1 1))")
    added = [node.task for node in mended.tree.children(second) if node.change == "added"]
    assert (added, mended.repair.pruned) == (["(move up)"], ())


def test_a_tree_of_learned_methods_repairs_as_locally():
    library, first = htnggp.Library(), htnggp.load("sokoban", 1)
    htnggp.learn([first], library)
    old = htnggp.solve(first, library=library)
    assert {node.origin for node in old.nodes if node.step is None} == {"method"}
    mended = repaired(htnggp.load("sokoban", 2), old, library=library)
    marks = {node.task: node.change for node in mended.nodes}
    assert (marks["(achieve (box 3 2))"], marks["(achieve (box 1 1))"]) == ("kept", "repaired")
    assert (mended.repair.pruned, mended.stats.expanded) == ((), 0)


def test_a_leaf_is_dropped_where_that_is_enough():
    mended = repaired(htnggp.load("sokoban", 1), htnggp.solve(htnggp.load("sokoban", 2)))
    assert [gone.task for gone in mended.repair.pruned] == ["(move up)"]
    assert "added" not in {node.change for node in mended.nodes}


def test_a_hand_written_subtree_is_kept_whole_behind_a_go_to():
    game = htnggp.load("sokoban", 1)
    mended = repaired(game, htnggp.Plan(**FIGURE_5), state=["(at 1 4)", "(box 1 3)", "(box 3 3)"])
    assert mark_of(mended, "put-box-on-goal2") == "kept"


def test_a_plan_that_still_holds_costs_one_replay(plan):
    mended = repaired(htnggp.Game(rooms()), plan)
    assert {node.change for node in mended.nodes} == {"kept"}
    assert mended.stats.states == len(plan.moves)
    assert [node.constraints for node in mended.nodes] == [node.constraints for node in plan.nodes]


def test_a_moved_player_walks_back_and_all_is_kept(plan):
    mended = repaired(htnggp.Game(rooms((1, 6, " "), (1, 1, "@"))), plan)
    assert changes(mended) == [
        ("(go-to (at 1 6))", "added"),
        *((t, "kept") for t, _ in changes(plan)),
    ]


def test_a_blocked_walk_goes_round_and_its_pushes_stay(plan):
    mended = repaired(htnggp.Game(rooms((4, 6, "#"))), plan)
    assert sorted(mark for _, mark in changes(mended)) == ["kept", "kept", "repaired"]
    assert {node.change for node in mended.nodes if node.task.startswith("(push")} == {"kept"}
    assert len(mended.moves) == len(plan.moves) + 2
    assert mended.stats.expanded == 0


def test_a_new_subgoal_gets_a_protected_subtree_of_its_own():
    old = htnggp.solve(htnggp.Game(rooms((6, 1, " "), (6, 3, " "))))
    mended = repaired(htnggp.Game(rooms()), old)
    assert changes(mended) == [
        *((t, "kept") for t, _ in changes(old)),
        ("(achieve (box 6 1))", "added"),
    ]
    root = mended.tree[mended.root]
    assert htn.After(nodes=root.children[-1:], literal="(true (box 6 1))") in root.constraints


def test_an_obsolete_subtree_is_pruned(plan):
    mended = repaired(htnggp.Game(rooms((6, 1, " "), (6, 3, " "))), plan)
    (gone,) = mended.repair.pruned
    assert (gone.task, gone.reason) == ("(achieve (box 6 1))", "(box 6 1) is no longer a goal")
    assert (
        mark_of(mended, "(achieve (box 2 1))") == mark_of(mended, "(achieve (box 10 1))") == "kept"
    )


def test_only_the_failing_subtask_is_relearned(plan):
    mended = repaired(htnggp.Game(rooms((6, 3, " "), (6, 6, "$"))), plan)
    assert mark_of(mended, "(achieve (box 2 1))") == "kept"
    assert mark_of(mended, "(achieve (box 6 1))") == "repaired"
    assert mended.repair.afresh is None


def test_a_shifted_level_keeps_its_moves_and_renames_its_tasks(plan):
    mended = repaired(htnggp.Game("\n".join(f"#{row}" for row in rooms().splitlines())), plan)
    assert mended.moves == plan.moves
    assert {task for task, _ in changes(mended)} == {f"(achieve (box {x} 1))" for x in (3, 7, 11)}


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_other_styles_of_sheet_repair_as_locally(style):
    names = {}
    first, second = (
        htnggp.Game(disguise(STYLES[style](board_of(text)), seed, names))
        for seed, text in enumerate([rooms(), rooms((4, 6, "#"), (1, 6, " "), (1, 7, "@"))])
    )
    mended = repaired(second, htnggp.solve(first, states=300_000))
    assert mended.repair.afresh is None
    assert mended.stats.expanded == 0


def test_a_flat_plan_and_a_bare_list_of_moves_are_mended_too():
    flat = htnggp.solve(htnggp.load("sokoban", 1), flat=True)
    assert len(repaired(htnggp.load("sokoban", 2), flat).moves) == 8
    bare = htnggp.Plan(status="solved", moves=GOAL_1 + GOAL_2)
    assert htnggp.repair(htnggp.load("sokoban", 2), bare).moves == SETTING_2


def test_tasks_with_no_moves_stay_in_a_kept_subtree():
    nodes = [dict(node) for node in FIGURE_5["nodes"]]
    nodes[1]["children"] = [3, 20, 4, 5]
    old = htnggp.Plan(**{**FIGURE_5, "nodes": [*nodes, {"id": 20, "task": "look", "at": 1}]})
    mended = repaired(htnggp.load("sokoban", 2), old)
    assert mark_of(mended, "put-box-on-goal1") == "kept"
    assert [node.at for node in mended.nodes if node.task == "look"] == [1]


def test_a_state_on_the_way_leaves_the_rest_of_the_plan(plan):
    game = htnggp.Game(rooms())
    state = game.initial_state
    for move in plan.moves[:8]:
        state = game.next_state(state, move)
    assert repaired(game, plan, state=state).moves == plan.moves[8:]


@pytest.mark.parametrize("is_renamed", [False, True])
@pytest.mark.parametrize("name", ["blocks-world", "maze", "hanoi", "8-puzzle"])
def test_a_wrong_move_in_any_game_costs_one_move_and_no_search(name, is_renamed):
    rules = (Path(__file__).parents[2] / "games" / f"{name}.kif").read_text()
    game = htnggp.Game(disguise(rules) if is_renamed else rules)
    old, state = htnggp.solve(game, states=1_000_000), game.initial_state
    for done, move in enumerate(old.moves[:10]):
        for wrong in sorted(set(game.legal_moves(state)) - {move})[:1]:
            mended = repaired(game, old, state=game.next_state(state, wrong))
            assert mended.stats.expanded == 0
            assert sum(node.step is not None and node.was is None for node in mended.nodes) <= 1
            assert len(mended.moves) <= len(old.moves) - done + 1
        state = game.next_state(state, move)


def test_a_way_back_that_the_step_counter_forbids_is_not_taken():
    game = htnggp.Game(
        """(role p) (init (at 0)) (init (step 0)) (succ 0 1) (succ 1 2) (succ 2 3)
        (road 0 a) (road a b) (road b home) (road 0 x) (road x 0) (road x y) (road y home)
        (<= (legal p (go ?y)) (true (at ?x)) (road ?x ?y)) (<= (next (at ?y)) (does p (go ?y)))
        (<= (next (step ?y)) (true (step ?x)) (succ ?x ?y)) (<= terminal (true (step 3)))
        (<= (goal p 100) (true (at home))) (<= (goal p 0) (not (true (at home))))"""
    )
    old = htnggp.repair(game, htnggp.Plan(status="solved", moves=["(go a)", "(go b)", "(go home)"]))
    assert repaired(game, old, state=["(at x)", "(step 1)"]).moves == ["(go y)", "(go home)"]


def test_a_plan_for_a_goal_of_its_own_keeps_that_goal():
    old = htnggp.solve(htnggp.Game(rooms()), goal="(box 6 2)")
    mended = repaired(htnggp.Game(rooms((4, 6, "#"))), old)
    assert mended.game.goal == old.game.goal
    assert len(mended.moves) == len(old.moves) + 2


@pytest.mark.slow
def test_new_subgoals_are_achieved_by_stored_methods():
    library = htnggp.Library()
    htnggp.learn([htnggp.Game(blocks_world(4, seed)) for seed in range(6)], library)
    old = htnggp.solve(htnggp.Game(blocks_world(4, 100)), states=50_000)
    mended = repaired(htnggp.Game(blocks_world(7, 101)), old, library=library)
    assert mended.repair.afresh is None
    assert "method" in {node.origin for node in mended.nodes if node.change == "added"}


def test_a_plan_for_another_game_is_replaced_and_says_so(plan):
    mended = repaired(htnggp.load("hanoi"), plan)
    assert "another game" in mended.repair.afresh
    assert {node.change for node in mended.nodes} == {"repaired", "added"}


def test_a_level_that_cannot_be_won_is_proved_so():
    stuck = ["(at 2 5)", "(box 1 1)", "(box 3 3)"]
    mended = htnggp.repair(htnggp.load("sokoban"), htnggp.Plan(**FIGURE_5), state=stuck)
    assert (mended.status, mended.moves) == ("unsolvable", [])


def test_the_old_moves_stay_when_the_top_score_is_out_of_reach():
    game = htnggp.Game(
        """(role p) (init (n 0)) (succ 0 1) (succ 1 2) (legal p a) (legal p b)
        (<= (next (n ?y)) (true (n ?x)) (succ ?x ?y)) (<= (next x) (does p a))
        (<= (next y) (does p b)) (<= terminal (true (n 2)))
        (<= (goal p 100) (true x) (true y)) (<= (goal p 50) (not (true y)))
        (<= (goal p 0) (true y))"""
    )
    for first in "ab":
        mended = htnggp.repair(game, htnggp.Plan(status="solved", moves=[first, "a"]))
        assert (mended.status, mended.score, mended.moves) == ("solved", 50, [first, "a"])


def test_limits_and_cancelling_end_a_repair(plan):
    game, cancel = htnggp.Game(rooms((4, 6, "#"))), threading.Event()
    cancel.set()
    assert "cancelled" in htnggp.repair(game, plan, cancel=cancel).reason
    assert "limit on states" in htnggp.repair(game, plan, states=5).reason


@pytest.mark.parametrize(
    ("plan", "options", "cause"),
    [
        ("plan.json", {}, "expected a plan"),
        (htnggp.Plan(**{**FIGURE_5, "moves": GOAL_1}), {}, "tree is malformed"),
        (htnggp.Plan(**FIGURE_5), {"state": ["(cell 1 1)"]}, "no fact like"),
        (htnggp.Plan(**FIGURE_5), {"library": "library.json"}, "expected a Library"),
        (htnggp.Plan(**FIGURE_5), {"jobs": 0}, "jobs must be"),
    ],
)
def test_bad_input_is_named(plan, options, cause):
    with pytest.raises(htnggp.InputError, match=cause):
        htnggp.repair(htnggp.load("sokoban"), plan, **options)


@pytest.mark.slow
def test_the_command_reports_what_changed_and_saves_a_plan_that_verifies(tmp_path):
    old, new, state = (tmp_path / name for name in ("old.json", "new.json", "state"))
    old.write_text(json.dumps(FIGURE_5))
    text = command("repair", "sokoban", old, "--level", 2, "-o", new).stdout
    assert "put-box-on-goal1  [kept]" in text
    assert "put-box-on-goal2  [repaired: old move 7, (push up), is not legal]" in text
    assert "7. (move up)  [added]" in text
    assert htnggp.verify(htnggp.load("sokoban", 2), htnggp.Plan.open(new)).moves == 8
    state.write_text("(at 3 3) (box 3 2) ; half done\n(box 1 3)")
    rest = json.loads(command("repair", "sokoban", old, "--state", state, "--json").stdout)
    assert rest["moves"] == GOAL_2
    assert [gone["task"] for gone in rest["repair"]["pruned"]] == ["put-box-on-goal1"]
    state.write_text("")
    assert "holds no facts" in command("repair", "sokoban", old, "--state", state, status=2).stderr


def test_a_repaired_plan_reopens_and_is_repaired_again(plan, tmp_path):
    repaired(htnggp.Game(rooms((4, 6, "#"))), plan).save(tmp_path / "once.json")
    once = htnggp.Plan.open(tmp_path / "once.json")
    twice = repaired(htnggp.Game(rooms((4, 6, "#"), (6, 1, " "), (6, 3, " "))), once)
    assert "(achieve (box 6 1))" in [gone.task for gone in twice.repair.pruned]
    assert "pruned (achieve (box 6 1)): (box 6 1) is no longer a goal" in plan_text(twice)
    same = repaired(htnggp.Game(rooms((4, 6, "#"))), once)
    assert {(node.change, node.fault) for node in same.nodes} == {("kept", None)}


def test_the_command_takes_bare_moves_and_needs_its_library_to_exist(tmp_path):
    moves, library = tmp_path / "moves", tmp_path / "library.json"
    moves.write_text(" ".join(GOAL_1 + GOAL_2))
    arguments = "repair", "sokoban", moves, "--level", 2, "--library", library, "--json"
    assert "library.json" in command(*arguments[:-1], status=2).stderr
    assert not library.exists()
    htnggp.Library.open(library).save()
    assert json.loads(command(*arguments).stdout)["moves"] == SETTING_2


def test_a_level_file_takes_its_state_as_terms_too(tmp_path):
    level, old, state = (tmp_path / name for name in ("level.xsb", "old.json", "state"))
    level.write_text("#######\n#@ $ .#\n#######\n")
    command("solve", level, "-o", old)
    state.write_text("(at 3 1) (box 4 1)")
    assert (
        json.loads(command("repair", level, old, "--state", state, "--json").stdout)["lurd"] == "R"
    )


def test_a_go_to_that_gains_a_push_is_no_longer_called_one():
    rows = "#########\n#   #   #\n# $   $ #\n{}\n{}\n#   # . #\n#########\n"
    old = htnggp.solve(htnggp.Game(rows.format("# . # . #", "#  @# $ #")))
    mended = repaired(htnggp.Game(rows.format("#   # . #", "#. @# $ #")), old)
    extents = mended.tree.extents()
    walks = [node for node in mended.nodes if node.task.startswith("(go-to")]
    assert walks
    assert all(mended.lurd[slice(*extents[node.id])].islower() for node in walks)


COURIER = """(role p) (init (van a)) (town a) (town b) (town c) (init (at mail a))
    (init (at tea {})) (init (at jam b)) (for mail c) (for tea c) (for jam a)
    (<= (legal p (drive ?from ?to)) (true (van ?from)) (town ?to) (distinct ?from ?to))
    (<= (legal p (load ?x)) (true (van ?t)) (true (at ?x ?t)))
    (<= (legal p (unload ?x)) (true (aboard ?x)))
    (<= drives (does p (drive ?from ?to))) (<= (next (van ?to)) (does p (drive ?from ?to)))
    (<= (next (van ?t)) (true (van ?t)) (not drives)) (<= (next (aboard ?x)) (does p (load ?x)))
    (<= (next (aboard ?x)) (true (aboard ?x)) (not (does p (unload ?x))))
    (<= (next (at ?x ?t)) (does p (unload ?x)) (true (van ?t)))
    (<= (next (at ?x ?t)) (true (at ?x ?t)) (not (does p (load ?x))))
    (<= late (for ?x ?t) (not (true (at ?x ?t)))) (<= terminal (not late))
    (<= (goal p 100) (not late)) (<= (goal p 0) late)"""


def courier_plan(**tasks):
    moves = [move for own in tasks.values() for move in own]
    nodes = [{"id": step, "task": move, "step": step} for step, move in enumerate(moves)]
    steps = iter(range(len(moves)))
    for number, (name, own) in enumerate(tasks.items(), 100):
        nodes.append({"id": number, "task": name, "children": [next(steps) for _ in own]})
    nodes.append({"id": 99, "task": "win", "children": list(range(100, 100 + len(tasks)))})
    game = htnggp.solve(htnggp.Game(COURIER.format("a"))).game
    return htnggp.Plan(status="solved", moves=moves, root=99, nodes=nodes, game=game)


def test_work_on_a_parcel_that_has_arrived_is_pruned_from_among_other_work():
    old = courier_plan(
        mail=["(load mail)", "(load tea)", "(drive a c)", "(unload mail)"],
        tea=["(drive c b)", "(load jam)", "(drive b c)", "(unload tea)"],
        jam=["(drive c a)", "(unload jam)"],
    )
    mended = repaired(htnggp.Game(COURIER.format("c")), old)
    assert mended.moves == [move for move in old.moves if "tea" not in move]
    assert "added" not in {node.change for node in mended.nodes}
    assert [(node.task, node.fault) for node in mended.nodes if node.fault] == [
        ("mail", "old move 2, (load tea), is not legal"),
        ("tea", "(at tea c) holds already"),
    ]


def test_a_subtree_for_a_parcel_that_has_arrived_is_pruned_with_its_empty_trips():
    old = courier_plan(
        mail=["(load mail)", "(drive a c)", "(unload mail)"],
        tea=["(drive c a)", "(load tea)", "(drive a c)", "(unload tea)"],
        jam=["(drive c b)", "(load jam)", "(drive b a)", "(unload jam)"],
    )
    mended = repaired(htnggp.Game(COURIER.format("c")), old)
    assert changes(mended) == [("mail", "kept"), ("jam", "kept")]
    assert [gone.reason for gone in mended.repair.pruned] == ["(at tea c) holds already"]
