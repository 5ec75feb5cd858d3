"""Verdicts on hand-written domains, and the HDDL that people really write."""

import random
from itertools import product

import pytest
from hddl_texts import (
    GAP,
    GAP_PROBLEM,
    GARDEN,
    MORNING,
    garden,
    random_hddl_cases,
    read,
)

import htnggp
from htnggp import htn
from htnggp.formats.ipc import ipc_text
from htnggp.htn import Domain, Method, Operator, Predicate, Problem
from htnggp.logic.formulas import instantiate
from htnggp.logic.terms import parse_term
from htnggp.model.situation import Situation


def test_another_task_may_act_after_the_precondition_of_an_hddl_method(tmp_path):
    domain, problem = read(GAP, GAP_PROBLEM)
    domain.save(tmp_path / "domain.json")
    domain = Domain.open(tmp_path / "domain.json")
    plan = htn.plan(domain, problem)
    assert (domain.version, plan.moves) == (2, ["b", "a"])
    assert ":precondition" not in ipc_text(plan)
    htn.verify(domain, plan)
    for executed in (0, 1):
        repaired = htn.repair(domain, plan, executed=executed)
        assert repaired.moves == ["b", "a"][executed:]
        htn.verify(domain, repaired)
    assert htn.repair(domain, plan, state=[]).status == "unsolvable"


def test_with_gaps_the_engine_finds_exactly_the_plans_that_brute_force_does():
    for domain, problem, solutions in random_hddl_cases(120):
        assert htn.plan(domain, problem).status == ("solved" if solutions else "unsolvable")
        found = list(htn.plans(domain, problem))
        assert {tuple(plan.moves) for plan in found} == solutions
        for plan in found[:3]:
            htn.verify(domain, plan)


def test_repair_may_redo_a_sound_subtask_of_a_task_that_cannot_begin_again():
    domain = Domain(
        operators=[
            Operator(name="leave", precondition="home", effect="(not home)"),
            Operator(name="walk"),
            Operator(name="buy-ticket", effect="ticket"),
            Operator(name="enter", precondition="(or free ticket)"),
        ],
        methods=[
            Method(name="outing", task="visit", subtasks="leave approach enter"),
            Method(name="straight", task="approach", subtasks="walk"),
            Method(name="by-the-booth", task="approach", subtasks="buy-ticket walk"),
        ],
    )
    plan = htn.plan(domain, Problem(state="home free", tasks="visit"))
    repaired = htn.repair(domain, plan, state=[], executed=1)
    assert repaired.moves == ["buy-ticket", "walk", "enter"]
    htn.verify(domain, repaired)


def test_a_constant_that_the_problem_declares_again_keeps_its_type():
    domain = GARDEN.replace("(:predicates", "(:constants tin - bot) (:predicates")
    assert htn.plan(*read(domain, MORNING.replace("tin - bot", "tin - gnome"))).moves


@pytest.mark.parametrize(
    "old, new",
    [
        ("- b", "-b"),
        ("(?b - bed))", "(?b - bed) :precondition () :effect (and))"),
        ("(wet ?b - bed)", "(by ?g - gnome ?b - bed) (wet ?b - bed)"),
        ("(:predicates", "(:predicates (by ?g - gnome ?b - bed)"),
        ("(:init", "(:init (not (wet roses))"),
        ("(:method", "(:task rest) (:method soak :task (rest)) (:method"),
        ("water", "assign"),
        ("wet", "increase"),
        ("(by", "(<"),
    ],
)
def test_what_other_planners_read_is_read(old, new):
    domain, problem = garden(old, new)
    plan = htn.plan(domain, problem)
    assert plan.moves == ["(water tin roses)".replace(old, new)]
    htn.verify(domain, plan)


@pytest.mark.parametrize(
    "old, new, start",
    [
        ("(by tin roses)", "(by roses tin)", "problem.hddl:4:10: .*`roses` .* is `bed`, not `bot`"),
        ("(tend roses)", "(tend tin)", "problem.hddl:3:27: .*wrong type"),
        ("(:init", "(:goal (wet tin)) (:init", "problem.hddl:4:10: .*wrong type"),
        ("(water ?r ?b)", "(water ?b ?r)", "domain.hddl:5:23: .*wrong type"),
        ("(wet ?b)", "(wet ?r)", "domain.hddl:7:38: .*wrong type"),
        ("(:init", "(:init (not (by tin roses))", "problem.hddl:4:10: .*both true and false"),
        ("(?b - bed))", "(?b - bed) :effect (wet ?b))", "domain.hddl:3:3: .*compound task"),
        ("(wet ?b)", "(decrease ?b 3)", "domain.hddl:7:38: .*numeric"),
        ("(define (domain garden)", "(defdomain garden", "domain.hddl:1:1: .*SHOP"),
    ],
)
def test_a_slip_is_reported_at_its_place(old, new, start):
    with pytest.raises(htnggp.InputError, match=f"^{start}"):
        garden(old, new)


def test_the_reason_names_the_fact_that_the_nearest_binding_lacks():
    cross = Operator(name="cross", parameters="?a ?b", precondition="(moored ?a) (lane ?a ?b)")
    direct = Method(name="direct", task="(reach ?b)", parameters="?a", subtasks="(cross ?a ?b)")
    for lane in ("(lane west east)", "(lane east north)"):
        problem = Problem(
            objects="east north west", state=["(moored west)", lane], tasks="(reach north)"
        )
        plan = htn.plan(Domain(operators=[cross], methods=[direct]), problem)
        assert plan.failure.condition == "(lane west north)"


