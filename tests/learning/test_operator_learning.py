from itertools import permutations

import pytest
from predictions import accuracy, held_out
from sheets import successors

import htnggp
from htnggp.budget import Budget, never
from htnggp.experiments.disguise import disguise
from htnggp.files import bundled_folder
from htnggp.learning.operators.learner import Learner, learn_operators
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import parse_term, parse_terms, substitute, variables
from htnggp.worlds.game import engine_of
from htnggp.worlds.game_world import GameWorld

SLIDE = (
    "(cell ?a ?b b) (neighbour ?a ?b WAY ?c ?d) (cell ?c ?d ?t)",
    "(cell ?c ?d b) (cell ?a ?b ?t) (not (cell ?a ?b b)) (not (cell ?c ?d ?t))",
)
# For each move, its precondition and its effect.
TEXTBOOK = {
    "sokoban": {
        "(move ?w)": (
            "(at ?a ?b) (neighbour ?a ?b ?w ?c ?d) (not (box ?c ?d))",
            "(at ?c ?d) (not (at ?a ?b))",
        ),
        "(push ?w)": (
            "(at ?a ?b) (neighbour ?a ?b ?w ?c ?d) (box ?c ?d) "
            "(neighbour ?c ?d ?w ?e ?f) (not (box ?e ?f))",
            "(at ?c ?d) (not (at ?a ?b)) (box ?e ?f) (not (box ?c ?d))",
        ),
    },
    "3-puzzle": {
        way: (SLIDE[0].replace("WAY", way), SLIDE[1]) for way in ("down", "left", "right", "up")
    },
    "blocks-world": {
        "(pick-up ?a)": (
            "(clear ?a) (on-table ?a) hand-empty",
            "(holding ?a) (not (clear ?a)) (not (on-table ?a)) (not hand-empty)",
        ),
        "(put-down ?a)": ("(holding ?a)", "(clear ?a) (on-table ?a) hand-empty (not (holding ?a))"),
        "(stack ?a ?b)": (
            "(holding ?a) (clear ?b)",
            "(on ?a ?b) (clear ?a) hand-empty (not (holding ?a)) (not (clear ?b))",
        ),
        "(unstack ?a ?b)": (
            "(on ?a ?b) (clear ?a) hand-empty",
            "(holding ?a) (clear ?b) (not (on ?a ?b)) (not (clear ?a)) (not hand-empty)",
        ),
    },
    "hanoi": {
        "(move ?d ?a ?b)": (
            "(on ?d ?a) (clear ?d) (clear ?b) (smaller ?d ?b)",
            "(on ?d ?b) (clear ?a) (not (on ?d ?a)) (not (clear ?b))",
        )
    },
}


def rules_of(name):
    return (bundled_folder("games") / f"{name}.kif").read_text()


def learned(proposing, playing=None):
    engine, budget = engine_of(htnggp.Game(proposing)), Budget(states=2000)
    world = GameWorld(engine_of(htnggp.Game(playing or proposing)), budget)
    return engine, learn_operators(engine, budget, world=world)[0]


def is_written_as(operator, move, precondition, effect):
    """Whether they are the same but for the names of variables and the order of literals."""
    wanted = [[parse_term(move)], parse_terms(precondition), parse_terms(effect)]
    found = [
        parts_of("and", read_formula(text))
        for text in (operator.move, operator.precondition, operator.effect)
    ]
    names = variables(*wanted[0], *wanted[1])
    return len(names) == len(operator.parameters) and any(
        all(
            {substitute(part, dict(zip(names, order, strict=True))) for part in one} == set(other)
            for one, other in zip(wanted, found, strict=True)
        )
        for order in permutations(operator.parameters)
    )


@pytest.mark.parametrize("name", TEXTBOOK)
def test_experiments_give_the_operators_of_a_textbook(name):
    operators = [operator for operator in learned(rules_of(name))[1] if operator.move]
    assert len(operators) == len(TEXTBOOK[name])
    for operator, (move, parts) in zip(operators, TEXTBOOK[name].items(), strict=True):
        assert is_written_as(operator, move, *parts)
        assert operator.evidence.experiments > 0


def test_a_clock_is_kept_apart_as_events():
    operators = learned(rules_of("3-puzzle"))[1]
    assert [operator.name for operator in operators if "step" in operator.effect] == [
        "add-step",
        "delete-step",
    ]
    assert [operator.name for operator in operators if not operator.move] == [
        "add-step",
        "delete-step",
    ]


def test_nothing_is_believed_without_an_experiment():
    engine = engine_of(htnggp.load("hanoi"))
    assert Learner(engine, GameWorld(engine, Budget()), never).operators() == []


def test_near_misses_show_which_preconditions_matter():
    (move,) = learned(rules_of("hanoi"))[1]
    assert {"(clear ?disc)", "(clear ?to)", "(smaller ?disc ?to)"} <= set(move.evidence.needed)


