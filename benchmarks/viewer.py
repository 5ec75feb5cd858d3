"""How long the page takes to write, to open and to step, for 10,000 moves on a board of 50 by 50.

A step is timed from its key press until the browser has laid the page out again.
"""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from families import FAMILIES
from playwright.sync_api import Page, sync_playwright

import htnggp
from htnggp.model.plan import Setting

SIDE, MOVES, STEPS = 50, 10_000, 500

TIMED_KEYS = """async ([key, count]) => {
  const times = [];
  for (let n = 0; n < count; n++) {
    await new Promise(requestAnimationFrame);
    const started = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    document.body.getBoundingClientRect();
    times.push([performance.now() - started, started]);
  }
  return times;
}"""


def sokoban() -> htnggp.Plan:
    """The player walks round a room of 400 boxes, and at last pushes one."""
    rows = [["#", *" " * (SIDE - 2), "#"] for _ in range(SIDE - 2)]
    for row in rows[4:-4:2]:
        row[5:-5:2] = "*" * len(row[5:-5:2])
    rows[1][1:4] = "@$."
    wall = "#" * SIDE
    plan = htnggp.solve(htnggp.Game("\n".join([wall, *map("".join, rows), wall])))
    lengths = {"up": 1, "right": SIDE - 3, "down": SIDE - 3, "left": SIDE - 3}
    lap = [f"(move {way})" for way, length in lengths.items() for _ in range(length)]
    lap += ["(move up)"] * (SIDE - 4)
    moves = lap * (MOVES // len(lap))
    moves += ["(move up)", "(move down)"] * ((MOVES - len(moves)) // 2)
    return htnggp.Plan(status="solved", moves=[*moves, "(push right)"], game=plan.game)


def painting() -> htnggp.Plan:
    """Every square has a fact that changes. The tour is padded with steps back and forth."""
    level = FAMILIES["visit-all"].level(SIDE, encoding=0)
    first = level.reference[0][1:-1].split()
    padding = [level.reference[0], f"({first[0]} {first[2]} {first[1]})"]
    moves = padding * ((MOVES - len(level.reference)) // 2 + 1) + level.reference
    return htnggp.Plan(status="solved", moves=moves, game=Setting(name="tour", rules=level.rules))


def measure(name: str, plan: htnggp.Plan, page: Page, folder: Path) -> None:
    started = time.perf_counter()
    (path := folder / f"{name}.html").write_text(htnggp.show(plan, "html"), encoding="utf-8")
    written = time.perf_counter()
    page.goto(path.as_uri())
    opened = time.perf_counter()
    [(jump, _)] = page.evaluate(TIMED_KEYS, ["End", 1])
    steps = page.evaluate(TIMED_KEYS, ["ArrowLeft", STEPS])
    assert f"After move {len(plan.moves) - STEPS} " in page.inner_text("#caption")
    lengths = [length for length, _ in steps]
    rate = 1000 * (STEPS - 1) / (steps[-1][1] - steps[0][1])
    figures = [written - started, path.stat().st_size / 1e6, opened - written, jump]
    figures += [median(lengths), max(lengths), rate]
    print(f"| {name} | {len(plan.moves):,} |", " | ".join(f"{one:.1f}" for one in figures), "|")


if __name__ == "__main__":
    print("| Game | Moves | To write, s | MB | To open, s | To the end, ms |", end=" ")
    print("A step, ms: median | Longest | Steps a second |")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for make in (sokoban, painting):
            measure(make.__name__, make(), browser.new_page(), Path(folder))
