"""The acting loop under its caller's control, and planning in slices."""

import copy
import gc
import pickle

import pytest

import htnggp
from domains import random_blocks
from htnggp import htn
from htnggp.htn import Domain, Method, Operator, Problem

HOUSE = Domain(
    operators=[Operator(name=name, effect="inside") for name in ("door", "window")],
    methods=[Method(name=f"by-{name}", task="enter", subtasks=name) for name in ("door", "window")],
)
ENTER = Problem(tasks="enter", goal="inside")
WALK = Operator(
    name="walk",
    parameters="?a ?b",
    precondition="(at ?a) (road ?a ?b) (> battery 0)",
    effect="(not (at ?a)) (at ?b) (decrease battery 1)",
)
TOWN = Domain(
    operators=[WALK],
    methods=[
        Method(name="here", task="(go ?b)", precondition="(at ?b)"),
        Method(name="on", task="(go ?c)", parameters="?a ?b", subtasks="(walk ?a ?b) (go ?c)"),
    ],
)
ROADS = "(at a) (= battery 9) (road a b) (road b d) (road a c) (road c d)"
TRIP = Problem(state=ROADS, tasks="(go d)")


@pytest.mark.parametrize("tasks", ["grab", "grab stow"])
@pytest.mark.parametrize("news", ["(clock 1)", "stowed"])
def test_an_action_that_did_nothing_is_repeated_whatever_else_changed(tasks, news):
    domain = Domain(
        operators=[
            Operator(name="grab", precondition="(not held)", effect="held"),
            Operator(name="stow", precondition="held", effect="stowed"),
        ]
    )
    actor = htn.Actor(domain, Problem(state="(clock 0)", tasks=tasks))
    assert [actor.act(["(clock 0)"]), actor.act([news])] == ["grab", "grab"]


def test_a_move_that_only_drained_the_battery_did_nothing():
    actor = htn.Actor(TOWN, Problem(state=ROADS, tasks="(walk a b)"))
    assert [actor.step(), actor.step(added="(= battery 8)")] == ["(walk a b)"] * 2


@pytest.mark.parametrize("retries, doors", [(None, 1), (0, 1), (2, 3)])
def test_an_action_that_is_reported_to_fail_is_retried_and_then_banned(retries, doors):
    actor, done = htn.Actor(HOUSE, ENTER, retries=retries), []
    while action := actor.step():
        done.append(action)
        if action == "door":
            actor.failed()
    assert (done, actor.banned, actor.finished) == (["door"] * doors + ["window"], ["door"], True)


def test_retries_also_cap_an_action_that_shows_no_effect():
    patient, hasty = htn.Actor(HOUSE, ENTER), htn.Actor(HOUSE, ENTER, retries=1)
    assert {patient.act([]) for _ in range(50)} == {"door"}
    assert [hasty.act([]) for _ in range(4)] == ["door", "door", "window", "window"]
    with pytest.raises(htnggp.NoPlanError, match="banned: door window"):
        hasty.act([])
    hasty.unban("door")
    assert hasty.act([]) == "door"


@pytest.mark.parametrize("problem", [TRIP, Problem(state=ROADS, goal="(at d)")])
@pytest.mark.parametrize("ban", ["(walk b d)", ("walk", "?any", "b")])
def test_a_ban_is_planned_around(problem, ban):
    actor = htn.Actor(TOWN, problem)
    assert actor.step() == "(walk a b)"
    actor.ban(ban)
    assert [actor.step(problem.state), actor.step(), actor.step()] == [
        *("(walk a c)", "(walk c d)", None)
    ]


GUARD = Domain(
    operators=[
        Operator(name="step", parameters="?p", effect="(seen ?p)"),
        Operator(name="attack", precondition="armed", effect="(not enemy)"),
    ],
    methods=[
        Method(name="fight", task="live", precondition="enemy", subtasks="attack"),
        Method(name="patrol", task="live", subtasks="(step a) (step b) (step c)"),
    ],
)


@pytest.mark.parametrize(
    "interrupt, news, action",
    [
        (True, "enemy armed", "attack"),
        (True, "enemy", "(step b)"),
        (False, "enemy armed", "(step b)"),
    ],
)
def test_a_more_urgent_method_interrupts_if_it_is_let_and_can_succeed(interrupt, news, action):
    actor = htn.Actor(GUARD, Problem(tasks="live"), interrupt=interrupt)
    actor.act([])
    assert actor.act(f"(seen a) {news}") == action


