"""Working the page: by keys and by mouse, in a diff, and on a phone."""

import re

import pytest
from commands import htnggp as run
from drawings import bare_plan, hall, long_plan, repair, shortened
from playwright.sync_api import expect

import htnggp
from htnggp.model.tasks import Before


def chosen(page, tree="Tasks"):
    return page.get_by_role("tree", name=tree).locator("[aria-selected=true]")


def test_the_keys_drive_the_tree_that_has_the_focus(visit):
    old, new = repair()
    page = visit(new, diff=old)
    page.get_by_role("tree", name="Old plan").focus()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#caption")).to_have_text("Old plan. After move 3 of 7: (push up)")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".details > h2")).to_have_text("(achieve (box 1 2))")
    page.keyboard.press("Enter")
    expect(chosen(page, "Old plan")).to_have_attribute("aria-expanded", "false")
    expect(chosen(page, "New plan")).to_have_attribute("aria-expanded", "true")


def test_a_diffs_header_says_what_repair_says(visit, tmp_path):
    old, _, level = shortened()
    old.save(tmp_path / "old.json")
    (tmp_path / "level.xsb").write_text(level)
    paths = [tmp_path / name for name in ("level.xsb", "old.json", "new.json")]
    done = run("repair", *paths[:2], "-o", paths[2])
    said = [
        one for one in (done.stdout + done.stderr).splitlines() if re.match("subtasks:|pruned", one)
    ]
    page = visit(htnggp.Plan.open(paths[2]), diff=old)
    assert said[1:] == ["pruned (achieve (box 1 1)): (box 1 1) is no longer a goal"]
    assert set(said) <= set(page.locator("#summary div").all_text_contents())


@pytest.mark.parametrize("width", [1280, 390])
def test_a_reason_shows_in_full(visit, width):
    old, new = repair()
    long = "the way is barred by " + " and ".join(f"(box {n} 2)" for n in range(12))
    nodes = [one.model_copy(update={"fault": long}) if one.fault else one for one in new.nodes]
    page = visit(new.model_copy(update={"nodes": tuple(nodes)}), width, diff=old)
    tree = page.get_by_role("tree", name="New plan")
    expect(tree.locator(".reason")).to_have_text(long)
    reason, row = (tree.locator(one).bounding_box() for one in (".reason", ".row:has(.reason)"))
    view = tree.bounding_box()
    assert reason["x"] + reason["width"] <= view["x"] + view["width"]
    assert reason["y"] + reason["height"] <= row["y"] + row["height"]


def test_the_changes_of_a_large_plan_start_unfolded(visit):
    old = long_plan(300)
    nodes = [
        one.model_copy(update={"task": "(wait)"}) if one.step == 0 else one for one in old.nodes
    ]
    moves = ["(wait)", *old.moves[1:]]
    new = old.model_copy(update={"nodes": tuple(nodes), "moves": tuple(moves), "game": None})
    page = visit(new, diff=old)
    expect(page.locator(".row.added")).to_have_text("1.(wait)added")
    expect(page.locator(".row.pruned")).to_be_in_viewport()
    expect(page.locator(".row", has_text="(pace 10)").last).to_contain_text("10 moves")


def test_a_click_on_a_row_during_playback_chooses_it(visit):
    page = visit(long_plan(2000))
    page.click("#play")
    expect(page.locator("#caption")).to_contain_text("After move")
    box = page.get_by_role("tree").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 13)
    page.mouse.down()
    pressed = page.locator(".row:hover .task").text_content()
    page.wait_for_timeout(200)  # several moves would be played meanwhile
    page.mouse.up()
    expect(chosen(page).locator(".task")).to_have_text(pressed)
    expect(page.locator("#play")).to_have_text("▶\ufe0e")


def test_every_constraint_can_be_opened(visit):
    plan = long_plan(10)
    root = plan.nodes[0]
    many = [Before(nodes=root.children[:1], literal=f"(wanted {n})") for n in range(90)]
    nodes = (root.model_copy(update={"constraints": tuple(many)}), *plan.nodes[1:])
    page = visit(plan.model_copy(update={"nodes": nodes}))
    page.get_by_text("Constraints: 90 conditions").click()
    for _ in range(2):
        page.get_by_role("button", name="more of").click()
    expect(page.locator(".constraints .constraint").last).to_contain_text("(wanted 89)")


def test_after_folding_the_arrows_go_on_from_the_chosen_node(visit):
    page = visit(repair()[0])
    page.locator("#scrub").fill("2")
    page.get_by_role("button", name="Fold", exact=True).click()
    page.keyboard.press("ArrowDown")
    expect(chosen(page)).to_contain_text("(achieve (box 1 2))")


def test_after_a_click_on_a_button_space_plays(visit):
    page = visit(repair()[0])
    page.click("#theme")
    page.keyboard.press("Space")
    expect(page.locator("#caption")).to_contain_text("After move 2")
    expect(page.locator("html")).to_have_class("dark")


@pytest.mark.parametrize("text", ["137", "137.", "move 137"])
def test_a_search_for_a_number_finds_that_move(visit, text):
    page = visit(long_plan(300))
    page.fill("#search", text)
    expect(chosen(page)).to_have_text("137.(move left)")


def test_a_plan_of_bare_moves_lists_and_explains_them(visit):
    plan = repair()[0]
    page = visit(bare_plan(plan.game.rules, plan.moves))
    expect(page.get_by_role("treeitem")).to_have_count(8)
    page.keyboard.press("End")
    expect(page.locator(".why")).to_contain_text("It makes (box 1 2) true, which the goal needs.")
    page = visit(htnggp.Plan(status="solved", moves=["left", "up"]))
    expect(page.get_by_role("treeitem").last).to_have_text("2.up")
    expect(page.locator(".stage")).to_contain_text("it has no states")


def test_on_a_phone_buttons_can_be_tapped_and_details_open_in_view(visit):
    page = visit(hall(), 390)
    for button in page.locator("header button, .stage button, .bar button").all():
        box = button.bounding_box()
        assert min(box["width"], box["height"]) >= 44, button.text_content()
    page.get_by_text("(go-to (at 59 1))").first.click()
    expect(page.locator(".details > h2")).to_have_text("(go-to (at 59 1))")
    expect(page.locator(".details > h2")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
