import json
import threading

import pytest
from commands import htnggp as run
from contests import ROSHAMBO, harvest, nim

import htnggp
from htnggp.players.records import wilson_interval


def test_seats_are_swapped_and_scores_follow_the_players(tmp_path):
    (tmp_path / "nim.kif").write_text(nim(7))
    arguments = "match", tmp_path / "nim.kif", "--players", "first-legal,uct", "--games", 4
    printed = run(*arguments, "--states", 10**5, "--json", "-o", tmp_path / "match.json").stdout
    record = json.loads(printed)
    assert record["scores"] == [[0, 100]] * 4
    assert [game["roles"][0] for game in record["games"]] == ["first", "second"] * 2
    assert record["results"][1]["interval"] == [51.01, 100]
    assert htnggp.Match.open(tmp_path / "match.json").to_json() == printed
    assert "51.0 to 100.0" in run(*arguments).stdout


def test_a_record_replays_and_a_seeded_match_repeats():
    game = htnggp.Game(harvest(5))
    first, second = (
        htnggp.match(game, ["default", "random"], games=3, states=10_000, seed=3) for _ in "12"
    )
    assert [one.moves for one in first.games] == [one.moves for one in second.games]
    for played in first.games:
        state = game.initial_state
        for joint in played.moves:
            state = game.next_state(state, joint)
        assert played.scores == [game.score(state, role) for role in played.roles] == [100, 0]


def test_three_players_take_every_seat():
    record = htnggp.match(htnggp.Game(nim(6, "abc")), ["random", "first-legal", "random"])
    assert sorted(game.roles[1] for game in record.games) == ["a", "b", "c"]


def test_late_and_illegal_moves_are_replaced():
    woken = threading.Event()

    def sleeper(state, role):
        woken.wait(1.5)
        return "rock"

    def cheat(state, role):
        return "(bomb"

    record = htnggp.match(htnggp.Game(ROSHAMBO), [sleeper, cheat], games=1, play_clock=0.5)
    assert [(fault.player, fault.kind) for fault in record.games[0].faults] == [
        (0, "late"),
        (1, "illegal"),
    ]
    assert set(record.games[0].moves[0]) <= {"rock", "paper", "scissors"}
    assert [(one.late, one.illegal) for one in record.results] == [(1, 0), (0, 1)]


def test_a_cancelled_match_keeps_its_finished_games():
    cancel, calls = threading.Event(), []

    def quitter(state, role):
        calls.append(role)
        if len(calls) == 3:
            cancel.set()
        return "rock"

    record = htnggp.match(htnggp.Game(ROSHAMBO), [quitter, "random"], games=9, cancel=cancel)
    assert len(record.scores) == 2


def test_a_dead_end_scores_nothing():
    game = htnggp.Game("(role a) (init on) (<= (legal a go) (true on)) (goal a 100)")
    (played,) = htnggp.match(game, ["uct"]).games
    assert (played.ending, played.scores, played.moves) == ("dead end", [0], [["go"]])


def test_a_q_table_is_saved_and_grows(tmp_path):
    game, path = htnggp.Game(nim(5)), tmp_path / "q.json"
    htnggp.match(game, [f"q-learning:{path}", "random"], games=1)
    rows = len(htnggp.QTable.open(path))
    htnggp.match(game, [f"q-learning:{path}", "random"], games=2)
    assert len(htnggp.QTable.open(path)) > rows > 0
    before = path.read_text()
    refused = run("match", "tic-tac-toe", "--players", f"q-learning:{path},random", status=2)
    assert "these are different" in refused.stderr
    assert path.read_text() == before


def test_the_interval_is_wilsons():
    assert wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--players", "uct"], "a player for each of its roles"),
        (["--players", "uct,clever"], "there is no player `clever`"),
        (["--players", "uct,ftp://127.0.0.1"], "http://HOST:PORT"),
        (["--players", "uct,uct", "--games", 0], "above 0"),
        (["--players", "uct,uct", "--play-clock", 0], "above 0"),
        (["--players", "uct,uct", "-o", "no/such/folder"], "folder does not exist"),
    ],
)
def test_a_bad_match_is_refused(arguments, cause):
    assert cause in run("match", "tic-tac-toe", *arguments, status=2).stderr


def test_two_people_play_with_a_slip_and_an_undo():
    lines = ["undo", "play 1 1", "(play 9 9)", "99", "1", "undo", "play(2,1)"]
    lines += ["(PLAY 1 2)", "(play 2 2)", "1"]
    said = run("play", "tic-tac-toe", "--players", "human,human", stdin="\n".join(lines)).stdout
    assert "nothing to undo" in said
    assert said.count("is not a legal move") == 2
    assert "1  x  o  .\n2  x  o  .\n3  x  .  .\n" in said
    assert said.endswith("Scores: x 100, o 0\n")


def test_the_computer_beats_a_careless_person_and_undo_takes_back_its_move_too():
    said = run("play", "tic-tac-toe", "--role", "o", stdin="1\nundo\n" + "1\n" * 4).stdout
    boards = said.split("   1  2  3\n")
    assert boards[1][:33] == boards[3][:33] != boards[2][:33]
    assert "Scores: x 100, o 0" in said


def test_a_puzzle_gives_hints_and_says_when_it_is_lost():
    said = run("play", "sokoban", stdin="1\nhint\nquit\n", status=1).stdout
    assert "leads to a score of 100 in 6 moves" in said
    assert "#$#$#" in said
    stuck = "move up\nmove left\npush up\npush up\nhint\n"
    assert "There is no win from here" in run("play", "sokoban", stdin=stuck, status=1).stdout


def test_a_stuck_or_failing_function_costs_only_its_own_moves():
    stuck, calls = threading.Event(), []

    def hang(state, role):
        calls.append(state)
        stuck.wait(60)

    def fail(state, role):
        raise KeyError("slip")

    try:
        record = htnggp.match(htnggp.Game(harvest(3)), [hang, fail], games=1, play_clock=0.2)
    finally:
        stuck.set()
    assert [(one.late, one.illegal) for one in record.results] == [(3, 0), (0, 3)]
    assert "KeyError" in record.games[0].faults[1].detail
    assert len(calls) == 1


def test_one_table_cannot_take_two_seats(tmp_path):
    players = [f"q-learning:{tmp_path}/q.json", f"q-learning:{tmp_path}/./q.json"]
    with pytest.raises(htnggp.InputError, match="listed twice"):
        htnggp.match(htnggp.Game(ROSHAMBO), players)
