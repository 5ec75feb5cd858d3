import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from random_networks import LITERALS, brute_force, is_kept, problems, states_along

import htnggp
from domains import counting, random_blocks
from htnggp import htn
from htnggp.htn import After, Before, Between, Domain, Method, Operator, Precedence, Problem
from htnggp.htn.lifted import START, DomainMethods, LiftedProblem
from htnggp.htn.verification import verify_tree
from htnggp.logic.terms import parse_term
from htnggp.model.situation import Situation


def facts_at(lifted, state):
    lifted.facts.store.visit(state)
    return set(lifted.facts)


def bundled(name, problem):
    domain = htnggp.load_domain(name)
    return domain, htnggp.load_problem(f"{name}/{problem}", domain)


def solved(domain, problem, **limits):
    plan = htn.plan(domain, problem, **limits)
    assert plan.status == "solved", plan.reason
    htn.verify(domain, plan)
    return plan


@pytest.mark.slow
@settings(max_examples=max(300, settings().max_examples))
@given(problems)
def test_the_engine_finds_exactly_the_plans_that_brute_force_does(case):
    expected = brute_force(*case)
    assume(expected is not None)
    assert htn.plan(*case).status == ("solved" if expected else "unsolvable")
    found = list(htn.plans(*case))
    assert sorted(tuple(plan.moves) for plan in found) == sorted(expected)
    for plan in found:
        htn.verify(case[0], plan)


@pytest.mark.slow
@given(problems)
def test_the_verifier_rejects_exactly_the_mutations_that_break_a_constraint(case):
    domain, problem = case
    plan = htn.plan(domain, problem)
    assume(plan.status == "solved")
    states, extents = states_along(problem.state, plan.moves), plan.tree.extents()
    situation = Situation(domain, problem)
    for node in (node for node in plan.nodes if node.children):
        sides = [(), *zip(node.children), node.children]
        for constraint in [
            *(Precedence(before=a, after=b) for a, b in product(node.children, repeat=2)),
            *(
                kind(nodes=side, literal=own)
                for kind in (Before, After)
                for side in sides
                for own in LITERALS[::2]
            ),
            *(
                Between(start=a, end=b, literal=own)
                for a in sides
                for b in sides
                for own in LITERALS[1::3]
            ),
        ]:
            mutated = node.model_copy(update={"constraints": (*node.constraints, constraint)})
            nodes = [mutated if other is node else other for other in plan.nodes]
            try:
                verify_tree(
                    htn.Tree(root=plan.root, nodes=nodes),
                    plan.moves,
                    set(situation.facts),
                    situation.apply,
                    lambda facts, literal: situation.holds(facts, parse_term(literal)),
                )
                is_accepted = True
            except htnggp.InvalidPlanError:
                is_accepted = False
            assert is_accepted == is_kept(constraint, extents, extents[node.id], states)


@pytest.mark.slow
@given(problems, st.data())
def test_the_verifier_rejects_a_tree_that_hides_a_constraint_of_its_method(case, data):
    plan = htn.plan(*case)
    holders = [node for node in plan.nodes if node.constraints]
    assume(holders)
    node = data.draw(st.sampled_from(holders))
    hidden = data.draw(st.sampled_from(node.constraints))
    mutated = node.model_copy(
        update={"constraints": tuple(c for c in node.constraints if c != hidden)}
    )
    nodes = [mutated if other is node else other for other in plan.nodes]
    with pytest.raises(htnggp.InvalidPlanError, match=f"lacks a {hidden.kind}-constraint"):
        htn.verify(case[0], htn.Plan(**{**dict(plan), "nodes": nodes}))


def random_condition(chance, names, depth):
    def term():
        return chance.choice([*names, *names, "a", "c"])

    def part(more=()):
        return random_condition(chance, [*names, *more], depth - 1)

    if not depth:
        return chance.choice(
            [
                f"(p {term()})",
                f"(q {term()} {term()})",
                f"(= {term()} {term()})",
                f"(sortof {term()} - small)",
            ]
        )
    kind = chance.choice(["and", "and", "or", "imply", "not", "forall", "exists"])
    if kind in ("forall", "exists"):
        name = chance.choice(["?x", "?u", "?v"])
        return f"({kind} ({name} - {chance.choice(['small', 'thing'])}) {part([name])})"
    return f"(not {part()})" if kind == "not" else f"({kind} {part()} {part()})"


