"""Install outside the checkout, from a wheel and from a git URL, and run the README's examples.

It fails if they do not run. It also reports how long the very first `solve` takes as a process.
"""

import re
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


def run(folder: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    example = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "venv", with_pip=True)
        tools = folder / "venv" / "bin"
        pip = (tools / "python", "-m", "pip", "--quiet", "--disable-pip-version-check")
        run(folder, *pip, "wheel", "--no-deps", PROJECT)
        for source, target in (
            ("a wheel", next(folder.glob("*.whl"))),
            ("a git URL", f"git+{PROJECT.as_uri()}"),
        ):
            run(folder, *pip, "install", target)
            started = time.perf_counter()
            output = run(folder, tools / "htnggp", "solve", "3-puzzle")
            seconds = time.perf_counter() - started
            if "score 100 in 6 moves" not in output:
                sys.exit(f"from {source}, the 3-puzzle gave:\n{output}")
            run(folder, tools / "htnggp", "solve", "sokoban")
            run(folder, tools / "python", "-c", example)
            print(
                f"from {source}: the examples run; the first `solve 3-puzzle` took {seconds:.2f} s"
            )
            run(folder, *pip, "uninstall", "--yes", "htnggp")


if __name__ == "__main__":
    main()
