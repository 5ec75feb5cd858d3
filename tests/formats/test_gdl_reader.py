import codecs

import pytest

import htnggp
from htnggp.files import Source
from htnggp.formats.gdl.reader import read_sheet


def rules(text):
    return [str(rule) for rule in read_sheet(Source.of("sheet", text)).rules]


@pytest.mark.parametrize(
    "infix",
    [
        "p(X) :- q(X, f(a)) & ~r(X) & (s | t)",
        "p(X) <= q(X, f(a)) ^ ¬r(X) ^ (s ∨ t).",
        "% a comment\np(X) :-\n  q(X,f(a)) ∧ ~r(X) ∧ (s | t) ; another",
    ],
)
def test_every_infix_spelling_reads_as_the_same_rule(infix):
    assert rules(infix) == ["(<= (p ?X) (q ?X (f a)) (not (r ?X)) (or s t))"]


def test_infix_and_binds_tighter_than_or():
    assert rules("p :- a & b | c") == ["(<= p (or (and a b) c))"]


def test_each_anonymous_variable_is_its_own():
    game = htnggp.Game("role(me) pair(a, b) legal(me, go) :- pair(_, _)")
    assert game.legal_moves(game.initial_state) == ["go"]


def test_case_is_ignored_and_the_first_spelling_is_kept():
    game = htnggp.Game("(ROLE Robot) (Way North) (<= (LEGAL robot (Go ?W)) (way ?w) (way NORTH))")
    assert game.roles == ("Robot",)
    assert game.legal_moves(game.initial_state, "ROBOT") == ["(Go North)"]
    assert game.next_state(game.initial_state, "(go north)") == set()


@pytest.mark.parametrize(
    "text, place, cause",
    [
        ("(role me)\n(<= p\n  (q a)\n(r b)", "2:1", "never closed"),
        ("(role me)\n(p a))", "2:6", "closes nothing"),
        ("(role me)\n(p ())", "2:4", "empty parentheses"),
        ("(role me)\n(?x a)", "2:2", "a name must follow"),
        ("role(me)\np(X) :- q(X) & & r", "2:16", "unexpected `&`"),
        ("role(me)\np(a b)", "2:5", "unexpected `b`"),
        ("role(me)\np(a) :- $", "2:9", "unexpected `$`"),
        ("<!DOCTYPE html>", "1:1", "web page"),
        ("; nothing", "1:1", "no rules"),
        ("(role me) " + "(f " * 5000 + "a" + ")" * 5000, "1:11", "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_a_syntax_error_names_its_place_and_cause(text, place, cause):
    with pytest.raises(htnggp.InputError) as refusal:
        htnggp.Game(text, "game.kif")
    assert str(refusal.value).startswith(f"game.kif:{place}: ")
    assert cause in refusal.value.diagnostics[0].cause


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("latin-1"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}").encode(),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, save):
    path = tmp_path / "jeu d'été.kif"
    path.write_bytes(save("; café\n(role me)\n(legal me go)"))
    game = htnggp.load(path)
    assert game.legal_moves(game.initial_state) == ["go"]
