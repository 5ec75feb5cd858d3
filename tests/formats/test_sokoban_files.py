"""Sokoban level files: their syntax, their faults, and LURD."""

import json
import re
from itertools import groupby

import pytest
from commands import htnggp as run
from hypothesis import given, settings
from hypothesis import strategies as st
from sokoban_levels import drawings, wins

import htnggp
from htnggp.files import Source, read_source
from htnggp.formats.sokoban.boards import Board, read_board
from htnggp.formats.sokoban.level_files import find_drawings
from htnggp.formats.sokoban.lurd import read_lurd
from htnggp.planner.loading import bundled_games, load_levels
from htnggp.worlds.game import engine_of

SETTING_1 = "#####\n# # #\n#.#.#\n#$#$#\n#   #\n##@##\n#####\n"
CORRIDOR = "######\n#@ $.#\n######\n"
ROOM = " #####\n##+  #\n# $* #\n#   ##\n#####\n"
ROOM_BOARD = Board(
    player=(2, 1),
    boxes=frozenset({(2, 2), (3, 2)}),
    targets=frozenset({(2, 1), (3, 2)}),
    floor=frozenset(
        {(2, 1), (3, 1), (4, 1), (1, 2), (2, 2), (3, 2), (4, 2), (1, 3), (2, 3), (3, 3)}
    ),
)


def found(text):
    return find_drawings(Source.of("levels", text))


def slc(*boards, prologue=""):
    levels = "".join(
        f'<Level Id="No. {number}">\n'
        + "".join(f"  <L>{row}</L>\n" for row in board.splitlines())
        + "</Level>\n"
        for number, board in enumerate(boards, 1)
    )
    return f'<?xml version="1.0"?>{prologue}\n<SokobanLevels>\n{levels}</SokobanLevels>'


def saved(folder, text, encoding="utf-8"):
    path = folder / "levels.txt"
    path.write_bytes(text.encode(encoding))
    return path


def test_a_level_has_the_very_rules_and_facts_of_the_bundled_game():
    level, bundled = htnggp.Game(SETTING_1), htnggp.load("sokoban")
    rules = [set(map(str, engine_of(game).rulebook.sheet.rules)) for game in (level, bundled)]
    assert rules[0] == rules[1]
    plan = htnggp.solve(bundled, states=100_000)
    assert plan.lurd is None
    assert htnggp.verify(level, plan).score == 100


@pytest.mark.parametrize(
    "text",
    [
        ROOM,
        ROOM.replace(" ", "-"),
        ROOM.replace(" ", "_"),
        ROOM.replace(" ", "\xa0"),
        ROOM.translate(str.maketrans("+$*", "PbB")),
        ROOM.replace("\n", "   \r\n"),
        ROOM.replace("\n", " ; a note\n"),
        "".join(f"\t{row}\n" for row in ROOM.splitlines()),
        "-5#|2#+2-#|#-$*-#|#3-2#|5#",
        "-5#|2#+2-#|\n#-$*-#|#3(-)2(#)|\n2(2#)#|",
        f"###########\n#         #\n# me@home #\n###########\n\n{ROOM}",
        f"A role (role play) pack\n(role play)\n\n{ROOM}",
        f"*******\n{ROOM}*******\n",
        f"*******\n*     *\n*******\n\n#######\n# Zoo #\n#######\n\n{ROOM}",
        f"==========\n#Microban#\n\nXXXXXXX\nX Set X\nXXXXXXX\n\n{ROOM}",
        f":: a note\n30-8-55\n{ROOM}Solution\n3rU\n",
        slc(ROOM),
        slc(ROOM.replace("#", "&#35;")),
        slc(ROOM).replace("<L>", "<L><![CDATA[").replace("</L>", "]]></L>"),
        slc(ROOM).replace("<Level ", "<Title>Cats & dogs</Title><Level "),
    ],
)
def test_each_way_to_write_a_board_gives_the_same_board(text):
    assert list(map(read_board, found(text))) == [ROOM_BOARD]