def test_changes_give_the_same_actions_as_whole_states():
    domain, (problem, _, _) = htnggp.load_domain("blocks"), random_blocks(10, seed=3)
    whole, partly = htn.Actor(domain, problem), htn.Actor(domain, problem)
    before = state = frozenset(problem.state)
    for steps in range(200):
        action = whole.step([tuple(fact.strip("()").split()) for fact in state])
        assert partly.step(added=state - before, removed=before - state) == action
        if action is None:
            break
        if action.startswith("(stack") and steps % 3 == 0:
            action = f"(put-down {action.split()[1]})"
        before, state = state, htn.next_state(domain, problem, state, action)
    assert (whole.finished, partly.finished, whole.repairs > 0) == (True, True, True)
    htn.verify(domain, partly.plan)


def test_a_new_value_replaces_the_old_and_a_new_object_can_be_used():
    actor = htn.Actor(TOWN, TRIP)
    actor.step()
    actor.succeeded()
    with pytest.raises(htnggp.NoPlanError, match=r"\(> battery 0\)"):
        actor.step(added=[("=", "battery", 0.0)])
    news = "(= battery 2) (road b e) (road e d)"
    assert actor.step(added=news, removed="(road b d)") == "(walk b e)"
    htn.verify(TOWN, actor.plan)


def test_a_fact_that_no_formula_names_causes_no_repair():
    actor = htn.Actor(TOWN, TRIP)
    actor.step()
    actor.succeeded()
    assert (actor.step(added="(clock 1) (= speed 3)"), actor.repairs) == ("(walk b d)", 0)


def test_a_bad_fact_is_refused_and_changes_nothing():
    actor = htn.Actor(TOWN, TRIP)
    actor.step()
    actor.succeeded()
    with pytest.raises(htnggp.InputError, match="wrong arity"):
        actor.step(added="(road a)", removed="(road b d)")
    with pytest.raises(htnggp.InputError, match="two values"):
        actor.step(["(= battery 8)", "(= battery 7)"])
    assert actor.step() == "(walk b d)"


def test_an_actor_takes_new_tasks_or_a_plan():
    actor = htn.Actor(TOWN, htn.plan(TOWN, Problem(state=ROADS, tasks="(go c)")))
    assert [actor.step(), actor.step(), actor.finished] == ["(walk a c)", None, True]
    actor.assign("(go d)")
    assert [actor.finished, actor.step(), actor.step()] == [False, "(walk c d)", None]


def test_a_change_that_only_a_callback_sees_is_noticed_on_request():
    shut = set()
    walk = WALK.model_copy(update={"precondition": "(and (at ?a) (road ?a ?b) (is-open ?b))"})
    callbacks = {"is-open": lambda place: place not in shut}
    actor = htn.Actor(Domain(operators=[walk], methods=TOWN.methods, callbacks=callbacks), TRIP)
    assert actor.step() == "(walk a b)"
    shut.add("b")
    assert actor.step(TRIP.state) == "(walk a c)"
    shut.add("d")
    actor.replan()
    with pytest.raises(htnggp.NoPlanError):
        actor.step(TRIP.state)


BOXES = Domain(
    operators=[
        Operator(name="look", parameters="?b", effect="(seen ?b)", senses=True),
        Operator(name="take", parameters="?b", precondition="(key ?b)", effect="has-key"),
        Operator(name="unlock", precondition="has-key"),
    ],
    methods=[
        Method(name="found", task="fetch", precondition="(key ?b)", subtasks="(take ?b)"),
        Method(name="search", task="fetch", precondition="(box ?b) (not (seen ?b))",
               subtasks="(look ?b) fetch"),
    ],
)  # fmt: skip


def test_an_actor_plans_up_to_an_action_that_senses():
    problem = Problem(state="(box a) (box b) (box c)", tasks="fetch unlock")
    assert htn.plan(BOXES, problem).status == "unsolvable"
    actor, done, news = htn.Actor(BOXES, problem), [], []
    while action := actor.step(added=news):
        done.append((action, actor.plan.status))
        actor.succeeded()
        news = ["(key b)"] * (action == "(look b)")
    assert done == [
        *(("(look a)", "partial"), ("(look b)", "partial")),
        *(("(take b)", "solved"), ("unlock", "solved")),
    ]
    assert actor.repairs == 0


def test_a_python_action_can_sense():
    domain = htn.PythonDomain()

    @domain.action(senses=True)
    def weigh(state):
        return state

    @domain.action
    def stamp(state, pence):
        return state

    domain.method("post")(lambda state: [("stamp", 10 * state["weight"])])
    actor = htn.Actor(domain, {}, tasks=[("weigh",), ("post",)])
    assert [actor.step(), actor.step({"weight": 3})] == [("weigh",), ("stamp", 30)]


def test_an_actor_with_short_frames_acts_though_the_world_never_rests():
    actor, done = htn.Actor(TOWN, TRIP, frame=1e-6), []
    for frame in range(2000):
        if action := actor.step(added=f"(= battery {100 + frame})" if len(done) < 2 else ()):
            done.append(action)
            actor.succeeded()
    assert (done, actor.finished) == (["(walk a b)", "(walk b d)"], True)


