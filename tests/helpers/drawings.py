"""Plans for the tests of the views."""

from functools import cache
from pathlib import Path

import htnggp
from htnggp.files import bundled_folder

# Stored, so that a view's test does not depend on which plan the planner picks.
SOKOBAN_PLAN = Path(__file__).parents[1] / "released" / "plan-1.json"
NASTY = ["</script>", "<b>", '"', "[red]", "a\\n&amp", "<!--", "$title"]


@cache
def repair():
    old = htnggp.Plan.open(SOKOBAN_PLAN)
    return old, htnggp.repair(htnggp.load("sokoban", level=2), old)


def library():
    return htnggp.Library.open(bundled_folder("domains") / "blocks.library.json")


def nasty():
    """A plan whose title, moves and facts are all markup of some kind."""
    links = " ".join(f"(link {a} {b})" for a, b in zip(["s", *NASTY], NASTY, strict=False))
    rules = f"""(role r) (init (at s)) {links}
    (<= (legal r (go ?b)) (true (at ?a)) (link ?a ?b)) (<= (next (at ?b)) (does r (go ?b)))
    (<= terminal (true (at {NASTY[-1]}))) (<= (goal r 100) terminal)"""
    return htnggp.solve(htnggp.Game(rules, name=" ".join(NASTY)))


def long_plan(moves):
    """The player paces up and down, each ten moves a subtask, and at last pushes the box."""
    played = [*["(move left)", "(move right)"] * (moves // 2), "(push right)"]
    plan = htnggp.solve(htnggp.Game("######\n# @$.#\n######\n"))
    leaves = [{"id": step, "task": move, "step": step} for step, move in enumerate(played)]
    tasks = [
        {"id": len(played) + n, "task": f"(pace {n})", "children": range(len(played))[n : n + 10]}
        for n in range(0, len(played), 10)
    ]
    root = {"id": 3 * len(played), "task": "win", "children": [task["id"] for task in tasks]}
    nodes = [root, *({**task, "children": list(task["children"])} for task in tasks), *leaves]
    return htnggp.Plan(status="solved", moves=played, root=root["id"], nodes=nodes, game=plan.game)
