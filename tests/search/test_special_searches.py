"""The searches for special kinds of puzzle. The prover judges every path."""

import random
import threading
from math import factorial

import numpy as np
import pytest
from searches import finish, space_of
from sheets import UNGROUNDABLE, knights_tour, pancakes, queens, switches

import htnggp
from htnggp.budget import Budget, never
from htnggp.experiments.disguise import disguise
from htnggp.logic.terms import format_term
from htnggp.planner import portfolios
from htnggp.search.allowance import Allowance
from htnggp.search.bounded import bounded_planning
from htnggp.search.cosets import phased_search
from htnggp.search.groups import Group
from htnggp.search.move_sets import move_sets
from htnggp.search.space import ProverSpace, SearchProblem
from htnggp.search.tours import tours
from htnggp.worlds.engine import Engine
from htnggp.worlds.game import engine_of

LIT = "(<= (goal me 100) (not dark))"
# A lamp is lit if switches that are on join it to the first. The wires form a ring.
RING = switches(
    5,
    """(wire s0 s1) (wire s1 s2) (wire s2 s3) (wire s3 s4) (wire s4 s2)
    (<= (lit s0) (true (on s0)))
    (<= (lit ?to) (lit ?from) (wire ?from ?to) (true (on ?to)))
    (<= (goal me 100) (lit s4))""",
    steps=5,
)


def sets(space, problem):
    return move_sets(space, problem, 0)


def phases(space, problem):
    return phased_search(space, problem, 0)


def sequences(space, problem):
    return bounded_planning(space, problem, 0)


def outcome(search, sheet):
    """The score and the number of moves; or False, if the search gives up."""
    game = htnggp.Game(disguise(sheet))
    space, start = space_of(game)
    if not (path := finish(search(space, SearchProblem(start)))):
        return path
    state = game.initial_state
    for move in path:
        state = game.next_state(state, format_term(space.move_term(move)))
    assert game.is_terminal(state)
    assert space.best.moves == path
    return game.score(state), len(path)


def shuffled(size):
    return random.Random(size).sample(range(size), size)


@pytest.mark.parametrize(
    "search, sheet, length",
    [
        (sets, queens(10), 10),
        (sets, switches(30, LIT, 30), 30),
        (sequences, queens(5), 5),
        (sequences, RING, 5),
        (tours, knights_tour(10), 99),
    ],
    ids=["queens", "switches", "queens in sequence", "recursion", "knight"],
)
def test_a_search_wins_its_kind_of_puzzle(search, sheet, length):
    assert outcome(search, sheet) == (100, length)


@pytest.mark.parametrize("size, steps, has_sides", [(16, None, False), (11, 40, True)])
def test_a_permutation_puzzle_is_solved_in_phases(size, steps, has_sides):
    score, length = outcome(phases, pancakes(shuffled(size), steps, has_sides))
    assert score == 100
    assert length <= 3 * size  # what flipping one pancake at a time into place may take


@pytest.mark.parametrize(
    "search, sheet",
    [
        (sets, pancakes(shuffled(10))),
        (sets, queens(3)),
        (phases, queens(5)),
        (phases, pancakes([2, 0, 3, 1, 5, 4], steps=3)),
        (tours, queens(7)),
    ],
    ids=["no commuting", "no set", "no permuting", "too few steps", "many options"],
)
def test_a_search_gives_up_on_other_puzzles_and_claims_no_proof(search, sheet):
    assert outcome(search, sheet) is False


def test_facts_that_seldom_hold_are_not_taken_for_pieces(corpus):
    space, start = space_of(htnggp.load(corpus / "gdl" / "pancakes6.kif"))
    assert finish(phases(space, SearchProblem(start))) is False
    assert space.budget.states < 10_000


def test_a_group_knows_its_order_its_members_and_its_cosets():
    def group(*images):
        return Group(9, np.array(images, dtype=np.int16), random.Random(0), never)

    swap, three = np.array([1, 0, *range(2, 9)]), np.array([1, 2, 0, *range(3, 9)])
    cycle = np.array([*range(1, 9), 0])
    even = group(three, cycle)
    assert (group(swap, cycle).order, even.order) == (factorial(9), factorial(9) // 2)
    assert cycle[three] in even
    assert cycle[swap] not in even
    rows = even.least_in_cosets(np.array([three, cycle, swap, cycle[swap]])).tolist()
    assert rows[0] == rows[1] != rows[2] == rows[3]


def test_solve_explains_what_clingo_found_as_a_tree(corpus):
    game = htnggp.Game(disguise((corpus / "gdl" / "futoshiki6.kif").read_text()))
    plan = htnggp.solve(game, time=120)
    assert plan.score == 100
    assert sum(node.origin == "explained" for node in plan.nodes) > 1
    assert htnggp.verify(game, plan)


def test_the_prover_searches_while_the_grounder_is_awaited(monkeypatch):
    monkeypatch.setattr(portfolios, "_SECONDS_TO_AWAIT_GROUNDING", 0)
    engine = engine_of(htnggp.Game(UNGROUNDABLE))
    space, start = ProverSpace(engine.prover, Budget(time=600), 100, 0), engine.prover.initial()
    problem = SearchProblem(start)
    stand_in = portfolios.StandIn(
        space, problem, lambda: portfolios.by_prover(engine, space, problem, None)
    )
    assert engine.ground(start, space.budget, None, stand_in.search) is None
    assert space.best == (100, ("more", "more", "more", "stop"))


def test_what_the_prover_met_is_kept_if_grounding_is_cancelled(monkeypatch):
    monkeypatch.setattr(portfolios, "_SECONDS_TO_AWAIT_GROUNDING", 0)
    search, cancel = portfolios.StandIn.search, threading.Event()

    def search_until_a_game_ends(stand_in):
        search(stand_in)
        if stand_in._space.best:
            cancel.set()

    monkeypatch.setattr(portfolios.StandIn, "search", search_until_a_game_ends)
    game = htnggp.Game(UNGROUNDABLE.replace("(s (s (s z)))", "(s " * 60 + "z" + ")" * 60))
    plan = htnggp.solve(game, time=600, cancel=cancel, guidance=False)
    assert (plan.status, plan.moves[-1]) == ("partial", "stop")


def test_a_flat_search_of_a_game_that_does_not_ground_has_the_additive_heuristic(monkeypatch):
    monkeypatch.setattr(Engine, "ground", lambda *_: None)
    game = htnggp.Game(switches(13, LIT, 13))
    informed, blind = (
        htnggp.solve(game, states=3000, flat=True, guidance=flag) for flag in (True, False)
    )
    assert (informed.score, blind.status == "solved") == (100, False)


def test_a_pool_may_take_what_the_others_leave():
    allowance = Allowance(2000)
    assert allowance.set_aside == 1000
    first, second = allowance.claim(), allowance.claim()
    assert first.capacity(50, 10) == 60
    assert second.capacity(1, 10) == 20
    del first
    assert second.capacity(1, 10) == 60


def test_a_large_limit_sets_only_a_fixed_amount_aside():
    assert Allowance(2**30).set_aside == Allowance(2**33).set_aside == 12 * 2**20
