"""A library with an agenda, and the plans that it makes, serve wherever the older ones did."""

import json
from pathlib import Path

import pytest
from disturbances import meddled_with
from mazes import Maze
from method_games import blocks_world

import htnggp
from htnggp.files import bundled_folder

CHAINS = Path(__file__).parents[1] / "released" / "library-2.json"
MINE = {"name": "mine", "task": "win", "subtasks": ["(put-down nothing)", "win"]}


def by_methods(game, library):
    plan = htnggp.solve(game, library=library, search=False, states=50_000)
    assert plan.score == 100, plan.reason
    return plan


def entry_in(path):
    [entry] = json.loads(path.read_text())["games"]
    return entry


def with_first(source, method, path):
    data = json.loads(source.read_text())
    data["games"][0]["methods"].insert(0, method)
    path.write_text(json.dumps(data))
    return htnggp.Library.open(path)


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    library = htnggp.Library.open(path := tmp_path_factory.mktemp("chains") / "library.json")
    htnggp.learn([htnggp.Game(blocks_world(5, seed)) for seed in range(2)], library, states=400_000)
    library.save()
    return path


def test_hint_and_why_explain_what_an_agenda_does():
    game, library = htnggp.load("blocks-world"), htnggp.Library.open(CHAINS)
    plan = by_methods(game, library)
    assert htnggp.hint(game, library=library).move == plan.moves[0]
    assert htnggp.hint(game, moves=plan.moves[:-1], library=library).move == plan.moves[-1]
    for number in (1, len(plan.moves)):
        answer = htnggp.why(plan, number)
        assert answer.move == plan.moves[number - 1]
        assert any("achieve" in str(task) for task in answer.tasks)


@pytest.mark.parametrize("learn", [False, True])
def test_an_agendas_plan_is_mended_and_its_library_still_wins(blocks, tmp_path, learn):
    (path := tmp_path / "library.json").write_text(blocks.read_text())
    library, episode = htnggp.Library.open(path), meddled_with(blocks_world(7, 3), 0)
    old = by_methods(game := episode.game, library)
    assert old.tree[old.root].method == "agenda"
    state = episode.disturbed(0, 3, game.initial_state)
    mended = htnggp.repair(game, old, state=state, library=library, learn=learn, states=100_000)
    assert htnggp.verify(game, mended).score == 100
    assert mended.repair.afresh is None
    library.save()
    assert entry_in(path)["agenda"] == entry_in(blocks)["agenda"]
    assert by_methods(game, htnggp.Library.open(path)).moves == old.moves


def test_an_agent_with_chains_wins_in_spite_of_meddling(blocks):
    game, disturbed = meddled_with(blocks_world(8, 1), 0)
    agent = htnggp.Agent(game, library=htnggp.Library.open(blocks), states=100_000)
    state, moves = game.initial_state, 0
    while not game.is_terminal(state):
        state = disturbed(moves // 3 - 1, moves, state) if moves in (3, 6) else state
        state, moves = game.next_state(state, agent.act(state)), moves + 1
    assert (game.score(state), agent.repairs) == (100, 2)


def test_learning_goes_on_after_a_repair_has_replaced_a_chain(tmp_path):
    plain, guarded = (htnggp.Game(Maze(5, 8, doors).sheet("passes")) for doors in (0, 1))
    htnggp.learn([plain], library := htnggp.Library(), states=10_000)
    htnggp.repair(guarded, by_methods(plain, library), library=library, learn=True)
    library.save(path := tmp_path / "library.json")
    [study] = htnggp.learn([guarded], library := htnggp.Library.open(path), states=50_000)
    assert study.recalled and study.wins_alone
    by_methods(plain, library)


def test_a_persons_method_stays_first_and_as_written(blocks, tmp_path):
    library = with_first(blocks, MINE, path := tmp_path / "library.json")
    htnggp.learn([htnggp.Game(blocks_world(4, 9))], library, states=200_000)
    episode = meddled_with(blocks_world(5, 0), 0)
    old, state = (
        by_methods(episode.game, library),
        episode.disturbed(0, 3, episode.game.initial_state),
    )
    htnggp.repair(episode.game, old, state=state, library=library, learn=True)
    library.save()
    assert entry_in(path)["methods"][0] == MINE


def test_an_older_library_gains_chains_only_from_a_level_that_it_loses(tmp_path):
    older = bundled_folder("domains") / "blocks.library.json"
    library = with_first(older, MINE, path := tmp_path / "library.json")
    [study] = htnggp.learn([game := htnggp.Game(blocks_world(4, 3))], library, states=200_000)
    library.save()
    data = json.loads(path.read_text())
    methods = data["games"][0]["methods"]
    assert study.recalled and data["version"] == 1
    assert methods[0]["evidence"]["tried"] == 1

    methods[1:] = [one for one in methods[1:] if one["task"] != "win"]
    path.write_text(json.dumps(data))
    [study] = htnggp.learn([game], library := htnggp.Library.open(path), states=200_000)
    library.save()
    assert study.wins_alone and not study.recalled
    assert json.loads(path.read_text())["version"] == 2
    assert entry_in(path)["methods"][0] == MINE  # with evidence, it would pass for a chain
