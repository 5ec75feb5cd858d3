"""Classical PDDL is read, its plans are checked, and it can be played as a game."""

import re

import pytest
from commands import htnggp as command

import htnggp
from htnggp import files, htn
from htnggp.formats.classical_gdl import actions_of, rules_of
from htnggp.formats.ipc import ipc_text

DOMAIN = """\
(define (domain post)
  (:requirements :typing :negative-preconditions)
  (:types place parcel)
  (:constants Depot - place)
  (:predicates (at ?l - place) (lies ?p - parcel ?l - place) (held ?p - parcel) (full)
               (next ?a ?b - place))
  (:action Drive :parameters (?a ?b - place)
    :precondition (and (at ?a) (next ?a ?b)) :effect (and (not (at ?a)) (at ?b)))
  (:action load :parameters (?p - parcel ?l - place)
    :precondition (and (at ?l) (lies ?p ?l) (not (full)))
    :effect (and (held ?p) (full) (not (lies ?p ?l))))
  (:action goal :parameters (?p - parcel)
    :precondition (and (at depot) (held ?p))
    :effect (and (not (held ?p)) (not (full)) (lies ?p depot))))
"""
PROBLEM = """\
; the (:init section is below
(define (problem one) (:domain post)
  (:objects Farm - place true - parcel)
  (:init (at depot) ; (at farm)
         (NEXT depot farm) (next farm depot) (next farm farm)
         (not (full))
         (lies true farm))
  (:goal (lies true depot)))
"""
MOVES = ["(Drive Depot Farm)", "(load true Farm)", "(Drive Farm Depot)", "(goal true)"]


@pytest.fixture
def load(tmp_path):
    def pair(problem=PROBLEM):
        (tmp_path / "domain.pddl").write_text(DOMAIN)
        (tmp_path / "problem.pddl").write_text(problem)
        domain = htnggp.load_domain(tmp_path / "domain.pddl")
        return domain, htnggp.load_problem(tmp_path / "problem.pddl", domain)

    return pair


def test_a_problem_needs_only_a_goal(load):
    _, problem = load()
    roads = ("(next Depot Farm)", "(next Farm Depot)", "(next Farm Farm)")
    assert problem.state == ("(at Depot)", *roads, "(lies true Farm)")
    assert (problem.tasks, problem.goal) == ((), "(lies true Depot)")


def test_a_problem_may_be_larger_than_a_rule_sheet(load, tmp_path, monkeypatch):
    domain, problem = load()
    monkeypatch.setattr(files, "_MAX_TEXT_BYTES", 100)
    assert htnggp.load_problem(tmp_path / "problem.pddl", domain) == problem


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("(next farm depot)", "(next farm depo)", (5, 28), "did you mean `Depot`"),
        ("(next farm depot)", "(next farm true)", (5, 28), "wrong type"),
        ("(next farm depot)", "(next farm)", (5, 28), "wrong arity"),
        ("(next farm depot)", "(nxt farm depot)", (5, 28), "unknown predicate"),
        ("(next farm depot)", "(full)", (6, 10), "both true and false"),
        ("(lies true farm))", "(lies true farm)", (4, 3), "(:init (at depot)"),
        ("(:goal (lies true depot))", "", (2, 1), "no goal"),
    ],
)
def test_a_fault_among_the_facts_has_its_place(load, old, new, place, words):
    with pytest.raises(htnggp.InputError, match=re.escape(words)) as caught:
        load(PROBLEM.replace(old, new))
    position = caught.value.diagnostics[0].position
    assert (position.line, position.column) == place


