"""Numbers and costs in domains: their meaning, their files, and the cheapest plan."""

import heapq
import json
import pickle
from fractions import Fraction

import pytest
from commands import htnggp as command
from hypothesis import given, settings
from hypothesis import strategies as st

import htnggp
from htnggp import htn
from htnggp.htn import After, Before, Between, Domain, Function, Method, Operator, Problem
from htnggp.logic.arithmetic import number_of, numeral


def solved(domain, problem, **options):
    plan = htnggp.plan(domain, problem, **options)
    assert plan.status == "solved", plan.reason
    htn.verify(domain, plan)
    return plan


def after(effect, state, precondition=None):
    domain = Domain(operators=[Operator(name="act", precondition=precondition, effect=effect)])
    problem = Problem(state=state, tasks="act")
    if htn.plan(domain, problem).status != "solved":
        with pytest.raises(htnggp.IllegalMoveError):
            htn.next_state(domain, problem, problem.state, "act")
        return None
    facts = htn.next_state(domain, problem, problem.state, "act")
    goal = [f"(= {fact[3:-1]})" for fact in facts if fact.startswith("(= ")]
    solved(domain, Problem(state=state, tasks="act", goal=goal))  # the search agrees
    return " ".join(sorted(facts))


@pytest.mark.parametrize(
    "effect, result",
    [
        ("(increase a 2)", "(= a 8) (= b 4)"),
        ("(decrease (a) (b))", "(= a 2) (= b 4)"),
        ("(assign a b) (assign b a)", "(= a 4) (= b 6)"),
        ("(increase a 1) (increase a 2)", "(= a 9) (= b 4)"),
        ("(scale-up a 0.25) (scale-down b 3)", "(= a 1.5) (= b 4/3)"),
        ("(assign a (- (* a b) (/ a b) 1))", "(= a 21.5) (= b 4)"),
        ("(assign a (min a (abs (- b)) 5))", "(= a 4) (= b 4)"),
        ("(when (> a b) (assign b 0)) (when (< a b) (assign a 0))", "(= a 6) (= b 0)"),
        ("(assign c 1)", "(= a 6) (= b 4) (= c 1)"),
        ("(assign a (/ a (- b 4)))", None),
        ("(increase a (size box))", None),
    ],
)
def test_an_update_reads_the_state_before_the_action(effect, result):
    assert after(effect, "(= a 6) (= (b) 4.0)") == result


def test_decimals_are_exact():
    domain = Domain(operators=[Operator(name="sip", effect="(decrease level 0.1)")])
    solved(domain, Problem(state="(= level 1)", tasks=["sip"] * 10, goal="(= level 0)"))


@given(st.fractions())
def test_a_numeral_reads_back_as_its_value(value):
    assert number_of(numeral(value)) == value


def test_a_comparison_with_no_value_is_false():
    assert after("done", "(= (size a) 1)", "(< (size b) 5)") is None
    assert after("done", "(= (size a) 1)", "(not (< (size b) 5))") == "(= (size a) 1) done"


def test_a_variable_can_hold_a_number_and_an_equation_can_bind_it():
    domain = Domain(
        types="tank",
        operators=[
            Operator(
                name="pour", parameters="?t - tank ?n - number", effect="(increase (in ?t) ?n)"
            )
        ],
        methods=[
            Method(
                name="top-up",
                task="(fill ?t ?level)",
                precondition="(= ?n (- ?level (in ?t))) (> ?n 0)",
                subtasks="(pour ?t ?n)",
            )
        ],
    )
    problem = Problem(objects="t - tank", state="(= (in t) 2.5)", tasks="(fill t 10) (fill t 11)")
    plan = solved(domain, problem)
    assert plan.moves == ["(pour t 7.5)", "(pour t 1)"]
    mended = htn.repair(domain, plan, state="(= (in t) 3)")
    assert mended.moves == ["(pour t 7)", "(pour t 1)"]
    htn.verify(domain, mended)


@pytest.mark.parametrize(
    "constraint, kind",
    [
        (Before(nodes=[2], literal="(> heat 1)"), "before"),
        (After(nodes=[0], literal="(< heat 4)"), "after"),
        (Between(start=[0], end=[2], literal="(>= heat 2)"), "between"),
    ],
)
def test_a_constraint_can_compare_numbers(constraint, kind):
    def planned(heat):
        domain = Domain(
            operators=[
                Operator(name="warm", effect=f"(increase heat {heat})"),
                Operator(name="cool", effect="(decrease heat 1)"),
            ],
            methods=[
                Method(name="m", task="t", subtasks="warm cool cool", constraints=[constraint])
            ],
        )
        return domain, htn.plan(domain, Problem(state="(= heat 0)", tasks="t"))

    domain, plan = planned(3)
    htn.verify(domain, plan)
    other, failed = planned(4 if kind == "after" else 2)
    assert (failed.status, failed.failure.kind) == ("unsolvable", kind)
    with pytest.raises(htnggp.InvalidPlanError, match=f"the {kind}-constraint"):
        htn.verify(other, plan)


