"""The engine for unified-planning, with that library's own validator as the judge."""

import subprocess
import sys
from fractions import Fraction
from itertools import product

import pytest
import unified_planning.shortcuts as up
from unified_planning.engines import SequentialPlanValidator
from unified_planning.exceptions import UPException
from unified_planning.model.htn import HierarchicalProblem, Method
from unified_planning.plans import ActionInstance, HierarchicalPlan, SequentialPlan
from unified_planning.plans.hierarchical_plan import Decomposition, MethodInstance

import htnggp
from htnggp.adapters.unified_planning import HtnggpEngine, register

ENGINE = HtnggpEngine(timeout=20)
THING = up.UserType("a thing")
A, B, C = (up.Object(name, THING) for name in ("and", "AND", "?x (y)"))


def problem_of(kind=up.Problem):
    problem = kind("any name")
    problem.add_objects([A, B, C])
    return problem


def action(problem, name, *needs, **parameters):
    made = up.InstantaneousAction(name, **parameters)
    for condition in needs:
        made.add_precondition(condition)
    problem.add_action(made)
    return made


def method(problem, name, task, **parameters):
    made = Method(name, **parameters)
    made.set_task(task)
    problem.add_method(made)
    return made


def moves(plan):
    return [str(one) for one in getattr(plan, "action_plan", plan).actions]


def log(result):
    return " ".join(one.message for one in result.log_messages)


def tanks():
    problem = problem_of()
    level = problem.add_fluent("total-cost", up.IntType(0, 3), t=THING, default_initial_value=2)
    pour = action(problem, "increase", a=THING, b=THING)
    pour.add_decrease_effect(level(pour.a), 1)
    pour.add_increase_effect(level(pour.b), 1)
    spill = action(problem, "spill", a=THING)
    spill.add_decrease_effect(level(spill.a), 2)
    problem.add_goal(up.LE(level(A), 1))
    return problem


def pointers():
    problem = problem_of()
    here = problem.add_fluent("here", THING, default_initial_value=A)
    link = problem.add_fluent("link", THING, t=THING, default_initial_value=B)
    action(problem, "follow", up.Not(up.Equals(link(here), here))).add_effect(here, link(here))
    tie = action(problem, "tie", a=THING, b=THING)
    tie.add_effect(link(tie.a), C)
    tie.add_effect(link(tie.b), here)
    problem.add_goal(up.Not(up.Equals(here, A)))
    return problem


def switches():
    problem, each = problem_of(), up.Variable("each", THING)
    on = problem.add_fluent("not", t=THING, default_initial_value=False)
    count = problem.add_fluent("count", up.RealType(0, 1), default_initial_value=0)
    flip = action(problem, "flip", a=THING, b=THING)
    flip.add_effect(on(flip.a), up.Not(on(flip.b)))
    flip.add_effect(on(flip.b), False, condition=up.Iff(on(A), on(B)))
    action(problem, "sum").add_increase_effect(count, Fraction(2, 3), on(each), forall=[each])
    problem.add_goal(up.Implies(up.Exists(on(each), each), up.GT(count, 0)))
    problem.add_goal(up.Not(up.Forall(up.Not(on(each)), each)))
    problem.add_state_invariant(up.Not(up.And(on(A), on(C))))
    return problem


def dials():
    problem = problem_of()
    marked = problem.add_fluent("marked", n=up.IntType(0, 3), default_initial_value=False)
    total = problem.add_fluent("total", up.IntType(), default_initial_value=0)
    turn = action(problem, "turn", n=up.IntType(1, 2), adds=up.BoolType())
    turn.add_precondition(up.Not(marked(turn.n)))
    turn.add_effect(marked(turn.n + 1), True)
    turn.add_increase_effect(total, turn.n, condition=turn.adds)
    problem.add_goal(up.And(marked(3), up.Not(up.Equals(total, 0))))
    return problem