def test_any_actions_that_reach_the_goal_are_a_plan(load, tmp_path):
    domain, problem = load()
    text = ipc_text(htn.Plan(status="solved", moves=MOVES, problem=problem))
    (tmp_path / "plan").write_text(f"{text.lower()}; cost = 4 (unit cost)\n")
    names = [tmp_path / name for name in ("domain.pddl", "problem.pddl", "plan")]
    assert command("verify", *names).stdout == "valid: 4 moves\n"
    with pytest.raises(htnggp.InvalidPlanError, match=r"the goal .* is false"):
        htn.verify(domain, MOVES[:-1], problem)
    with pytest.raises(htnggp.InvalidPlanError, match=r"move 1: .* needs \(at Farm\)"):
        htn.verify(domain, MOVES[1:], problem)


def with_tree(problem, walk="(go-to (at Farm))", kept="(held true)"):
    protection = htn.Between(start=(4,), end=(3,), literal=kept)
    nodes = [
        *(htn.Node(id=step, task=move, step=step) for step, move in enumerate(MOVES)),
        htn.Node(id=4, task="(achieve (held true))", children=(5, 1)),
        htn.Node(id=5, task=walk, children=(0,)),
        htn.Node(id=6, task="win", children=(4, 2, 3), constraints=(protection,)),
    ]
    return htn.Plan(status="solved", moves=MOVES, root=6, nodes=nodes, problem=problem)


def test_a_tree_is_held_to_its_tasks_and_its_constraints(load):
    domain, problem = load()
    htn.verify(domain, with_tree(problem))
    with pytest.raises(htnggp.InvalidPlanError, match=r"\(at Depot\) is false after move 1"):
        htn.verify(domain, with_tree(problem, walk="(go-to (at Depot))"))
    for kept in ("(at Farm)", "(not (at Depot))", "(exists ?l (and (at ?l) (next ?l ?l)))"):
        with pytest.raises(htnggp.InvalidPlanError, match=r"between-.* false after move 3"):
            htn.verify(domain, with_tree(problem, kept=kept))


def test_the_game_is_won_by_the_problems_own_actions(load):
    domain, problem = load()
    plan = htnggp.solve(htnggp.Game(rules_of(domain, problem)))
    assert actions_of(domain, problem, plan.moves) == MOVES


def test_in_the_game_an_addition_beats_a_deletion(load):
    game = htnggp.Game(rules_of(*load()))
    stay = ["(drive depot farm)", "(drive farm farm)", "(load true-2 farm)"]
    assert htnggp.verify(game, [*stay, "(drive farm depot)", "(goal-2 true-2)"]).score == 100


@pytest.mark.parametrize(
    ("start", "is_view"),
    [("(at p a) (at q b) (free c)", True), ("(at p a) (at q b) (free b)", False)],
)
def test_a_fact_that_only_says_where_no_piece_is_becomes_a_view(start, is_view):
    slide = htn.Operator(
        name="slide",
        parameters="?piece ?from ?to",
        precondition="(at ?piece ?from) (free ?to)",
        effect="(not (at ?piece ?from)) (at ?piece ?to) (not (free ?to)) (free ?from)",
    )
    domain, problem = htn.Domain(operators=[slide]), htn.Problem(state=start, goal="(at p b)")
    rules = rules_of(domain, problem)
    assert ("(init (free" not in rules) == is_view
    plan = htnggp.solve(htnggp.Game(rules), optimal=True)
    assert len(plan.moves) == (2 if is_view else 1)
    htn.verify(domain, actions_of(domain, problem, plan.moves), problem)


def test_the_game_keeps_quantifiers_conditional_effects_and_names_that_differ_by_case():
    press = htn.Operator(
        name="press",
        parameters="?x",
        precondition="(or (first ?x) (exists ?y (and (on ?y) (not (= ?x ?y)))))",
        effect="(on ?x) (forall ?y (when (wired ?x ?y) (on ?y)))",
    )
    domain = htn.Domain(operators=[press])
    problem = htn.Problem(state="(first a) (wired A 7)", goal="(forall ?x (on ?x))")
    plan = htnggp.solve(htnggp.Game(rules_of(domain, problem)), optimal=True)
    assert actions_of(domain, problem, plan.moves) == ["(press a)", "(press A)"]
