import pytest

import htnggp

GAME = """(role me) (init a) (legal me go) (<= (next b) (true a)) (goal me 0) (<= terminal (true b))
"""


def test_an_error_shows_the_line_the_cause_and_the_cure():
    with pytest.raises(htnggp.InputError) as refusal:
        htnggp.Game(GAME + "(<= (next ?x) (row ?x)\n    (not (wall ?x ?y)))", "maze.kif")
    assert str(refusal.value).splitlines() == [
        "maze.kif:3:5: unsafe rule: ?y appears only under `not`",
        "    (not (wall ?x ?y)))",
        "    ^ bind ?y with a positive literal in the same rule",
    ]


@pytest.mark.parametrize(
    "rule, cause",
    [
        ("(next ?x)", "?x appears only in the head"),
        ("(<= terminal (distinct ?x a))", "?x appears only under `distinct`"),
        ("(<= (next ?x) (or (q ?x) r))", "only some branches"),
        ("(<= p (not p))", "not stratified"),
        ("(<= p (not q)) (<= q p)", "not stratified"),
        ("(<= (p 1) (not (p 2))) (<= (p 2) (not (p 1)))", "not stratified"),
        ("(n z) (<= (n (s ?x)) (n ?x))", "recursion restriction"),
        ("(<= (true c) (true a))", "`true` cannot be a fact or the head"),
        ("(does me go)", "`does` cannot be a fact"),
        ("(<= (role you) (true a))", "`role` cannot be derived"),
        ("(<= p (next b))", "`next` cannot stand in the body"),
        ("(<= moved (does me go)) (<= terminal moved)", "`terminal` cannot depend on `does`"),
        ("(<= (legal me x) (does me go))", "`legal` cannot depend on `does`"),
        ("(<= (init c) (true a))", "`init` cannot depend on `true`"),
        ("(legal go)", "`legal` takes 2 arguments, not 1"),
        ("(<= p (not a b))", "`not` takes 1 argument, not 2"),
        ("(<= p ?x)", "where a sentence must"),
        ("(<= p (true a) (<= (q 1) p))", "a rule inside a rule"),
        ("(<= (sees me a) (true a))", "GDL-II"),
    ],
)
def test_an_invalid_rule_is_refused_at_its_line(rule, cause):
    with pytest.raises(htnggp.InputError) as refusal:
        htnggp.Game(GAME + rule)
    fault = refusal.value.diagnostics[0]
    assert cause in fault.cause
    assert fault.position.line == 2
    assert fault.cure


def test_a_game_needs_a_role():
    with pytest.raises(htnggp.InputError, match="no role"):
        htnggp.Game("(init a)")


def test_a_goal_may_negate_another_goal_value():
    game = htnggp.Game("(role me) (<= (goal me 0) (true bad)) (<= (goal me 100) (not (goal me 0)))")
    assert [game.score(game.state(facts)) for facts in ([], ["bad"])] == [100, 0]


@pytest.mark.parametrize(
    "rule, cause",
    [
        ("(p 1) (<= terminal (p 1) (p 1 2)) (p 2 2)", "relation `p` has arity 2 here, and 1"),
        ("(init (f 1)) (init (f 1 2))", "function `f` has arity 2 here, and 1"),
        ("(<= terminal finished)", "`finished` is undefined"),
        ("(spare 1)", "`spare` is unused"),
        ("(legal you go)", "`legal` for `you`, which is not a role"),
        ("(goal you 0)", "`goal` for `you`, which is not a role"),
        ("(<= won (true c)) (<= (goal me 100) won)", "100 cannot be reached: (true c) can never"),
        ("(goal me lots)", "`lots` counts as 0"),
        ("(<= terminal (l 1 1)) (l 1 2) (<= (l ?x ?z) (l ?x ?y) (l ?y ?z))", "recursion restr"),
    ],
)
def test_a_likely_slip_gets_a_warning_at_its_line(rule, cause):
    warnings = htnggp.Game(GAME + rule).warnings
    assert warnings
    for warning in warnings:
        assert cause in warning.cause
        assert warning.position.line == 2
        assert warning.cure


def test_a_clean_sheet_gets_no_warning():
    assert htnggp.Game(GAME).warnings == ()
