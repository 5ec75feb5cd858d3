"""Fast Downward plans in the exported PDDL, and its plans are replayed in the original games."""

import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import htnggp
from htnggp.adapters.pddl import PddlExport
from htnggp.worlds.game import engine_of

GAMES = ["sokoban", "3-puzzle", "blocks-world", "hanoi", "maze"]


def main() -> None:
    package = find_spec("up_fast_downward")
    if package is None or package.origin is None:
        sys.exit("Install the benchmark dependencies: pip install -e '.[bench]'")
    driver = Path(package.origin).parent / "downward" / "fast-downward.py"
    for name in GAMES:
        game = htnggp.load(name)
        analysis = htnggp.analyze(game)
        export = PddlExport(engine_of(game), name, [*analysis.operators, *analysis.events])
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "domain.pddl").write_text(export.domain)
            Path(folder, "problem.pddl").write_text(export.problem)
            command = [
                sys.executable,
                driver,
                "--alias",
                "lama-first",
                "domain.pddl",
                "problem.pddl",
            ]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            steps = Path(folder, "sas_plan").read_text().splitlines()
        verdict = htnggp.verify(game, [export.move(step) for step in steps if step[0] == "("])
        print(f"{name}: {verdict.moves} moves, which score {verdict.score} in the game")


if __name__ == "__main__":
    main()