ROADS = Domain(
    operators=[
        Operator(
            name="drive",
            parameters="?a ?b",
            precondition="(at ?a) (>= fuel (length ?a ?b))",
            effect="(not (at ?a)) (at ?b) (decrease fuel (length ?a ?b))",
            cost="(toll ?a ?b)",
        ),
        Operator(name="fill", parameters="?a", precondition="(at ?a) (pump ?a)",
                 effect="(assign fuel 5)", cost="(- 5 fuel)"),
    ],
    functions=[Function(name="fuel"), Function(name="length", parameters="?a ?b"),
               Function(name="toll", parameters="?a ?b")],
)  # fmt: skip
HERE = Method(name="here", task="(go ?to)", precondition="(at ?to)")
STEPS = {"drive": "(drive ?a ?b)", "fill": "(fill ?a)"}


def with_methods(form):
    def way(name):
        order = [STEPS[name], "(go ?to)"] if form == "right" else ["(go ?a)", STEPS[name]]
        last = {"drive": "?b", "fill": "?a"}[name] if form == "left" else "?to"
        names = "?a ?b" if name == "drive" else "?a"
        return Method(name=name, task=f"(go {last})", parameters=names, subtasks=order)

    return Domain(**{**dict(ROADS), "methods": [way("fill"), way("drive"), HERE]})


def dijkstra(roads, pumps, fuel):
    frontier, seen = [(0, 0, fuel)], set()
    while frontier:
        cost, place, fuel = heapq.heappop(frontier)
        if place == 3:
            return cost
        if (place, fuel) not in seen:
            seen.add((place, fuel))
            for (start, end), (length, toll) in roads.items():
                if start == place and length <= fuel:
                    heapq.heappush(frontier, (cost + toll, end, fuel - length))
            if place in pumps:
                heapq.heappush(frontier, (cost + 5 - fuel, place, 5))
    return None


PLACES = st.integers(0, 4)
TOLLS = st.sampled_from([0, 1, 2, 7, Fraction(1, 2), Fraction(3, 10)])


@pytest.mark.slow
@settings(max_examples=max(150, settings.default.max_examples))
@given(
    st.dictionaries(st.tuples(PLACES, PLACES), st.tuples(st.integers(0, 4), TOLLS), min_size=7),
    st.sets(PLACES),
    st.integers(0, 5),
    st.sampled_from(["right", "left", "goal", "python"]),
)
def test_the_optimal_plan_costs_what_dijkstra_finds(roads, pumps, fuel, form):
    facts = ["(at p0)", f"(= fuel {fuel})", *(f"(pump p{one})" for one in pumps)]
    for (start, end), values in roads.items():
        facts += [
            f"(= ({n} p{start} p{end}) {v})"
            for n, v in zip(("length", "toll"), values, strict=True)
        ]
    if form == "python":
        domain = in_python(roads, pumps)
        plan = htn.plan(domain, {"at": 0, "fuel": fuel}, tasks=[("go",)], optimal=True)
    else:
        domain = ROADS if form == "goal" else with_methods(form)
        wanted = {"goal": "(at p3)"} if form == "goal" else {"tasks": "(go p3)"}
        plan = htnggp.plan(domain, Problem(state=facts, **wanted), optimal=True)
    if (least := dijkstra(roads, pumps, fuel)) is None:
        assert plan.status == "unsolvable"
    else:
        assert (plan.cost, plan.optimal) == (float(least), True)
        htn.verify(domain, plan)


def in_python(roads, pumps):
    domain = htn.PythonDomain()

    @domain.action(cost=lambda state, end: roads[state["at"], end][1])
    def drive(state, end):
        length = roads[state["at"], end][0]
        return state["fuel"] >= length and {"at": end, "fuel": state["fuel"] - length}

    @domain.action(cost=lambda state: 5 - state["fuel"])
    def fill(state):
        return state["at"] in pumps and {**state, "fuel": 5}

    @domain.method("go")
    def onward(state):
        yield state["at"] == 3 and []
        yield [("fill",), ("go",)]
        yield from ([("drive", end), ("go",)] for start, end in roads if start == state["at"])

    return domain