@given(st.randoms(use_true_random=True))
def test_compiled_conditions_and_effects_mean_what_their_definitions_say(chance):
    def condition(*names):
        return random_condition(chance, names, chance.randint(0, 3))

    effect = f"""(not (p ?x)) (when {condition("?x", "?y")} (p ?y))
    (forall (?z - thing) (when {condition("?x", "?z")} (and (q ?z ?x) (not (q ?y ?z)))))"""
    parameters, precondition = "?x - thing ?y - small", condition("?x", "?y")
    domain = Domain(
        types="small - thing",
        constants="a b - small c - thing",
        operators=[
            Operator(name="act", parameters=parameters, precondition=precondition, effect=effect)
        ],
        methods=[
            Method(
                name="any",
                task="t",
                parameters=parameters,
                precondition=precondition,
                subtasks="(act ?x ?y)",
            )
        ],
    )
    atoms = [*(f"(p {x})" for x in "abc"), *(f"(q {x} {y})" for x in "abc" for y in "abc")]
    situation = Situation(domain, Problem(state=chance.sample(atoms, 6), tasks="t"))
    lifted = LiftedProblem(situation, lambda: None)
    world = lifted.world
    known = [(START, set(situation.facts))]
    for _ in range(5):
        state, facts = chance.choice(known)
        actions = [("act", x, y) for x in "abc" for y in "abc"]
        legal = [
            action for action in actions if situation.unmet_precondition(facts, action) is None
        ]
        offered = []
        for refinement in DomainMethods(lifted, interleave=False).refine(state, ("t",), ()):
            offered.append(lifted.term(refinement.subtasks[0]))
            after = world.apply(state, refinement.subtasks[0])
            known.append((after, situation.apply(set(facts), offered[-1])))
            assert facts_at(lifted, after) == known[-1][1]
        assert sorted(offered) == legal


ROADS = Domain(
    operators=[
        Operator(
            name="drive",
            parameters="?a ?b",
            precondition="(at ?a) (road ?a ?b)",
            effect="(not (at ?a)) (at ?b)",
        )
    ],
    methods=[
        Method(
            name="via",
            task="(reach ?b)",
            precondition="(road ?a ?b)",
            subtasks="(reach ?a) (drive ?a ?b)",
        ),
        Method(name="here", task="(reach ?b)", precondition="(at ?b)"),
    ],
)
RING = "(at a) (road a b) (road b c) (road c a) (road d a)"


def test_left_recursion_finds_a_plan_and_proves_that_there_is_none():
    assert solved(ROADS, Problem(state=RING, tasks="(reach c)")).moves == [
        "(drive a b)",
        "(drive b c)",
    ]
    assert htn.plan(ROADS, Problem(state=RING, tasks="(reach c) (reach d)")).status == "unsolvable"


def test_further_plans_come_lazily_even_when_they_are_endless():
    plans = htn.plans(ROADS, Problem(state=RING, tasks="(reach b)"))
    assert [len(plan.moves) for plan in islice(plans, 3)] == [1, 4, 7]
    with pytest.raises(htnggp.LimitError):
        list(htn.plans(ROADS, Problem(state=RING, tasks="(reach b)"), states=300))


def test_a_task_that_can_only_call_itself_is_unsolvable():
    domain = Domain(methods=[Method(name="again", task="loop", subtasks="loop")])
    assert htn.plan(domain, Problem(tasks="loop")).status == "unsolvable"


@pytest.mark.slow
def test_a_plan_may_be_far_deeper_than_pythons_stack(tmp_path):
    domain, problem = counting(5000)
    plan = solved(domain, problem)
    plan.save(tmp_path / "plan.json")
    assert len(htn.Plan.open(tmp_path / "plan.json").moves) == 5000
    assert len(htn.repair(domain, plan, executed=10).moves) == 4990


def test_the_figure_5_methods_solve_setting_1():
    plan = solved(*bundled("figure-5", "setting-1"))
    assert plan.moves == [
        "move-up",
        "move-right",
        "push-up",
        "move-down",
        "move-left",
        "move-left",
        "push-up",
    ]


