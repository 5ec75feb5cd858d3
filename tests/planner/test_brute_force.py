"""On random small games, verdicts and scores are those of trying every play."""

import random
from dataclasses import replace

import pytest
from lamps import LAMPS, MOVES, holds, literals, random_game, random_move, some_lamps

import htnggp

SEEDS = range(24)


def check(plan, rules):
    best = max(rules.score(*state) or 0 for state in rules.reachable())
    assert (plan.status, plan.score) == ("solved" if best else "unsolvable", best), rules.sheet()
    assert not best or rules.score(*rules.after(plan.moves)) == best


@pytest.mark.parametrize("seed", SEEDS)
def test_solve_and_repair_reach_the_best_score_or_prove_that_there_is_none(seed):
    chance = random.Random(seed)
    rules = random_game(chance)
    game = htnggp.Game(rules.sheet())
    plan = htnggp.solve(game, states=100_000)
    check(plan, rules)
    check(htnggp.solve(game, states=100_000, flat=True), rules)
    broken = chance.choice(plan.moves or MOVES)
    edited = replace(rules, moves={**rules.moves, broken: random_move(chance)})
    check(htnggp.repair(htnggp.Game(edited.sheet()), plan, states=100_000), edited)
    moved = replace(rules, start=rules.start ^ {chance.choice(LAMPS)})
    state = ["(step 0)", *(f"(lit {lamp})" for lamp in moved.start)]
    check(htnggp.repair(game, plan, state=state, states=100_000), moved)


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_a_goal_is_unsolvable_only_if_no_play_reaches_it(seed):
    chance = random.Random(seed)
    rules, goal = random_game(chance), some_lamps(chance, 2)
    plan = htnggp.solve(htnggp.Game(rules.sheet()), goal=literals(goal), states=100_000)
    if any(holds(goal, lit) for lit, _ in rules.reachable()):
        assert plan.status == "solved" and holds(goal, rules.after(plan.moves)[0])
    else:
        assert plan.status == "unsolvable"


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_a_search_that_runs_out_of_states_claims_no_proof(seed):
    rules = random_game(random.Random(seed))
    game = htnggp.Game(rules.sheet())
    for states in range(1, 100, 6):
        plan = htnggp.solve(game, states=states)
        if plan.status not in ("unknown", "partial"):
            check(plan, rules)
