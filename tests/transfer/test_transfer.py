"""A strategy carries over by structure, and the rules have the last word."""

import json
from functools import cache
from pathlib import Path

import pytest
from commands import htnggp as command

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.experiments.scenarios import rules_of
from htnggp.experiments.trials import library_of, run, source_entry
from htnggp.model.analysis import Statement
from htnggp.transfer.mapping import match
from htnggp.transfer.translation import Controls


@cache
def source(name):
    return source_entry(htnggp.Game(rules_of(name, 0), name))


def library(*names):
    return library_of(map(source, names))


def level(name, seed=1):
    return htnggp.Game(rules_of(name, seed), name)


def said(*lines):
    return [Statement(type=kind, about=tuple(about)) for kind, *about in map(str.split, lines)]


def steps_of(plan):
    return [(node.task, node.origin) for node in plan.tree.children(plan.tree[plan.root])]


def test_metamapping_aligns_actions_by_what_they_do_and_not_by_their_names():
    own = said("restores read health", "consumes read scroll", "vital health")
    other = said(
        "drains read life",
        "consumes read scroll",
        "restores quaff life",
        "consumes quaff potion",
        "vital life",
    )
    assert match(own, other).items == {"read": "quaff", "scroll": "potion", "health": "life"}
    assert match(own, other, metamapping=False).items == {"health": "life"}


def test_minimal_ascension_aligns_siblings_and_nothing_further():
    own = said("removes lay water")
    assert match(own, said("disarms shoot guard")).items == {"lay": "shoot", "water": "guard"}
    assert not match(own, said("disarms shoot guard"), minimal_ascension=False).items
    assert not match(own, said("acquires take gun")).items
    assert not match(said("restores eat life"), said("drains eat life")).items


def test_a_connected_system_wins_one_to_one_and_the_rest_is_inferred():
    own = said("acquires get key", "consumes open key", "removes open door", "blocking door")
    other = said("acquires grab bone", "acquires pick card", "consumes use card", "removes use bar")
    mapping = match(own, other)
    assert mapping.items == {"get": "pick", "key": "card", "open": "use", "door": "bar"}
    assert mapping.inferences == said("blocking door")
    assert len(match(said("vital a", "vital b"), said("vital c")).items) == 1


@pytest.mark.parametrize(
    ("sources", "target"),
    [
        (["escape/objects"], "escape/rooms"),
        (["escape/rooms"], "escape-without-hammer/stocks"),
        (["wargame/stocks"], "wargame/rooms"),
        (["micro-rogue/stocks"], "micro-rogue/objects"),
        (["micro-rogue/stocks"], "micro-rogue-without-door/rooms"),
        (["escape/objects", "wargame/stocks"], "wargame+escape/rooms"),
        (["city"], "ledger-city"),
    ],
)
def test_a_renamed_game_in_another_encoding_is_won_by_analogy(sources, target):
    game = htnggp.Game(disguise(rules_of(target, 1), 1))
    plan = htnggp.solve(game, library=library(*sources), states=30_000)
    assert htnggp.verify(game, plan).score == 100
    assert sorted(one.source for one in plan.analogies) == sources
    assert "transferred" in dict(steps_of(plan)).values()
    assert plan.stats.experiments > 0


def test_the_closest_source_is_retrieved():
    everything = library("escape/objects", "wargame/stocks", "micro-rogue/stocks", "city")
    [analogy] = htnggp.analogies(level("wargame/objects"), everything)
    assert analogy.source == "wargame/stocks"
    assert {pair.source: pair.target for pair in analogy.correspondences}[
        "(stock rifle _)"
    ] == "(holding rifle1)"


def test_what_the_source_never_needed_is_fetched_within_the_step_that_needs_it():
    plan = htnggp.solve(
        level("escape-with-rope/stocks"), library=library("escape/stocks"), states=5_000
    )
    assert ("(achieve (stock bridge 1))", "transferred") in steps_of(plan)
    [lay] = [node for node in plan.tree.nodes if node.task.endswith("water)))")]
    rope = plan.tree.children(lay)[0]
    assert (lay.origin, lay.method.split()[:2]) == ("transferred", ["as", "lay"])
    assert (rope.task, rope.origin) == ("(achieve (stock rope 1))", "searched")


def test_steps_that_the_target_does_not_need_are_dropped():
    target = level("micro-rogue-without-door/stocks")
    [analogy] = htnggp.analogies(target, library("micro-rogue/stocks"))
    dropped = [step.source.split()[0] for step in analogy.steps if step.target is None]
    assert sorted(dropped) == ["take", "unlock"]
    assert "taste" not in htnggp.solve(target, library=library("micro-rogue/stocks")).moves


def test_a_shuffled_mapping_translates_other_steps_and_still_wins():
    rules, known = rules_of("escape/stocks", 1), library("escape/objects")
    true, shuffled = (run(rules, 1, known, how) for how in (None, Controls(shuffle=1)))
    assert true.curve[-1] == shuffled.curve[-1] == 100
    assert true.states != shuffled.states


