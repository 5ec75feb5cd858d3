"""Plans for the tests of the views."""

import sys
from functools import cache
from pathlib import Path
from random import Random

import htnggp
from htnggp.files import bundled_folder
from htnggp.model.plan import Setting
from htnggp.views.film import film_of
from htnggp.views.scenes.composing import scene_of

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from families import FAMILIES, LEARNED

# Stored, so that a view's test does not depend on which plan the planner picks.
SOKOBAN_PLAN = Path(__file__).parents[1] / "released" / "plan-1.json"
AGENT = ".stage g:has(> g > .agent) > title"  # its square, and all that is on it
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


def bare_plan(rules, moves, status="solved"):
    """A plan of moves with no tree, as another planner's would be."""
    setting = Setting(name="game", rules=rules)
    return htnggp.Plan(status=status, moves=moves, game=setting)


def family_level(name, encoding):
    family = (FAMILIES | LEARNED)[name]
    return family.level(family.small + 1, 1, encoding)


def family_plan(name, encoding):
    level = family_level(name, encoding)
    return bare_plan(level.rules, level.reference)


def wandering(path, length):
    """A plan of so many random moves."""
    game, chance, moves = htnggp.load(path), Random(1), []
    state = game.initial_state
    while len(moves) < length and not game.is_terminal(state):
        moves.append(chance.choice(sorted(game.legal_moves(state))))
        state = game.next_state(state, moves[-1])
    return bare_plan(Path(path).read_text(), moves, "partial")


def cold_chain():
    domain = htnggp.load_domain("logistics")
    return htnggp.htn.plan(domain, htnggp.load_problem("logistics/cold-chain", domain)), domain


def tower(page, site=None):
    """The things that are drawn, or those at one site, from the top down."""
    scope = page.locator(".site")
    scope = scope.filter(has=page.locator(f'> title:text-is("{site}")')) if site else scope
    things = scope.locator(".thing").all()
    drawn = [(one.bounding_box()["y"], one.locator("title").text_content()) for one in things]
    return [name for _, name in sorted(drawn)]


def hall():
    """A board that is far wider than a screen."""
    wall = "#" * 63
    return htnggp.solve(htnggp.Game(f"{wall}\n#@{' ' * 58}$.#\n{wall}\n"))


@cache
def shortened():
    """A plan, its repair for a level that has lost a box, and that level."""
    level = "#########\n#.$ @ $.#\n#########\n"
    old, changed = htnggp.solve(htnggp.Game(level)), level.replace(".$", "  ")
    return old, htnggp.repair(htnggp.Game(changed), old), changed


def scene_and_film(plan, domain=None):
    film = film_of(plan, domain)
    return scene_of(film.play, film.layout()), film
