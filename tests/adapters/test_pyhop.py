import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gtpyhop
import pytest

import htnggp
from domains import ERRANDS, TOWN, random_blocks
from htnggp import htn
from htnggp.adapters import gtpyhop as adapter
from htnggp.adapters import pyhop as classic


def walk(state, who, to):
    if state.distance[to] <= 2:
        state.loc[who] = to
        return state
    return False


def ride(state, who, to):
    if state.cash[who] >= state.distance[to]:
        state.loc[who] = to
        state.cash[who] -= state.distance[to]
        return state
    return None


def wave(state, who):
    return state


def on_foot(state, who, to):
    return [("walk", who, to)]


def by_taxi(state, who, to):
    return [("wave", who), ("ride", who, to)]


def stay(state, who, to):
    return []


def town(kind, cash):
    return kind(
        "town",
        loc={"me": "home", "you": "home"},
        cash={"me": cash, "you": 0},
        distance={"shop": 1, "park": 8},
    )


@pytest.fixture
def domain():
    domain = gtpyhop.Domain("travel")
    gtpyhop.declare_actions(walk, ride, wave)
    gtpyhop.declare_task_methods("travel", on_foot, by_taxi)
    gtpyhop.declare_unigoal_methods("loc", stay, on_foot, by_taxi)
    gtpyhop.declare_multigoal_methods(gtpyhop.m_split_multigoal)
    gtpyhop.Domain("another, which is now the current one")
    return domain


def test_a_gtpyhop_domain_backtracks_keeps_idle_actions_and_gives_a_tree(domain, capfd):
    state = town(gtpyhop.State, 20)
    plan = adapter.plan(domain, state, [("travel", "me", "park")])
    assert plan.actions == [("wave", "me"), ("ride", "me", "park")]
    assert [(node.task, node.method) for node in plan.nodes[1:3]] == [
        ("(travel me park)", "by_taxi"),
        ("(wave me)", None),
    ]
    assert (plan.final_state.cash["me"], state.cash["me"]) == (12, 20)
    assert capfd.readouterr() == ("", "")


def test_goal_methods_must_achieve_their_goals(domain):
    goal = gtpyhop.Multigoal("outing", loc={"me": "park", "you": "shop"})
    plan = adapter.plan(domain, town(gtpyhop.State, 20), [goal, ("loc", "you", "shop")])
    assert plan.moves == ["(wave me)", "(ride me park)", "(walk you shop)"]
    assert plan.nodes[1].task == "(achieve outing)"
    assert json.loads(plan.to_json())["moves"] == plan.moves


def test_a_failure_names_the_method_and_the_action(domain):
    plan = adapter.plan(domain, town(gtpyhop.State, 1), [("travel", "me", "park")])
    assert (plan.status, plan.failure.method, plan.failure.action) == (
        "unsolvable",
        "by_taxi",
        "(ride me park)",
    )
    with pytest.raises(htnggp.InputError, match="'fly'"):
        adapter.plan(domain, town(gtpyhop.State, 1), [("fly", "me")])


def classic_domain(*methods):
    pyhop = classic.Domain()
    pyhop.declare_operators(walk, ride, wave)
    pyhop.declare_methods("travel", *methods)
    return pyhop


def test_classic_domains_do_not_mix_across_threads():
    def travel(method):
        pyhop = classic_domain(method)
        return pyhop.pyhop(town(pyhop.State, 500), [("travel", "me", "shop")] * 400, verbose=1)

    with ThreadPoolExecutor(2) as threads:
        walked, ridden = threads.map(travel, [on_foot, by_taxi])
    assert walked == [("walk", "me", "shop")] * 400
    assert ridden == [("wave", "me"), ("ride", "me", "shop")] * 400


def test_a_classic_domain_survives_left_recursion_and_returns_false_without_a_plan():
    pyhop = classic_domain(lambda state, who, to: [("travel", who, to), ("wave", who)], on_foot)
    assert pyhop.pyhop(town(pyhop.State, 0), [("travel", "me", "shop")]) == [("walk", "me", "shop")]
    assert classic.Domain.of(pyhop).pyhop(town(pyhop.State, 0), [("travel", "me", "park")]) is False


def run_in_gtpyhop(tmp_path, domain, problem):
    (tmp_path / "exported.py").write_text(adapter.export(domain, problem))
    script = "import exported as m, json; print(json.dumps(m.find_plan(m.STATE, m.TASKS)))"
    environment = {**os.environ, "GTPYHOP_QUIET": "true"}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    actions = json.loads(output.splitlines()[-1])
    return actions and [f"({' '.join(action)})" if action[1:] else action[0] for action in actions]


def figure_5():
    domain = htnggp.load_domain("figure-5")
    return domain, htnggp.load_problem("figure-5/setting-1", domain)


@pytest.mark.parametrize(
    "make",
    [
        lambda: (htnggp.load_domain("blocks"), random_blocks(15, seed=4)[0]),
        figure_5,
        lambda: (
            ERRANDS,
            htn.Problem(state=TOWN - {"(open dairy)", "(bus dairy)"}, tasks="dinner dinner"),
        ),
        lambda: (ERRANDS, htn.Problem(state=TOWN, tasks="(get milk)", goal="(been market)")),
    ],
    ids=["recursion", "quantifiers", "backtracking and idle actions", "goal"],
)
def test_gtpyhop_runs_an_exported_domain_to_the_same_plan(tmp_path, make):
    domain, problem = make()
    assert run_in_gtpyhop(tmp_path, domain, problem) == htn.plan(domain, problem).moves


def test_gtpyhop_runs_an_exported_typed_domain(tmp_path, corpus):
    folder = corpus / "hddl/total-order/Childsnack"
    domain, problem = htnggp.load_hddl(folder / "domain.hddl", folder / "p01.hddl")
    state = problem.state
    for action in run_in_gtpyhop(tmp_path, domain, problem):
        state = htn.next_state(domain, problem, state, action)
    assert sum(fact.startswith("(served") for fact in state) == len(problem.tasks)


def test_export_refuses_a_partial_order():
    with pytest.raises(htnggp.InputError, match="partial order"):
        adapter.export(ERRANDS, htn.Problem(tasks="dinner dinner", ordered=False))
