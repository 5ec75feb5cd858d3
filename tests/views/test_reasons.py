"""What the page says of a node: why it is there, what binds it, and what it costs."""

import re
import sys
from pathlib import Path

import pytest
from drawings import cold_chain, family_level, repair
from mazes import Maze
from playwright.sync_api import expect

import htnggp
from htnggp import htn

sys.path.append(str(Path(__file__).parents[2] / "examples"))
import courier


def row(page, text):
    return page.get_by_role("treeitem").filter(has_text=text).first


@pytest.mark.parametrize("kind", ["game", "domain"])
def test_each_move_is_explained_in_the_sentences_of_why(visit, kind):
    plan, domain = cold_chain() if kind == "domain" else (htnggp.solve(htnggp.load("maze")), None)
    page = visit(plan, domain=domain)
    for number in range(1, len(plan.moves) + 1):
        page.keyboard.press("ArrowRight")
        if page.locator(".keeps:not([open])").count():
            page.click(".keeps summary")
        said = page.locator(".details > h2, .why p").all_text_contents()
        assert said == str(htnggp.why(plan, number, domain=domain)).splitlines()


def test_a_moves_causal_links_lead_to_the_moves_that_need_it(visit):
    plan, domain = cold_chain()
    page = visit(plan, domain=domain)
    row(page, "(load vaccine").click()
    expect(page.locator(".links text")).to_have_text(["1", "8"])
    expect(page.get_by_role("treeitem").filter(has_text="needs it")).to_contain_text("(unload vac")
    page.locator(".links .user").click()
    expect(page.locator("#caption")).to_contain_text("After move 8")


def test_unordered_tasks_say_so_and_count_only_their_own_moves(visit):
    plan, domain = cold_chain()
    page = visit(plan, domain=domain, depth=1)
    expect(row(page, "root")).to_contain_text("in any orderinterleaved")
    expect(row(page, "(deliver vaccine")).to_contain_text("4 moves, among 1 to 8")
    expect(page.locator(".schedule .faint")).to_have_text(["1 to 2, 7 to 8", "3 to 6"])
    assert "4 of the moves 1-8" in htnggp.show(plan, depth=1)


def test_a_move_shows_what_another_task_protects_meanwhile(visit):
    plan, domain = cold_chain()
    page = visit(plan, domain=domain)
    page.locator("#scrub").fill("4")
    protection = page.locator(".protections .constraint").filter(has_text="(warm vaccine)")
    expect(protection).to_contain_text("for (deliver vaccine clinic)")
    expect(page.locator(".stage .facts")).to_contain_text("(sunny library plain)")


def test_costs_and_numbers_show(visit):
    facts = ["(at dock)", "(= battery 60)", "(in box lab)"]
    plan = htn.plan(courier.robot, htn.Problem(state=facts, tasks="(deliver box mail)"))
    page = visit(plan, domain=courier.robot)
    expect(row(page, "(deliver box mail)")).to_contain_text(f"cost {plan.cost:g}")
    row(page, "(drive dock lab)").click()
    expect(page.locator("[aria-selected=true]")).to_contain_text("cost 13")
    expect(page.locator(".gauge")).to_have_text("battery 47")


def test_a_learned_method_links_to_each_use(visit):
    game, library = htnggp.Game(family_level("ferry", 0).rules), htnggp.Library()
    htnggp.learn([game], library)
    plan = htnggp.solve(game, library=library, search=False)
    page = visit(plan, library=library)
    carried = [n for n, move in enumerate(plan.moves, 1) if move.startswith("(debark")]
    method = page.locator(".method").filter(has_text="parked-from-board")
    method.get_by_text(f"is used {len(carried)} times").click()
    expect(method.locator(".network")).to_contain_text("(debark ?car)")
    method.locator(".uses button").last.click()
    expect(page.locator("#caption")).to_contain_text(f"After move {carried[-1]} ")


def test_a_repair_shows_what_it_relearned(visit):
    plain, guarded = (htnggp.Game(Maze(5, 8, doors).sheet("passes")) for doors in (0, 1))
    htnggp.learn([plain], library := htnggp.Library(), states=10_000)
    old = htnggp.solve(plain, library=library, search=False)
    page = visit(htnggp.repair(guarded, old, library=library, learn=True), diff=old)
    expect(page.locator(".relearned")).to_contain_text("it gained (not (guarded ?to))")


def test_the_address_keeps_the_chosen_node(visit):
    old, new = repair()
    page = visit(new, diff=old)
    page.get_by_role("tree", name="Old plan").get_by_text("(go-to (at 3 4))").click()
    expect(page).to_have_url(re.compile(r"#old=\d+$"))
    page.reload()
    expect(page.locator(".details > h2")).to_have_text("(go-to (at 3 4))")
    expect(page.locator("#caption")).to_contain_text("Old plan. After move 2")
    page.keyboard.press("Home")
    expect(page).to_have_url(re.compile("#start$"))
    page.reload()
    expect(page.locator("#caption")).to_contain_text("At the start")
