"""Lists of moves as planners and people write them."""

import pytest
from commands import htnggp as run

import htnggp
from htnggp.files import read_source
from htnggp.planner.reading import read_plan

FROG = """
(role frog) (init (pad 1)) (after 1 2) (after 2 3)
(<= (legal frog (hop ?b)) (true (pad ?a)) (after ?a ?b))
(<= (next (pad ?b)) (does frog (hop ?b)))
(<= terminal (true (pad 3)))
(<= (goal frog 100) (true (pad 3)))
"""


@pytest.mark.parametrize(
    "moves",
    [
        "0: (hop 2)\n1: (hop 3)\n",
        "0:(hop 2)\r\n1:(hop 3)\r\n; cost = 2 (unit cost)\r\n",
        "1. hop(2)\n2. hop(3)",
        " 9) (hop 2)\n10) (hop 3)",
        "0.000: (hop 2)  [1.000]\n1.001: (hop 3)  [1.000] ; last",
        "; Time 0.01\n0.0003:   (HOP 2) [D:1.00; C:0.10]\n1.0005:   (HOP 3) [D:1.00; C:0.10]",
        "step    0: HOP 2\n        1: HOP 3  ; last\n",
    ],
)
def test_numbered_and_timed_moves_verify(moves):
    verdict = htnggp.verify(htnggp.Game(FROG), moves)
    assert (verdict.moves, verdict.score) == (2, 100)


def test_a_move_that_is_a_number_is_no_label():
    rules = "(role r) (init s) (legal r 1.5) (<= (next t) (does r 1.5)) (<= terminal (true t))"
    game = htnggp.Game(f"{rules} (goal r 100)")
    assert htnggp.verify(game, "1.5").moves == htnggp.verify(game, "1: 1.5").moves == 1


def test_a_fault_in_a_numbered_list_is_reported_at_its_place(tmp_path):
    (game := tmp_path / "frog.kif").write_text(FROG)
    assert "score 100" in run("verify", game, "-", stdin="0: (hop 2)\n1: (hop 3)").stdout
    fault = run("verify", game, "-", stdin="0: (hop 2)\n1: (hop 3", status=2)
    assert fault.stderr.startswith("<stdin>:2:4: this `(` is never closed")


@pytest.mark.parametrize(
    ("wrapper", "cure"),
    [
        ("```json\n{}\n```\n", "Markdown fence"),
        ("Here it is:\n\n```\n{}\n```\n", "mend it"),
        ("// by hand\n{}", "comment"),
        ("/* by\nhand */ {}", "comment"),
        ("{}\n// by hand", "comment"),
    ],
)
def test_wrapped_json_is_refused_as_json(tmp_path, wrapper, cure):
    game, file = htnggp.Game(FROG), tmp_path / "wrapped"
    for text, read in [
        (htnggp.Plan(status="solved").to_json(), lambda: read_plan(game, read_source(file))),
        ('["(hop 2)"]', lambda: read_plan(game, read_source(file))),
        (htnggp.load_domain("blocks").to_json(), lambda: htnggp.load_domain(file)),
    ]:
        file.write_text(wrapper.format(text))
        with pytest.raises(htnggp.InputError, match=f"(?s)not JSON: .*{cure}"):
            read()
