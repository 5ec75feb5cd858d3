"""The examples in the docs run. Those on one page share their variables, and their files."""

import re
import shlex
from pathlib import Path

import pytest
from commands import htnggp
from interface import commands

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)


# These wait for somebody or take minutes, so they are only parsed. Other tests run their like.
ONLY_PARSED = re.compile(r"\b(play|serve|experiment|batch transfer|scheduler|match)\b")
READERS_OWN = {"levels.xsb": "######\n#@ $.#\n######\n\n" * 3, "solution.txt": "rR"}


def command_lines(page):
    """Each `htnggp` line, and what the page shows below it."""
    blocks = re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    pattern = r"(?m)^(?:\.venv/bin/)?htnggp ([^|&\n]*)|^\$ htnggp (.*)\n((?:[^$].*\n)*)"
    return [(one or other, shown) for one, other, shown in re.findall(pattern, "$\n".join(blocks))]


@pytest.mark.parametrize("page", list(filter(command_lines, PAGES)), ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in READERS_OWN.items():
        (tmp_path / name).write_text(text)
    for line, shown in command_lines(page):
        words = shlex.split(line, comments=True)
        if ONLY_PARSED.search(line):
            [(name, command)] = [pair for pair in commands() if line.startswith(pair[0])]
            command.make_context(name, words[len(name.split()) :])
        else:
            printed = htnggp(*words).stdout
            assert not shown or without_times(printed) == without_times(shown)


def without_times(text):
    return re.sub(r"\d+\.\d+", "", text).split()
