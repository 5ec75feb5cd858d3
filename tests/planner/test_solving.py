import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sheets import HOPELESS, UNGROUNDABLE, switches

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.files import bundled_folder


def top_level(plan):
    tree, extents = plan.tree, plan.tree.extents()
    return [
        (child.task, child.origin, plan.moves[slice(*extents[child.id])])
        for child in tree.children(tree[tree.root])
    ]


def test_sokoban_has_one_subtask_for_each_goal_square(pools):
    plan = htnggp.solve(htnggp.load("sokoban", level=1))
    assert (plan.status, plan.score, plan.tree[plan.root].task) == ("solved", 100, "win")
    assert top_level(plan) == [
        ("(achieve (box 1 2))", "searched", ["(move up)", "(move left)", "(push up)"]),
        (
            "(achieve (box 3 2))",
            "searched",
            ["(move down)", "(move right)", "(move right)", "(push up)"],
        ),
    ]
    first = plan.nodes[plan.root].children[0]
    assert (
        htnggp.htn.Between(start=[first], literal="(true (box 1 2))") in plan.nodes[0].constraints
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "name, moves",
    [("3-puzzle", 6), ("sokoban", 7), ("hanoi", 15), ("blocks-world", 8), ("maze", 22)],
)
def test_bundled_puzzles_get_shortest_plans_whatever_their_symbols(name, moves, seed):
    game = htnggp.Game(disguise((bundled_folder("games") / f"{name}.kif").read_text(), seed))
    plan = htnggp.solve(game, states=1_000_000)
    assert (plan.status, len(plan.moves)) == ("solved", moves)


@pytest.mark.parametrize("guidance", [True, False], ids=["lifted", "ground"])
def test_subgoals_that_would_be_blocked_or_undone_go_first(guidance):
    plan = htnggp.solve(htnggp.load("blocks-world"), guidance=guidance)
    assert [task for task, _, _ in top_level(plan) if "(on " in task] == [
        "(achieve (on c d))",
        "(achieve (on b c))",
        "(achieve (on a b))",
    ]


CORRIDOR = """
(role me) (init (at 0)) (succ 0 1) (succ 1 2) (succ 2 3) (succ 3 4)
(<= (legal me (go ?y)) (true (at ?x)) (succ ?x ?y))
(<= (legal me (paint ?x)) (true (at ?x)))
(<= (next (at ?y)) (does me (go ?y)))
(<= (next (at ?x)) (does me (paint ?x)))
(<= (next (painted ?x)) (or (does me (paint ?x)) (true (painted ?x))))
(<= terminal (true (at 4)))
(<= (goal me 100) (true (painted 3)) (true (painted 2)) (true (painted 1)))
"""


def test_a_failed_order_is_revised_and_the_game_is_then_finished():
    plan = htnggp.solve(htnggp.Game(CORRIDOR), guidance=False)
    assert [(task, origin) for task, origin, _ in top_level(plan)] == [
        ("(achieve (painted 1))", "searched"),
        ("(achieve (painted 2))", "searched"),
        ("(achieve (painted 3))", "searched"),
        ("finish", "searched"),
    ]


def test_moves_from_a_whole_game_search_are_explained_by_causal_links():
    plan = htnggp.solve(htnggp.load("maze"), guidance=False)
    assert {node.origin for node in plan.nodes[1:] if node.step is None} == {"explained"}
    task, _, moves = top_level(plan)[0]
    assert (task, moves[-1]) == ("(achieve (not (door 7 4)))", "unlock")
    assert plan.tree.children(plan.nodes[1])[0].task == "(achieve has-key)"
    links = [link for link in plan.nodes[1].constraints if link.kind == "between"]
    assert links[0].literal == "(true has-key)"


def test_a_flat_plan_has_only_moves_under_its_root():
    plan = htnggp.solve(htnggp.load("sokoban"), flat=True)
    assert [node.task for node in plan.nodes] == ["win", *plan.moves]


def test_a_best_score_below_the_highest_goal_is_proved_by_exhaustion(pools):
    goal = "(<= (goal me 100) (not dark)) (<= (goal me 60) dark (true (on s0)) (true (on s1)))"
    plan = htnggp.solve(htnggp.Game(switches(3, goal, steps=4)))
    assert (plan.status, plan.score, len(plan.moves)) == ("solved", 60, 4)