def unknowns():
    problem = problem_of()
    size = problem.add_fluent("size", up.IntType(), t=THING)
    done = problem.add_fluent("done", default_initial_value=False)
    problem.set_initial_value(size(A), 7)
    measure, test, look = (action(problem, name, t=THING) for name in ("measure", "test", "look"))
    measure.add_effect(size(measure.t), 1)
    test.add_precondition(up.Not(up.LT(size(test.t), 5)))
    test.add_effect(done, True)
    look.add_effect(done, False, condition=up.LT(size(look.t), 5))
    problem.add_goal(done)
    return problem


def ground_actions(problem):
    def values(kind):
        if kind.is_user_type():
            return problem.objects(kind)
        return (
            [True, False] if kind.is_bool_type() else range(kind.lower_bound, kind.upper_bound + 1)
        )

    return [
        one(*given)
        for one in problem.actions
        for given in product(*(values(parameter.type) for parameter in one.parameters))
    ]


def judged(problem, plan):
    validator = SequentialPlanValidator()
    validator.skip_checks = True  # it does not claim undefined values
    try:
        return bool(validator.validate(problem, plan))
    except UPException:  # it reads an undefined value
        return False


@pytest.mark.parametrize("make", [tanks, pointers, switches, dials, unknowns])
def test_plans_and_verdicts_agree_with_the_librarys_validator(make):
    problem = make()
    found = ENGINE.solve(problem).plan
    assert judged(problem, found)
    verdicts = set()
    for extra in ground_actions(problem):
        for actions in ([extra, *found.actions], [*found.actions, extra, extra], [extra]):
            plan = SequentialPlan(actions)
            verdicts.add(expected := judged(problem, plan))
            status = ENGINE.validate(problem, plan).status.name
            assert status == ("VALID" if expected else "INVALID"), plan
    assert verdicts == {True, False}


def shop(metric):
    problem = problem_of()
    paid, has = (problem.add_fluent(name, default_initial_value=False) for name in ("paid", "has"))
    cash = problem.add_fluent("cash", up.RealType(), default_initial_value=10)
    buy, save, redeem = action(problem, "buy"), action(problem, "save"), action(problem, "redeem")
    for one in (buy, save, redeem):
        one.add_precondition(up.Not(paid) if one is save else up.Not(has))
        one.add_effect(paid if one is save else has, True)
        one.add_increase_effect(cash, -5 if one is buy else Fraction(-1, 2))
    redeem.add_precondition(paid)
    problem.add_goal(has)
    problem.add_quality_metric(metric(buy, cash))
    return problem


@pytest.mark.parametrize(
    "metric, best, value",
    [
        (lambda buy, _: up.MinimizeActionCosts({buy: 5}, default=2), ["save", "redeem"], 4),
        (lambda buy, _: up.MinimizeActionCosts({buy: 3}, default=2), ["buy"], 3),
        (lambda *_: up.MinimizeSequentialPlanLength(), ["buy"], 1),
        (lambda _, cash: up.MaximizeExpressionOnFinalState(cash), ["save", "redeem"], 9),
        (lambda _, cash: up.MinimizeExpressionOnFinalState(cash), ["buy", "save"], 4.5),
    ],
)
def test_the_optimal_plan_is_best_by_the_metric(metric, best, value):
    problem = shop(metric)
    register()
    with up.OneshotPlanner(name="htnggp", params={"optimal": True}) as planner:
        result = planner.solve(problem)
    assert (result.status.name, sorted(moves(result.plan))) == ("SOLVED_OPTIMALLY", sorted(best))
    assert ENGINE.validate(problem, result.plan).metric_evaluations == {
        problem.quality_metrics[0]: value
    }
    assert ENGINE.solve(problem).status.name == "SOLVED_SATISFICING"