def test_the_hosts_collector_is_left_alone():
    seen = []
    htn.plan(HOUSE, ENTER, on_progress=lambda progress: seen.append(gc.isenabled()))
    assert set(seen) == {True}


def test_an_actor_with_short_frames_finishes_though_a_number_is_noisy():
    actor = htn.Actor(TOWN, TRIP, frame=1e-6)
    for frame in range(2000):
        if actor.step(added=[("=", "battery", 5 + frame / 1000)]):
            actor.succeeded()
        if actor.finished:
            break
    assert actor.finished


@pytest.mark.parametrize("reading, action", [(20.01, "heat"), (29.9, None)])
def test_a_number_has_changed_once_it_is_nearer_to_its_new_value(reading, action):
    domain = Domain(operators=[Operator(name="heat", effect="(increase degrees 10)")])
    actor = htn.Actor(domain, Problem(state="(= degrees 20)", tasks="heat"))
    assert [actor.step(), actor.step(added=("=", "degrees", reading))] == ["heat", action]


def test_urgency_comes_before_cost():
    domain = Domain(
        operators=[*GUARD.operators],
        methods=[
            GUARD.methods[0].model_copy(update={"subtasks": ("attack", "live")}),
            GUARD.methods[1],
        ],
    )
    actor = htn.Actor(domain, Problem(tasks="live"), interrupt=True, optimal=True)
    actor.step()
    assert (actor.step("(seen a) enemy armed"), actor.plan.optimal) == ("attack", False)


class Door:
    def __init__(self, side):
        self.side = side


def doors():
    domain = htn.PythonDomain()
    domain.action(enter)
    domain.method("get-in")(any_door)
    return domain


def enter(state, door):
    return {"by": door.side}


def any_door(state):
    yield from ([("enter", Door(side))] for side in ("front", "back"))


def test_a_ban_tells_apart_objects_that_print_alike():
    actor = htn.Actor(doors(), {}, tasks=[("get-in",)])
    assert actor.step()[1].side == "front"
    actor.failed()
    assert (actor.banned, actor.step()[1].side) == (["(enter Door)"], "back")


def test_an_actor_senses_again_while_there_is_no_other_way():
    domain = Domain(
        operators=[Operator(name="look", senses=True), Operator(name="cross")],
        methods=[
            Method(name="go", task="job", precondition="green", subtasks="cross"),
            Method(name="wait", task="job", subtasks="look job"),
        ],
    )
    actor = htn.Actor(domain, Problem(tasks="job"))
    assert [actor.step(seen) for seen in ([], [], [], ["green"])] == ["look"] * 3 + ["cross"]


def test_a_task_that_has_just_ended_is_held_to_its_after_constraint():
    arrives = [htn.After(literal="(at ?b)")]
    go = Method(
        name="go", task="(go ?b)", parameters="?a", subtasks="(walk ?a ?b)", constraints=arrives
    )
    actor = htn.Actor(
        Domain(operators=[WALK], methods=[go]), Problem(state=f"{ROADS} (road c b)", tasks="(go b)")
    )
    assert [actor.step(), actor.step(added="(at c)", removed="(at a)")] == [
        "(walk a b)",
        "(walk c b)",
    ]


@pytest.mark.parametrize(
    "news, message",
    [
        ({"added": ["(= batt 0)"]}, "did you mean `battery`"),
        ({"removed": ["(raod b d)"]}, "did you mean `road`"),
        ({"state": {"(at a)": True, "(at d)": False}}, "not a dict"),
    ],
)
def test_a_slip_in_what_an_actor_is_told_is_named(news, message):
    with pytest.raises(htnggp.InputError, match=message):
        htn.Actor(TOWN, TRIP).step(**news)


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
@pytest.mark.parametrize(
    "make",
    [
        lambda: htn.Actor(TOWN, TRIP),
        lambda: htn.Actor(doors(), {}, tasks=[("get-in",), ("get-in",)]),
        lambda: htnggp.Agent(htnggp.load("3-puzzle")),
    ],
)
def test_a_copy_of_an_actor_goes_on_as_the_actor_does(make, twin_of):
    (actor := make()).step()
    twin = twin_of(actor)
    for one in (twin, actor):
        one.failed()
        while one.step():
            pass
    assert (twin.plan.moves, twin.banned, twin.finished) == (actor.plan.moves, actor.banned, True)


def test_the_mended_plan_for_a_goal_has_its_cost():
    domain = Domain(operators=[WALK.model_copy(update={"cost": "2"})])
    actor = htn.Actor(domain, Problem(state=ROADS, goal="(at d)"))
    actor.step()
    actor.failed()
    assert (actor.step(), actor.plan.cost, actor.repairs) == ("(walk a c)", 4, 1)