@pytest.mark.parametrize("name", ["maze", "8-puzzle", "sokoban"])
def test_operators_predict_unseen_play_whatever_the_symbols(name):
    engine, operators = learned(disguise(rules_of(name)))
    assert accuracy(engine, operators, held_out(engine, 300)) == 1
    assert accuracy(engine, operators[1:], held_out(engine, 300)) < 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, taken_out",
    [
        ("hanoi", "    (true (clear ?disc))\n"),
        ("hanoi", "(<= (next (clear ?from)) (does monk (move ?disc ?from ?to)))"),
        ("hanoi", " (not (covered ?top))"),
        ("blocks-world", " (true (on-table ?x))"),
        ("blocks-world", "(<= (next (on-table ?x)) (does robot (put-down ?x)))"),
        ("blocks-world", "(<= (next (on ?x ?y)) (true (on ?x ?y)) (not (lifts ?x)))"),
        ("blocks-world", " (not (covers ?x))"),
        ("sokoban", "    (not (true (box ?x2 ?y2)))"),
        ("sokoban", "(<= (next (box ?x ?y)) (true (box ?x ?y)) (not (enters ?x ?y)))"),
        ("maze", "    (true has-key)\n"),
        ("maze", " (true (key ?x ?y))"),
        ("maze", " (not walks)"),
        ("3-puzzle", "(<= (next (step ?later)) (true (step ?now)) (succ ?now ?later))"),
    ],
)
def test_experiments_have_the_last_word_over_the_rules_that_propose(name, taken_out):
    original = rules_of(name)
    changed = original.replace(taken_out, "", 1)
    transitions = held_out(engine_of(htnggp.Game(changed)), 400)
    assert accuracy(*learned(original), transitions) < 1
    assert accuracy(*learned(original, changed), transitions) == 1


CORRIDOR = f"""(role me) (init (at hero 0)) (init (at guard 3)) {successors(6)}
(<= (link ?a ?b) (succ ?a ?b)) (link 6 0) (legal me wait)
(<= (legal me (go ?b)) (true (at hero ?a)) (or (succ ?a ?b) (succ ?b ?a)))
(<= terminal (true (at hero 6))) (<= (goal me 100) (true (at hero 6)))
(<= (goal me 0) (not (true (at hero 6))))"""
PATROL = f"""{CORRIDOR.replace("at guard", "guard")}
(<= (next (at hero ?b)) (does me (go ?b)))
(<= (next (at hero ?a)) (does me wait) (true (at hero ?a)))
(<= (next (guard ?b)) (does me ?move) (true (guard ?a)) (link ?a ?b))"""


def test_a_patrol_is_an_event_though_its_rule_mentions_the_move():
    engine, operators = learned(PATROL)
    assert [(one.name, one.move) for one in operators if "guard" in (one.effect or "")] == [
        ("add-guard", None),
        ("delete-guard", None),
    ]
    assert accuracy(engine, operators, held_out(engine, 300)) == 1


def test_a_patrol_that_experiments_show_to_depend_on_the_move_is_no_event():
    changed = PATROL.replace("(does me ?move)", "(does me (go ?to))")
    changed += "(<= (next (guard ?a)) (does me wait) (true (guard ?a)))"
    engine, operators = learned(PATROL, changed)
    assert all(operator.move for operator in operators)
    assert accuracy(engine, operators, held_out(engine_of(htnggp.Game(changed)), 300)) == 1


def test_a_chaser_is_learned_through_a_view_that_calls_itself():
    engine, operators = learned(f"""{CORRIDOR}
    (<= (next (at ?who ?x)) (heads ?who ?x))
    (<= (heads hero ?b) (does me (go ?b)))
    (<= (heads hero ?a) (does me wait) (true (at hero ?a)))
    (<= (heads guard ?b) (heads hero ?a) (link ?a ?b))""")
    assert accuracy(engine, operators, held_out(engine, 300)) == 1


@pytest.mark.parametrize("length, is_exact", [(5, True), (14, False)])
def test_a_recursion_over_the_state_is_unfolded_to_a_bound(length, is_exact):
    engine = engine_of(
        htnggp.Game(f"""(role me) {successors(length)} (<= (init (up ?a)) (succ ?a ?b))
        (<= (legal me (tip ?a)) (true (up ?a))) (<= (falls ?a) (does me (tip ?a)))
        (<= (falls ?b) (falls ?a) (succ ?a ?b) (true (up ?b)))
        (<= (next (down ?a)) (falls ?a)) (<= (next (up ?a)) (true (up ?a)) (not (falls ?a)))
        (<= terminal (not (true (up 0)))) (goal me 100)""")
    )
    operators, learner = learn_operators(engine, Budget(states=2000))
    assert (accuracy(engine, operators, held_out(engine, 200)) == 1) == is_exact
    assert any("unfolded only in part" in note for note in learner.notes)


def test_conditions_that_always_hold_are_left_out():
    operators = learned(f"""{CORRIDOR} (<= (spot ?a) (link ?a ?b))
    (<= (next (at hero ?b)) (does me (go ?b)))
    (<= (next (at hero ?a)) (does me wait) (true (at hero ?a)))
    (<= (next (at guard ?b)) (does me wait) (true (at guard ?a)) (link ?a ?b)
        (spot ?b) (distinct ?a ?b))
    (<= (next (at guard ?a)) (does me (go ?b)) (true (at guard ?a)))""")[1]
    (wait,) = [operator for operator in operators if operator.move == "wait"]
    assert "link" in f"{wait.precondition} {wait.effect}"
    assert not any(word in f"{wait.precondition} {wait.effect}" for word in ("spot", "(= ?a ?b)"))
