import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from random_networks import FACTS, problems

import htnggp
from domains import ERRANDS, TOWN, random_blocks
from htnggp import htn
from htnggp.htn import Between, Domain, Method, Operator, Problem

DINNER = Problem(state=TOWN, tasks="dinner")
AFTER_BREAD = TOWN | {"(been bakery)", "(have bread)"}


def mended(domain, plan, **situation):
    repaired = htn.repair(domain, plan, **situation)
    assert repaired.status == "solved", repaired.reason
    htn.verify(domain, repaired)
    return repaired


def changes(plan):
    return {
        node.task: node.change for node in plan.nodes if node.step is None and node.id != plan.root
    }


def test_a_plan_that_still_holds_is_kept_without_its_executed_moves():
    plan = htn.plan(ERRANDS, DINNER)
    repaired = mended(ERRANDS, plan, executed=3)
    assert repaired.moves == plan.moves[3:]
    assert {node.change for node in repaired.nodes} == {"kept"}
    assert [node.task for node in repaired.nodes if node.begun] == ["root", "dinner", "(get milk)"]


def test_only_the_smallest_subtree_around_the_fault_is_replanned():
    repaired = mended(
        ERRANDS, htn.plan(ERRANDS, DINNER), executed=2, state=AFTER_BREAD - {"(open dairy)"}
    )
    assert repaired.moves == ["(ride dairy)", "(buy milk dairy)", "(walk farm)", "(buy eggs farm)"]
    assert changes(repaired) == {
        "dinner": "repaired",
        "(get milk)": "repaired",
        "(visit dairy)": "repaired",
        "(get eggs)": "kept",
        "(visit farm)": "kept",
    }
    assert [node.change for node in repaired.nodes if node.step is not None] == [
        "added",
        "kept",
        "kept",
        "kept",
    ]


def test_repair_climbs_only_when_the_subtree_cannot_be_mended():
    closed = AFTER_BREAD - {"(open dairy)", "(bus dairy)"}
    repaired = mended(ERRANDS, htn.plan(ERRANDS, DINNER), executed=2, state=closed)
    assert repaired.moves == [
        "(walk market)",
        "(buy milk market)",
        "(walk farm)",
        "(buy eggs farm)",
    ]
    assert changes(repaired)["(visit market)"] == "added"
    assert changes(repaired)["(get eggs)"] == "kept"


def test_a_later_subtree_is_kept_even_where_a_fresh_plan_would_differ():
    plan = htn.plan(ERRANDS, Problem(state=TOWN - {"(open dairy)"}, tasks="dinner"))
    repaired = mended(ERRANDS, plan, state=TOWN - {"(open bakery)"} | {"(bus bakery)"})
    assert repaired.moves[:3] == ["(ride bakery)", "(buy bread bakery)", "(ride dairy)"]


def test_a_hopeless_repair_says_why():
    repaired = htn.repair(
        ERRANDS, htn.plan(ERRANDS, DINNER), executed=2, state=AFTER_BREAD - {"(open farm)"}
    )
    assert (repaired.status, repaired.failure.condition) == ("unsolvable", "(open farm)")


def test_a_finished_task_is_done_again_only_for_the_sake_of_a_goal():
    for goal, moves in ((None, 2), ("(have bread)", 4)):
        plan = htn.plan(ERRANDS, Problem(state=TOWN, tasks="(get bread) (get eggs)", goal=goal))
        assert len(mended(ERRANDS, plan, executed=2, state=TOWN).moves) == moves


def test_a_between_constraint_that_is_under_way_still_binds():
    guard = Between(start=[0], end=[2], literal="(have bread)")
    plan = htn.plan(
        ERRANDS, Problem(state=TOWN, tasks="(get bread) (get milk) (get eggs)", constraints=[guard])
    )
    failed = htn.repair(ERRANDS, plan, executed=3, state=TOWN | {"(been dairy)"})
    assert (failed.failure.kind, failed.failure.condition) == ("between", "(have bread)")
    mended(ERRANDS, plan, executed=5, state=TOWN | {"(been farm)"})


def test_an_interleaved_plan_keeps_its_order():
    domain = htnggp.load_domain("logistics")
    problem = htnggp.load_problem("logistics/cold-chain", domain)
    plan = htn.plan(domain, problem)
    assert mended(domain, plan, executed=2).moves == plan.moves[2:]
    detour = {*problem.state, "(road school plain)", "(road plain clinic)"} - {
        "(road school clinic)"
    }
    repaired = mended(domain, plan, state=detour)
    assert repaired.moves == [
        *plan.moves[:6],
        "(drive van school plain)",
        "(drive van plain clinic)",
        plan.moves[7],
    ]
    assert changes(repaired)["(deliver books school)"] == "kept"


def moves_under(plan, node):
    below = htn.Tree(root=node.id, nodes=plan.nodes).walk()
    return [
        leaf.task
        for leaf in sorted((n for n, _ in below if n.step is not None), key=lambda n: n.step)
    ]


