"""A task that a repair has to change makes no detour for the sake of its old moves."""

import subprocess
import sys
from itertools import accumulate
from pathlib import Path

import pytest

import htnggp


@pytest.fixture(scope="module")
def ferry(tmp_path_factory):
    """The rules of a small level of the tutorial's, and the plan that learned methods make."""
    folder = tmp_path_factory.mktemp("levels")
    script = Path(__file__).parents[2] / "examples" / "ferry" / "make_levels.py"
    subprocess.run([sys.executable, script], cwd=folder, check=True)
    rules = (folder / "ferry" / "small-3.kif").read_text()
    htnggp.learn([game := htnggp.Game(rules)], library := htnggp.Library())
    return rules, htnggp.solve(game, library=library, search=False)


@pytest.mark.parametrize("ends", [(1, 2), (3, 4), (4, 5), (5, 1)])
def test_a_ferry_does_not_sail_up_to_a_closed_route_and_back(ferry, ends):
    rules, old = ferry
    for a, b in (ends, ends[::-1]):
        rules = rules.replace(f"(route port{a} port{b})", "")
    game = htnggp.Game(rules)
    moves = htnggp.repair(game, old).moves
    states = list(accumulate(moves, game.next_state, initial=game.initial_state))
    assert game.score(states[-1]) == 100
    assert len(set(states)) == len(states)


def test_the_preconditions_of_a_move_that_is_gone_are_not_reported_as_broken(ferry):
    rules, old = ferry
    moved = htnggp.Game(rules.replace("(init (at car1 port2))", "(init (at car1 port1))"))
    faults = [node.fault for node in htnggp.repair(moved, old).nodes if node.fault]
    assert faults == ["old move 2, (board car1 port2), is not legal"]