@pytest.mark.parametrize(
    "rules, reason",
    [
        (switches(3, "(<= (goal me 100) (not dark))", 4), "none scores above 0"),
        (switches(3, "(<= (goal me 100) (true (on s7)))", 4), "(true (on s7)), which can never"),
        ("(role me) (init (c 1 a)) (init (c 2 b)) (<= (goal me 9) (true (c 1 b)))", "(c 1 b)"),
        (switches(3, "(<= (goal me 0) (true never))", 4), "no `goal` rule"),
        ("(role me) (init a) (<= (legal me go) (true a)) (goal me 100)", "none ends the game"),
    ],
    ids=range(5),
)
def test_an_unsolvable_game_says_why(rules, reason):
    plan = htnggp.solve(htnggp.Game(rules))
    assert (plan.status, plan.moves, plan.tree) == ("unsolvable", [], None)
    assert reason in plan.reason


def test_a_game_that_is_over_at_the_start_has_an_empty_plan():
    game = htnggp.Game("(role me) terminal (goal me 70)")
    plan = htnggp.solve(game)
    assert (plan.status, plan.moves, htnggp.verify(game, plan).score) == ("solved", [], 70)


def test_the_prover_takes_over_a_game_that_does_not_ground():
    plan = htnggp.solve(htnggp.Game(UNGROUNDABLE), memory=60)
    assert (plan.status, plan.moves) == ("solved", ["more", "more", "more", "stop"])


@pytest.mark.slow
@pytest.mark.parametrize("states", [1, 50, 700, 30_000, 1_000_000])
def test_the_limit_on_states_holds_and_such_a_run_repeats(states):
    game = htnggp.Game(HOPELESS)
    first, second = (htnggp.solve(game, states=states, seed=7) for _ in range(2))
    stats = first.stats
    assert stats.states == stats.expanded + stats.reachability + stats.experiments + stats.replay
    assert stats.states <= states
    assert (first.nodes, stats.states) == (second.nodes, second.stats.states)
    assert f"limit on states, {states:,}," in first.reason


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_the_best_whole_game_is_returned_when_the_budget_ends(jobs):
    game = htnggp.Game(HOPELESS)
    plan = htnggp.solve(game, states=1_000_000, jobs=jobs)
    assert (plan.status, plan.score, htnggp.verify(game, plan).moves) == ("partial", 10, 60)


def test_the_time_limit_ends_a_hopeless_search():
    assert "time limit of 1 s" in htnggp.solve(htnggp.Game(HOPELESS), time=1).reason


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux reports it")
@pytest.mark.parametrize("memory, states", [(30, 1_000_000), (300, 60_000_000)])
def test_the_limit_on_memory_holds(memory, states):
    script = f"""
import htnggp, sys
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
game = htnggp.Game(sys.stdin.read())
htnggp.solve(game, states=10)
before = peak()
plan = htnggp.solve(game, states={states}, memory={memory})
print(plan.status, peak() - before)"""
    htnggp.solve(htnggp.Game(HOPELESS), states=1_000_000)  # compiling takes memory of its own
    output = subprocess.check_output([sys.executable, "-c", script], input=HOPELESS, text=True)
    status, megabytes = output.split()
    assert status == "partial"
    assert float(megabytes) <= memory


@pytest.mark.slow
def test_a_goal_with_countless_proofs_is_left_to_search():
    names = " ".join(f"?{letter}" for letter in "abcdefghi")
    digits = " ".join(f"(digit {n})" for n in range(9))
    are_digits = " ".join(f"(digit {name})" for name in names.split())
    game = htnggp.Game(f"""
        (role me) (init begun) {digits} (legal me go) (<= (next done) (does me go))
        (<= (next (row 0 1 2 3 4 5 6 7 8)) (does me go)) (<= terminal (true done))
        (<= (fine {names}) {are_digits})
        (<= (goal me 100) (true (row {names})) (fine {names}))""")
    assert htnggp.solve(game, time=8).moves == ["go"]


def test_two_threads_plan_one_game_while_a_third_is_cancelled():
    game, cancel = htnggp.load("hanoi"), threading.Event()
    with ThreadPoolExecutor(3) as threads:
        hopeless = threads.submit(htnggp.solve, htnggp.Game(HOPELESS), time=600, cancel=cancel)
        plans = list(threads.map(htnggp.solve, [game, game]))
        cancel.set()
    assert [len(plan.moves) for plan in plans] == [15, 15]
    assert "cancelled" in hopeless.result().reason


