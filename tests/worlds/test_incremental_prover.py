"""The incremental prover gives the prover's answers, state by state, along random playouts."""

import os
import sys
from pathlib import Path
from random import Random

import pytest
from tables import table

import htnggp
from htnggp.budget import never
from htnggp.logic import witnesses
from htnggp.logic.terms import parse_term, parse_terms, variables
from htnggp.worlds.game import engine_of
from htnggp.worlds.incremental_prover import IncrementalProver

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from families import ENCODINGS, FAMILIES

FOLDER = Path(os.environ.get("HTNGGP_CORPUS", "no corpus"), "gdl")
PUZZLES = [row["puzzle"] for row in table(FOLDER / "puzzles.tsv")] if FOLDER.is_dir() else []
SAMPLE = {"8puzzle", "aipsrovers01", "asteroids", "blocks", "buttons", "hanoi", "maze", "peg"}

BOARD = """
    (role r) (item a) (item b) (item c) (item d) (odd a) (odd c) (succ a b) (succ b c) (succ c d)
    (init (two a b)) (init (two c c)) (init (one b)) (init (one d)) (init flag)
    (legal r pass)
    (<= (legal r (take ?x)) (item ?x) (not (true (two ?x ?x))))
    (<= (legal r (pair ?x ?y)) (item ?x) (item ?y) (not (reaches ?x ?y)))
    (<= (reaches ?x ?y) (true (two ?x ?y)))
    (<= (reaches ?x ?z) (true (two ?x ?y)) (reaches ?y ?z))
    (<= (lone ?x) (true (one ?x)) (not (linked ?x)))
    (<= (linked ?x) (true (two ?x ?y)))
    (<= (touched ?x) (does r (take ?x)))
    (<= (touched ?y) (does r (pair ?x ?z)) (true (two ?x ?y)))
    (<= (next (two ?x ?y)) (does r (pair ?x ?y)))
    (<= (next (one ?x)) (does r (take ?x)) (not (true (one ?x))))
    (<= (next flag) (lone a))
    (<= terminal (lone a) (lone b) (reaches c d))
    (goal r 100)
"""
KEPT = ["(two ?x ?y)", "(two ?x ?x)", "(two a ?y)", "(two c c)", "(one ?x)", "flag", "?f"]
CONTEXTS = ["", "(does r ?m)", "(does r (pair ?u ?v))", "(does r (take ?u))", "(true (one ?u))"]
CONDITIONS = [
    "(not (touched ?x))",
    "(not (touched ?y))",
    "(not (touched a))",
    "(not (does r (take ?x)))",
    "(distinct ?x ?u)",
    "(distinct ?x ?y)",
    "(distinct ?m pass)",
    "(distinct ?m (take ?x))",
    "(distinct ?f (one ?u))",
    "(not (distinct ?y ?u))",
    "(or (distinct ?x ?u) (distinct ?y ?v))",
    "(or (odd ?x) (not (touched ?x)))",
    "(or (and (lone ?x) (distinct ?x ?u)) (does r pass))",
    "(not (succ ?u ?x))",
    "(not (reaches ?x ?u))",
    "(not (true (one ?x)))",
    "(odd ?x)",
    "(succ ?x ?u)",
    "(linked ?x)",
]
QUESTIONS = """
    (lone ?x) (lone d) (reaches a ?x) (reaches ?x ?x) (true ?f) (true (two ?x ?x)) (true flag)
    (and (legal r (take ?x)) (lone ?x) (odd ?x)) (or (linked b) (not (true (one c))))
    (and (true (two ?x ?y)) (succ ?x ?y) (not (lone ?y))) (not (reaches b a))
"""


def with_random_frame_rules(chance):
    rules = [BOARD]
    for fact in chance.choices(KEPT, k=5):
        body = [f"(true {fact})", chance.choice(CONTEXTS)]
        bound = set(variables(*parse_terms(" ".join(body))))
        safe = [one for one in CONDITIONS if bound.issuperset(variables(parse_term(one)))]
        body += chance.choices(safe, k=chance.randrange(3))
        rules.append(f"(<= (next {fact}) {' '.join(body)})")
    return htnggp.Game("\n".join(rules))


def check_playout(game, chance, length, questions=()):
    engine = engine_of(game)
    prover, role = engine.prover, engine.prover.roles[0]
    state = prover.initial()
    incremental = IncrementalProver(engine, state, never)
    questions = ["terminal", ("goal", role, "100"), ("legal", role, "?move"), *questions]
    seen, answers, doubted = ["no-such-move"], {}, questions
    for _ in range(length):
        answers |= {one: incremental.holds(one) for one in questions if one in doubted}
        assert answers == {one: prover.holds(state, one) for one in questions}
        legal = [] if prover.is_terminal(state) else prover.legal(state, role)
        stray = chance.choice(seen)
        assert (incremental.change(stray) is not None) == (stray in legal)
        if not legal:
            return
        seen.append(move := chance.choice(legal))
        changed = incremental.change(move)
        assert changed == state ^ prover.next(state, [move])
        state, doubted = state ^ changed, incremental.toggle(changed)


@pytest.mark.parametrize("seed", range(20))
def test_frame_rules_of_every_shape_keep_what_the_prover_keeps(seed):
    chance = Random(seed)
    check_playout(with_random_frame_rules(chance), chance, 25, parse_terms(QUESTIONS))


def test_formulas_are_proved_in_full_when_witnesses_cost_too_much(monkeypatch):
    monkeypatch.setattr(witnesses, "_STEPS_PER_ATOM", 0)
    monkeypatch.setattr(witnesses, "_STEPS_PER_QUESTION", 3)
    chance = Random(0)
    check_playout(with_random_frame_rules(chance), chance, 40, parse_terms(QUESTIONS))


@pytest.mark.parametrize(
    "name", ["8-puzzle", "blocks-world", "city", "escape", "hanoi", "micro-rogue", "sokoban"]
)
def test_a_bundled_game_plays_as_by_the_prover(name):
    check_playout(htnggp.load(name, level=1), Random(0), 25)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_plays_as_by_the_prover(name, encoding):
    level = FAMILIES[name].level(FAMILIES[name].smallest + 1, 0, encoding)
    check_playout(htnggp.Game(level.rules), Random(0), 25)


@pytest.mark.parametrize("name", PUZZLES)
def test_a_public_puzzle_plays_as_by_the_prover(name, request):
    is_whole = request.config.getoption("--whole-corpus")
    if is_whole or name in SAMPLE:
        check_playout(htnggp.load(FOLDER / f"{name}.kif"), Random(0), 60 if is_whole else 10)
