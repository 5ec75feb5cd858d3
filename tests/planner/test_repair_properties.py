"""After any edit or disturbance, repair wins what `solve` wins, and its marks tell the truth."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from method_games import blocks_world, fetch_and_deliver
from repairs import assert_sound
from sokoban_levels import EDITS, edited
from sokoban_styles import board_of

import htnggp
from htnggp.formats.sokoban.boards import board_rules

STATES = 200_000
LEVELS = [
    "#######\n#     #\n# $ . #\n# .$  #\n#  @  #\n#######",
    "########\n#   #  #\n# $  . #\n# #$#. #\n#  @   #\n########",
    "########\n#. $   #\n#  ## $#\n# $.  .#\n#  @   #\n########",
]
SHEETS = [
    *(board_rules(board_of(level)) for level in LEVELS),
    *(blocks_world(4, seed) for seed in range(2)),
    fetch_and_deliver(4, 2, 0),
]
FEW = settings(max_examples=settings().max_examples // 12)


@cache
def solved(rules, flat=False):
    game = htnggp.Game(rules)
    return game, htnggp.solve(game, states=STATES, flat=flat)


def assert_mends(game, old, state=None):
    mended = htnggp.repair(game, old, state=state, states=STATES)
    if mended.status == "solved":
        assert_sound(game, old, mended)
    else:
        assert htnggp.solve(game, state=state, states=STATES // 2).status != "solved"
    return mended


def wander(game, state, chance, moves):
    for _ in range(moves):
        if legal := game.legal_moves(state):
            state = game.next_state(state, chance.choice(legal))
    return state


@pytest.mark.slow
@FEW
@given(
    st.sampled_from(LEVELS),
    st.lists(st.sampled_from(EDITS), min_size=1, max_size=3),
    st.sampled_from(["tree", "flat", "without its game"]),
    st.randoms(use_true_random=False),
)
def test_any_edits_to_a_level_are_mended_one_after_another(level, edits, form, chance):
    board = board_of(level)
    plan = solved(board_rules(board), form == "flat")[1]
    for edit in edits:
        board = edited(board, edit, chance) or board
        if form == "without its game":
            plan = plan.model_copy(update={"game": None})
        mended = assert_mends(htnggp.Game(board_rules(board)), plan)
        plan = mended if mended.status == "solved" else plan


@FEW
@given(st.integers(0, 1), st.integers(3, 5), st.integers(0, 50))
def test_a_plan_is_mended_for_any_other_blocks_world(seed, size, other):
    mended = assert_mends(htnggp.Game(blocks_world(size, other)), solved(blocks_world(4, seed))[1])
    assert mended.status == "solved"


@pytest.mark.slow
@settings(FEW, max_examples=3 * FEW.max_examples)
@given(st.sampled_from(SHEETS), st.integers(0, 30), st.randoms(use_true_random=False))
def test_any_disturbance_in_play_is_mended(rules, executed, chance):
    game, plan = solved(rules)
    state = game.initial_state
    for move in plan.moves[: executed % len(plan.moves)]:
        state = game.next_state(state, move)
    assert_mends(game, plan, wander(game, state, chance, chance.randint(1, 6)))


@pytest.mark.slow
@FEW
@given(
    st.sampled_from(SHEETS),
    st.sets(st.integers(0, 15), max_size=3),
    st.randoms(use_true_random=False),
)
def test_an_agent_wins_unless_it_is_pushed_where_nothing_can(rules, pushes, chance):
    game = solved(rules)[0]
    agent, state = htnggp.Agent(game, states=STATES), game.initial_state
    for turn in range(300):
        state = wander(game, state, chance, 2 * (turn in pushes))
        if game.is_terminal(state):
            break
        old = agent.plan
        try:
            move = agent.act(state)
        except htnggp.NoPlanError:
            assert htnggp.solve(game, state=state, states=STATES).status == "unsolvable"
            return
        if old is not None and agent.plan is not old:
            assert_sound(game, old, agent.plan)
        state = game.next_state(state, move)
    assert game.score(state) == 100
