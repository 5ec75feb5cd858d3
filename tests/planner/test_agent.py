"""An `Agent` plays a game move by move, and repairs its plan when it is surprised."""

import inspect
import pickle

import pytest
from repairs import changes, moves_under, rooms

import htnggp
from htnggp import htn


@pytest.fixture(scope="module")
def plan():
    return htnggp.solve(htnggp.Game(rooms()), states=100_000)


def test_an_agent_plans_once_if_nothing_surprises_it(plan):
    game = htnggp.Game(rooms())
    agent, state, played = htnggp.Agent(game, states=100_000), game.initial_state, []
    while not game.is_terminal(state):
        played.append(agent.act(state))
        state = game.next_state(state, played[-1])
    assert (played, agent.repairs) == (plan.moves, 0)
    with pytest.raises(htnggp.NoPlanError, match="over"):
        agent.act(state)


def test_an_agent_repeats_a_move_that_did_nothing():
    game = htnggp.load("sokoban")
    agent = htnggp.Agent(game)
    assert agent.act(game.initial_state) == agent.act(set(game.initial_state)) == "(move up)"
    assert (agent.executed, agent.repairs) == (1, 0)


def test_an_agent_survives_a_state_with_no_way_on():
    game = htnggp.load("sokoban")
    agent = htnggp.Agent(game)
    state = game.next_state(game.initial_state, agent.act(game.initial_state))
    with pytest.raises(htnggp.NoPlanError):
        agent.act(["(at 2 4)", "(box 1 1)", "(box 3 3)"])
    assert agent.act(state) == agent.plan.moves[1]


def test_a_pushed_agent_keeps_the_subtrees_that_lie_ahead(plan):
    game = htnggp.Game(rooms())
    agent = htnggp.Agent(game, states=100_000)
    agent.act(game.initial_state)
    agent.act(game.initial_state - {"(at 1 6)"} | {"(at 11 7)"})
    assert agent.repairs == 1
    assert [mark for _, mark in changes(agent.plan)] == ["repaired", "kept", "kept"]
    assert moves_under(agent.plan)[agent.plan.root][-10:] == plan.moves[-10:]


def test_an_agent_and_an_actor_take_the_same_options():
    def options(kind):
        named = inspect.signature(kind).parameters.values()
        return {(one.name, one.default) for one in named if one.kind == one.KEYWORD_ONLY}

    assert options(htn.Actor) - options(htnggp.Agent) == {("tasks", None)}
    assert options(htnggp.Agent) <= options(htn.Actor)


@pytest.mark.parametrize("frame", [None, 0.001])
def test_an_agent_goes_round_a_move_that_fails_and_says_when_it_has_finished(frame):
    game = htnggp.load("3-puzzle")
    agent, state, moves = htnggp.Agent(game, frame=frame), game.initial_state, []
    while not agent.finished:
        if move := agent.step(state):
            moves.append(move)
            if len(moves) == 1:
                agent.failed()
            else:
                state = game.next_state(state, move)
    assert (game.score(state), moves[1] != moves[0], agent.banned) == (100, True, moves[:1])
    with pytest.raises(htnggp.NoPlanError, match="the game is over"):
        agent.act(state)


def test_an_agent_keeps_to_a_ban():
    agent = htnggp.Agent(htnggp.load("sokoban"), time=5)
    with pytest.raises(htnggp.InputError, match="did you mean `push`"):
        agent.ban("psuh")
    agent.ban("push")
    with pytest.raises(htnggp.NoPlanError, match="banned: push"):
        agent.step()
    agent.unban()
    assert len(list(iter(agent.step, None))) == 7


@pytest.mark.parametrize("name", ["sokoban", "tic-tac-toe"])
def test_a_game_pickles(name):
    game = htnggp.load(name)
    state = game.initial_state
    twin, same = pickle.loads(pickle.dumps((game, state)))
    assert (twin.name, same, twin.legal_moves(same)) == (game.name, state, game.legal_moves(state))


def test_an_agent_acts_in_a_simulator_and_goes_round_a_road_that_fails():
    roads = [("a", "b"), ("b", "d"), ("a", "c"), ("c", "e"), ("e", "d"), ("d", "a"), ("b", "a")]
    simulator = htnggp.Simulator(
        "a",
        facts=lambda at: [("at", at), *(("road", *road) for road in roads)],
        actions=lambda at: [("go", *road) for road in roads if road[0] == at],
        step=lambda at, action: action[2],
        goal="(at d)",
    )
    agent, path = htnggp.Agent(simulator), ["a"]
    while action := agent.step(path[-1]):
        if action == ("go", "b", "d"):
            agent.failed()
        else:
            path.append(action[2])
    assert ("".join(path), agent.finished) == ("abaced", True)
