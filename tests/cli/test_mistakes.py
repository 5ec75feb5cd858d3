"""The slips that people make: each message names the cause and the place, and nothing is lost."""

import pickle
from pathlib import Path

import pytest
from commands import htnggp as command
from hddl_texts import DOMAIN

import htnggp
from htnggp import htn

LEVEL = "######\n#@ $.#\n######\n\n"
PROBLEM = """(define (problem one) (:domain post)
  (:objects a b - letter red - box)
  (:htn :subtasks (send a))
  (:init
    (stamped b)
    (in b red)
  )
)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    for name, text in {
        "domain.hddl": DOMAIN,
        "problem.hddl": PROBLEM,
        "foreign.hddl": "(define (problem p) (:domain bar) (:htn :subtasks (pour)))",
        "page.kif": "<!DOCTYPE html>\n<html><body>(role me)</body></html>",
        "moves.json": '["(move up)", "(move right"]',
        "levels.xsb": LEVEL + LEVEL.replace(" ", "@") + LEVEL,
    }.items():
        (folder / name).write_text(text)
    htnggp.solve(htnggp.load("hanoi")).save(folder / "hanoi.json")
    domain, problem = htnggp.load_hddl(folder / "domain.hddl", folder / "problem.hddl")
    htn.plan(domain, problem).save(folder / "post.json")
    htnggp.Library().save(folder / "library.json")
    return folder


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve domain.hddl", "this is an HDDL domain, not GDL"),
        ("solve page.kif", "page.kif:1:1: this is a web page"),
        ("verify sokoban page.kif", "page.kif is a web page or XML, not a list of moves"),
        ("repair sokoban page.kif", "page.kif is a web page"),
        ("show page.kif", "page.kif is a web page"),
        ("verify hanoi.json hanoi", "give the game first"),
        ("repair hanoi.json hanoi", "this is a saved plan, not GDL"),
        ("verify sokoban post.json", "this plan is for an HTN domain"),
        ("verify sokoban moves.json", "moves.json, move 2:1:1: this `(` is never closed"),
        ("plan domain.hddl foreign.hddl", "for the domain `bar`, not `Post`"),
        ("solve sokoban --library none.json", "ones are: blocks.library, fetch.library\n"),
        ("solve sokoban -o no/plan.json", "its folder does not exist"),
        ("solve sokoban -o plan.html", "htnggp show plan.json -o plan.html"),
        ("solve levels.xsb -o levels.xsb", "would be overwritten"),
        ("solve sokoban --library library.json -o library.json", "would be overwritten"),
        ("repair levels.xsb hanoi.json -o levels.xsb", "would be overwritten"),
        ("plan domain.hddl problem.hddl -o problem.hddl", "would be overwritten"),
        ("convert levels.xsb --to kif -o ./levels.xsb", "would be overwritten"),
        ("match levels.xsb --players random -o levels.xsb", "would be overwritten"),
    ],
)
def test_a_wrong_file_is_named_and_no_file_changes(folder, monkeypatch, line, cause):
    monkeypatch.chdir(folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cause in command(*line.split(), status=2).stderr
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_verify_says_when_the_plan_is_for_another_game_or_level(folder):
    assert "another game or level (hanoi)" in (
        command("verify", "sokoban", folder / "hanoi.json", status=1).stdout
    )
    with pytest.raises(htnggp.InvalidPlanError) as fault:
        plan = htnggp.Plan.open(folder / "hanoi.json")
        htnggp.verify(htnggp.load("hanoi"), plan.model_copy(update={"score": 7}))
    assert "another" not in str(fault.value)


def test_check_warns_of_a_collections_bad_level(folder):
    finished = command("check", folder / "levels.xsb")
    assert "levels.xsb:6:3: warning" in finished.stderr
    assert "1 of the file's 3 levels cannot be played" in finished.stdout


@pytest.mark.parametrize(
    ("whole", "broken", "line"),
    [
        ("(stamped b)", "(stamped b", 5),
        ("(stamped b)", "stamped b)", 5),
        ("(in b red)", "(in b red", 4),
        ("(send a))", "(send a)", 3),
        ("red - box)", "red - box))", 2),
    ],
)
def test_a_lost_parenthesis_in_hddl_is_found_in_its_section(folder, tmp_path, whole, broken, line):
    (tmp_path / "problem.hddl").write_text(PROBLEM.replace(whole, broken))
    with pytest.raises(htnggp.InputError) as fault:
        htnggp.load_hddl(folder / "domain.hddl", tmp_path / "problem.hddl")
    assert fault.value.diagnostics[0].position.line == line


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "(:task Send :parameters (?l - letter)",
            "(:task Send :effect (stamped ?l)",
            "has a precondition or an effect",
        ),
        (":ordering (< first second)", ":ordering () :order (< first second)", "a second list"),
    ],
)
def test_no_part_of_an_hddl_domain_is_dropped_in_silence(tmp_path, old, new, cause):
    (tmp_path / "domain.hddl").write_text(DOMAIN.replace(old, new))
    with pytest.raises(htnggp.InputError, match=cause):
        htnggp.load_domain(tmp_path / "domain.hddl")


def test_names_that_hddl_would_merge_are_refused(tmp_path):
    moves = [htn.Operator(name=name) for name in ("go", "Go")]
    htn.Domain(operators=moves, methods=[]).save(tmp_path / "domain.json")
    refusal = command("convert", tmp_path / "domain.json", "--to", "hddl", status=2).stderr
    assert "`go` and `Go` would be one name" in refusal


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda game: htnggp.load("sokoban", level="2"), "must be a whole number"),
        (lambda game: htnggp.Game("hanoi.kif"), "`htnggp.load` reads a file"),
        (lambda game: htnggp.Plan.open(None), "expected a path"),
        (lambda game: htnggp.solve(game).save(None), "expected a path"),
        (lambda game: htnggp.verify(game, Path("plan.json")), "`htnggp.Plan.open`"),
        (lambda game: htnggp.verify(game, "plan.json"), "`htnggp.Plan.open`"),
        (lambda game: game.next_state(game.initial_state, "move up"), r"such as `\(move up\)`"),
        (lambda game: game.next_state(game.initial_state, "(move ?way)"), r"variable \?way"),
        (lambda game: game.query("at(X, Y) & box(1, 3) box(9, 9)"), "1:22: unexpected `box`"),
        (lambda game: game.query("won :- done)"), "closes nothing"),
        (lambda game: game.state("at(2, 4)\nbox(1, 3)\nbox(3,, 3)"), "3:7: unexpected `,`"),
        (lambda game: htnggp.analyze(game, seed="a"), "seed must be"),
        (lambda game: htnggp.Agent(game, jobs=0), "jobs must be"),
        (lambda game: htnggp.Agent(game, library="library.json"), "expected a Library"),
    ],
)
def test_a_wrong_argument_is_named(call, cause):
    with pytest.raises(htnggp.InputError, match=cause):
        call(htnggp.load("sokoban"))


def test_what_is_no_fact_is_in_no_state():
    assert "(at 1" not in htnggp.load("sokoban").initial_state


def test_a_fault_in_a_domain_can_cross_processes():
    with pytest.raises(htnggp.InputError) as fault:
        htn.Domain(operators=[], methods=[htn.Method(name="m", task="t", subtasks="missing")])
    assert str(pickle.loads(pickle.dumps(fault.value))) == str(fault.value)