def choices(**costs):
    return Domain(
        operators=[Operator(name=name, effect=effect) for name, effect in costs.items()],
        methods=[Method(name=f"by-{name}", task="job", subtasks=name) for name in costs],
    )


@pytest.mark.parametrize(
    "metric, move, cost",
    [
        ("fuel", "slow", 1),
        ("(+ fuel (* 2 hours))", "quick", 6),
        ("(+ (* 3 total-time) hours)", "quick", 4),
        ("(- profit)", "slow", -9),
        ("(* fuel hours)", "quick", 4),
    ],
)
def test_the_metric_says_what_is_cheapest(metric, move, cost):
    domain = choices(
        middling="(increase fuel 3) (increase hours 3) (increase profit 1)",
        quick="(increase fuel 4) (increase hours 1)",
        slow="(increase fuel 1) (increase hours 5) (increase profit 9)",
    )
    unmeasured = [name for name in ("fuel", "hours", "profit") if name not in metric]
    problem = Problem(state=[f"(= {name} 0)" for name in unmeasured], tasks="job", metric=metric)
    assert solved(domain, problem).moves == ["middling"]
    best = solved(domain, problem, optimal=True)
    assert (best.moves, best.cost, best.optimal) == ([move], cost, True)


def test_unordered_tasks_are_done_in_the_cheapest_order():
    domain = Domain(
        operators=[
            Operator(name="haul", cost="load"),
            Operator(name="unload", effect="(assign load 1)", cost=1),
        ]
    )
    problem = Problem(state="(= load 9)", tasks="haul unload", ordered=False)
    plan = solved(domain, problem, optimal=True)
    assert (plan.moves, plan.cost) == (["unload", "haul"], 2)


def test_a_condition_can_bound_the_total_cost():
    domain = choices(dear="(increase total-cost 5)", cheap="(increase total-cost 2)")
    plan = solved(domain, Problem(tasks="job job", goal="(<= total-cost 7)"))
    assert (plan.moves, plan.cost) == (["dear", "cheap"], 7)


def endless(effect):
    return Domain(
        operators=[Operator(name="grow", effect=effect)],
        methods=[Method(name="more", task="t", subtasks="grow t"), Method(name="stop", task="t")],
    )


def test_a_search_among_unbounded_numbers_says_unknown():
    problem = Problem(state="(= n 2)", tasks="t", goal="(= n 0)")
    plan = htn.plan(endless("(increase n 1)"), problem, states=2000)
    assert (plan.status, set(plan.first_moves)) == ("unknown", {"grow"})
    squared = htn.plan(endless("(scale-up n n)"), problem)
    assert (squared.status, "bits" in squared.reason) == ("unknown", True)
    alone = Problem(state="(= n 2)", goal="(= n 0)")
    assert htnggp.plan(endless("(increase n 1)"), alone, states=2000).status == "unknown"


def test_optimal_keeps_its_best_plan_when_no_proof_can_end():
    domain = Domain(
        operators=[
            Operator(name="idle", effect="(increase n 1)"),
            Operator(name="pay", cost="price"),
        ],
        methods=[
            Method(name="now", task="t", subtasks="pay"),
            Method(name="later", task="t", precondition="(>= n 0)", subtasks="idle t"),
        ],
    )
    plan = solved(
        domain, Problem(state="(= n 0) (= price 3)", tasks="t"), optimal=True, states=3000
    )
    assert (plan.cost, plan.optimal) == (3, False)


def test_a_false_cost_does_not_verify():
    domain = choices(a="(increase total-cost 2)")
    plan = solved(domain, Problem(tasks="job"))
    with pytest.raises(htnggp.InvalidPlanError, match="its cost is 1, but it is 2"):
        htn.verify(domain, plan.model_copy(update={"cost": 1}))


