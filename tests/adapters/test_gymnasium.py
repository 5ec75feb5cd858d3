import subprocess
import sys

import pytest
from gymnasium.utils.env_checker import check_env

import htnggp
from htnggp.adapters.gymnasium import GameEnv


@pytest.mark.filterwarnings("ignore:.*not having a spec")
@pytest.mark.parametrize("game", ["3-puzzle", "sokoban", "maze"])
def test_gymnasiums_own_check_passes(game):
    check_env(GameEnv(game, render_mode="ansi"))


def test_a_plan_earns_the_score_and_the_mask_is_the_legal_moves():
    env = GameEnv("sokoban", level=2)
    observation, info = env.reset()
    outcomes = []
    for move in htnggp.solve(env.game, state=env.state).moves:
        assert {fact for fact, bit in zip(env.facts, observation, strict=True) if bit} == env.state
        masked = [name for name, bit in zip(env.moves, info["action_mask"], strict=True) if bit]
        assert masked == env.game.legal_moves(env.state)
        observation, reward, terminated, _, info = env.step(env.moves.index(move))
        outcomes.append((reward, terminated))
    assert outcomes == [(0, False)] * 7 + [(1, True)]


def test_an_illegal_action_changes_nothing():
    env = GameEnv("sokoban")
    before, _ = env.reset()
    after, reward, terminated, _, info = env.step(env.moves.index("(push up)"))
    assert (list(after), reward, terminated, info["illegal"]) == (list(before), 0, False, True)


def test_a_missing_extra_names_its_install_command():
    script = "import sys; sys.modules['gymnasium'] = None; import htnggp.adapters.gymnasium"
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install '.[gym]'" in finished.stderr