def test_a_strategy_that_fits_no_step_is_not_credited_with_the_win():
    own = source("micro-rogue/stocks")
    steps = tuple(step for step in own.strategy.steps if step.action.startswith("unlock"))
    only_unlock = own.model_copy(
        update={"strategy": own.strategy.model_copy(update={"steps": steps})}
    )
    game = level("micro-rogue-without-door/stocks")
    plan = htnggp.solve(game, library=library_of([only_unlock]), states=5_000)
    assert (plan.score, plan.analogies) == (100, None)
    assert "transferred" not in {node.origin for node in plan.tree.nodes}


def test_an_irrelevant_library_costs_little():
    rules = rules_of("escape/stocks", 1)
    assert run(rules, 1, library("city")).states <= 1.1 * run(rules, 1, None).states


@pytest.mark.parametrize("states", [1, 30, 300, 450])
def test_the_limit_on_states_holds_during_a_survey(states):
    plan = htnggp.solve(level("escape/stocks"), library=library("escape/objects"), states=states)
    assert plan.status != "solved"
    assert plan.stats.states <= states


@pytest.mark.slow
def test_learn_transfer_solve_and_show(tmp_path):
    file, target, saved = (tmp_path / name for name in ("library.json", "target.kif", "plan.json"))
    command("learn", "escape", "--library", file)
    assert "strategy for other games\n  1. walking +(holding" in command("show", file).stdout
    command("generate", "escape/stocks", "--seed", 3, "-o", target)
    shown = command("transfer", target, "--library", file).stdout
    assert "(holding hammer1)  ->  (stock hammer _)" in shown
    [drawn] = json.loads(command("transfer", target, "--library", file, "--json").stdout)[
        "analogies"
    ]
    assert drawn["source"] == "escape"
    command("solve", target, "--library", file, "-o", saved)
    assert "by analogy with escape" in command("show", saved).stdout
    assert command("verify", target, saved).stdout.startswith("valid: score 100")
    refusal = command("transfer", "8-puzzle", "--library", file, status=1).stdout
    assert refusal == "no analogy: 8-puzzle is not close to escape\n"


def test_a_library_with_no_strategy_says_so():
    shown = command("transfer", "escape", "--library", "blocks.library", "--json", status=1).stdout
    assert "has no strategy" in json.loads(shown)["reason"]


def test_a_public_game_is_won_again_under_other_names(corpus):
    rules = Path(corpus, "gdl/wargame01.kif").read_text(encoding="utf-8")
    known = library_of([source_entry(htnggp.Game(rules))])
    game = htnggp.Game(disguise(rules, 5))
    plan = htnggp.solve(game, states=10**6, library=known)
    origins = {origin for task, origin in steps_of(plan) if not task.startswith("(go-to")}
    assert (plan.score, origins) == (100, {"transferred"})
    assert plan.stats.expanded < 3 * len(plan.moves)  # the stored routes fit, so little is searched


@pytest.mark.slow
def test_a_last_move_that_sets_a_flag_is_part_of_the_way_out():
    rules = rules_of("escape/stocks", 1).replace("(<= won (true (at", "(<= there (true (at")
    rules += """(<= (legal player leave) there (enough bone 1))
        (<= (next gone) (does player leave)) (<= won (true gone))"""
    own = source_entry(htnggp.Game(rules))
    assert "take +(stock bone _)" in [step.action for step in own.strategy.steps]
    assert own.strategy.steps[-1].action == "leave +gone"
    plain = htnggp.Game(rules.replace("there (enough bone 1)", "there"))
    plan = htnggp.solve(plain, library=library("escape/objects"), states=5_000)
    assert (plan.moves[-1], plan.analogies[0].source) == ("leave", "escape/objects")


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("statements", [{"type": "take", "about": ["x"]}], "`take` is none of the types"),
        ("statements", [{"type": "takes", "about": []}], "`takes` takes 1 in `about`, not 0"),
        ("steps", [], "a strategy needs a step"),
        ("steps", [{"deed": "(holding hammer1)"}], "is an action"),
    ],
)
def test_a_mistake_in_an_edited_strategy_is_named(tmp_path, field, value, cause):
    file = tmp_path / "library.json"
    library("escape/objects").save(file)
    contents = json.loads(file.read_text())
    contents["games"][0]["strategy"][field] = value
    file.write_text(json.dumps(contents))
    with pytest.raises(htnggp.InputError, match=cause):
        htnggp.Library.open(file)


def test_two_sources_of_one_name_keep_their_own_steps():
    names = "escape/objects", "micro-rogue/stocks"
    known = library_of(source(name).model_copy(update={"name": "game"}) for name in names)
    plan = htnggp.solve(level("escape/stocks"), library=known, states=5_000)
    assert ("(achieve (stock bridge 1))", "transferred") in steps_of(plan)
