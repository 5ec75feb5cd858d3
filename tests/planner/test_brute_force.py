"""On random small games, verdicts and scores are those of trying every play."""

import random
from dataclasses import dataclass, replace

import pytest

import htnggp

LAMPS, MOVES = "abcde", "pqrst"
SEEDS = range(24)


@dataclass(frozen=True)
class Lamps:
    """A condition says of some lamps whether each is lit. So does a move's effect."""

    start: frozenset
    moves: dict  # name: (condition, effect)
    endings: list  # (condition, score)
    steps: int | None

    def sheet(self):
        rules = ["(role me) (init (step 0)) (goal me 0)"]
        rules += [f"(init (lit {lamp}))" for lamp in sorted(self.start)]
        rules += ["(<= (next (lit ?x)) (true (lit ?x)) (does me ?m) (not (sets ?m ?x)))"]
        for name, (condition, effect) in self.moves.items():
            rules.append(f"(<= (legal me {name}) {literals(condition)})")
            for lamp, is_lit in effect.items():
                rules.append(f"(sets {name} {lamp})")
                rules += [f"(<= (next (lit {lamp})) (does me {name}))"] * is_lit
        for condition, score in self.endings:
            rules.append(f"(<= terminal {literals(condition)})")
            rules.append(f"(<= (goal me {score}) {literals(condition)})")
        for step in range(self.steps or 0):
            rules.append(f"(<= (next (step {step + 1})) (true (step {step})))")
        rules += [f"(<= terminal (true (step {self.steps})))"] * bool(self.steps)
        return "\n".join(rules)

    def score(self, lit, step):
        """None while the game goes on."""
        scores = [score for condition, score in self.endings if holds(condition, lit)]
        return max(scores, default=0 if step == self.steps else None)

    def options(self, lit, step):
        return {
            name: (
                frozenset(lamp for lamp in LAMPS if effect.get(lamp, lamp in lit)),
                step + 1 if self.steps else 0,
            )
            for name, (condition, effect) in self.moves.items()
            if holds(condition, lit) and self.score(lit, step) is None
        }

    def reachable(self):
        states = [(self.start, 0)]
        for state in states:
            states += set(self.options(*state).values()) - set(states)
        return states

    def after(self, moves):
        state = self.start, 0
        for move in moves:
            state = self.options(*state)[move]
        return state


def holds(condition, lit):
    return all((lamp in lit) == is_lit for lamp, is_lit in condition.items())


def literals(condition):
    return " ".join(
        f"(true (lit {lamp}))" if is_lit else f"(not (true (lit {lamp})))"
        for lamp, is_lit in condition.items()
    )


def some_lamps(chance, count):
    return {lamp: chance.random() < 0.5 for lamp in chance.sample(LAMPS, count)}


def random_move(chance):
    return some_lamps(chance, 1), some_lamps(chance, 2)


def random_game(chance):
    return Lamps(
        frozenset(chance.sample(LAMPS, 2)),
        {name: random_move(chance) for name in MOVES},
        [(some_lamps(chance, count), score) for count, score in [(3, 100), (4, 40), (4, 0)]],
        chance.choice([None, 3, 6]),
    )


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