def test_a_result_with_no_plan_says_why():
    problem = problem_of()
    count = problem.add_fluent("count", up.IntType(), default_initial_value=2)
    problem.add_goal(up.Equals(count, 0))
    assert ENGINE.solve(problem).status.name == "UNSOLVABLE_PROVEN"
    action(problem, "square").add_effect(count, count * count)
    assert ENGINE.solve(problem).status.name == "UNSOLVABLE_INCOMPLETELY"
    action(problem, "grow").add_increase_effect(count, 1)
    result = ENGINE.solve(problem, timeout=0.2)
    assert (result.status.name, result.plan) == ("TIMEOUT", None)
    assert "0.2 s" in log(result)
    problem.add_action(up.DurativeAction("wait"))
    register()
    with pytest.warns(UserWarning), up.OneshotPlanner(name="htnggp") as planner:
        result = planner.solve(problem)
    assert (result.status.name, "CONTINUOUS_TIME" in log(result)) == ("UNSUPPORTED_PROBLEM", True)


def chores(*things):
    """Each thing is cleaned with any tool that is ready, or else by hand."""
    problem = problem_of(HierarchicalProblem)
    ready = problem.add_fluent("is ready", t=THING, default_initial_value=True)
    soak, wipe, scrub = (action(problem, name, t=THING) for name in ("soak", "wipe", "scrub"))
    clean = problem.add_task("clean", t=THING)
    by_tool = method(problem, "by tool", clean, t=THING, tool=THING)
    by_tool.add_precondition(ready(by_tool.tool))
    by_tool.add_constraint(up.Not(up.Equals(by_tool.t, by_tool.tool)))
    last = by_tool.add_subtask(wipe, by_tool.t, ident="last")
    by_tool.set_ordered(by_tool.add_subtask(soak, by_tool.t, ident="first"), last)
    by_hand = method(problem, "by hand", clean, t=THING)
    by_hand.add_subtask(scrub, by_hand.t, ident="only")
    problem.task_network.set_ordered(*(problem.task_network.add_subtask(clean, t) for t in things))
    return problem


def by_tool(problem, thing, tool):
    soak, wipe = (problem.action(name)(thing) for name in ("soak", "wipe"))
    parameters = up.ObjectExp(thing), up.ObjectExp(tool)
    steps = Decomposition({"first": soak, "last": wipe})
    return [soak, wipe], MethodInstance(problem.method("by tool"), parameters, steps)


def hierarchical(problem, actions, *instances):
    keys = (one.identifier for one in problem.task_network.subtasks)
    return HierarchicalPlan(
        SequentialPlan(actions), Decomposition(dict(zip(keys, instances, strict=False)))
    )


@pytest.mark.parametrize(
    "thing, tool, edit, fault",
    [
        (A, B, list, ""),
        (A, B, lambda actions: actions[::-1], "comes before"),
        (A, B, lambda actions: actions[:1], "which the plan lacks"),
        (A, B, lambda actions: actions * 2, "belongs to no task"),
        (A, A, list, "the precondition of `by tool`"),
        (A, C, list, "the precondition of `by tool`"),
        (B, A, list, "needs (clean and), and not (clean AND)"),
    ],
)
def test_a_hierarchical_plan_is_checked_with_its_own_parameters(thing, tool, edit, fault):
    problem = chores(A)
    problem.set_initial_value(problem.fluent("is ready")(C), False)
    actions, instance = by_tool(problem, thing, tool)
    result = ENGINE.validate(problem, hierarchical(problem, edit(actions), instance))
    assert (result.status.name, fault in log(result)) == ("INVALID" if fault else "VALID", True)


def test_bare_actions_are_valid_if_some_decomposition_gives_them():
    problem = chores(A)
    actions, _ = by_tool(problem, A, B)
    assert ENGINE.validate(problem, SequentialPlan(actions))
    assert "no decomposition" in log(ENGINE.validate(problem, SequentialPlan(actions[::-1])))


