import json
from collections import Counter

import numpy as np
import pytest
from contests import ROSHAMBO, hands, harvest, nim

import htnggp
from htnggp.budget import Budget
from htnggp.experiments.disguise import disguise
from htnggp.learning.elements import Element
from htnggp.learning.evaluation import learn_evaluation
from htnggp.players.self_play import best_by_self_play
from htnggp.players.uct import Playouts, Uct
from htnggp.worlds.engine import Engine
from htnggp.worlds.game import engine_of
from htnggp.worlds.prover_simulator import simulator_of
from htnggp.worlds.state import State

SEARCHES = ["default", "uct", "heuristic", "guided", "cutoff"]


@pytest.fixture(params=["circuit", "prover"])
def machine(request, monkeypatch):
    if request.param == "prover":
        monkeypatch.setattr(Engine, "ground", lambda *_: None)
    return request.param


def simulator_for(game):
    engine, start = engine_of(game), engine_of(game).prover.initial()
    simulator = simulator_of(engine, engine.ground(start, Budget()), 0, Budget())
    return simulator, simulator.encode(start)


@pytest.mark.parametrize("rules", [nim(9, "abc"), harvest(4), ROSHAMBO], ids=range(3))
def test_a_simulator_agrees_with_the_game(rules, machine):
    game, chance, budget = htnggp.Game(rules), np.random.default_rng(0), Budget()
    simulator, states = simulator_for(game)
    states = np.repeat(states, 70, axis=0)
    expected = [game.initial_state] * 70
    while expected:
        assert [State(simulator.decode(state)) for state in states] == expected
        positions = simulator.look(states, budget)
        for lane, state in enumerate(expected):
            assert positions.is_over[lane] == game.is_terminal(state)
            for number, role in enumerate(game.roles):
                moves = [simulator.move(move) for move in positions.moves_of(lane, number)]
                assert set(moves) == set(engine_of(game).terms(game.legal_moves(state, role), ""))
                score = game.score(state, role) if game.is_terminal(state) else 0
                assert positions.scores[lane, number] == score
        joints, engine = positions.random_moves(chance), engine_of(game)
        going = [state for state in expected if not game.is_terminal(state)]
        expected = [
            State(engine.play(engine.facts(state), list(map(simulator.move, joint))))
            for state, joint in zip(going, joints, strict=True)
        ]
        states = simulator.step(states[~positions.is_over], joints, budget)


@pytest.mark.parametrize("strategy", SEARCHES)
@pytest.mark.parametrize(("stones", "take"), [(7, 1), (8, 2)])
def test_each_search_finds_the_only_win_in_nim(strategy, stones, take, machine):
    game = htnggp.Game(nim(stones))
    player = htnggp.Player(game, "first", strategy)
    states = 100_000 if machine == "circuit" else 1500
    player.prepare(states=states)
    assert player.act(game.initial_state, states=states) == f"(take {take})"


def test_uct_proves_a_game_and_then_stops_thinking():
    simulator, start = simulator_for(htnggp.load("tic-tac-toe"))
    uct, budget = Uct(simulator, Playouts(), 2**24, 0, Budget()), Budget(states=10**8)
    assert uct.search(start, budget)
    assert budget.states < 2 * 10**6
    joint = np.array([[uct.choose(start, role, Budget()) for role in (0, 1)]])
    child = simulator.step(start, joint, Budget())
    later = Budget(states=10**8)
    assert uct.search(child, later)
    assert later.states == 0, "the tree was reused"


def test_uct_plays_on_in_a_tree_that_is_too_small():
    game = htnggp.load("tic-tac-toe")
    simulator, _ = simulator_for(game)
    state = simulator.encode(engine_of(game).facts(["(mark 1 1 x)", "(turn o)"]))
    uct = Uct(simulator, Playouts(), 0, 0, Budget())  # 1,024 nodes, of some 1,800 in reach
    assert simulator.move(uct.choose(state, 1, Budget(states=10**6))) == ("play", "2", "2")


@pytest.mark.parametrize("role", ["x", "o"])
def test_uct_never_loses_tic_tac_toe_whatever_the_other_does(role):
    game = htnggp.load("tic-tac-toe")
    player, pending, seen = htnggp.Player(game, role, "uct"), [game.initial_state], set()
    player.prepare(states=1)  # grounded from the start, the circuit serves every opening
    while pending:
        if (state := pending.pop()) in seen:
            continue
        seen.add(state)
        if game.is_terminal(state):
            assert game.score(state, role) >= 50
            continue
        ours = player.act(state, states=10**7)
        for theirs in game.legal_moves(state, "o" if role == "x" else "x"):
            pending.append(game.next_state(state, [ours, theirs][:: 1 if role == "x" else -1]))
    assert len(seen) > 50


