"""A wrong prediction revises the operator, and the plan says so."""

import json

import pytest
from commands import htnggp as run
from method_games import blocks_world

import htnggp
from htnggp.budget import Budget
from htnggp.files import bundled_folder
from htnggp.learning.operators.monitoring import Monitor
from htnggp.model.operators import LearnedOperator
from htnggp.worlds.game import engine_of
from htnggp.worlds.game_world import GameWorld

LEVEL = blocks_world(6, 3)
CORRUPTIONS = {
    "wrong effect": ("stack", "effect", "(on ?x ?y)", "(on ?y ?x)"),
    "missing effect": ("stack", "effect", "(on ?x ?y)", ""),
    "missing precondition": ("unstack", "precondition", "(clear ?x)", ""),
    "extra precondition": ("unstack", "precondition", "(clear ?x)", "(clear ?x) (clear ?y)"),
}


def blocks_library():
    return json.loads((bundled_folder("domains") / "blocks.library.json").read_text())


def corrupted(path, corruption, keeps_methods=True):
    name, field, right, wrong = CORRUPTIONS[corruption]
    contents = blocks_library()
    entry = contents["games"][0]
    [operator] = (one for one in entry["operators"] if one["name"] == name)
    assert right in operator[field]
    operator[field] = operator[field].replace(right, wrong)
    entry["methods"] *= keeps_methods
    path.write_text(json.dumps(contents))
    return name


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_methods_go_on_once_a_corrupt_operator_is_revised(corruption, tmp_path):
    name, game = corrupted(tmp_path / "library.json", corruption), htnggp.Game(LEVEL)
    library = htnggp.Library.open(tmp_path / "library.json")
    plan = htnggp.solve(game, library=library, search=False, states=50_000)
    assert htnggp.verify(game, plan).score == 100
    assert [(one.kind, one.name) for one in plan.relearned] == [("operator", name)]
    assert f"({name} b" in plan.relearned[0].reason


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_regression_goes_on_once_a_corrupt_operator_is_revised(corruption, tmp_path):
    name = corrupted(tmp_path / "library.json", corruption, keeps_methods=False)
    game, library = htnggp.Game(LEVEL), htnggp.Library.open(tmp_path / "library.json")
    plan = htnggp.solve(game, library=library, states=50_000)
    assert htnggp.verify(game, plan).score == 100
    assert [one.name for one in plan.relearned] == [name]
    assert "on-by-stack" in {node.method for node in plan.nodes}  # no search names its tasks so


@pytest.mark.slow
def test_regression_needs_no_experiment_where_a_library_has_the_operators(tmp_path):
    contents = blocks_library()
    contents["games"][0]["methods"] = []
    (tmp_path / "library.json").write_text(json.dumps(contents))
    library = htnggp.Library.open(tmp_path / "library.json")
    plan = htnggp.solve(htnggp.Game(LEVEL), library=library, states=50_000)
    assert "on-by-stack" in {node.method for node in plan.nodes}
    assert plan.stats.experiments == 0


def test_sound_operators_need_no_experiment():
    plan = htnggp.solve(htnggp.Game(LEVEL), library=htnggp.Library.open("blocks.library"))
    assert (plan.relearned, plan.stats.experiments) == (None, 0)


def test_the_command_says_what_was_relearned_and_leaves_the_library_alone(tmp_path):
    library, level, saved = (tmp_path / name for name in ("lib.json", "level.kif", "plan.json"))
    corrupted(library, "wrong effect")
    before = library.read_text()
    level.write_text(LEVEL)
    said = run("solve", level, "--library", library, "-o", saved).stdout
    assert "relearned operator stack: after (stack b" in said
    assert htnggp.Plan.open(saved).version == 2
    assert library.read_text() == before


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_a_revised_operator_means_what_the_sound_one_does(corruption, tmp_path):
    def operators(contents):
        return [LearnedOperator(**one) for one in contents["games"][0]["operators"]]

    corrupted(tmp_path / "library.json", corruption)
    world = GameWorld(engine_of(htnggp.Game(LEVEL)), Budget(states=10_000))
    monitor = Monitor(world, operators(json.loads((tmp_path / "library.json").read_text())))
    assert monitor.revise(is_stuck=True)
    sound = operators(blocks_library())
    assert {one.meaning for one in monitor.model.operators} == {one.meaning for one in sound}


def test_an_effect_that_the_first_experiments_missed_is_learned_when_it_happens():
    corridor = htnggp.Game(f"""
        (role me) (init (at 0)) {" ".join(f"(succ {n} {n + 1})" for n in range(70))} (trap 60)
        (legal me step) (<= (next (at ?y)) (does me step) (true (at ?x)) (succ ?x ?y))
        (<= (next hurt) (does me step) (true (at ?x)) (trap ?x)) (<= (next hurt) (true hurt))
        (<= terminal (true (at 70))) (goal me 100)""")
    world = GameWorld(engine_of(corridor), Budget(states=10_000))
    monitor, at_trap = Monitor(world), frozenset({("at", "60")})
    assert "hurt" not in monitor.model.next(at_trap, "step")
    world.step(at_trap, "step")
    assert monitor.revise()
    assert monitor.model.next(at_trap, "step") == {("at", "61"), "hurt"}
    assert "hurt was true" in monitor.relearned["step"].reason
