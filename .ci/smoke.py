"""Use each runtime dependency once, through the installed command."""

import importlib
import pkgutil
import subprocess
import sys
import tempfile

import htnggp

OPTIONAL = {"dask", "distributed", "gymnasium", "matplotlib"}
COMMANDS = [
    "--help",
    "solve --help",
    "solve sokoban -o plan.json",
    "verify sokoban plan.json",
    "plan blocks blocks/sussman",
    "learn sokoban --library library.json",
    "match tic-tac-toe --players uct,random --games 1 --states 2000",
]

for module in pkgutil.walk_packages(htnggp.__path__, "htnggp."):
    try:
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    except (ModuleNotFoundError, htnggp.Error) as error:
        if not any(name in str(error) for name in OPTIONAL):
            raise

with tempfile.TemporaryDirectory() as folder:
    for command in COMMANDS:
        words = [sys.executable, "-m", "htnggp", *command.split()]
        finished = subprocess.run(words, cwd=folder, capture_output=True, encoding="utf-8")
        # The prover hides a broken grounder: the answer is right, but slow.
        if finished.returncode or "the grounder" in finished.stderr:
            sys.exit(f"`htnggp {command}` failed:\n{finished.stderr}")
