"""Plans have no wasted move, and `optimal` is true only of the fewest."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lamps import fewest_moves, random_game
from random_networks import brute_force, random_problem
from small_games import LIGHTS, PRESSES, TOWERS, ferry
from true_trees import false_tasks

import htnggp
from htnggp import htn
from htnggp.htn import Domain, Method, Operator, Problem


@pytest.mark.slow
@settings(max_examples=40)
@given(st.randoms(use_true_random=False))
def test_an_optimal_plan_has_as_few_moves_as_breadth_first_search_finds(chance):
    rules = random_game(chance)
    plan = htnggp.solve(htnggp.Game(rules.sheet()), optimal=True, states=100_000)
    if plan.status == "solved":
        assert (plan.optimal, len(plan.moves)) == (True, fewest_moves(rules))
        assert false_tasks(plan.model_dump(mode="json", exclude_none=True)) == []
    else:
        assert (plan.optimal, fewest_moves(rules)) == (None, None)


def test_presses_that_cancel_are_dropped():
    game = htnggp.Game(LIGHTS)
    first, short = (htnggp.solve(game, states=10**6, shorten=flag) for flag in (False, True))
    assert sorted(short.moves) == [f"(press {x} {y})" for x, y in PRESSES]
    assert len(first.moves) > len(PRESSES)


def test_a_tower_is_moved_in_the_fewest_moves():
    plan = htnggp.solve(htnggp.Game(TOWERS), optimal=True, states=10**6)
    assert (len(plan.moves), plan.optimal, plan.version) == (15, True, 2)


def test_without_the_states_for_a_proof_the_best_plan_so_far_is_returned():
    plan = htnggp.solve(htnggp.Game(ferry(8)), optimal=True, states=3000)
    assert (plan.status, plan.optimal) == ("solved", False)
    assert plan.stats.states <= 3000


def test_goals_share_a_trip():
    # Three cars go each way, so the ferry need never cross empty.
    assert len(htnggp.solve(htnggp.Game(ferry(6)), states=5000).moves) == 6 * 3


def test_a_seeded_run_that_shortens_repeats():
    first, second = (htnggp.solve(htnggp.Game(LIGHTS), states=200_000, seed=3) for _ in range(2))
    assert (first.nodes, first.stats.states) == (second.nodes, second.stats.states)


@pytest.mark.parametrize("option", [{"shorten": False}, {"search": False}])
def test_a_proof_needs_the_search_that_shortens(option):
    library = htnggp.Library.open("blocks.library")
    with pytest.raises(htnggp.InputError, match="only a search can prove"):
        htnggp.solve(htnggp.load("blocks-world"), optimal=True, library=library, **option)


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_an_optimal_plan_in_a_domain_is_the_shortest_that_brute_force_finds(chance):
    domain, problem = random_problem(chance)
    solutions = brute_force(domain, problem)
    plan = htn.plan(domain, problem, optimal=True, states=50_000)
    if solutions:
        assert (plan.optimal, len(plan.moves)) == (True, min(map(len, solutions)))
        htn.verify(domain, plan)


ROADS = Domain(
    operators=[
        Operator(
            name="drive",
            parameters="?a ?b",
            precondition="(and (at ?a) (road ?a ?b))",
            effect="(and (not (at ?a)) (at ?b))",
        )
    ],
    methods=[
        Method(name="there", task="(reach ?b)", precondition="(at ?b)"),
        Method(
            name="onward",
            task="(reach ?b)",
            precondition="(and (at ?a) (road ?a ?c))",
            subtasks="(drive ?a ?c) (reach ?b)",
        ),
        Method(name="give-up", task="(reach ?b)"),
    ],
)
DETOUR = Problem(
    state=["(at a)", "(road a b)", "(road b c)", "(road c z)", "(road a y)", "(road y z)"],
    tasks=["(reach z)"],
)


def test_a_domains_plan_is_shortened_without_a_method_that_it_did_not_need():
    assert len(next(htn.plans(ROADS, DETOUR)).moves) == 3
    assert htn.plan(ROADS, DETOUR).moves == ["(drive a y)", "(drive y z)"]
    assert htn.plan(ROADS, DETOUR, optimal=True).moves == []
