"""The public rule sheets, against playouts that a reference reasoner recorded."""

import os
from pathlib import Path

import pytest
from tables import table
from traces import check_circuit, check_prover, read_trace

import htnggp
from htnggp.budget import Budget
from htnggp.experiments.disguise import disguise
from htnggp.files import read_source
from htnggp.worlds.game import engine_of

FOLDER = Path(os.environ.get("HTNGGP_CORPUS", "no corpus"))
SHEETS = sorted(FOLDER.glob("gdl/*.kif"))
PUZZLES = {row["puzzle"] for row in table(FOLDER / "gdl/puzzles.tsv")} if SHEETS else set()
CONFORMANCE = table(FOLDER / "conformance/expected.tsv") if SHEETS else []
PROVER_ONLY_PUZZLES = {"mummymaze1p", "ruleDepthExponential", "sudoku"}
SLOW = {"blobwars", "brawl", "chess", "pancakes88", "shogi_ctk", "sudoku"}  # left to --whole-corpus
SAMPLE = ({sheet.stem for sheet in SHEETS[4::12]} | PUZZLES - PROVER_ONLY_PUZZLES) - SLOW

pytestmark = pytest.mark.usefixtures("corpus")


@pytest.mark.parametrize("sheet", SHEETS, ids=lambda sheet: sheet.stem)
def test_a_public_sheet_loads_and_plays_as_recorded(sheet, request):
    engine = engine_of(htnggp.load(sheet))
    assert engine.prover.initial() or read_trace(sheet)[0]["state"] == []
    if sheet.stem not in SAMPLE and not request.config.getoption("--whole-corpus"):
        return
    trace = read_trace(sheet)
    check_prover(engine, trace)
    must_ground = sheet.stem in PUZZLES - PROVER_ONLY_PUZZLES
    game = engine.ground(engine.prover.initial(), Budget(time=300 if must_ground else 30))
    assert game or not must_ground
    if game:
        check_circuit(engine, game, trace)


@pytest.mark.parametrize("row", CONFORMANCE, ids=lambda row: row["file"])
def test_a_conformance_sheet_gives_what_is_expected(row):
    sheet = FOLDER / "conformance" / row["file"]
    if row["file"] == "test_case_3b.kif":  # play never uses its unsafe rules
        assert any("unsafe" in warning.cause for warning in htnggp.load(sheet).warnings)
        return
    if row["expected"] == "invalid":
        with pytest.raises(htnggp.InputError, match="unsafe"):
            htnggp.load(sheet)
        return
    game = htnggp.load(sheet)
    if "warn" in row["why"]:
        assert game.warnings
    engine, trace = engine_of(game), read_trace(sheet)
    check_prover(engine, trace)
    check_circuit(engine, engine.ground(engine.prover.initial(), Budget()), trace)


def test_the_infix_sheet_plays_tic_tac_toe():
    game = htnggp.load(FOLDER / "conformance" / "classic-infix-tic-tac-toe.hrf")
    state = game.initial_state
    for turn, square in enumerate(["1 1", "2 1", "1 2", "2 2", "1 3"]):
        state = game.next_state(state, [f"(mark {square})", "noop"][:: -1 if turn % 2 else 1])
    assert game.is_terminal(state)
    assert [game.score(state, role) for role in game.roles] == [100, 0]


@pytest.mark.parametrize(
    "name, best",
    [("wargame01", 100), ("eightPuzzle", 100), ("peg", 100), ("pancakes6", 90), ("hanoi", 100)],
)
def test_a_disguised_public_puzzle_is_solved(name, best):
    game = htnggp.Game(disguise(read_source(FOLDER / "gdl" / f"{name}.kif").text))
    plan = htnggp.solve(game, states=100_000_000)
    assert (plan.status, plan.score) == ("solved", best)


def test_a_slip_in_the_rules_is_reported_with_its_literal():
    plan = htnggp.solve(htnggp.load(FOLDER / "gdl" / "slidingpieces.kif"))
    assert plan.status == "unsolvable"
    assert "(true (cell 4 2 piece2))" in plan.reason
