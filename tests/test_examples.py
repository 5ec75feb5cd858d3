"""The programs in examples/ run, and a type checker accepts what the docs show."""

import runpy
import subprocess
import sys
from collections import deque
from pathlib import Path

import pytest
from test_docs import PAGES, examples

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_an_example_runs(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out


def fewest_steps(transitions, start):
    """Breadth-first search of Gymnasium's own table."""
    frontier, steps = deque([start]), {start: 0}
    while True:
        state = frontier.popleft()
        for [(_, after, _, has_arrived)] in transitions[state].values():
            if has_arrived:
                return steps[state] + 1
            if after not in steps:
                steps[after] = steps[state] + 1
                frontier.append(after)


def test_the_taxi_is_driven_optimally(request):
    taxi = runpy.run_path(str(EXAMPLES / "taxi.py"))
    env = taxi["env"]
    starts = [int(state) for state in env.unwrapped.initial_state_distrib.nonzero()[0]]
    assert len(starts) == 300
    for start in starts[:: 1 if request.config.getoption("--whole-corpus") else 13]:
        env.reset()
        env.unwrapped.s = start
        assert taxi["episode"](start) == fewest_steps(env.unwrapped.P, start)


SLIPS = """import htnggp
from htnggp import htn
htn.plann
htnggp.slove
htn.Operator(name="a", precondtion="b")
htn.plan(htn.Domain(), htn.Problem(), tiem=1)
htn.plan(htn.Domain(), htn.Problem()).movs
"""


@pytest.mark.slow
def test_mypy_accepts_the_documented_forms_and_catches_slips(tmp_path):
    files = {"slips.py": SLIPS}
    files |= {f"page_{n}.py": "\n".join(examples(page)) for n, page in enumerate(PAGES)}
    files |= {f"example_{path.name}": path.read_text() for path in EXAMPLES.glob("*.py")}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "--ignore-missing-imports", *files]
    lines = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True
    ).stdout.splitlines()
    errors = [line for line in lines if ": error:" in line]
    assert [line for line in errors if not line.startswith("slips.py")] == []
    assert {int(line.split(":")[1]) for line in errors} == {3, 4, 5, 6, 7}
