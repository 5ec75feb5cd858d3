"""Every front finds a win just where exhaustive search has one, and shortening keeps it a win."""

import gc
from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from piece_graphs import graph_of, moves_of, sites_of, variants
from sokoban_styles import board_of
from sokoban_variants import WAYS, Variant
from warehouses import warehouse

from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.heuristics.pieces.loading import LoadedGraph
from htnggp.search.fess import strategies
from htnggp.search.fess.fronts import Front
from htnggp.search.fess.packing_order import find_packing_order
from htnggp.search.fess.search import find_shifts
from htnggp.search.fess.shortening import shortened

CORRIDOR = """\
###########
#    ######
# $$ ######
# $    ...#
#@   ######
###########
"""


def fewest_moves(variant):
    layer, seen, moves = {variant.start}, {variant.start}, 0
    while not any(map(variant.is_won, layer)):
        steps = (
            (one, verb, way) for one in layer for verb in ("walk", "shove", "drag") for way in WAYS
        )
        layer = {variant.after(*step) for step in steps} - seen - {None}
        seen |= layer
        moves += 1
    return moves


@pytest.mark.parametrize("number", range(len(strategies.STRATEGIES)))
def test_each_front_alone_wins_just_what_can_be_won(number, monkeypatch):
    monkeypatch.setattr(strategies, "STRATEGIES", [strategies.STRATEGIES[number]])

    @settings(max_examples=settings().max_examples // 5)
    @given(variants())
    def check(variant):
        graph = graph_of(variant)
        assume(graph.shifts and not variant.is_won(variant.start))
        assume(graph.backward() or not strategies.STRATEGIES[0].is_backward)
        shifts = find_shifts(graph, Budget(states=10**7))
        assert (shifts is not None) == variant.solvable()[variant.start]
        if shifts and not variant.wins(moves := moves_of(variant, shifts)):
            # From the goal, a front may pass through it again.
            assert any(variant.wins(moves[:end]) for end in range(len(moves)))

    check()


@settings(max_examples=settings().max_examples // 4)
@given(variants())
def test_on_a_small_board_shortening_comes_to_the_fewest_moves(variant):
    graph, budget = graph_of(variant), Budget(states=10**7)
    assume(graph.shifts and len(variant.boxes) == len(variant.targets))
    assume(shifts := find_shifts(graph, budget))
    moves = moves_of(variant, shortened(graph, shifts, budget))
    assert variant.wins(moves)
    assert len(moves) == fewest_moves(variant)


def order_of(drawing):
    variant = Variant.of(board_of(drawing))

    def take_turn(front):
        return front.advance(10_000)
        yield

    backward, squares = LoadedGraph(graph_of(variant).backward()), list(sites_of(variant))
    search = find_packing_order(backward, strategies.STRATEGIES[0].order, 1 << 24, take_turn)
    with pytest.raises(StopIteration) as end:
        next(search)
    return [(one.parked and squares[one.parked], squares[one.target]) for one in end.value.value]


def test_the_far_end_of_a_corridor_is_packed_first():
    assert order_of(CORRIDOR) == [(None, (9, 3)), (None, (8, 3)), (None, (7, 3))]


@pytest.fixture(scope="module")
def large():
    return Variant.of(board_of(warehouse(1)))


@pytest.mark.parametrize("jobs", [2, 9])
def test_threads_find_a_win_too(large, jobs):
    assert large.wins(moves_of(large, find_shifts(graph_of(large), Budget(), jobs)))


@pytest.mark.slow
def test_shortening_saves_moves_and_shifts(large):
    graph, budget = graph_of(large), Budget(states=3 * 10**5)
    first = find_shifts(graph, budget)
    short = shortened(graph, first, budget)
    assert large.wins(moves_of(large, short))
    assert len(short) < len(first)
    assert len(moves_of(large, short)) < len(moves_of(large, first))


def test_the_agent_can_be_sent_somewhere_at_the_end():
    variant = Variant.of(board_of("#######\n#  .  #\n#@$   #\n#     #\n#######\n"))
    site = sites_of(variant)
    graph = graph_of(variant)
    assert find_shifts(replace(graph, ends=[site[5, 3]]), Budget())
    assert find_shifts(replace(graph, ends=[site[3, 1]]), Budget()) is None


def test_a_limit_on_states_ends_the_search(large):
    budget = Budget(states=2000)
    with pytest.raises(LimitError, match="limit on states"):
        find_shifts(graph_of(large), budget)
    assert budget.states < 4000


def test_the_tables_are_freed_as_soon_as_the_search_ends(large):
    gc.collect()
    gc.disable()
    try:
        find_shifts(graph_of(large), Budget())
        assert not any(isinstance(one, Front) for one in gc.get_objects())
    finally:
        gc.enable()