def test_progress_is_reported_to_the_caller_and_nothing_is_printed(capfd):
    reports = []
    htnggp.solve(htnggp.load("3-puzzle"), on_progress=reports.append)
    assert "planning with learned operators" in [report.activity for report in reports]
    assert capfd.readouterr() == ("", "")


def test_a_plan_may_start_from_the_callers_state_and_stop_at_the_callers_goal():
    game = htnggp.load("sokoban")
    assert htnggp.solve(game).score == 100  # grounds for the usual boxes
    here = game.state(["(at 3 4)", "(box 2 4)", "(box 3 3)"])
    plan = htnggp.solve(game, state=here, goal=["(box 1 4)", "(true (box 3 2))"])
    assert (plan.status, plan.score) == ("solved", None)
    verdict = htnggp.verify(game, plan)
    assert verdict.has_own_start
    assert verdict.own_goal == "(and (true (box 1 4)) (true (box 3 2)))"
    for move in plan.moves:
        here = game.next_state(here, move)
    assert {"(box 1 4)", "(box 3 2)"} < here
    assert htnggp.solve(game, goal="(box 2 4)").status == "unsolvable"


@pytest.mark.parametrize(
    "option, value",
    [
        ("time", 0),
        ("states", -1),
        ("memory", "9"),
        ("jobs", 0),
        ("seed", [1]),
        ("cancel", True),
        ("goal", 5),
        ("state", 5),
    ],
)
def test_a_senseless_option_is_refused(option, value):
    with pytest.raises(htnggp.InputError, match="must be"):
        htnggp.solve(htnggp.load("3-puzzle"), **{option: value})


def test_a_view_that_always_holds_is_not_blamed():
    plan = htnggp.solve(htnggp.load("sokoban"), state=["(at 2 4)"])
    assert plan.status == "unsolvable"
    assert plan.reason.endswith("the goal (box 1 2) is out of reach: no move leads there")


def test_a_fact_keeps_its_wrapper_in_a_task_name_where_it_could_be_misread():
    rules = CORRIDOR.replace("painted", "succ").replace("(succ ?x)", "(succ ?x ?x)")
    for number in "123":
        rules = rules.replace(f"(succ {number})", f"(succ {number} {number})")
    assert top_level(htnggp.solve(htnggp.Game(rules)))[0][0] == "(achieve (true (succ 1 1)))"


@pytest.mark.slow
def test_a_game_too_wide_for_the_memory_limit_stops():
    digits = " ".join(f"(d {digit})" for digit in range(60))
    rules = f"{UNGROUNDABLE} {digits} (<= (legal me (m ?a ?b ?c ?e)) (d ?a) (d ?b) (d ?c) (d ?e))"
    plan = htnggp.solve(htnggp.Game(rules), memory=60, time=300, flat=True)
    assert "memory limit of 60 MB" in plan.reason


def test_a_saved_plan_opens_whole_and_a_newer_one_is_refused(tmp_path):
    plan, path = htnggp.solve(htnggp.load("maze")), tmp_path / "plan.json"
    plan.save(path)
    opened = htnggp.Plan.open(path)
    assert opened.model_dump() == plan.model_dump()
    assert htnggp.verify(htnggp.Game(opened.game.rules), opened).score == 100
    path.write_text(json.dumps({**json.loads(path.read_text()), "version": 99}))
    with pytest.raises(htnggp.InputError, match="upgrade htnggp"):
        htnggp.Plan.open(path)


def test_verification_refuses_a_false_score_or_label_an_early_stop_and_another_level():
    game = htnggp.load("sokoban")
    plan = htnggp.solve(game)
    root, first, *others = plan.nodes
    first = first.model_copy(update={"task": "(achieve (box 3 2))"})
    mislabelled = htnggp.Plan(**{**dict(plan), "nodes": (root, first, *others)})
    for rules, claim, cause in [
        (game, plan.model_copy(update={"score": 50}), "claims a score of 50, but scores 100"),
        (game, mislabelled, r"node 1, .* \(box 3 2\) is false after move 3"),
        (game, plan.moves[:-1], "not over after all 6 moves"),
        (game, [*plan.moves, "(move down)"], "move 8: .* the game is over"),
        (htnggp.load("sokoban", level=2), plan, r"move \d: \(push up\) is not legal"),
    ]:
        with pytest.raises(htnggp.InvalidPlanError, match=cause):
            htnggp.verify(rules, claim)
