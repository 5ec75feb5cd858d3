"""A game may give its own symbols the names of our words, and nothing changes."""

import json

import pytest
from commands import htnggp as command

import htnggp
from htnggp import htn
from htnggp.logic.formulas import KEYWORDS
from htnggp.refiners.routes import NEARER

ERRAND = """
(role me) (init (at a)) (road a b) (road b c) (SHOP c open yes)
(<= (legal me (go ?to)) (true (at ?from)) (road ?from ?to))
(<= (legal me BUY) (true (at ?here)) (SHOP ?here open yes))
(<= (next (at ?to)) (does me (go ?to)))
(<= (next (at ?here)) (does me BUY) (true (at ?here)))
(<= (next bought) (does me BUY))
(<= terminal (true bought)) (<= (goal me 100) (true bought))
"""


def won_by_methods(rules, tmp_path):
    game, library = htnggp.Game(rules), htnggp.Library()
    assert not game.warnings
    htnggp.learn([game], library, states=100_000)
    library.save(tmp_path / "library.json")
    plan = htnggp.solve(game, library=htnggp.Library.open(tmp_path / "library.json"), search=False)
    assert htnggp.verify(game, plan).score == 100
    return game, plan


@pytest.mark.parametrize("name", sorted({*KEYWORDS, NEARER} - {"and", "or", "not"}))
def test_a_relation_may_have_the_name_of_a_keyword_of_methods(name, tmp_path):
    game, _ = won_by_methods(ERRAND.replace("SHOP", name).replace("BUY", "buy"), tmp_path)
    assert len(htnggp.analyze(game).operators) == 2
    assert game.query(f"({name} ?place open yes)") == [{"?place": "c"}]


@pytest.mark.parametrize("move", ["win", "(achieve it)"])
def test_a_move_may_have_the_name_of_a_task(move, tmp_path, tmp_path_factory):
    rules = ERRAND.replace("BUY", move)
    assert won_by_methods(rules, tmp_path)[1].moves == ["(go b)", "(go c)", move]
    in_the_shop = rules.replace("(init (at a))", "(init (at c))")  # routes cannot be exported
    won_by_methods(in_the_shop, tmp_path := tmp_path_factory.mktemp("export"))
    (tmp_path / "game.kif").write_text(in_the_shop)
    files = [tmp_path / name for name in ("library.json", "game.kif", "d.json", "d-problem.json")]
    command("convert", *files[:2], "--to", "json", "-o", files[2])
    assert len(htn.plan(htn.Domain.open(files[2]), htn.Problem.open(files[3])).moves) == 1


def test_infix_variables_that_differ_by_case_stay_apart_in_a_saved_plan():
    rules = """role(r) n(1) n(2) legal(r, m(Xa, XA)) :- n(Xa) & n(XA)
    next(won) :- does(r, m(1, 2))  terminal :- true(won)  goal(r, 100)"""
    plan = htnggp.solve(htnggp.Game(rules))
    assert htnggp.verify(htnggp.Game(plan.game.rules), plan).score == 100


def test_a_legal_move_comes_before_a_command_of_play(tmp_path):
    (tmp_path / "game.kif").write_text(ERRAND.replace("BUY", "Q"))
    assert "me 100" in command("play", tmp_path / "game.kif", stdin="go b\ngo c\nQ\n").stdout


def test_a_query_spells_out_control_codes(tmp_path):
    (tmp_path / "game.kif").write_text(ERRAND.replace("road a b", "road a \x1b[31m"))
    (tmp_path / "state.json").write_text(json.dumps(["(at a)"]))
    arguments = tmp_path / "game.kif", "(legal me ?m)", "--state", tmp_path / "state.json"
    assert command("query", *arguments).stdout == "?m = (go \\x1b[31m)\n"
