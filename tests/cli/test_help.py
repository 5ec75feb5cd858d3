import json
import shlex

import pytest
from commands import htnggp
from interface import commands
from typer.testing import CliRunner

from htnggp.cli.examples import EXAMPLES
from htnggp.cli.main import app

# Other tests run these: two wait for somebody, and two take many seconds.
NOT_RUN = {"play", "serve", "experiment", "batch transfer"}


@pytest.mark.parametrize("name, command", list(commands()), ids=[name for name, _ in commands()])
def test_the_help_ends_with_an_example_that_the_command_accepts(name, command):
    shown = " ".join(CliRunner().invoke(app, [*name.split(), "--help"]).output.split())
    assert shown.endswith(f"Example: htnggp {name} {EXAMPLES[name]}")
    command.make_context(name, shlex.split(EXAMPLES[name]))


@pytest.mark.slow
def test_the_examples_work_one_after_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, arguments in EXAMPLES.items():
        if name not in NOT_RUN:
            htnggp(*name.split(), *shlex.split(arguments))


def test_a_usage_error_is_json_too():
    finished = htnggp("solve", "maze", "--time", "soon", "--json", status=2)
    assert "--time" in json.loads(finished.stdout)["error"]
