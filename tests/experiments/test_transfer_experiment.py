"""The transfer experiment: its games, its arithmetic and its command."""

import json
import re

import pytest
from commands import htnggp as command

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.experiments.scenarios import SCENARIOS, rules_of
from htnggp.experiments.trials import Run, interval, regret
from htnggp.files import bundled_folder


@pytest.mark.parametrize(
    ("transfer", "alone", "expected"),
    [
        ([100], [0, 0, 0, 100], 75),
        ([0, 0, 0, 100], [100], -75),
        ([50, 100], [0, 50, 50, 100], 37.5),
        ([0, 0], [0, 0], 0),
    ],
)
def test_regret_is_the_area_between_the_curves_over_their_box(transfer, alone, expected):
    assert regret(Run(transfer, 0, 0), Run(alone, 0, 0)) == expected


def test_an_interval_uses_students_t():
    assert interval([1, 2, 3]) == pytest.approx((2, 4.303 / 3**0.5), abs=0.001)
    assert interval([7]) == (7, None)


@pytest.mark.parametrize("name", dict.fromkeys(scenario.target for scenario in SCENARIOS))
def test_a_generator_repeats_for_a_seed_and_writes_clean_rules(name):
    assert rules_of(name, 1) == rules_of(name, 1) != rules_of(name, 2)
    game = htnggp.Game(rules_of(name, 1))
    assert game.legal_moves(game.initial_state)


@pytest.mark.parametrize("name", ["escape", "wargame", "micro-rogue", "city"])
def test_a_bundled_level_is_what_its_first_line_says(name):
    first, rules = (bundled_folder("games") / f"{name}.kif").read_text().split("\n", 1)
    assert rules == rules_of(first.split()[-1], 0)


def test_a_disguise_leaves_only_keywords():
    words = set(re.findall(r"(?<![\w?])[a-vx-z][a-z-]+", disguise(rules_of("escape", 0))))
    keywords = {"role", "init", "true", "does", "next", "legal", "goal", "terminal"}
    assert words == {*keywords, "not", "distinct"}


@pytest.mark.slow
def test_the_command_reports_regret_and_plots(tmp_path):
    plot = tmp_path / "curves.svg"
    arguments = "--types", "cities", "--seeds", 1, "--seed", 1, "--json", "--plot", plot
    report = json.loads(command("experiment", *arguments).stdout)
    alone, transfer = report["rows"]
    assert (alone["regret"], transfer["won"], len(report["runs"])) == (0, 4, 8)
    assert alone["won"] == 4  # the arm with no library has the survey too
    assert min(row[name] for row in report["rows"] for name in ("states", "seconds")) > 0
    assert "<svg" in plot.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["experiment", "--types", "Q"], "`Q` is no type of transfer"),
        (["experiment", "--plot", "curves.txt"], "cannot plot to curves.txt"),
        (["generate", "escape/poet"], "no generator makes `escape/poet`"),
        (["generate", "escape+escape"], "two different adventures"),
    ],
)
def test_a_mistake_is_refused_before_any_work(arguments, cause):
    assert cause in command(*arguments, status=2).stderr
