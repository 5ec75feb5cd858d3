"""`batch solve --solutions` writes a .sok file that can be read back and played."""

import re

import pytest
from commands import htnggp as run
from sokoban_levels import drawings, wins

import htnggp

LEVELS = """\
; By a tester

; Short
5#|#pb.#|5#

; Stuck
#####
#$@.#
#####

; Bad
#####
# $.#
#####

; Again
5#|#pb.#|5#

; Long
""" + "\n".join(["#" * 84, "#@$" + " " * 79 + ".#", "#" * 84])


@pytest.mark.slow
def test_every_level_keeps_its_place_and_title_and_each_solution_wins(tmp_path):
    levels, out, rows = tmp_path / "levels.txt", tmp_path / "out.sok", tmp_path / "rows.jsonl"
    levels.write_text(LEVELS)
    texts = []
    for _ in range(2):  # the second run only reads its rows back
        run("batch", "solve", levels, "--solutions", out, "-o", rows, "--seeds", 2, status=1)
        texts.append(out.read_text())
    assert texts[0] == texts[1]
    assert ":: By a tester" in texts[0]
    assert htnggp.load(out, level=5).name.endswith("level 5: Long")
    boards = drawings(out)
    assert boards[0] == boards[3] == "#####\n#@$.#\n#####\n"
    solutions = re.findall(r"Solution (\d+)/(\d+)\n((?:[lurdLURD]+\n)+)", texts[0])
    assert [one[:2] for one in solutions] == [("1", "1"), ("1", "1"), ("80", "80")]
    for number, (_, _, letters) in zip((0, 3, 4), solutions, strict=True):
        assert wins(boards[number], letters.replace("\n", ""))


def test_a_rule_sheet_is_refused_and_an_input_is_not_overwritten(tmp_path):
    levels = tmp_path / "levels.sok"
    levels.write_text(LEVELS)
    assert (
        "no board to write" in run("batch", "solve", "maze", "--solutions", levels, status=2).stderr
    )
    assert (
        "would be overwritten"
        in run("batch", "solve", levels, "--solutions", levels, status=2).stderr
    )
    assert levels.read_text() == LEVELS
