"""Import each module, and run a few commands, to show that the dependencies fit."""

import importlib
import pkgutil
import subprocess
import sys
import tempfile
from contextlib import suppress

import htnggp
from htnggp.errors import MissingExtraError

COMMANDS = [
    "--help",
    "solve --help",
    "solve sokoban -o plan.json",
    "verify sokoban plan.json",
    "plan blocks blocks/sussman",
    "learn sokoban --library library.json",
]

for module in pkgutil.walk_packages(htnggp.__path__, "htnggp."):
    if not module.name.endswith("__main__"):
        with suppress(MissingExtraError):
            importlib.import_module(module.name)

with tempfile.TemporaryDirectory() as folder:
    for command in COMMANDS:
        words = [sys.executable, "-m", "htnggp", *command.split()]
        finished = subprocess.run(words, cwd=folder, capture_output=True, encoding="utf-8")
        # The prover hides a broken grounder: the answer is right, but slow.
        if finished.returncode or "the grounder" in finished.stderr:
            sys.exit(f"`htnggp {command}` failed:\n{finished.stderr}")
