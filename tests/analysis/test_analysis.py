import json
import re

import pytest
from commands import htnggp as command
from sheets import UNGROUNDABLE, successors, switches

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.files import read_source
from htnggp.model.statements import HIERARCHY


def analyzed(game, states=200_000):
    return htnggp.analyze(htnggp.load(game) if isinstance(game, str) else game, states=states)


def test_the_maze_has_a_clock_a_board_a_key_a_door_and_an_exit():
    found = analyzed("maze")
    assert [(one.relation, one.deadline, one.steps) for one in found.counters] == [
        ("step", "(step 40)", 40)
    ]
    assert {one.relation for one in found.coordinates} == {"at", "door", "key"}
    assert (found.avatar, found.directions["(go up)"], found.style) == (
        "at",
        (0, -1),
        "piece-moving",
    )
    assert (found.resources, found.obstacles, found.exits) == (("key",), ("door",), ("exit",))
    assert found.affordances["key"] == ("unlock",)
    assert found.latches == ("door", "has-key", "key")
    assert found.relations["succ"] == ("functional", "numeric", "successor")
    assert {statement.type for statement in found.statements()} <= HIERARCHY.keys()


def test_a_game_with_no_board_gets_a_shorter_report():
    found = analyzed("blocks-world")
    assert (found.coordinates, found.threats, found.avatar) == ((), (), None)
    assert found.piece_classes == (("a", "b", "c", "d"),)
    assert found.subgoals == ("(on c d)", "(on b c)", "(on a b)")
    assert "there is no board" in found.notes[0]


def test_a_graph_of_places_and_a_quantity_are_found():
    found = analyzed(
        htnggp.Game(f"""(role me) (init (in hall)) (init (fuel 3)) {successors(3)}
        (door hall den) (door den hall) (door den shed) (door shed hall) (door hall shed)
        (<= (legal me (go ?b)) (true (in ?a)) (door ?a ?b)) (legal me wait)
        (<= (next (in ?b)) (does me (go ?b))) (<= (next (in ?a)) (does me wait) (true (in ?a)))
        (<= (next (fuel ?m)) (does me (go ?b)) (true (fuel ?n)) (succ ?m ?n))
        (<= (next (fuel ?n)) (does me wait) (true (fuel ?n)))
        (<= terminal (or (true (fuel 0)) (true (in shed))))
        (<= (goal me 100) (true (in shed)) (not (true (fuel 0))))""")
    )
    assert [(one.relation, one.graph) for one in found.places] == [("in", "door")]
    assert [
        (one.relation, one.losing, one.lowered_by, one.raised_by) for one in found.quantities
    ] == [("fuel", ("(fuel 0)",), ("go",), ())]


def test_independent_subgames_are_found_with_those_that_matter():
    found = analyzed(htnggp.Game(switches(3, "(<= (goal me 100) (true (on s1)))", 4)))
    assert sorted((one.facts, one.moves, one.matters) for one in found.subgames) == [
        (1, 1, False),
        (1, 1, False),
        (1, 1, True),
    ]


@pytest.mark.parametrize(
    "game, verdict",
    [
        ("3-puzzle", "strongly winnable"),
        ("tic-tac-toe", "weakly winnable"),
        (htnggp.Game(switches(3, "(<= (goal me 100) (not dark))", 4)), "not winnable"),
    ],
)
def test_a_small_game_is_exhausted_for_its_winnability(game, verdict):
    assert analyzed(game).winnability == verdict


@pytest.mark.slow
def test_a_report_says_what_it_could_not_do():
    assert "incomplete" in analyzed("maze", states=3).notes[-1]
    assert "do not ground" in htnggp.analyze(htnggp.Game(UNGROUNDABLE), time=3).notes[0]