def test_another_task_may_act_after_a_methods_precondition():
    problem = problem_of(HierarchicalProblem)
    shut = problem.add_fluent("shut", default_initial_value=False)
    close, lock = action(problem, "close"), action(problem, "lock", shut)
    close.add_effect(shut, True)
    secure = method(problem, "secure", problem.add_task("leave"))
    secure.add_precondition(up.Not(shut))
    secure.add_subtask(lock)
    for task in (problem.get_task("leave"), close):
        problem.task_network.add_subtask(task)
    plan = ENGINE.solve(problem).plan
    assert moves(plan) == ["close", "lock"]
    assert ENGINE.validate(problem, plan)


def test_the_networks_variables_meet_its_constraints():
    problem = chores()
    network = problem.task_network
    thing = network.add_variable("thing", THING)
    network.add_subtask(problem.get_task("clean"), thing)
    network.add_constraint(up.Not(up.Or(up.Equals(thing, A), up.Equals(thing, B))))
    plan = ENGINE.solve(problem).plan
    assert moves(plan) == ["soak(?x (y))", "wipe(?x (y))"]
    assert ENGINE.validate(problem, plan)
    assert not ENGINE.validate(problem, hierarchical(problem, *by_tool(problem, A, B)))


def test_an_empty_network_allows_no_action():
    problem = chores()
    assert moves(ENGINE.solve(problem).plan) == []
    ready = problem.fluent("is ready")
    problem.action("scrub").add_effect(ready(A), False)
    problem.add_goal(up.Not(ready(A)))
    assert ENGINE.solve(problem).status.name == "UNSOLVABLE_PROVEN"


@pytest.mark.parametrize("is_bare", [False, True])
def test_a_repair_keeps_the_methods_that_still_hold(is_bare):
    old = chores(A, B)
    (early, first), (late, second) = by_tool(old, A, B), by_tool(old, B, C)
    plan = hierarchical(old, early + late, first, second)
    assert ENGINE.repair(old, plan).plan is plan
    new = chores(A, B)
    for tool in (A, C):
        new.set_initial_value(new.fluent("is ready")(tool), False)
    assert moves(ENGINE.solve(new).plan) == ["scrub(and)", "scrub(AND)"]
    result = ENGINE.repair(new, plan.action_plan if is_bare else plan)
    assert (moves(result.plan), log(result)) == (["soak(and)", "wipe(and)", "scrub(AND)"], "")
    assert ENGINE.validate(new, result.plan)


def test_a_repair_plans_new_tasks_and_drops_those_that_are_gone():
    old = chores(A, B)
    for thing in (A, B, C):
        old.set_initial_value(old.fluent("is ready")(thing), False)
    plan, new = ENGINE.solve(old).plan, chores(C, B)
    result = ENGINE.repair(new, plan)
    assert moves(result.plan) == ["soak(?x (y))", "wipe(?x (y))", "scrub(AND)"]
    assert ENGINE.validate(new, result.plan)
    assert "planned afresh" in log(ENGINE.repair(new, plan.action_plan))


def test_a_classical_repair_plans_the_gap_before_an_action_with_numbers():
    problem = shop(lambda buy, _: up.MinimizeActionCosts({buy: 5}, default=2))
    problem.add_goal(problem.fluent("paid"))
    broken = SequentialPlan([ActionInstance(problem.action("redeem"))])
    verdict = ENGINE.validate(problem, broken)
    assert verdict.inapplicable_action is broken.actions[0]
    assert "redeem needs paid" in log(verdict)
    assert moves(ENGINE.repair(problem, broken).plan) == ["save", "redeem"]


@pytest.mark.parametrize("options", [{"optimal": "yes"}, {"timeout": -1}, {"memory": "much"}])
def test_a_bad_parameter_is_named(options):
    with pytest.raises(htnggp.InputError, match=next(iter(options))[:4]):
        HtnggpEngine(**options)


def test_a_missing_library_names_the_extra():
    code = "import sys; sys.modules['unified_planning'] = None\n"
    code += "import htnggp.adapters.unified_planning"
    failed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "MissingExtraError" in failed.stderr and ".[up]" in failed.stderr
