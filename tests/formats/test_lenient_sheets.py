"""Sheets as people write them: with Prolog's signs, harmless unsafe rules, or outer brackets."""

import random
import re

import pytest

import htnggp
from htnggp.formats.gdl.writer import kif_text, portable_kif
from htnggp.logic import expressions
from htnggp.worlds.game import engine_of

ANT = """role(ant).
init(at(nest)).
trail(nest,stone). trail(stone,crumb). trail(nest,puddle).
legal(ant,go(B)) :- true(at(A)), trail(A,B).
next(at(B)) :- does(ant,go(B)).
goal(ant,100) :- true(at(crumb)).
"""
LAMP = """(role keeper) (init (lamp off)) (legal keeper press)
(<= (next (lamp on)) (does keeper press))
(<= terminal (true (lamp on)))
(<= (goal keeper 100) (true (lamp on)))
"""
PAINTER = """(role painter) (init (bare 1 1)) (init (bare 1 2))
(<= (elsewhere ?a ?b ?c ?d) (distinct ?a ?c))
(<= (elsewhere ?a ?b ?c ?d) (distinct ?b ?d))
(<= (legal painter (paint ?a ?b)) (true (bare ?a ?b)))
(<= (next (bare ?a ?b)) (true (bare ?a ?b)) (does painter (paint ?c ?d)) (elsewhere ?a ?b ?c ?d))
(<= unfinished (true (bare ?a ?b)))
(<= terminal (not unfinished))
(<= (goal painter 100) (not unfinished))
"""


def rules_of(text):
    return kif_text(engine_of(htnggp.Game(text)).rulebook.sheet)


@pytest.mark.parametrize(
    "ending",
    [
        "terminal :- true(at(puddle)) ; true(at(crumb)).",
        "terminal :- true(at(puddle));true(at(crumb)). ; either end",
        "terminal :-\n    true(at(puddle)) ;\n    true(at(crumb)).",
        "terminal :-\n  ( true(at(puddle))  % wet; cold\n  ; true(at(crumb))\n  ).",
        r"terminal :- true(at(P)), P \= nest, P \== stone.",
        r"terminal :- \+ true(at(nest)), \+(true(at(stone))).",
        r"terminal :- \+ (true(at(nest)) ; true(at(stone))).",
    ],
)
def test_the_signs_of_prolog_mean_what_they_do_there(ending):
    game = htnggp.Game(ANT + ending)
    places = ["nest", "stone", "puddle", "crumb"]
    assert [one for one in places if game.is_terminal(game.state([f"(at {one})"]))] == places[2:]


@pytest.mark.parametrize(
    "rule",
    [
        "terminal :- true(at(crumb)). ; true(at(puddle)).",
        "terminal :- true(at(crumb)) ; the ant has eaten.",
        "terminal :- true(at(crumb)) ; fed",
        "terminal :- true(at(crumb))\n; terminal :- true(at(puddle)).",
        "terminal :- ; when it has eaten\n true(at(crumb))",
    ],
)
def test_a_semicolon_that_joins_no_conditions_starts_a_comment(rule):
    assert rules_of(ANT + rule) == rules_of(ANT + "terminal :- true(at(crumb))")


def test_a_semicolon_that_could_be_either_is_refused_at_its_place():
    with pytest.raises(htnggp.InputError, match='could mean "or"') as refusal:
        htnggp.Game(ANT + "terminal :- true(at(puddle)) ; true(at(crumb))\nwet(puddle)")
    place = refusal.value.diagnostics[0].position
    assert (place.line, place.column) == (7, 30)


def test_a_query_takes_the_signs_of_prolog():
    game = htnggp.Game(ANT)
    assert game.query("true(at(crumb)) ; true(at(nest))")
    assert not game.query(r"\+ true(at(nest))")


def test_a_sheet_may_stand_inside_one_pair_of_brackets():
    assert rules_of(f"; lamp\n(\n{LAMP})\n") == rules_of(LAMP)