@pytest.mark.slow
@given(problems, st.sets(st.sampled_from(FACTS)), st.integers(0, 3))
def test_after_any_disturbance_a_repair_verifies_and_kept_nodes_keep_their_moves(
    case, state, executed
):
    domain, problem = case
    plan = htn.plan(domain, problem)
    assume(plan.status == "solved" and executed <= len(plan.moves))
    assert mended(domain, plan, executed=executed).moves == plan.moves[executed:]
    repaired = htn.repair(domain, plan, state=state, executed=executed)
    if not executed:
        assert (
            repaired.status == htn.plan(domain, Problem(**{**dict(problem), "state": state})).status
        )
    if repaired.status == "solved":
        htn.verify(domain, repaired)
        old = [(node.task, moves_under(plan, node)) for node in plan.nodes]
        for node in repaired.nodes:
            if node.change == "kept" and not node.begun:
                assert (node.task, moves_under(repaired, node)) in old


def test_an_actor_reaches_its_goal_though_the_world_drops_blocks():
    domain, (problem, _, _) = htnggp.load_domain("blocks"), random_blocks(12, seed=3)
    actor, state, steps = htn.Actor(domain, problem), frozenset(problem.state), 0
    while action := actor.act(state):
        steps += 1
        if action.startswith("(stack") and steps % 3 == 0:
            action = f"(put-down {action.split()[1]})"
        state = htn.next_state(domain, problem, state, action)
    assert actor.repairs > 0
    assert {fact.replace("wanted", "on") for fact in state if "wanted" in fact} <= state


def test_an_actor_with_no_way_on_says_so_and_can_go_on_later():
    actor = htn.Actor(ERRANDS, DINNER)
    assert actor.act(TOWN) == "(walk bakery)"
    with pytest.raises(htnggp.NoPlanError, match=r"sells \?shop eggs"):
        actor.act(TOWN - {"(sells farm eggs)"} | {"(been bakery)"})
    assert actor.act(TOWN | {"(been bakery)"}) == "(buy bread bakery)"
    assert actor.repairs == 0


def test_repair_refuses_what_it_cannot_use():
    plan = htn.plan(ERRANDS, DINNER)
    with pytest.raises(htnggp.InputError, match="executed must be a whole number from 0 to 6"):
        htn.repair(ERRANDS, plan, executed=7)
    with pytest.raises(htnggp.InputError, match="not a plan for a domain"):
        htn.repair(ERRANDS, htnggp.solve(htnggp.load("3-puzzle")))


def test_repair_binds_a_variable_that_only_a_later_subtask_uses():
    domain = Domain(
        operators=[
            Operator(name="wake"),
            Operator(name="use", parameters="?x", precondition="(free ?x)"),
        ],
        methods=[Method(name="work", task="work", parameters="?x", subtasks="wake (use ?x)")],
    )
    plan = htn.plan(domain, Problem(state="(free b)", tasks="work"))
    assert mended(domain, plan, state=["(free c)"]).moves == ["wake", "(use c)"]


def test_an_actor_hands_out_again_an_action_that_did_nothing():
    problem = Problem(state=TOWN, tasks="(visit farm)")
    actor = htn.Actor(ERRANDS, problem)
    assert [actor.act(TOWN), actor.act(TOWN)] == ["(walk farm)"] * 2
    assert actor.act(htn.next_state(ERRANDS, problem, TOWN, ("walk", "farm"))) is None


def errand(*tasks):
    facts = "(sells shop milk) (open shop)"
    return htn.plan(ERRANDS, Problem(state=facts, tasks=tasks))


def test_a_plan_that_does_not_do_the_problems_tasks_is_refused():
    plan = errand("(get milk)")
    for moves, root, cause in [
        (["(walk shop)"], htn.Node(id=0, task="(walk shop)", step=0), "the root is a move"),
        ([], htn.Node(id=0, task="root", at=0, begun=True, constraints=()), "not a repair"),
        ([], htn.Node(id=0, task="root", at=0, begun=True), "not the subtasks of the problem"),
    ]:
        with pytest.raises(htnggp.InvalidPlanError, match=cause):
            htn.verify(ERRANDS, plan.model_copy(update={"moves": moves, "nodes": (root,)}))


def test_a_begun_task_cannot_have_lost_its_last_subtask_and_kept_its_first():
    plan = errand("(walk shop)", "(buy milk shop)")
    root = htn.Node(id=0, task="root", children=(1,), begun=True, change="kept")
    forged = plan.model_copy(update={"moves": plan.moves[:1], "nodes": (root, plan.nodes[1])})
    with pytest.raises(htnggp.InvalidPlanError, match="a subtask is gone"):
        htn.verify(ERRANDS, forged)


def test_a_task_must_have_objects_of_its_declared_types():
    loose = Domain(
        types="tool food",
        operators=[Operator(name="chew", parameters="?x")],
        methods=[Method(name="raw", task="(eat ?x)", subtasks="(chew ?x)")],
        tasks=[htn.Task(name="eat", parameters="?x")],
    )
    strict = Domain(**{**dict(loose), "tasks": [htn.Task(name="eat", parameters="?x - food")]})
    problem = Problem(objects="saw - tool", parameters="?any", state="", tasks="(eat ?any)")
    with pytest.raises(htnggp.InvalidPlanError, match="saw is not of type food"):
        htn.verify(strict, htn.plan(loose, problem))
