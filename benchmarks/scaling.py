"""Time and memory to read, verify and show, at a large size and at ten times that."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import htnggp

SIZE = 1000


def corridor(steps: int) -> htnggp.Game:
    return htnggp.Game(f"""
        (role me) (init (at 0)) {" ".join(f"(succ {n} {n + 1})" for n in range(steps))}
        (<= (legal me (go ?to)) (true (at ?from)) (succ ?from ?to))
        (<= (next (at ?to)) (does me (go ?to)))
        (<= terminal (true (at {steps}))) (<= (goal me 100) terminal)""")


def jobs(size: int, folder: Path):
    rules = "(role me) " + " ".join(f"(<= (view{n + 1} ?x) (view{n} ?x))" for n in range(size))
    (folder / "levels.xsb").write_text("#####\n#@$.#\n#####\n\n" * size)
    actions = "".join(f"(:action act{n} :parameters () :effect (done))" for n in range(size))
    (folder / "domain.hddl").write_text(f"(define (domain long) (:predicates (done)) {actions})")
    game = corridor(size)
    plan = htnggp.solve(game, time=300, shorten=False)
    plan.save(folder / "plan.json")
    return {
        "Read a sheet of so many facts": lambda: corridor(size),
        "Read a sheet of so many rules": lambda: htnggp.Game(rules).warnings,
        "Read the last of so many levels": lambda: htnggp.load(folder / "levels.xsb", size),
        "Read HDDL with so many actions": lambda: htnggp.load_domain(folder / "domain.hddl"),
        "Read a plan of so many moves": lambda: htnggp.Plan.open(folder / "plan.json"),
        "Verify it": lambda: htnggp.verify(game, plan),
        "Show it as text": lambda: htnggp.show(plan),
        "Show it as a page": lambda: htnggp.show(plan, "html"),
    }


def cost(job) -> tuple[float, float]:
    """The best of three times, and the peak of Python's memory in MB."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return min(times), peak


def main() -> None:
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        for size in (SIZE, 10 * SIZE):
            for name, job in jobs(size, Path(folder)).items():
                costs.setdefault(name, []).append(cost(job))
    print(f"| Job | Seconds at {10 * SIZE:,} | Times that at {SIZE:,} | MB | Times |")
    print("| --- " * 5 + "|")
    for name, (small, large) in costs.items():
        cells = f"{large[0]:.2f} | {large[0] / small[0]:.1f} | {large[1]:.0f}"
        print(f"| {name} | {cells} | {large[1] / small[1]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
