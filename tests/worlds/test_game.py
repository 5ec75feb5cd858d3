import pytest

import htnggp
from htnggp.budget import Budget
from htnggp.planner.loading import bundled_games
from htnggp.worlds.game import engine_of
from htnggp.worlds.playouts import simulate


@pytest.fixture(scope="module")
def sokoban():
    return htnggp.load("sokoban")


def test_a_game_can_be_played_by_hand(sokoban):
    state = sokoban.initial_state
    assert sokoban.legal_moves(state) == ["(move up)"]
    for move in "(move up)", "(move right)", "(push up)":
        state = sokoban.next_state(state, move)
    assert state == {"(at 3 3)", "(box 3 2)", "(box 1 3)"}
    assert "(box  3 2)" in state
    assert not sokoban.is_terminal(state)


def test_states_are_values(sokoban):
    state = sokoban.state(["(AT 2 5)", "box(3, 3)", "(true (box 1 3))"])
    assert {state: "found"}[sokoban.initial_state] == "found"
    assert sokoban.state(state - {"(box 3 3)"}) == {"(at 2 5)", "(box 1 3)"}


def test_an_illegal_move_is_refused_with_the_legal_ones(sokoban):
    with pytest.raises(htnggp.IllegalMoveError, match=r"legal moves are: \(move up\)"):
        sokoban.next_state(sokoban.initial_state, "(push up)")


def test_a_finished_game_has_no_moves(sokoban):
    won = sokoban.state("(at 2 5) (box 3 2) (box 1 2)")
    assert (sokoban.score(won), sokoban.legal_moves(won)) == (100, [])
    with pytest.raises(htnggp.IllegalMoveError, match="over"):
        sokoban.next_state(won, "(move up)")


@pytest.mark.parametrize("facts", [["(crate 1 1)"], ["(at 1)"], ["(at ?x 1)"], [3], 3])
def test_a_state_that_the_rules_cannot_read_is_refused(sokoban, facts):
    with pytest.raises(htnggp.InputError):
        sokoban.state(facts)


@pytest.mark.parametrize(
    "goal, answers",
    [
        ("(legal ?p ?m)", [{"?p": "player", "?m": "(move up)"}]),
        ("legal(P, move(W))", [{"?P": "player", "?W": "up"}]),
        ("(box ?x 3) (not (target ?x 3))", [{"?x": "1"}, {"?x": "3"}]),
        ("box(X, 3) & distinct(X, 1)", [{"?X": "3"}]),
        ("unfinished", [{}]),
        ("terminal", []),
    ],
)
def test_queries_are_answered_in_either_syntax(sokoban, goal, answers):
    assert sokoban.query(goal) == answers


@pytest.mark.parametrize(
    "goal, cause",
    [("(not (box ?x 1))", "unsafe"), ("(lgal ?p ?m)", "no relation"), ("(next ?f)", "a move")],
)
def test_a_query_with_no_meaning_is_refused(sokoban, goal, cause):
    with pytest.raises(htnggp.InputError, match=cause):
        sokoban.query(goal)


@pytest.mark.parametrize("path", [path for paths in bundled_games().values() for path in paths])
def test_bundled_games_have_no_warnings(path):
    assert htnggp.load(path).warnings == ()


def test_a_wrong_name_or_level_is_explained():
    with pytest.raises(htnggp.InputError, match="did you mean `sokoban`"):
        htnggp.load("sokobam")
    with pytest.raises(htnggp.InputError, match="levels 1 to 2"):
        htnggp.load("sokoban", level=3)


@pytest.mark.parametrize(
    "states, jobs, machine, tolerance",
    [
        (20_000_000, 1, "circuit", 0.002),
        (20_000_000, 2, "circuit", 0.002),
        (8000, 1, "prover", 0.07),
    ],
)
def test_random_playouts_choose_moves_uniformly(states, jobs, machine, tolerance):
    game = htnggp.load("tic-tac-toe")
    # Under random play, x wins 737 games in 1,260 and draws 160, in 3,203/420 moves on average.
    length, score = 3203 / 420, (100 * 737 + 50 * 160) / 1260
    result = simulate(engine_of(game), Budget(states=states), jobs=jobs)
    assert result.machine == machine
    assert result.states <= states
    assert result.mean_length == pytest.approx(length, rel=tolerance)
    assert result.mean_scores[0] == pytest.approx(score, rel=tolerance)


def test_playouts_count_dead_ends_and_games_that_never_end():
    rules = "(role me) (init a) (<= (legal me go) (true a))"
    stuck = simulate(engine_of(htnggp.Game(rules)), Budget(states=2_000_000))
    assert (stuck.playouts, stuck.dead_ends) == (0, stuck.states)
    endless = simulate(engine_of(htnggp.Game(f"{rules} (next a)")), Budget(states=2_000_000))
    assert (endless.playouts, endless.mean_length, endless.unfinished) == (0, None, 1024)


def test_a_game_that_is_over_at_the_start_has_playouts_of_no_length():
    result = simulate(engine_of(htnggp.Game("(role me) terminal (goal me 7)")), Budget())
    assert (result.mean_length, result.mean_scores, result.unfinished) == (0, [7], 0)