def test_blocks_world_moves_no_block_more_than_twice():
    problem, _, _ = random_blocks(60, seed=1)
    assert len(solved(htnggp.load_domain("blocks"), problem).moves) <= 4 * 60


def test_logistics_needs_its_partial_order_and_its_between_constraint():
    domain, problem = bundled("logistics", "cold-chain")
    assert "(drive van library forest)" in solved(domain, problem).moves
    for tasks in (problem.tasks, problem.tasks[::-1]):
        assert (
            htn.plan(domain, Problem(**{**dict(problem), "tasks": tasks, "ordered": True})).status
            == "unsolvable"
        )
    sunny = [fact for fact in problem.state if fact != "(road library forest)"]
    assert htn.plan(domain, Problem(**{**dict(problem), "state": sunny})).status == "unsolvable"
    solved(
        domain,
        Problem(**{**dict(problem), "state": [fact for fact in sunny if "chilled" not in fact]}),
    )


TEA = [
    Operator(name="boil", precondition="water", effect="hot"),
    Operator(name="pour", parameters="?cup", precondition="hot (clean ?cup)", effect="(not hot)"),
]


@pytest.mark.parametrize(
    "method, goal, expected",
    [
        ({}, None, ("(brew mug)", "by-kettle", "(pour mug)", "precondition", "(clean mug)", 1)),
        (
            {"precondition": "water (near ?cup ?tap) (open ?tap)"},
            None,
            ("(brew mug)", "by-kettle", None, "precondition", "(open sink)", 0),
        ),
        (
            {"constraints": [Before(nodes=[1], literal="(not hot)")]},
            None,
            ("(brew mug)", "by-kettle", None, "before", "(not hot)", 1),
        ),
        (
            {"constraints": [Between(end=[1], literal="(not hot)")]},
            None,
            ("(brew mug)", "by-kettle", None, "between", "(not hot)", 1),
        ),
        ({"subtasks": "boil"}, "hot tasty", ("root", None, None, "goal", "tasty", 1)),
    ],
)
def test_a_failure_names_what_blocked_the_deepest_attempt(method, goal, expected):
    fields = {"name": "by-kettle", "task": "(brew ?cup)", "subtasks": "boil (pour ?cup)", **method}
    domain = Domain(operators=TEA, methods=[Method(**fields)])
    plan = htn.plan(domain, Problem(state="water (near mug sink)", tasks="(brew mug)", goal=goal))
    assert plan.status == "unsolvable"
    assert tuple(dict(plan.failure).values()) == expected
    assert all(word in plan.reason for word in expected[1:5] if word and word != "precondition")


def endless():
    """Thirty switches, and a goal that only a search of all their settings could rule out."""
    domain = Domain(
        operators=[
            Operator(
                name="flip",
                parameters="?s",
                effect="(when (on ?s) (not (on ?s))) (when (not (on ?s)) (on ?s))",
            )
        ],
        methods=[
            Method(name="stop", task="play"),
            Method(
                name="twice",
                task="play",
                precondition="(switch ?a) (switch ?b)",
                subtasks="(flip ?a) (flip ?b) play",
            ),
        ],
    )
    state = [f"(switch s{number})" for number in range(31)]
    return domain, Problem(state=state, tasks="play", goal="(forall ?s (on ?s))")


def test_two_domains_plan_in_two_threads_while_a_third_is_cancelled():
    blocks = htnggp.load_domain("blocks"), random_blocks(150, seed=2)[0]
    expected = [htn.plan(*case).moves for case in (blocks, counting(3000))]
    cancel, started = threading.Event(), threading.Event()
    with ThreadPoolExecutor(3) as threads:
        third = threads.submit(
            htn.plan, *endless(), time=600, cancel=cancel, on_progress=lambda _: started.set()
        )
        started.wait()
        found = list(threads.map(lambda case: htn.plan(*case).moves, (blocks, counting(3000))))
        assert not third.done()
        cancel.set()
    assert found == expected
    assert gc.isenabled()
    assert (third.result().status, "cancelled" in third.result().reason) == ("unknown", True)


def test_the_limits_hold():
    plan = htn.plan(*endless(), states=5000)
    assert (plan.status, plan.stats.states, plan.failure.kind) == ("unknown", 5000, "goal")
    assert "time limit" in htn.plan(*endless(), time=0.3).reason
