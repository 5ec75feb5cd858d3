"""Each kind of file gives the same result, however it was saved."""

import json
import re
from pathlib import Path

import pytest
from hddl_texts import DOMAIN, PROBLEM
from sheets import TAKING
from typer.testing import CliRunner

import htnggp
from htnggp.cli.main import app
from htnggp.formats.gdl.writer import infix_text
from htnggp.worlds.game import engine_of

RELEASED = Path(__file__).parents[1] / "released"
SHEET = engine_of(htnggp.load("sokoban")).rulebook.sheet
MOVES = "\n".join(htnggp.Plan.open(RELEASED / "plan-1.json").moves) + "\n"
KEYWORDS = r"(?<=\()(role|init|true|does|next|legal|goal|not|and|or|define|push)\b|:[a-z-]+"

# A sample, how it starts a comment, and a command that reads it.
KINDS = {
    "KIF": (SHEET.source.text, ";", "query FILE (legal~?p~(move~?way))"),
    "infix": (infix_text(SHEET), "%", "query FILE (legal~?p~?m)"),
    "Gamemaster": (TAKING, "%", "query FILE (legal~?p~?m)"),
    "level": ("#######\n#@ $ .#\n#######\n", ";", "convert FILE --to kif"),
    "domain": (DOMAIN, ";", "convert FILE --to json"),
    "problem": (PROBLEM, ";", "convert domain.hddl FILE --to json"),
    "moves": (MOVES, ";", "verify sokoban FILE"),
    "plan": ((RELEASED / "plan-1.json").read_text(), None, "show FILE --constraints"),
    "library": ((RELEASED / "library-1.json").read_text(), None, "show FILE"),
}


def spaced(text, comment, space):
    """In JSON, only the space between values; in a level, only the ends of rows take a tab."""
    if comment is None:
        return re.sub(r"(?m)^ +", lambda found: space * len(found[0]), text)
    if text.startswith("#") and space != "\xa0":
        return text.replace("\n", f"{space}\n")
    return text.replace(" ", space)


WAYS = {
    "mark": lambda text, _: text.encode("utf-8-sig"),
    "UTF-16": lambda text, _: text.encode("utf-16"),
    "UTF-16 with no mark": lambda text, _: text.encode("utf-16-be"),
    "Latin-1": lambda text, mark: (f"{mark} café\n\n" * bool(mark) + text).encode("latin-1"),
    "CR": lambda text, _: text.replace("\n", "\r").encode(),
    "CRLF": lambda text, _: text.replace("\n", "\r\n").encode(),
    "tabs": lambda text, mark: spaced(text, mark, "\t").encode(),
    "non-breaking spaces": lambda text, mark: spaced(text, mark, "\xa0").encode(),
    "form feeds": lambda text, _: f"\f{text}\f\n".encode(),
    "no final newline": lambda text, _: text.rstrip().encode(),
    "capitals": lambda text, mark: (
        re.sub(KEYWORDS, lambda found: found[0].upper(), text) if mark == ";" else text
    ).encode(),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_way_of_saving_changes_nothing(kind, way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("domain.hddl").write_text(DOMAIN)
    text, comment, command = KINDS[kind]

    def result(data):
        Path("mes données.txt").write_bytes(data)
        words = [
            word.replace("~", " ").replace("FILE", "mes données.txt") for word in command.split()
        ]
        finished = CliRunner().invoke(app, words, catch_exceptions=False)
        assert finished.exit_code == 0
        return finished.stdout

    assert result(WAYS[way](text, comment)) == result(text.encode()) != ""


def test_a_domain_means_the_same_with_its_keys_sorted(tmp_path):
    domain = htnggp.load_domain("logistics")
    (tmp_path / "sorted.json").write_text(json.dumps(json.loads(domain.to_json()), sort_keys=True))
    again = htnggp.load_domain(tmp_path / "sorted.json")
    assert [list(one.parameters) for one in again.operators] == [
        list(one.parameters) for one in domain.operators
    ]
