"""Whole plans with their counts, so that no change to them goes unseen.

Each run has a seed and a limit on states, and so repeats exactly. After a change that is meant to
alter plans, run `pytest tests/test_golden.py --rewrite-golden`, and read the diff.
"""

from pathlib import Path

import pytest

import htnggp
from htnggp import htn

GOLDEN = Path(__file__).parent / "golden"
STRATEGY = GOLDEN.with_name("released") / "library-1.json"  # learning one takes too long
STATES = 100_000
STOREROOM = """\
#########
#   #   #
# $   $ #
# @ # $ #
#. .#  .#
#########
"""


def verified(game, plan):
    if plan.status == "solved":
        htnggp.verify(game, plan)
    return plan


def solve(name, level=None, states=STATES, **options):
    game = htnggp.load(name, level)
    return verified(game, htnggp.solve(game, states=states, seed=0, **options))


def repair(name, plan, level=None, **options):
    game = htnggp.load(name, level)
    return verified(game, htnggp.repair(game, plan, states=STATES, seed=0, **options))


def learn(name):
    library = htnggp.Library()
    htnggp.learn([htnggp.load(name)], library, states=STATES, seed=0)
    return library


def plan(name):
    domain = htnggp.load_domain(name.partition("/")[0])
    found = htn.plan(domain, htnggp.load_problem(name, domain), states=STATES)
    htn.verify(domain, found)
    return found


def storeroom(drawing=STOREROOM):
    Path("storeroom.xsb").write_text(drawing)
    return "storeroom.xsb"


def repair_storeroom():
    old = solve(storeroom())
    return repair(storeroom(STOREROOM.replace("#. .#", "#.. #")), old)


def repair_blocks():
    domain, old = htnggp.load_domain("blocks"), plan("blocks/sussman")
    fallen = {*old.problem.state, "(on-table c)", "(clear a)"} - {"(on c a)"}
    return htn.repair(domain, old, state=fallen, executed=0, states=STATES)


RUNS = {
    "solve-3-puzzle": lambda: solve("3-puzzle"),
    "solve-blocks-world": lambda: solve("blocks-world"),
    "solve-hanoi": lambda: solve("hanoi"),
    "solve-maze": lambda: solve("maze"),
    "solve-escape": lambda: solve("escape"),
    "solve-sokoban": lambda: solve("sokoban"),
    "solve-storeroom": lambda: solve(storeroom()),
    "solve-8-puzzle-cut-short": lambda: solve("8-puzzle", states=300),
    "flat-sokoban": lambda: solve("sokoban", flat=True),
    "flat-maze": lambda: solve("maze", flat=True),
    "library-blocks-world": lambda: solve(
        "blocks-world", library=learn("blocks-world"), search=False
    ),
    "library-sokoban-level-2": lambda: solve("sokoban", 2, library=learn("sokoban")),
    "library-wargame-by-analogy": lambda: solve("wargame", library=htnggp.Library.open(STRATEGY)),
    "repair-sokoban-level-2": lambda: repair("sokoban", solve("sokoban"), 2),
    "repair-storeroom": repair_storeroom,
    "repair-blocks-domain": repair_blocks,
    "plan-sussman": lambda: plan("blocks/sussman"),
    "plan-figure-5": lambda: plan("figure-5/setting-1"),
    "plan-cold-chain": lambda: plan("logistics/cold-chain"),
}


def text_of(plan):
    counts = plan.stats.model_dump(exclude={"seconds"})
    lines = [f"status: {plan.status}"]
    lines += [f"score: {plan.score}"] * (plan.score is not None)
    lines += [f"{name}: {count}" for name, count in counts.items()]
    lines += [f"moves: {len(plan.moves)}", ""]
    for node, depth in plan.tree.walk() if plan.tree else ():
        number = "" if node.step is None else f"{node.step + 1}. "
        marks = ", ".join(filter(None, (node.method, node.origin, node.change)))
        lines.append(f"{'  ' * depth}{number}{node.task}" + f"  [{marks}]" * bool(marks))
    return "\n".join(lines).rstrip() + "\n"


@pytest.mark.parametrize("name", RUNS)
def test_a_seeded_run_gives_its_golden_plan(name, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, path = text_of(RUNS[name]()), GOLDEN / f"{name}.txt"
    if request.config.getoption("--rewrite-golden"):
        path.write_text(found, encoding="utf-8")
    assert found == path.read_text(encoding="utf-8")


def test_every_golden_plan_has_a_run():
    assert {path.stem for path in GOLDEN.glob("*.txt")} == set(RUNS)
