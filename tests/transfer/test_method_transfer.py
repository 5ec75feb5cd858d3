"""A game's methods win a renamed copy, another encoding or a cousin, with no search."""

import sys
from functools import cache
from pathlib import Path

import pytest
from commands import htnggp as command

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.formats.gdl.keywords import KEYWORDS
from htnggp.learning.library import contents_of, library_with
from htnggp.logic.terms import format_term, parse_terms
from htnggp.worlds.engine import Engine

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from families import LEARNED

TRAINING = {"gripper": (3,), "hanoi": (3, 4), "spanner": (2, 3), "keys": (5,)}


@cache
def library(name, encoding=0):
    found = htnggp.Library()
    levels = (LEARNED[name].level(size, size, encoding) for size in TRAINING[name])
    htnggp.learn([htnggp.Game(one.rules, name) for one in levels], found, states=1_000_000)
    return found


def changed(source, **changes):
    contents = contents_of(source)
    games = tuple(entry.model_copy(update=changes) for entry in contents.games)
    return library_with(contents.model_copy(update={"games": games}))


def target(name, encoding, size=6):
    return htnggp.Game(disguise(LEARNED[name].level(size, 100, encoding).rules, 7), "target")


def backwards(term):
    """With the arguments of each of the author's own symbols in reverse."""
    if isinstance(term, str):
        return term
    parts = [backwards(part) for part in term[1:]]
    return term[0], *(parts if term[0] in {*KEYWORDS, "<="} else reversed(parts))


def assert_won_by_transfer(game, source):
    plan = htnggp.solve(game, library=source, search=False)
    assert htnggp.verify(game, plan).score == 100
    assert plan.tree[plan.root].origin == "transferred"
    return plan


@pytest.mark.parametrize("encoding", [0, 1])
def test_a_recursion_wins_a_renamed_tower_with_reversed_arguments_in_the_fewest_moves(encoding):
    rules = disguise(LEARNED["hanoi"].level(5, 100, encoding).rules, 7)
    game = htnggp.Game("\n".join(format_term(backwards(one)) for one in parse_terms(rules)))
    assert len(assert_won_by_transfer(game, library("hanoi", encoding)).moves) == 2**5 - 1


def test_the_analogy_to_a_copy_gives_the_names_that_the_disguise_chose():
    names = {}
    game = htnggp.Game(disguise(LEARNED["gripper"].level(6, 100).rules, 7, names))
    [analogy] = assert_won_by_transfer(game, library("gripper")).analogies
    pairs = {one.source: one.target for one in analogy.correspondences}
    assert analogy.source == "gripper"
    assert pairs["(holding ?1 ?2)"] == f"({names['holding']} ?1 ?2)"
    assert pairs["(pick ?1 ?2 ?3)"] == f"({names['pick']} ?1 ?2 ?3)"


@pytest.mark.parametrize(("name", "encoding"), [("gripper", 1), ("ferry", 1), ("lift", 0)])
def test_gripper_wins_its_other_encoding_and_its_cousins(name, encoding):
    assert_won_by_transfer(target(name, encoding), library("gripper"))


def test_the_agenda_carries_over_so_that_spanners_are_gathered_before_the_nuts():
    game, source = target("spanner", 1), library("spanner")
    assert_won_by_transfer(game, source)
    forgetful = contents_of(source).games[0].agenda.model_copy(update={"gathering": ()})
    plan = htnggp.solve(game, library=changed(source, agenda=forgetful), search=False)
    assert plan.status == "unknown"


@pytest.mark.parametrize("kept", [0, 1, 2])
@pytest.mark.parametrize(("name", "encoding"), [("gripper", 0), ("ferry", 1)])
def test_a_source_without_the_method_that_fetches_wins_nothing(name, encoding, kept):
    methods = contents_of(library("gripper")).games[0].unranked
    source = changed(library("gripper"), methods=tuple(methods[:kept]))
    plan = htnggp.solve(target(name, encoding), library=source, search=False)
    assert (plan.status, plan.analogies, plan.failure) == ("unknown", None, None)


def test_an_irrelevant_library_costs_no_state():
    alone = htnggp.solve(target("ferry", 0, 2), states=100_000, shorten=False)
    plan = htnggp.solve(
        target("ferry", 0, 2), library=library("hanoi"), states=100_000, shorten=False
    )
    assert (plan.moves, plan.stats.states) == (alone.moves, alone.stats.states)
    assert not plan.analogies


def test_a_level_of_many_goals_is_not_ground_for_the_sake_of_a_strategy(monkeypatch):
    source = library("keys")
    assert contents_of(source).games[0].strategy
    monkeypatch.setattr(Engine, "ground", lambda *_: pytest.fail("the level was ground"))
    assert htnggp.solve(target("sliding-tiles", 0, 5), library=source).status == "solved"


def test_the_transfer_command_names_the_source_and_the_actions_that_correspond(tmp_path):
    game, file = tmp_path / "ferry.kif", tmp_path / "library.json"
    game.write_text(LEARNED["ferry"].level(4, 100).rules)
    file.write_text(contents_of(library("gripper")).to_json())
    said = command("transfer", game, "--library", file).stdout
    assert "by analogy with gripper" in said
    assert "pick  ->  board" in said
    assert "parked-from-board  [as at-from-pick]" in said
