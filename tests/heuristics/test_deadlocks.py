"""No deadlock test calls a position dead that exhaustive search can win, under any of the rules."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given, settings
from piece_graphs import COLOURS, graph_of, sites_of, variants
from sokoban_styles import board_of
from sokoban_variants import WAYS, Variant

from htnggp.circuit.native import tight_kernel
from htnggp.heuristics.pieces.assignment import PIECE, rematch
from htnggp.heuristics.pieces.corrals import find_pi_corral
from htnggp.heuristics.pieces.freezes import freezes_off_goal
from htnggp.heuristics.pieces.loading import LoadedGraph
from htnggp.heuristics.pieces.projections import is_corral_deadlock
from htnggp.heuristics.pieces.records import NONE
from htnggp.heuristics.pieces.regions import find_other_regions, find_reach
from htnggp.search.fess.fronts import Front, Room, new_table
from htnggp.search.fess.positions import find_frozen, set_up
from htnggp.search.fess.strategies import STRATEGIES

FROZEN, UNMATCHED, CORRAL, FORCED = 1, 2, 4, 8


@tight_kernel
def _judge(graph, front, verdicts, positions, agents, found, is_forced):
    """Runs every test on every position, as if each of its pieces had just moved."""
    position, regions = front.position, front.regions
    for number in range(len(agents)):
        pieces = positions[number]
        set_up(graph, front, pieces, agents[number])
        find_reach(graph, position, regions)
        find_other_regions(graph, regions)
        find_frozen(graph, front)
        found[number] = UNMATCHED * (rematch(graph, front.known, front.matching, NONE) == NONE)
        found[number] |= FORCED * find_pi_corral(graph, position, regions, front.corral)
        for index in range(graph.pieces):
            site = pieces[index].site
            is_forced[number, index] = front.corral.piece_stamp[site] == front.corral.stamp
            found[number] |= FROZEN * freezes_off_goal(graph, position, front.freeze, site)
            is_dead = is_corral_deadlock(graph, position, regions, front.projection, verdicts, site)
            found[number] |= CORRAL * is_dead


def judged(variant, states):
    """For each state, the tests that fired, and the squares of the PI-corral's boxes."""
    loaded, site, table = LoadedGraph(graph_of(variant)), sites_of(variant), new_table(1 << 16)
    front = Front(loaded, STRATEGIES[0], Room(table, table, 1 << 12, 0), 0, {}).record
    positions = np.zeros((len(states), front.matching.width), PIECE)
    positions[:, : len(variant.boxes)] = [
        [(site[square], COLOURS.index(colour) + 1, False, 0) for square, colour in sorted(boxes)]
        for _, boxes in states
    ]
    agents = np.array([site[player] for player, _ in states])
    found, is_forced = np.zeros(len(states), np.int64), np.zeros(positions.shape, np.int64)
    _judge(loaded.record, front, table, positions, agents, found, is_forced)
    return {
        state: (tests, {box for box, flag in zip(sorted(state[1]), flags, strict=False) if flag})
        for state, tests, flags in zip(states, found.tolist(), is_forced.tolist(), strict=True)
    }


def shifted_from(variant, state):
    """Each state after a walk and one shift, with the box that it moved."""
    order, seen = [state], {state}
    for here in order:
        for way in WAYS:
            if (there := variant.after(here, "walk", way)) and there not in seen:
                seen.add(there)
                order.append(there)
            for after in filter(None, (variant.after(here, v, way) for v in ("shove", "drag"))):
                yield min(here[1] - after[1]), after


@pytest.mark.slow
def test_no_test_calls_a_solvable_position_dead_and_a_corral_keeps_some_win():
    fired = Counter()

    @settings(max_examples=settings().max_examples // 3)
    @given(variants())
    def check(variant):
        assume(graph_of(variant).shifts)
        solvable = variant.solvable()
        verdicts, forced = judged(variant, list(solvable)), {}
        for state, (tests, boxes) in verdicts.items():
            assert not (solvable[state] and tests & ~FORCED), (state, tests)
            fired.update(one for one in (FROZEN, UNMATCHED, CORRAL) if tests & one)
            if tests & FORCED and solvable[state]:
                forced[state] = boxes
        for state, boxes in list(forced.items())[:: len(forced) // 40 + 1]:
            assert any(solvable[to] and box in boxes for box, to in shifted_from(variant, state))
            fired[FORCED] += 1

    check()
    assert min(fired[one] for one in (FROZEN, UNMATCHED, CORRAL, FORCED)) > 100


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 8)
@given(variants())
def test_no_shift_that_a_win_could_use_is_dropped(variant):
    assume(graph_of(variant).shifts)
    loaded, site, solvable = LoadedGraph(graph_of(variant)), sites_of(variant), variant.solvable()
    kinds = dict(zip(loaded.shifts, loaded.record.shifts["kinds"].tolist(), strict=False))
    for state in filter(solvable.get, solvable):
        for after in (variant.after(state, v, way) for v in ("shove", "drag") for way in WAYS):
            if after and solvable[after]:
                (old, colour), (new, _) = min(state[1] - after[1]), min(after[1] - state[1])
                shift = site[old], site[new], site[state[0]], site[after[0]]
                assert kinds[shift] >> COLOURS.index(colour) & 1


def fired_on(drawing):
    variant = Variant.of(board_of(drawing))
    return judged(variant, [variant.start])[variant.start][0]


def test_two_boxes_side_by_side_on_a_wall_are_frozen():
    assert fired_on("########\n#. $$ .#\n#  @   #\n########\n") & FROZEN
    assert not fired_on("########\n#.$ $ .#\n#  @   #\n########\n")


def test_a_box_frozen_on_its_goal_can_cut_another_off():
    assert fired_on("########\n#.**   #\n#####$ #\n#  @   #\n#      #\n########\n") & UNMATCHED


def test_a_corral_that_every_push_spoils_is_dead_though_nothing_is_frozen_yet():
    found = fired_on("#########\n#. $ $ .#\n#  ###  #\n#   @   #\n#########\n")
    assert found & CORRAL
    assert not found & (FROZEN | UNMATCHED)


def test_a_goal_whose_box_a_projection_leaves_out_is_no_work():
    level = "#######\n#     #\n## .  #\n# #*$ #\n# *#@##\n#######\n"
    assert not fired_on(level) & CORRAL
