"""The docs' examples run, and their links resolve. A page's examples share variables and files."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from commands import htnggp
from interface import commands

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
# A new user pastes these into a shell, block by block.
WALKTHROUGHS = [PROJECT / "README.md", PROJECT / "docs" / "tutorial.md"]
REFERENCE = [page for page in PAGES if page not in WALKTHROUGHS]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.slow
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
    pattern = r"(?m)^htnggp ([^|&\n]*)|^\$ htnggp (.*)\n((?:[^$].*\n)*)"
    return [(one or other, shown) for one, other, shown in re.findall(pattern, "$\n".join(blocks))]


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(command_lines, REFERENCE)), ids=lambda page: page.name)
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


# In place of the install: this interpreter stands for the one in the reader's `.venv`.
PRELUDE = 'set -e; python() { "$PYTHON" "$@"; }; htnggp() { python -m htnggp "$@"; }\n'
END_OF_BLOCK = "=== end of block ==="


def shell_blocks(page):
    """Each shell block but the install, and the output that the page shows directly below it."""
    pattern = r"```sh\n([^`]*)```\n(?:\n```text\n([^`]*)```)?"
    blocks = re.findall(pattern, page.read_text(encoding="utf-8"))
    return [(script, shown) for script, shown in blocks if ".venv" not in script]


def is_shown_as(printed, shown):
    """Whether they agree but for the cost of the run, where `...` stands for any text."""
    printed, shown = (re.sub(r"[\d,]+ states, [\d.]+ s", "", text) for text in (printed, shown))
    return re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL)


@pytest.mark.parametrize("page", WALKTHROUGHS, ids=lambda page: page.name)
def test_a_walkthrough_prints_what_it_shows_when_pasted_in_order(page, tmp_path):
    (tmp_path / "examples").symlink_to(PROJECT / "examples")
    blocks = shell_blocks(page)
    assert any(shown for _, shown in blocks)
    session = PRELUDE + "".join(f"{script}echo '{END_OF_BLOCK}'\n" for script, _ in blocks)
    finished = subprocess.run(
        ["bash", "-c", session],
        cwd=tmp_path,
        env={**os.environ, "PYTHON": sys.executable},
        capture_output=True,
        encoding="utf-8",
    )
    assert finished.returncode == 0, finished.stderr
    outputs = finished.stdout.split(f"{END_OF_BLOCK}\n")[:-1]
    for (script, shown), printed in zip(blocks, outputs, strict=True):
        assert not shown or is_shown_as(printed, shown), f"{script}printed:\n{printed[:3000]}"


def prose(page):
    return re.sub(r"(?ms)^ *```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize(
    "page", [*PAGES, *PROJECT.glob("domains/*.md")], ids=lambda page: str(page.relative_to(PROJECT))
)
def test_the_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


def test_the_readme_links_to_every_page():
    readme = prose(PROJECT / "README.md")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
