"""Domains whose actions and methods are Python functions get all that any domain gets."""

import copy
import pickle
import traceback
from dataclasses import dataclass, field
from types import SimpleNamespace

import gtpyhop
import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import htnggp
from htnggp import htn
from htnggp.adapters import pyhop as classic
from htnggp.worlds.snapshots import StateSnapshot


def walk(state, who, to):
    if to not in state.shut:
        state.loc[who] = to
        return state
    return None


def ride(state, who, to):
    if state.cash >= 5:
        state.loc[who], state.cash = to, state.cash - 5
        return state
    return None


def on_foot(state, who, to):
    return None if state.rain else [("walk", who, to)]


def by_taxi(state, who, to):
    return [("ride", who, to)]


@dataclass
class Town:
    loc: dict = field(default_factory=lambda: {"me": "home", "you": "home"})
    shut: set = field(default_factory=set)
    cash: int = 10
    rain: bool = False


def own_kind():
    domain = htn.PythonDomain()
    domain.action(walk), domain.action(ride)
    domain.method("travel")(on_foot), domain.method("travel")(by_taxi)
    return domain, Town()


def for_gtpyhop():
    domain = gtpyhop.Domain("travel")
    gtpyhop.declare_actions(walk, ride)
    gtpyhop.declare_task_methods("travel", on_foot, by_taxi)
    gtpyhop.declare_unigoal_methods("loc", on_foot, by_taxi)
    gtpyhop.declare_multigoal_methods(gtpyhop.m_split_multigoal)
    return domain, gtpyhop.State("town", **vars(Town()))


def for_pyhop():
    domain = classic.Domain()
    domain.declare_operators(walk, ride)
    domain.declare_methods("travel", on_foot, by_taxi)
    return domain, domain.State("town", **vars(Town()))


def for_ipyhop():
    """IPyHOP is not on PyPI. These are the tables that its `Methods` and `Actions` hold."""
    methods = SimpleNamespace(
        task_method_dict={"travel": [on_foot, by_taxi]},
        goal_method_dict={"loc": [on_foot]},
        multigoal_method_dict={None: [], "all": [lambda state, goal: [("loc", "me", "zoo")]]},
    )
    actions = SimpleNamespace(
        action_dict={"walk": walk, "ride": ride}, action_cost={"walk": 1.0, "ride": 1.0}
    )
    return SimpleNamespace(methods=methods, actions=actions), classic.State("town", **vars(Town()))


KINDS = pytest.mark.parametrize("make", [own_kind, for_gtpyhop, for_pyhop, for_ipyhop])
TRIPS = [("travel", "me", "park"), ("travel", "you", "shop"), ("travel", "me", "zoo")]


def changed(state, **fields):
    state = copy.deepcopy(state)
    vars(state).update(fields)
    return state


@KINDS
def test_a_plan_is_verified_listed_and_repaired(make):
    domain, state = make()
    plan = htn.plan(domain, state, tasks=TRIPS)
    htn.verify(domain, plan)
    htn.verify(domain, plan.actions, state, tasks=TRIPS)
    assert len(list(htn.plans(domain, state, tasks=TRIPS))) == 7  # there is cash for two rides
    now = changed(htn.next_state(domain, None, state, plan.actions[0]), shut={"shop"})
    mended = htn.repair(domain, plan, state=now, executed=1)
    assert mended.actions == [("ride", "you", "shop"), ("walk", "me", "zoo")]
    assert [node.change for node in mended.nodes[1:]] == ["repaired", "added", "kept", "kept"]
    assert mended.final_state.cash == 5
    htn.verify(domain, mended)
    assert htn.repair(domain, plan, executed=2).moves == ["(walk me zoo)"]


@KINDS
def test_a_method_that_no_longer_applies_is_not_kept(make):
    domain, state = make()
    plan, wet = htn.plan(domain, state, tasks=TRIPS[:1]), changed(state, rain=True)
    assert htn.repair(domain, plan, state=wet).actions == [("ride", "me", "park")]
    assert htn.repair(domain, plan, state=changed(wet, cash=0)).status == "unsolvable"
    assert htn.repair(domain, plan, optimal=True).moves == plan.moves
    with pytest.raises(htnggp.InvalidPlanError, match="not what the method `on_foot` gives"):
        htn.verify(domain, plan, wet)
    with pytest.raises(htnggp.InvalidPlanError, match=r"move 1: \(walk me park\) does not apply"):
        htn.verify(domain, plan, changed(state, shut={"park"}))
    with pytest.raises(htnggp.InvalidPlanError, match="no decomposition"):
        htn.verify(domain, plan.actions, wet, tasks=TRIPS[:1])
    with pytest.raises(htnggp.InvalidPlanError, match="not what the to-do list has"):
        htn.verify(domain, plan, tasks=TRIPS)


@KINDS
def test_an_actor_follows_a_state_that_is_changed_in_place(make):
    domain, state = make()
    actor, done = htn.Actor(domain, state, tasks=TRIPS), []
    while action := actor.step(state):
        done.append(action)
        state.cash += 1  # whatever the action does
        if len(done) > 1:  # the first one does nothing
            {"walk": walk, "ride": ride}[action[0]](state, *action[1:])
            state.shut.add("zoo")
    assert [name for name, _, _ in done] == ["walk", "walk", "walk", "ride"]
    assert (state.loc, actor.finished) == ({"me": "zoo", "you": "shop"}, True)