@pytest.mark.parametrize("name, is_disguised", [("wargame01", False), ("wargame02", True)])
def test_the_wargames_are_understood_whatever_their_symbols(corpus, name, is_disguised):
    text = read_source(corpus / "gdl" / f"{name}.kif").text
    names = {}
    found = analyzed(htnggp.Game(disguise(text, names=names) if is_disguised else text), states=700)
    report = re.sub(
        "w[0-9a-f]{6,}",
        lambda word: next(old for old, new in names.items() if new.lstrip("?") == word[0]),
        found.to_json(),
    )
    report = json.loads(report)
    present = set(re.findall(r"\(init \(location (\w+)", re.sub(";.*", "", text)))
    assert [(one["relation"], one["deadline"]) for one in report["counters"]] == [
        ("time", "(time 50)")
    ]
    assert {"relation": "location", "arguments": [2, 3]}.items() <= next(
        one for one in report["coordinates"] if one["relation"] == "location"
    ).items()
    assert [(one["relation"], one["losing"]) for one in report["quantities"]] == [
        ("health", ["(health soldier 0)"])
    ]
    assert set(report["threats"]) == {one for one in present if one.startswith("terrorist")}
    assert set(report["resources"]) >= {
        one for one in present if one.startswith(("gun", "grenade"))
    }
    assert report["exits"] == ["flag"]


@pytest.mark.slow
def test_the_command_prints_text_and_the_documented_json():
    assert "    then (on ?disc ?to)" in command("analyze", "hanoi").stdout
    keys = {
        "counters",
        "coordinates",
        "quantities",
        "piece_classes",
        "threats",
        "resources",
        "subgoals",
        "operators",
    }
    assert keys <= json.loads(command("analyze", "hanoi", "--json").stdout).keys()


def test_convert_writes_learned_operators_and_the_level_as_pddl(tmp_path):
    command("convert", "hanoi", "--to", "pddl", "-o", tmp_path / "hanoi.pddl")
    assert (
        ":precondition (and (not (terminal)) (clear ?disc) (on ?disc ?from)"
        in (tmp_path / "hanoi.pddl").read_text()
    )
    assert "(smaller d1 d4)" in (tmp_path / "hanoi-problem.pddl").read_text()


@pytest.mark.parametrize("name", ["twisty-passages", "hanoi7_bugfix", "wargame01"])
def test_leaving_the_clock_out_halves_the_states(corpus, name):
    game = htnggp.load(corpus / "gdl" / f"{name}.kif")
    off, on = (htnggp.solve(game, states=50_000_000, guidance=flag) for flag in (False, True))
    assert (off.score, on.score) == (100, 100)
    assert 2 * on.stats.states <= off.stats.states


def test_learned_achievers_solve_a_constraint_puzzle(corpus):
    game = htnggp.load(corpus / "gdl" / "sudokuGrade4.kif")
    plan = htnggp.solve(game, states=1_000_000)
    assert (plan.score, plan.stats.experiments > 0) == (100, True)
    assert htnggp.solve(game, states=1_000_000, guidance=False).score != 100


def test_guidance_proves_nothing(pools):
    """Only waiting wins here, which a search that ignores the clock cannot see."""
    rules = f"""(role me) (init (step 0)) {successors(400)} (legal me wait) (legal me stop)
    (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m)) (<= (next over) (does me stop))
    (late 300) (late 301) (<= terminal (true over))
    (<= (goal me 100) (true (step ?n)) (late ?n))"""
    assert htnggp.solve(htnggp.Game(rules), states=1_000_000).score == 100


def test_toggled_lights_do_not_move_and_a_board_that_only_limits_moves_matters(corpus):
    assert analyzed(htnggp.load(corpus / "gdl" / "lightsOut.kif"), states=300).style == "marking"
    queens = analyzed(htnggp.load(corpus / "gdl" / "queens08lg.kif"), states=300)
    assert all(part.matters for part in queens.subgames)


def test_a_board_is_found_when_one_relation_orders_both_axes():
    rules = """(role me) (init (on a p))
    (leap 1 across a b) (leap 1 across b c) (leap 1 down p q) (leap 1 down q r) (leap 2 down p r)
    (<= (legal me (go ?u ?y)) (true (on ?x ?y)) (leap 1 across ?x ?u))
    (<= (legal me (go ?x ?v)) (true (on ?x ?y)) (leap 1 down ?y ?v))
    (<= (next (on ?x ?y)) (does me (go ?x ?y)))
    (<= terminal (true (on c r))) (goal me 100)"""
    for text in (rules, disguise(rules)):
        (board,) = analyzed(htnggp.Game(text)).coordinates
        assert (board.arguments, board.size) == ((1, 2), (3, 3))


def test_latches_are_found_a_few_facts_at_a_time(monkeypatch):
    monkeypatch.setattr("htnggp.analysis.dynamics._LANES", 3)
    assert htnggp.analyze(htnggp.load("maze")).latches == ("door", "has-key", "key")