@settings(max_examples=40)
@given(st.lists(st.text("#---", min_size=6, max_size=6), min_size=1, max_size=12))
def test_run_lengths_change_nothing(inside):
    rows = ["#" * 8, "#@$.---#", *(f"#{row}#" for row in inside), "#" * 8]
    packed = "|".join("".join(f"{len(list(run))}{key}" for key, run in groupby(r)) for r in rows)
    assert read_board(*found(packed)) == read_board(*found("\n".join(rows)))


@pytest.mark.parametrize(
    ("layout", "titles"),
    [
        ("; Set\n\n; One\n\n{0}\n; Two\n\n{0}", ["One", "Two"]),
        ("One\n{0}Two\n{0}", ["One", "Two"]),
        ("Title: Set\n\n{0}Title: One\nAuthor: A\n\n{0}\nTITLE: Two", ["One", "Two"]),
        ("Title: One\n{0}\nTitle: Two\n{0}", ["One", "Two"]),
        ("{0}Title: One\n{0}", ["One", ""]),
        ("Solutions Inc\n{0}\nDate Palm\n{0}", ["Solutions Inc", "Date Palm"]),
        ("Date created: 2001\n{0}\nComment\n{0}", ["", ""]),
        ("{0}\nAuthor: A\nTitle: One\n{0}\nAuthor: A\nTitle: Two", ["One", "Two"]),
        ("30-8-55\n\n{0}a remark\n\n{0}", ["30-8-55", ""]),
        ("Level 1: Start\n{0}\nAuthor: A\n\n{0}", ["Level 1: Start", ""]),
    ],
)
def test_a_title_goes_with_its_own_board(layout, titles):
    assert [drawing.title for drawing in found(layout.format(CORRIDOR))] == titles


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_the_name_holds_the_level_and_its_title(tmp_path, encoding):
    path = saved(tmp_path, f"{CORRIDOR}\nCafé\n{ROOM}", encoding)
    assert htnggp.load(path).name == f"{path}, level 1"
    assert htnggp.load(path, level=2).name == f"{path}, level 2: Café"


def test_decoration_and_boxes_walled_off_on_goals_are_left_out():
    board = read_board(*found("-#--#\n-------\n#######\n#@$.#*#\n#######"))
    assert (board.boxes, board.targets) == ({(2, 3)}, {(3, 3)})
    assert board.floor == {(1, 3), (2, 3), (3, 3)}


@pytest.mark.parametrize("text", ["6#|#@$#.#|6#", "6#|#@.#$#|6#", "5#|#$@.#|5#"])
def test_a_level_that_cannot_be_won_is_proved_so(text):
    assert htnggp.solve(htnggp.Game(text), states=100_000).status == "unsolvable"


@pytest.mark.parametrize("text", ["4#|#@*#|4#", "5#|#@#*#|5#"])
def test_a_level_that_starts_won_needs_no_move(text):
    plan = htnggp.solve(htnggp.Game(text), states=100_000)
    assert (plan.status, plan.lurd) == ("solved", "")


@pytest.mark.parametrize(
    ("text", "floor"),
    [
        (" ***\n*@$.*\n ***", {(1, 1), (2, 1), (3, 1)}),
        ("*****\n#@$.#\n#####", {(1, 1), (2, 1), (3, 1)}),
        ("#####\n#@$.*\n#####", {(1, 1), (2, 1), (3, 1)}),
    ],
)
def test_boxes_on_goals_may_stand_for_the_outer_wall(text, floor):
    assert read_board(*found(text)) == Board((1, 1), {(2, 1)}, {(3, 1)}, floor)


def test_a_row_may_end_in_a_box_on_a_goal():
    game = htnggp.Game("#######\n#@$.  #\n#******\n#*****#\n#######")
    assert htnggp.verify(game, "R").score == 100


@pytest.mark.parametrize("moves", ["rr", "RR", "2r", "r*R", "*rR", "RLRR"])
def test_lurd_may_be_in_one_case_or_mark_a_position(moves):
    assert htnggp.verify(htnggp.Game(CORRIDOR), moves).score == 100


def test_a_rule_sheet_that_draws_a_board_is_still_a_rule_sheet():
    text = read_source(bundled_games()["sokoban"][0]).text
    assert found(text) == []
    assert found(f"{text}\n{CORRIDOR}") == []