def test_uct_plays_three_roles(machine):
    game = htnggp.Game(nim(9, "abc"))
    player = htnggp.Player(game, "c", "uct")
    assert player.act(["(heap 2)", "(turn c)"], states=2000) == "(take 2)"
    assert player.act(["(heap 2)", "(turn a)"], states=2000) == "wait"


def test_uct_mixes_its_moves_only_where_it_must():
    def moves(rules):
        game = htnggp.Game(rules)
        players = (htnggp.Player(game, "right", "uct", seed=seed) for seed in range(30))
        return Counter(player.act(game.initial_state, states=2000) for player in players)

    assert min(moves(ROSHAMBO)[shape] for shape in ("rock", "paper", "scissors")) >= 4
    assert moves(hands([("well", "rock"), ("well", "paper"), ("paper", "rock")])) == {"well": 30}


def test_a_move_that_wins_against_every_reply_is_a_proof(machine):
    rules = ROSHAMBO + "(legal left bomb) (<= (beats bomb ?s) (shape ?s))"
    simulator, start = simulator_for(htnggp.Game(rules))
    uct = Uct(simulator, Playouts(), 2**20, 0, Budget())
    assert uct.search(start, Budget(states=10**5))
    assert simulator.move(uct.choose(start, 0, Budget())) == "bomb"


def test_one_roles_sure_win_does_not_settle_the_others_move():
    game = htnggp.Game(
        """(role a) (role b) (<= (legal ?p up) (role ?p)) (<= (legal ?p down) (role ?p))
        (<= (next (chose ?p ?m)) (does ?p ?m)) (<= terminal (true (chose a ?m)))
        (<= (goal ?p 100) (true (chose ?p up)))"""
    )
    for seed in range(5):
        for role in game.roles:
            player = htnggp.Player(game, role, "uct", seed=seed)
            assert player.act(game.initial_state, states=20_000) == "up"


def test_weights_follow_the_formula():
    rules = hands([("high", "low")])
    simulator, start = simulator_for(htnggp.Game(rules))
    for seed in range(4):
        weights = learn_evaluation(simulator, start, seed, Budget()).weights
        # Left wins just with (high, low). In the other three games, it shows high once.
        if (element := Element("dynamic", "(shown left high)")) in weights:
            assert weights[element][0] == pytest.approx(0.2 * (1 - 1 / 3), abs=0.01)
            return
    pytest.fail("no seed found a dynamic symbol")


def test_discovery_keeps_what_moves_change_and_drops_the_clock(machine):
    simulator, start = simulator_for(htnggp.Game(harvest(12)))
    found = learn_evaluation(simulator, start, 0, Budget(states=3000 * simulator.lanes))
    assert Element("table", "bag") in found.elements.varying
    assert not [element for element in found.elements.varying if "round" in element.name]
    north, south = (
        found.weights[Element("column", f"bag[2] {role}")] for role in ("north", "south")
    )
    assert north[0] > 0 > north[1]
    assert south[0] < 0 < south[1]


