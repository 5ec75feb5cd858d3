"""Text, boards, DOT and Mermaid."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from commands import htnggp as command
from drawings import NASTY, library, long_plan, nasty, repair

import htnggp
from htnggp.views.difference import difference


def rendered(dot):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not on the PATH")
    image = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    assert not image.stderr
    return [text.text for text in ElementTree.fromstring(image.stdout).findall(".//{*}text")]


def test_a_level_has_its_own_text_board():
    level = "######\n#@$ .#\n######"
    plan = htnggp.solve(htnggp.Game(level))
    assert htnggp.show(plan, board=0) == f"at the start\n{level}"
    assert htnggp.show(plan, board=-1).splitlines()[2] == "#  @*#"


def test_any_board_is_drawn_from_its_coordinates():
    lines = htnggp.show(htnggp.solve(htnggp.load("3-puzzle")), board=0).splitlines()
    assert [line.split() for line in lines[2:]] == [
        ["1", ".", "3"],
        ["2", "2", "1"],
        ["(step", "1)"],
    ]


def test_a_game_with_no_board_lists_its_facts():
    game = htnggp.load("blocks-world")
    assert htnggp.show(htnggp.solve(game), board=0).splitlines()[1:] == sorted(game.initial_state)


def test_graphviz_keeps_markup_as_text():
    texts = rendered(htnggp.show(nasty(), "dot"))
    assert all(any(text.endswith(f"(go {symbol})") for text in texts) for symbol in NASTY)


def test_graphviz_renders_a_diff_and_a_library():
    old, new = repair()
    assert {"old", "new", "added"} <= set(rendered(htnggp.show(new, "dot", diff=old)))
    assert "keep (clear ?y)" in rendered(htnggp.show(library(), "dot"))


def test_mermaid_spells_out_markup():
    labels = re.findall(r'\["(.*)"\]', htnggp.show(nasty(), "mermaid"))
    assert not any(set(label) & set('<>"[]&\\') for label in labels)
    read = [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels]
    assert read == [f"{n}. (go {symbol})" for n, symbol in enumerate(NASTY, 1)]


@pytest.mark.parametrize("style", ["text", "dot", "mermaid"])
def test_depth_hides_the_moves(style):
    old, new = repair()
    for diff in (None, old):
        assert "(move left)" in htnggp.show(new, style, diff=diff)
        assert "(move left)" not in htnggp.show(new, style, diff=diff, depth=1)
    whole, heads = (htnggp.show(library(), style, depth=depth) for depth in (None, 0))
    assert 0 < heads.count("(achieve hand-empty)") < whole.count("(achieve hand-empty)")


def test_the_terminal_gets_symbols_as_they_are_and_no_control_codes(tmp_path):
    plan = nasty()
    plan.save(tmp_path / "plan.json")
    assert all(symbol in command("show", tmp_path / "plan.json").stdout for symbol in NASTY)
    assert "\\x1b[2J" in htnggp.show(plan.model_copy(update={"reason": "\x1b[2J"}))


def test_a_diff_of_plans_that_are_not_a_repair_matches_tasks_by_name():
    old = repair()[0]
    assert {line[0] for line in htnggp.show(old, diff=old).splitlines()[4:]} == {"="}
    other = htnggp.show(htnggp.solve(htnggp.load("3-puzzle")), diff=old)
    assert "-   (achieve (box 3 2))" in other
    assert "+   (achieve (cell 2 1 3))" in other


def test_the_page_grows_in_proportion_to_the_plan():
    none, some, many = (len(htnggp.show(long_plan(n), "html")) for n in (0, 300, 3000))
    assert many - none < 11 * (some - none)


def test_the_suffix_chooses_the_format(tmp_path):
    repair()[0].save(tmp_path / "plan.json")
    command("show", tmp_path / "plan.json", "-o", tmp_path / "plan.html")
    assert (tmp_path / "plan.html").read_text().startswith("<!doctype html>")
    for name, cause in (("plan.json", "is an input"), ("plan.pdf", "dot -Tpdf")):
        assert (
            cause in command("show", tmp_path / "plan.json", "-o", tmp_path / name, status=2).stderr
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "svg"}, "no format"),
        ({"depth": -1}, "whole number"),
        ({"board": 8}, "no state 8"),
        ({"board": 0, "format": "dot"}, "text format"),
        ({"diff": "old.json"}, "must be a plan"),
        ({"diff": htnggp.Plan(status="unknown")}, "no tree"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(htnggp.InputError, match=message):
        htnggp.show(repair()[0], **options)


def test_a_plan_whose_moves_are_illegal_is_refused():
    broken = repair()[0].model_copy(update={"moves": ["(push down)"]})
    with pytest.raises(htnggp.InputError, match="cannot be drawn: the leaves"):
        htnggp.show(broken)
    bare = htnggp.Plan(status="solved", moves=broken.moves, game=broken.game)
    with pytest.raises(htnggp.InputError, match="does not replay: move 1"):
        htnggp.show(bare, board=0)


def test_a_long_flat_plan_is_matched_with_its_twin():
    def flat(moves):
        leaves = [{"id": step + 1, "task": move, "step": step} for step, move in enumerate(moves)]
        root = {"id": 0, "task": "win", "children": [leaf["id"] for leaf in leaves]}
        return htnggp.Plan(status="solved", moves=moves, root=0, nodes=[root, *leaves])

    moves = ["left", "right"] * 125
    _, side = difference(flat(moves), flat(["up", *moves]))
    assert list(side.changes.values()).count("kept") == 250


def test_a_page_does_not_name_the_folders_of_its_game():
    plan = htnggp.solve(htnggp.Game("#####\n#@$.#\n#####", name="/private/place/one.xsb"))
    assert "<title>one.xsb</title>" in htnggp.show(plan, "html")


@pytest.mark.parametrize("style", ["text", "dot", "mermaid"])
def test_a_library_shows_its_agenda_and_counts_no_states_for_a_chain(style, chains):
    text = htnggp.show(chains, style)
    assert "settle (on ?b ?c) before (on ?a ?b)" in text
    assert "from 3 levels" in text
    assert "saved" not in text