@pytest.mark.parametrize(
    ("bad", "line", "cause"),
    [
        ("#####\n# $.#\n#####", 1, "no player"),
        ("#####\n#@$.#\n#@###\n###", 3, "2 players"),
        ("#####\n#@$.#\n## ##", 3, "gap in the wall"),
        ("#####\n#@$.\n#####", 2, "gap in the wall"),
        ("######\n#@$$.#\n######", 1, "2 boxes and 1 goal"),
        ("######\n#@$..#\n######", 1, "1 box and 2 goals"),
        ("####\n#@ #\n####", 1, "no boxes"),
        ("######\n#@$x.#\n######", 2, "'x' is not a square"),
        ("#####\n#@$.#\nx   #\n#   #\n#   #\n#####", 3, "'x' is not a square"),
        ("##x##\n#@$.#\n#####", 1, "'x' is not a square"),
        ("########\n#&BBX..#\n########", 2, "'&' is not a square"),
        ("#########\n#&ooo...#\n#########", 2, "'&' is not a square"),
        ("XXXXX\nX@*.X\nXXXXX", 1, "'X' is not a square"),
        ("  # # # #\n #   .   #\n# @ $     #\n #       #\n  # # # #", 1, "Hexoban"),
        ("### ###\n# # # #\n#  *  #\n#@$ . #\n#######", 3, "gap in the wall"),
        ("5#|#@$?.#|5#", 1, "'?' is not a square"),
        ("#####\n#@$.#\n" + "9" * 5000 + "#", 3, "run length is too large"),
        ("999(999(999(#)))|#@$.#|5#", 1, "run length is too large"),
        ("5#|#@$.#|300(#3-#|)5#", 1, "level is too large"),
        ("201#|#@$.#|5#", 1, "level is too large"),
        ("5#|#@$.0-#|5#", 1, "run length is 0"),
        ("5#|#@$.#|5", 1, "nothing to repeat"),
        ("5#|#@$.2(#|5#", 1, "never closed"),
        ("5#|#@$.#)|5#", 1, "closes nothing"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_level_names_its_line_and_cause_and_spoils_no_other(tmp_path, bad, line, cause):
    path = saved(tmp_path, f"{CORRIDOR}\n{bad}\n\n{ROOM}")
    (_, before), (_, error), (_, after) = load_levels(path)
    assert str(error).startswith(f"{path}:{4 + line}:")
    assert cause in str(error)
    assert "(at 1 1)" in before.initial_state
    assert "(at 2 1)" in after.initial_state
    with pytest.raises(htnggp.InputError, match=re.escape(cause)):
        htnggp.load(path, level=2)


def test_entities_are_never_expanded_and_spoil_only_their_own_level(tmp_path):
    wall = tmp_path / "wall.txt"
    wall.write_text("######")
    prologue = f'<!DOCTYPE x [<!ENTITY wall "######"><!ENTITY out SYSTEM "{wall.as_uri()}">]>'
    boards = [CORRIDOR.replace("######", entity, 1) for entity in ("&wall;", "&out;")]
    levels = dict(load_levels(saved(tmp_path, slc(*boards, ROOM, prologue=prologue))))
    assert ":4:6: '&' is not a square" in str(levels[1])
    assert ":9:6: '&' is not a square" in str(levels[2])
    assert levels[3].name.endswith("level 3: No. 3")


def test_xml_that_is_cut_short_keeps_its_whole_levels(tmp_path):
    (_, whole), (_, cut) = load_levels(saved(tmp_path, slc(CORRIDOR, ROOM)[:-45]))
    assert isinstance(whole, htnggp.Game)
    assert "gap in the wall" in str(cut)


@settings(max_examples=150)
@given(st.text("##  @$.*+-|()29\n\t;x<>&", max_size=40), st.booleans())
def test_any_text_gives_a_board_or_an_input_error(text, as_xml):
    for drawing in found(slc(text) if as_xml else text):
        try:
            board = read_board(drawing)
        except htnggp.InputError as error:
            assert error.diagnostics[0].position.file == "levels"
        else:
            assert len(board.boxes) == len(board.targets)


def test_load_levels_takes_ranges_bundled_games_and_sheets(tmp_path):
    path = saved(tmp_path, "\n".join([CORRIDOR] * 4))
    assert list(dict(load_levels(path, 2, 3))) == [2, 3]
    assert list(dict(load_levels(path, 3, 99))) == [3, 4]
    assert dict(load_levels("sokoban"))[2].initial_state == htnggp.load("sokoban", 2).initial_state
    assert list(dict(load_levels(bundled_games()["maze"][0]))) == [1]
    for first, last in ((0, 2), (5, None), (3, 2), (1, "2")):
        with pytest.raises(htnggp.InputError, match="level"):
            load_levels(path, first, last)
    levels = load_levels(path)
    path.unlink()
    assert len(list(levels)) == 4


def test_lurd_takes_run_lengths_line_breaks_and_comments():
    moves = read_lurd(Source.of("moves", "; best\n2(uL) 1\n0d"))
    assert moves == ["(move up)", "(push left)"] * 2 + ["(move down)"] * 10


@pytest.mark.parametrize(
    ("moves", "error", "cause"),
    [
        ("rlrrR", htnggp.InvalidPlanError, "move 4: .move right"),
        ("ru", htnggp.InvalidPlanError, "move 2: .move up"),
        ("r", htnggp.InvalidPlanError, "not over"),
        ("rX", htnggp.InputError, "1:2: 'X' is not a LURD move"),
        ("99999999999r", htnggp.InputError, "too large"),
    ],
)
def test_bad_lurd_is_refused(moves, error, cause):
    with pytest.raises(error, match=cause):
        htnggp.verify(htnggp.Game(CORRIDOR), moves)


def test_a_plan_whose_lurd_is_not_its_moves_is_invalid():
    game = htnggp.Game(CORRIDOR)
    plan = htnggp.solve(game, states=100_000)
    assert htnggp.verify(game, "(move right) (push right)").score == 100
    with pytest.raises(htnggp.InvalidPlanError, match="lurd"):
        htnggp.verify(game, plan.model_copy(update={"lurd": "R"}))


def test_commands_take_level_files(tmp_path):
    text = f"{CORRIDOR}\n{SETTING_1}"
    path = saved(tmp_path, text)
    plan = json.loads(run("solve", "-", "--level", 2, "--json", stdin=text).stdout)
    assert wins(SETTING_1, plan["lurd"])
    assert "score 100" in run("verify", path, "-", "--level", 2, stdin="ulUd2rU\n").stdout
    sheet = run("convert", path, "--to", "kif").stdout
    assert htnggp.verify(htnggp.Game(sheet), ["(move right)", "(push right)"]).score == 100
    assert "levels 1 to 2" in run("check", path, "--level", 3, status=2).stderr


@pytest.mark.parametrize(
    ("file", "count", "bad"),
    [
        ("formats/YASGen.sok", 28, []),
        ("formats/Parallelworlds.sok", 7, []),
        ("formats/Parsing.sok", 12, ["Invalid"]),
        ("formats/general_testlevel.sok", 9, []),
        ("formats/100Boxes.slc", 10, []),
        ("Microban.txt", 155, []),
        ("boxoban_hard_000.txt", 1000, []),
        ("halls.xsb", 20, []),
    ],
)
def test_public_collections_have_their_known_levels(corpus, file, count, bad):
    path = corpus / "sokoban" / file
    levels = find_drawings(read_source(path))
    refused = []
    for drawing in levels:
        try:
            read_board(drawing)
        except htnggp.InputError:
            refused.append(drawing.title)
    assert (len(levels), refused) == (count, bad)
    if "/" not in file:
        assert len(drawings(path)) == count


def test_a_published_run_length_solution_wins_its_run_length_level(corpus):
    path = corpus / "sokoban" / "formats" / "Parsing.sok"
    solution = read_source(path).text.split("Best Solution 230/97")[1].split("\n\n")[0]
    verdict = htnggp.verify(htnggp.load(path, level=7), solution)
    assert (verdict.moves, verdict.score) == (230, 100)