@pytest.mark.parametrize(
    "fields, state, message",
    [
        ({"precondition": "(> batery 1)"}, "(= battery 2)", "did you mean `battery`"),
        ({"effect": "(increase n 1)"}, "", r"add `\(= n 0\)` to the state"),
        ({"effect": "(increase n 1)"}, "(= n 1) (= n 2)", "two values, 1 and 2"),
        ({"effect": "(= n (+ n 1))"}, "(= n 1)", "set a number with `assign`"),
        ({"precondition": "(increase (n a) 1)"}, "", "cannot stand in a condition"),
        ({"precondition": "(> (n a) ?x)"}, "", r"unbound variable \?x"),
        ({"precondition": "(> (n a) n)"}, "", "wrong arity"),
        ({"precondition": "(> (1 + 2) 1)"}, "", r"as in `\(\+ 1 2\)`"),
        ({"cost": "(- n 5)"}, "(= n 1)", "a cost of -4"),
        ({"cost": -1}, "", "a cost of -1"),
    ],
)
def test_a_slip_with_numbers_is_named(fields, state, message):
    with pytest.raises(htnggp.InputError, match=message):
        htn.plan(Domain(operators=[Operator(name="a", **fields)]), Problem(state=state, tasks="a"))


HDDL = """(define (domain Post) (:requirements :hierarchy :typing :numeric-fluents)
  (:types town) (:predicates (at ?t - town))
  (:functions (Miles ?a ?b - town) (fuel) - number (total-cost))
  (:task go :parameters (?b - town))
  (:method direct :parameters (?a ?b - town) :task (go ?b) :ordered-subtasks (drive ?a ?b))
  (:method via :parameters (?a ?m ?b - town) :task (go ?b)
    :ordered-subtasks (and (drive ?a ?m) (drive ?m ?b)))
  (:action drive :parameters (?a ?b - town)
    :precondition (and (at ?a) (>= (FUEL) (/ (miles ?a ?b) 2)))
    :effect (and (not (at ?a)) (at ?b) (Decrease (fuel) (* 0.5 (miles ?a ?b)))
                 (increase (total-cost) (miles ?a ?b)))))"""
TRIP = """(define (problem trip) (:domain post) (:objects a b c - town)
  (:htn :ordered-subtasks (go c))
  (:init (at a) (= (fuel) 10) (= (Total-Cost) 0)
         (= (miles a c) 9) (= (miles a b) 2.5) (= (miles b c) 3))
  (:metric minimize (total-cost)))"""


def test_hddl_with_numbers_plans_and_converts_without_loss(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.hddl").write_text(HDDL)
    (tmp_path / "p.hddl").write_text(TRIP)
    command("convert", "d.hddl", "p.hddl", "--to", "json", "-o", "j.json")
    command("convert", "j.json", "j-problem.json", "--to", "hddl", "-o", "h.hddl")
    found = json.loads(command("plan", "h.hddl", "h-problem.hddl", "--optimal", "--json").stdout)
    assert (found["cost"], found["optimal"], found["version"]) == (5.5, True, 2)
    for name in ("j.json", "j-problem.json"):
        assert json.loads((tmp_path / name).read_text())["version"] == 2
    domain, problem = htnggp.load_hddl("d.hddl", "p.hddl")
    assert htn.plan(domain, problem).cost == 9
    assert pickle.loads(pickle.dumps(domain)) == domain == Domain.open("j.json")


@pytest.mark.parametrize("optimal", [False, True])
def test_classical_pddl_with_action_costs_is_planned(optimal):
    drive = Operator(
        name="drive",
        parameters="?a ?b",
        precondition="(at ?a) (road ?a ?b)",
        effect="(not (at ?a)) (at ?b) (increase total-cost (miles ?a ?b))",
    )
    miles = {"a c": 9, "a b": 2, "b c": 3}
    facts = [f"(road {k}) (= (miles {k}) {v})" for k, v in miles.items()]
    problem = Problem(state=" ".join(["(at a)", *facts]), goal="(at c)")
    plan = solved(Domain(operators=[drive]), problem, optimal=optimal)
    assert (plan.cost, plan.optimal) == ((5, True) if optimal else (9, None))


def test_a_problem_plans_alike_whatever_was_planned_before():
    """A domain keeps its compiled code, and a join's order rests on the problem's sizes."""

    def domain():
        pick = Operator(name="pick", parameters="?x ?y")
        both = Method(name="m", task="t", precondition="(p ?x) (q ?y)", subtasks="(pick ?x ?y)")
        return Domain(operators=[pick], methods=[both])

    sizes, used = [(1, 3), (3, 1), (2, 3), (3, 2)], domain()
    for many_p, many_q in sizes:
        facts = [*(f"(p a{n})" for n in range(many_p)), *(f"(q b{n})" for n in range(many_q))]
        problem = Problem(state=facts, tasks="t")
        orders = [[one.moves for one in htn.plans(own, problem)] for own in (used, domain())]
        assert orders[0] == orders[1]
        assert len(orders[0]) == many_p * many_q