def test_a_saved_plan_keeps_its_values_and_can_be_verified_repaired_and_shown(tmp_path):
    domain, state = for_gtpyhop()
    goal = gtpyhop.Multigoal("outing", loc={"me": (3, 4.5), "you": "the shop"})
    htn.plan(domain, state, tasks=[goal]).save(tmp_path / "plan.json")
    plan = htn.PythonPlan.open(tmp_path / "plan.json")
    assert plan.actions == [("walk", "me", (3, 4.5)), ("walk", "you", "the shop")]
    assert (plan.version, plan.final_state.loc) == (2, goal.loc)
    for reopened in (plan, htn.Plan.open(tmp_path / "plan.json")):
        htn.verify(domain, reopened)
        mended = htn.repair(domain, reopened, state=changed(state, shut={(3, 4.5)}))
        assert mended.actions[0] == ("ride", "me", (3, 4.5))
    assert plan.to_json() == (tmp_path / "plan.json").read_text()
    assert "(= cash 10)" in htnggp.show(plan, board=0, domain=domain)
    assert "the_shop" in htnggp.show(plan, "html", domain=domain)


class Place:
    def __init__(self, name):
        self.name = name


def test_a_file_holds_only_the_names_of_objects_but_a_pickle_holds_them(tmp_path):
    domain, state = own_kind()
    plan = htn.plan(domain, state, tasks=[("travel", "me", Place("park"))])
    plan.save(tmp_path / "plan.json")
    reopened = htn.PythonPlan.open(tmp_path / "plan.json")
    assert (reopened.moves, reopened.actions) == (["(walk me park)"], [("walk", "me", "park")])
    with pytest.raises(htnggp.InputError, match="give that state"):
        htn.verify(domain, reopened)
    htn.verify(domain, reopened, state)
    with pytest.raises(htnggp.InputError, match="only the name of the object `park`"):
        htn.repair(domain, reopened, state=state)
    assert htn.repair(domain, pickle.loads(pickle.dumps(plan))).actions[0][2].name == "park"


def test_ipyhop_has_tagged_multigoals_and_costs():
    class MultiGoal(classic.State):
        pass

    planner, state = for_ipyhop()
    goal = MultiGoal("outing", goal_tag="all", loc={"me": "zoo"})
    assert htn.plan(planner, state, tasks=[goal, goal]).actions == [("walk", "me", "zoo")]
    planner.actions.action_cost["walk"] = 2.5
    best = htn.plan((planner.methods, planner.actions), state, tasks=TRIPS, optimal=True)
    assert (best.cost, best.optimal) == (4.5, True)


@pytest.mark.parametrize(
    "state, function", [({}, "`on_foot`"), ({"rain": False}, "the action (walk me park)")]
)
def test_an_error_keeps_its_type_and_traceback_and_says_where(state, function):
    with pytest.raises(AttributeError) as caught:
        htn.plan(own_kind()[0], SimpleNamespace(**state), tasks=TRIPS)
    assert caught.value.__notes__ == [
        f"htnggp called {function}.",
        "It was working on the method `on_foot` of the task (travel me park).",
    ]
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name in ("on_foot", "walk")


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda d, s: htn.plan(d, s), "give a list of tuples"),
        (lambda d, s: htn.plan(d, htn.Problem(), tasks=[]), "a state of your own"),
        (lambda d, s: htn.plan(d, s, tasks=[("travle", "me")]), "did you mean `travel`"),
        (lambda d, s: htn.plan("blocks", s, tasks=[]), "expected a Domain"),
        (lambda d, s: htn.PythonDomain.of(d, costs={"wlak": 1}), "did you mean `walk`"),
        (lambda d, s: htn.PythonDomain.of(d, costs={"walk": -1}), "0 or more"),
        (lambda d, s: d.method("walk"), "both an action and a task"),
        (lambda d, s: htn.Actor(d, s).step(s), "has no tasks"),
        (lambda d, s: htn.Actor(d, s, tasks=[]).step(added=["x"]), "give the whole state"),
    ],
)
def test_a_slip_is_named(call, message):
    with pytest.raises(htnggp.InputError, match=message):
        call(*own_kind())


ATOMS = st.sampled_from([0, 1, 1.0, True, None, "a", b"a", (1, "a"), frozenset([1])])
DATA = st.recursive(
    ATOMS | st.sets(ATOMS),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(ATOMS, inner),
    max_leaves=8,
)


@given(DATA, DATA)
def test_a_quick_copy_is_a_deep_one_and_keeps_what_is_shared(first, second):
    shared = [first]
    state = classic.State("s", one=shared, other=shared, rest=second)
    snapshot = StateSnapshot(state)
    twin = snapshot.copy()
    assert (vars(twin), twin.one is twin.other) == (vars(state), True)
    assert StateSnapshot(twin) == snapshot
    twin.other = copy.deepcopy(shared)
    assert StateSnapshot(twin) != snapshot
    twin.one.append(0)
    assert not snapshot.may_have_changed()
    shared.append(0)
    assert snapshot.may_have_changed()


def test_a_state_may_hold_cycles():
    graph = {name: {} for name in "abc"}
    for links in graph.values():
        links.update(graph)
    domain, state = own_kind()
    state.graph = graph
    end = htn.plan(domain, state, tasks=TRIPS).final_state
    assert end.graph["a"]["b"] is end.graph["b"] is not graph["b"]


def test_a_plan_keeps_its_first_state_as_it_was_given():
    domain = htn.PythonDomain()
    domain.method("check")(lambda state: (1, 2) in state["seen"] and [])
    htn.verify(domain, htn.plan(domain, {"seen": {tuple(numpy.array([1, 2]))}}, tasks=[("check",)]))
