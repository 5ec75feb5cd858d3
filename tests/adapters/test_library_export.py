"""What was learned, with its agenda and its routes, wins as a plain HTN domain."""

import json
import runpy
from itertools import pairwise

import pytest
from commands import htnggp as command
from method_games import fetch_and_deliver

import htnggp
from htnggp.adapters.conversion import convert_domain
from htnggp.budget import Budget

# Paths are one-way, and each gate at the far end uses up a coin from along the way.
TOLLS = """(define (domain tolls) (:requirements :typing)
  (:types place thing - object walker coin gate - thing)
  (:predicates (at ?t - thing ?p - place) (path ?a ?b - place) (has ?w - walker ?c - coin)
    (paid ?g - gate) (last ?g - gate))
  (:action walk :parameters (?w - walker ?a ?b - place)
    :precondition (and (at ?w ?a) (path ?a ?b)) :effect (and (not (at ?w ?a)) (at ?w ?b)))
  (:action take :parameters (?w - walker ?c - coin ?p - place)
    :precondition (and (at ?w ?p) (at ?c ?p)) :effect (and (not (at ?c ?p)) (has ?w ?c)))
  (:action pay :parameters (?w - walker ?c - coin ?g - gate ?p - place)
    :precondition (and (at ?w ?p) (at ?g ?p) (has ?w ?c))
    :effect (and (not (has ?w ?c)) (paid ?g))))"""


def tolls(size):
    numbers = range(1, size + 1)
    objects = " ".join(f"p{n} - place c{n} - coin g{n} - gate" for n in numbers)
    paths = " ".join(f"(path p{a} p{b})" for a, b in pairwise(range(size + 2)))
    things = " ".join(f"(at c{n} p{n}) (at g{n} p{size + 1})" for n in numbers)
    return f"""(define (problem tolls-{size}) (:domain tolls)
      (:objects w - walker p0 p{size + 1} - place {objects})
      (:init (at w p0) (last g1) {paths} {things})
      (:goal (and {" ".join(f"(paid g{n})" for n in numbers)})))"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A learned library, its domain, and a problem larger than any that it has seen."""
    folder = tmp_path_factory.mktemp("tolls")
    (domain := folder / "domain.pddl").write_text(TOLLS)
    problems = [folder / f"{size}.pddl" for size in range(1, 5)]
    for size, path in enumerate(problems, 1):
        path.write_text(tolls(size))
    command("learn", domain, *problems[:3], "--library", folder / "library.json")
    return folder / "library.json", domain, problems[3]


def converted(to, *names):
    return convert_domain(list(map(str, names)), None, to, Budget())


def hddl_files(tmp_path, *names):
    paths = tmp_path / "out.hddl", tmp_path / "out-problem.hddl"
    for path, text in zip(paths, converted("hddl", *names), strict=False):
        path.write_text(text)
    return paths


def moves_by_gtpyhop(tmp_path, *names):
    (tmp_path / "out.py").write_text(converted("gtpyhop", *names).text)
    module = runpy.run_path(str(tmp_path / "out.py"))
    return [f"({' '.join(step)})" for step in module["find_plan"](module["STATE"], module["TASKS"])]


def pays_four_gates(moves):
    """Five walks and four coins taken on the way are the only way to pay."""
    words = [move.strip("()").split() for move in moves]
    is_paid = {one[3] for one in words if one[0] == "pay"} == {"g1", "g2", "g3", "g4"}
    return is_paid and [one[0] for one in words] == [*["walk", "take"] * 4, "walk", *["pay"] * 4]


@pytest.mark.slow
def test_a_pddl_library_gathers_as_hddl_and_warns_of_what_is_lost(files, tmp_path):
    warnings = command("convert", *files, "--to", "hddl", "-o", tmp_path / "out.hddl").stderr
    assert "`nearer`" in warnings
    assert "when enough is gathered" in warnings
    domain, problem = htnggp.load_hddl(tmp_path / "out.hddl", tmp_path / "out-problem.hddl")
    original = htnggp.load_domain(files[1])
    assert (domain.types, domain.operators) == (original.types, original.operators)
    assert problem.goal == htnggp.load_problem(files[2], original).goal
    assert pays_four_gates(htnggp.htn.plan(domain, problem, states=20_000).moves)


def test_a_pddl_library_gathers_in_gtpyhop(files, tmp_path):
    assert pays_four_gates(moves_by_gtpyhop(tmp_path, *files))


def test_the_export_declares_types_in_place_of_testing_them(files):
    text = converted("hddl", *files[:2]).text
    assert "sortof" in files[0].read_text()
    assert "sortof" not in text


def test_a_pddl_library_needs_its_own_domain(files):
    with pytest.raises(htnggp.InputError, match="name the domain's file"):
        converted("hddl", files[0])
    with pytest.raises(htnggp.InputError, match="knows no domain"):
        converted("hddl", "blocks.library", files[1])


@pytest.mark.parametrize(
    "link, turn", [("(last ?b)", -1), ("(last ?a)", -4), ("(not (or (last ?a) (last ?b)))", -4)]
)
def test_goals_are_achieved_in_the_agendas_order(files, tmp_path, link, turn):
    """By the third link, three goals wait for each other, and such a cycle orders nothing."""
    saved = json.loads(files[0].read_text())
    saved["games"][0]["agenda"]["orders"] = [
        {"first": "(paid ?a)", "then": "(paid ?b)", "precondition": link}
    ]
    (library := tmp_path / "ordered.json").write_text(json.dumps(saved))
    plan = htnggp.htn.plan(*htnggp.load_hddl(*hddl_files(tmp_path, library, *files[1:])))
    assert pays_four_gates(plan.moves)
    assert " g1 " in plan.moves[turn]


def test_an_older_library_that_steps_nearer_wins_its_game(tmp_path):
    (level := tmp_path / "level.kif").write_text(fetch_and_deliver(4, 1, 500, "walls"))
    game = htnggp.load(level)
    plan = htnggp.htn.plan(*htnggp.load_hddl(*hddl_files(tmp_path, "fetch.library", level)))
    assert htnggp.verify(game, plan.moves).score == 100
    assert htnggp.verify(game, moves_by_gtpyhop(tmp_path, "fetch.library", level)).score == 100
