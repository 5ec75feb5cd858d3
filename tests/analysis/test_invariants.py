from itertools import pairwise

import htnggp
from htnggp.analysis.invariants import Invariants
from htnggp.budget import Budget
from htnggp.learning.operators.monitoring import Monitor
from htnggp.worlds.game import engine_of
from htnggp.worlds.game_world import GameWorld

# The walker swaps with blanks along a row. A guard paces a longer row, whatever is played.
GUARDED = """
(role me) (init (cell 1 walker)) (init (cell 2 blank)) (init (cell 3 blank)) (init (guard 1))
(init (awake yes))
(beside 1 2) (beside 2 1) (beside 2 3) (beside 3 2)
(round 1 2) (round 2 3) (round 3 4) (round 4 5) (round 5 6) (round 6 7) (round 7 1)
(<= (legal me (go ?to)) (true (cell ?at walker)) (beside ?at ?to))
(<= (next (cell ?to walker)) (does me (go ?to)))
(<= (next (cell ?at blank)) (true (cell ?at ?any)) (does me (go ?to)) (distinct ?at ?to))
(<= (next (guard ?to)) (true (guard ?at)) (round ?at ?to) (true (awake yes)))
(<= (next (awake yes)) (true (awake yes)))
(<= terminal (true (guard 7)) (true (cell 3 walker))) (goal me 100)
"""


def world_and_invariants(game):
    world = GameWorld(engine_of(game), Budget(states=5000))
    return world, Monitor(world).model.invariants


def test_a_block_is_on_one_thing_but_many_blocks_are_clear():
    _, invariants = world_and_invariants(htnggp.load("blocks-world"))
    assert invariants.are_mutex(("on", "a", "b"), ("on", "a", "c"))
    assert not invariants.are_mutex(("clear", "a"), ("clear", "b"))
    assert invariants.agent is None


def test_the_agent_is_what_the_moves_steer_and_not_what_moves_most():
    world, invariants = world_and_invariants(htnggp.Game(GUARDED))
    assert invariants.agent.place(world.start) == ("cell", "1", "walker")
    assert invariants.agent.scenery(world.start) == {("guard", "1")}


def test_an_agent_is_found_though_its_pursuers_together_move_more():
    def places(hero):
        dogs = {("at", f"dog{n}", str(hero // 2 + n)) for n in range(4)}
        return frozenset({("at", "hero", str(hero)), *dogs})

    transitions = {(places(at), ("go", str(to))): places(to) for at in range(1, 5) for to in (0, 7)}
    transitions |= {(places(at), "on"): places(at + 1) for at in range(1, 5)}
    invariants = Invariants([places(at) for at in range(8)], (), transitions)
    assert invariants.agent.place(places(3)) == ("at", "hero", "3")


def test_among_sliding_tiles_the_agent_is_the_gap():
    world, invariants = world_and_invariants(htnggp.load("3-puzzle"))
    assert invariants.agent.place(world.start)[-1] == "b"


def test_a_step_of_the_agent_is_a_walk_unless_it_pushes_a_box():
    world, invariants = world_and_invariants(htnggp.load("sokoban"))
    walks = set()
    for (state, _), after in world.experiments.items():
        is_push = any(fact[0] == "box" for fact in state ^ after)
        assert invariants.agent.is_walk(state, after) != is_push
        walks.add(is_push)
    assert walks == {True, False}


def test_a_patrol_is_not_taken_for_the_agent():
    def state(step, square):
        return frozenset(
            {("at", "guard", f"g{step % 2}"), ("at", "cat", f"c{step % 3}"), ("at", "hero", square)}
        )

    states = [state(step, square) for step, square in enumerate("abacabac")]
    walk = {(one, "go"): other for one, other in pairwise(states)}
    assert Invariants(states, (), walk).agent.variable.key == ("hero",)