def test_the_reason_names_a_type_with_no_objects():
    problem = MORNING.replace("tin - bot", "").replace("(by tin roses)", "")
    assert "needs an object of type `bot`, and there is none" in (
        htn.plan(*read(GARDEN, problem)).reason
    )


def test_a_goal_with_no_tasks_is_refused_unless_it_holds():
    domain = Domain(operators=[Operator(name="light", effect="lit")])
    with pytest.raises(htnggp.InputError, match="the problem has no tasks"):
        htn.plan(domain, Problem(goal="lit"))
    assert htn.plan(domain, Problem(state="lit", goal="lit")).status == "solved"


def fly(state="(battery 10)", predicates=(), **fields):
    operator = Operator(name="fly", parameters="?b", **fields)
    domain = Domain(operators=[operator], predicates=predicates)
    return htn.plan(domain, Problem(state=state, tasks="(fly 10)"))


@pytest.mark.parametrize(
    "fields",
    [
        {"precondition": "(= battery 10)"},
        {"effect": "(decrease battery 3)"},
        {"effect": "(assign battery ?b)"},
    ],
)
def test_a_fact_is_not_mistaken_for_a_number(fields):
    with pytest.raises(htnggp.InputError, match=r"give a number its value as `\(= battery 10\)`"):
        fly(**fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"precondition": "(< ?b 30)", "state": "(< 10 30)"},
        {"precondition": "(= ?b 10)", "effect": "(assign ?b 3)"},
        {"precondition": "(not (assign ann 3))", "effect": "(assign ann 3)"},
        {
            "effect": "(assign ann 3)",
            "state": "",
            "predicates": [Predicate(name="assign", parameters="?who ?desk")],
        },
    ],
)
def test_a_plain_predicate_may_have_a_name_from_arithmetic(fields):
    assert fly(**fields).moves == ["(fly 10)"]


@pytest.mark.parametrize("load", [htnggp.load, htnggp.load_domain])
def test_a_file_for_shop_is_called_that(tmp_path, load):
    (tmp_path / "tea.lisp").write_text("(in-package :user)\n(defdomain tea ((:operator (!boil))))")
    with pytest.raises(htnggp.InputError, match="SHOP"):
        load(tmp_path / "tea.lisp")


def random_typed_problem(chance):
    """Methods with free variables, so that lookahead and late binding prune the search."""

    def literals(names, count):
        atoms = [
            f"({name} {' '.join(chance.choices(names, k=arity))})"
            for name, arity in chance.choices([("p", 1), ("q", 1), ("r", 2)], k=count)
        ]
        return [atom if chance.random() < 0.6 else f"(not {atom})" for atom in atoms]

    def typed(*names):
        return {name: chance.choice(["object", "object", "big", "small"]) for name in names}

    def calls(tasks, names, count):
        return [f"({chance.choice(tasks)} {chance.choice(names)})" for _ in range(count)]

    operators = [
        Operator(
            name=name,
            parameters=typed("?x"),
            precondition=literals(["?x", "?x", "o"], chance.randint(0, 1)),
            effect=literals(["?x", "?x", "o"], 2),
        )
        for name in "abc"
    ]
    methods = [
        Method(
            name=f"{task}-{number}",
            task=f"({task} {chance.choice(['?x', '?x', '?x', 'o'])})",
            parameters=typed("?x", "?y"),
            precondition=literals(["?x", "?y"], chance.randint(0, 1)),
            subtasks=calls(below, ["?x", "?y"], chance.randint(0, 3)),
        )
        for task, below in (("s", "abc"), ("t", "abcss"))
        for number in range(2)
    ]
    domain = Domain(types="small - big", constants="o - big", operators=operators, methods=methods)
    state = [fact for fact in literals("mno", 6) if not fact.startswith("(not")]
    return domain, Problem(objects="m - small n", state=state, tasks=calls("t", "mno", 2))


def outcomes(situation, tasks, states):
    """The states that the tasks can end in, by trying every method with every binding."""
    for task in tasks:
        after = set()
        for state in states:
            if task[0] in "abc":
                if situation.unmet_precondition(state, task) is None:
                    after.add(frozenset(situation.apply(set(state), task)))
                continue
            for method in situation.domain.methods:
                for values in product(*map(situation.members, method.parameters.values())):
                    binding = dict(zip(method.parameters, values, strict=True))
                    texts = method.task, method.precondition, *method.subtasks
                    head, needed, *rest = (instantiate(parse_term(one), binding) for one in texts)
                    if head == task and situation.holds(state, needed):
                        after |= outcomes(situation, rest, {state})
        states = after
    return states


def test_with_variables_and_types_unsolvable_means_that_brute_force_finds_nothing():
    verdicts = set()
    for seed in range(60):
        domain, problem = random_typed_problem(random.Random(seed))
        situation = Situation(domain, problem)
        ends = outcomes(situation, map(parse_term, problem.tasks), {frozenset(situation.facts)})
        status = htn.plan(domain, problem).status
        assert status == ("solved" if ends else "unsolvable"), seed
        verdicts.add(status)
    assert len(verdicts) == 2
