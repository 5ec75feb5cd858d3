"""A person's own methods, in the text that `show` prints, guide `solve`."""

import re

import pytest
from commands import htnggp as command

import htnggp
from htnggp.files import Source
from htnggp.formats.method_text import read_methods
from htnggp.learning.library import contents_of
from htnggp.views.library_text import library_text

HANOI = """\
; The textbook's recursion
method whole-tower for win
  if   (wanted ?base ?to) (peg ?to) (on ?base ?from) (peg ?spare)
       (distinct ?spare ?from) (distinct ?spare ?to)
  do   (move-tower ?base ?to ?spare)

method one-disc for (move-tower ?disc ?to ?spare)
  if   (clear ?disc) (on ?disc ?from)
  do   (move ?disc ?from ?to)

method taller for (move-tower ?disc ?to ?spare)
  if   (on ?above ?disc) (on ?disc ?from)
  do   (move-tower ?above ?spare ?to) (move ?disc ?from ?to) (move-tower ?above ?disc ?from)
"""
STACKING = """\
method my-way for (achieve (on ?x ?y))
  do   (achieve (clear ?y)) (achieve (holding ?x)) (stack ?x ?y)
"""
LAMPS = """
(role me) (lamp Red) (lamp Blue)
(<= (legal me (Light ?x)) (lamp ?x))
(<= (next (Lit ?x)) (does me (Light ?x))) (<= (next (Lit ?x)) (true (Lit ?x)))
(<= terminal (true (Lit Red)) (true (Lit Blue))) (<= (goal me 100) terminal)
"""


@pytest.fixture
def solve(tmp_path):
    def with_advice(game, text, **options):
        (tmp_path / "advice.txt").write_bytes(text.encode())
        game = htnggp.load(game) if isinstance(game, str) else game
        return htnggp.solve(game, methods=tmp_path / "advice.txt", **options)

    return with_advice


def methods_in(text):
    return [one.method for one in read_methods(Source.of("advice", text))]


def test_three_methods_solve_hanoi_optimally_with_no_search():
    printed = command("solve", "hanoi", "--methods", "-", "--no-search", stdin=HANOI).stdout
    assert f"score 100 in {2**4 - 1} moves" in printed
    assert "(move-tower d4 right middle)  [taller]" in printed


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + HANOI.replace("\n", "\r\n"),
        HANOI.replace("  ", "\t"),
        re.sub(r"(?m)^ +", "", HANOI),
        re.sub(r"(?m)^", "    ", HANOI),
        f"# Hanoi\n```text\n{HANOI}```\n",
        HANOI.replace("\n  ", " "),
        HANOI.replace("?from)\n", "?from)  # it rests there\n"),
        re.sub(r"(?<!method )(?<![\w-])[\w-]+", lambda word: word[0].upper(), HANOI),
    ],
)
def test_methods_are_read_as_people_paste_them(text):
    assert methods_in(text) == methods_in(HANOI)


def test_all_that_show_prints_is_read_back():
    library = htnggp.Library.open("blocks.library")
    stored = contents_of(library).games[0].methods
    read = methods_in(library_text(library, constraints=True))
    for field in ("name", "task", "precondition", "subtasks", "constraints"):
        assert [getattr(one, field) for one in read] == [getattr(one, field) for one in stored]


def test_of_a_text_on_two_games_the_fitting_part_is_used(solve):
    texts = [
        library_text(htnggp.Library.open(f"{name}.library"), True) for name in ("fetch", "blocks")
    ]
    assert solve("blocks-world", "\n\n".join(texts), search=False).score == 100


def test_advice_comes_before_the_library_and_leaves_it_unchanged(solve):
    library = htnggp.Library.open("blocks.library")
    before = library_text(library)
    plan = solve("blocks-world", STACKING, library=library, search=False)
    assert {one.method for one in plan.nodes if one.task == "(achieve (on a b))"} == {"my-way"}
    assert library_text(library) == before


def test_advice_with_no_method_for_win_serves_the_tasks_that_it_covers(solve):
    plan = solve("blocks-world", STACKING)
    assert plan.score == 100
    assert "my-way" in {node.method for node in plan.nodes}


def test_with_no_search_the_goals_are_taken_in_turn_and_case_does_not_count(solve):
    advice = "METHOD lighting FOR (ACHIEVE (LIT ?X))\n DO (light ?x)"
    plan = solve(htnggp.Game(LAMPS), advice, search=False)
    assert sorted(plan.moves) == ["(Light Blue)", "(Light Red)"]


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("(clear ?disc)", "(cler ?disc)", (8, 9), "did you mean `clear`"),
        ("(move ?disc ?from ?to)\n", "(move ?disc ?to)\n", (9, 8), "`move` takes 3"),
        ("(move ?disc ?from ?to)\n", "(hop ?disc)\n", (9, 9), "use a move: move"),
        ("?above ?spare", "?abov ?spare", (13, 8), "unbound variable ?abov"),
        ("(clear ?disc)", "(clear ?disc", (8, 8), "never closed"),
        ("method taller", "metod taller", (11, 1), "begins with `method`"),
        ("method taller", "method one-disc", (11, 1), "line 7 is also named"),
        ("taller for", "taller", (11, 1), "method NAME for TASK"),
        ("  do   (move ?disc ?from ?to)\n", "", (7, 1), "`do nothing`"),
        ("?from ?to)\n", "?from ?to)\n  after #1: (clear ?from)\n", (10, 3), "no subtask #1"),
        ("; The", "The", (1, 1), "a comment begins with `;`"),
    ],
)
def test_a_mistake_has_its_place_and_its_cure(solve, old, new, place, words):
    with pytest.raises(htnggp.InputError, match=re.escape(words)) as caught:
        solve("hanoi", HANOI.replace(old, new, 1))
    position = caught.value.diagnostics[0].position
    assert (position.line, position.column) == place