def test_guided_playouts_make_better_moves_and_a_cutoff_ends_them(machine):
    simulator, start = simulator_for(htnggp.Game(harvest(12)))
    simulator.adopt(lambda fact: [float(fact[0] == "bag" and fact[2] == "north"), 0.0])

    def gems(**style):
        runs = [
            simulator.play_out(start, Budget(), **style) for _ in range(1 + 150 // simulator.lanes)
        ]
        return np.concatenate([run.values[:, 0] for run in runs]).mean(), runs[0].is_over.any()

    assert gems(cutoff=4) == (pytest.approx(1, abs=0.2), False)
    assert gems(cutoff=12) == (pytest.approx(3, abs=0.3), True)
    assert gems(cutoff=12, is_guided=True)[0] > 3.6


def test_trials_choose_a_rival_only_if_it_beats_uct():
    simulator, start = simulator_for(htnggp.Game(harvest(3)))

    class Taker:
        def __init__(self, thing):
            self.thing = thing

        def choose(self, state, role, budget):
            moves = simulator.look(state, budget).moves_of(0, role)
            return next(move for move in moves if simulator.move(move) == ("take", self.thing))

    for best in ("uct", "heuristic", "guided"):

        def make(name, best=best):
            return Taker("gem" if name == best else "pebble")

        assert best_by_self_play(simulator, start, make, Budget(states=10**6)) == best


def test_analyze_ranks_a_king_above_a_man_whatever_they_are_called(corpus):
    names = {}
    game = htnggp.Game(disguise((corpus / "gdl" / "checkers.kif").read_text(), 0, names))
    weights = htnggp.analyze(game, states=1_500_000).weights
    for role, own, other in (("red", "w", "b"), ("black", "b", "w")):
        of = {one.element: one.weight for one in weights[names[role]]}
        king, man, their_man, their_king = (
            of[f"{names['cell']}[3] {names[piece]}"]
            for piece in (f"{own}k", f"{own}p", f"{other}p", f"{other}k")
        )
        assert king > man > 0 > their_man > their_king


@pytest.mark.parametrize("strategy", ["default", "planner"])
def test_a_puzzle_is_played_by_plan_even_after_a_surprise(strategy):
    game = htnggp.load("sokoban")
    player, state = htnggp.Player(game, None, strategy), game.initial_state
    player.prepare()
    for move in ("(move up)", "(move left)"):
        player.act(state)
        state = game.next_state(state, move)
    for _ in range(20):
        state = state if game.is_terminal(state) else game.next_state(state, player.act(state, 20))
    assert game.score(state) == 100


def test_the_baselines():
    game = htnggp.load("tic-tac-toe")
    assert htnggp.Player(game, "x", "first-legal").act(game.initial_state) == "(play 1 1)"
    player = htnggp.Player(game, "x", "random")
    assert len({player.act(game.initial_state) for _ in range(200)}) == 9


def test_q_learning_seldom_loses_with_the_other_goals_hidden(tmp_path):
    rules = engine_of(htnggp.load("tic-tac-toe")).rulebook.sheet.source.text
    hidden = htnggp.Game(rules.replace("(goal ", "(pay ") + "(<= (goal o ?n) (pay o ?n))")
    table = htnggp.QTable()
    htnggp.Player(hidden, "o", "q-learning", table=table).prepare(states=10**6)
    table.save(tmp_path / "q.json")
    opened = htnggp.QTable.open(tmp_path / "q.json")
    assert len(opened) == len(table) > 2000
    opened.save(tmp_path / "again.json")
    player, chances = htnggp.Player(hidden, "o", "q-learning", table=opened), {}

    def chance_of_loss(state):
        if hidden.is_terminal(state):
            return hidden.score(state, "o") == 0
        if state not in chances:
            ours = player.act(state, states=1)
            after = [hidden.next_state(state, [move, ours]) for move in hidden.legal_moves(state)]
            chances[state] = np.mean(list(map(chance_of_loss, after)))
        return chances[state]

    assert chance_of_loss(hidden.initial_state) < 0.02
    assert len(htnggp.QTable.open(tmp_path / "again.json")) == len(table)


def test_a_table_starts_at_the_goal_values_and_discounts_the_future(tmp_path, machine):
    game, table = htnggp.Game(nim(4)), htnggp.QTable()
    htnggp.Player(game, "first", "q-learning", table=table).prepare(states=3000)
    table.save(tmp_path / "q.json")
    saved = json.loads((tmp_path / "q.json").read_text())
    assert (saved["format"], saved["version"]) == ("htnggp-q-table", 1)
    values = {
        next(saved["facts"][n] for n in row["state"] if "heap" in saved["facts"][n]): {
            move: value for move, (value, _) in row["moves"].items()
        }
        for row in saved["rows"]
    }
    assert values["(heap 2)"] == {"(take 1)": 0, "(take 2)": 100}
    assert 94.9 < values["(heap 4)"]["(take 1)"] < 100
    assert values["(heap 4)"]["(take 2)"] < 80
    with pytest.raises(htnggp.InputError, match="these are different"):
        htnggp.Player(htnggp.Game(nim(5)), None, "q-learning", table=table)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"role": "y"}, "not a role"),
        ({"strategy": "clever"}, "there is no player"),
        ({"strategy": "planner"}, "this game has 2 roles"),
        ({"table": htnggp.QTable()}, "is for `q-learning`"),
        ({"memory": -1}, "above 0"),
    ],
)
def test_a_bad_player_is_refused(arguments, cause):
    with pytest.raises(htnggp.InputError, match=cause):
        htnggp.Player(htnggp.load("tic-tac-toe"), **arguments)