@pytest.mark.parametrize(
    "text, lines, moves", [("(base (lamp ?how))\n" + LAMP, {1}, 1), (PAINTER, {2, 3}, 2)]
)
def test_a_harmless_unsafe_rule_gets_a_warning_and_the_game_is_solved(text, lines, moves):
    game = htnggp.Game(text)
    assert {one.position.line for one in game.warnings if "unsafe" in one.cause} == lines
    plan = htnggp.solve(game)
    assert (plan.status, plan.score, len(plan.moves)) == ("solved", 100, moves)


@pytest.mark.parametrize(
    "rules",
    [
        "(<= (other ?x) (distinct ?x press))\n(<= (legal keeper ?x) (other ?x))",
        "(<= (far ?x ?y) (distinct ?x ?y))\n(<= (far ?x ?y) (road ?x ?z) (far ?z ?y))"
        " (road a b) (<= (legal keeper ?y) (far a ?y))",
        "(<= dark (not (true (lamp ?x))))\n(<= terminal dark)",
    ],
)
def test_a_variable_that_play_needs_and_no_caller_binds_is_refused(rules):
    with pytest.raises(htnggp.InputError, match="unsafe rule") as refusal:
        htnggp.Game(LAMP + rules)
    assert refusal.value.diagnostics[0].position.line == 5


def test_a_query_of_an_unsafe_relation_is_refused_and_not_answered_no():
    game = htnggp.Game(PAINTER)
    with pytest.raises(htnggp.InputError, match="unsafe rule"):
        game.query("(elsewhere 1 1 1 2)")


def random_views(chance):
    """Rules whose callers bind `?x` and `?y`, with `GUARD` where a safe sheet would bind them."""

    def literal(level, depth=0):
        one, other = (chance.choice(["?x", "?y", "?x", "?y", "a"]) for _ in range(2))
        if depth < 2 and chance.random() < 0.3:
            return f"({chance.choice(['or', 'and'])} {literal(level, 2)} {literal(level, 2)})"
        name = chance.choice(["edge", "distinct", *(f"v{lower}" for lower in [*range(level)] * 2)])
        return chance.choice(["({} {} {})", "(not ({} {} {}))"]).format(name, one, other)

    rules = [f"(edge {x} {y})" for x in "abc" for y in "abc" if chance.random() < 0.5]
    for level in [0, 0, 1, 1, 2]:
        body = " ".join(literal(level) for _ in range(chance.randint(1, 2)))
        rules.append(f"(<= (v{level} ?x ?y) GUARD {body})")
    rules.append(f"(<= (legal me (go ?x ?y)) (item ?x) (item ?y) {literal(3)})")
    return "(role me) (item a) (item b) (item c) " + " ".join(rules)


def test_rules_that_callers_bind_mean_the_same_as_safe_ones_here_and_when_sent_to_a_player():
    for seed in range(60):
        text = random_views(random.Random(seed))
        safe = htnggp.Game(text.replace("GUARD", "(item ?x) (item ?y)"))
        unsafe = htnggp.Game(text.replace("GUARD", ""))
        sent = portable_kif(engine_of(unsafe).rulebook)
        assert not re.search(r"\(and |\(not \((not|or) ", sent)
        games = safe, unsafe, htnggp.Game(sent)
        assert not engine_of(games[2]).rulebook.unsafe_rules
        moves = [sorted(game.legal_moves(game.initial_state)) for game in games]
        assert moves[0] == moves[1] == moves[2], text


@pytest.mark.parametrize(
    "start, opening, closing",
    [
        ("(role me) ", "(f ", ")"),
        ("role(me) ", "f(", ")"),
        ("role(me) p :- ", "~", ""),
        ("role(me) go :: p ==> ", "f(", ")"),
    ],
)
def test_deep_nesting_is_refused_before_the_rest_is_read(start, opening, closing, monkeypatch):
    made, make = [], expressions.Expression.__new__
    monkeypatch.setattr(
        expressions.Expression, "__new__", lambda *a, **k: made.append(1) or make(*a, **k)
    )
    with pytest.raises(htnggp.InputError, match="nested more than 150 deep"):
        htnggp.Game(f"{start}{opening * 200_000}a{closing * 200_000}")
    assert 0 < len(made) < 5000
