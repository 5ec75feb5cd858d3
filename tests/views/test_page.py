"""The page, driven in a real browser."""

import pytest
from drawings import AGENT, NASTY, library, long_plan, nasty, repair, tower
from playwright.sync_api import expect

import htnggp
from htnggp.experiments.scenarios import rules_of
from htnggp.experiments.trials import library_of, source_entry


def test_choosing_a_node_shows_how_it_was_found_and_what_it_changed(visit):
    page = visit(repair()[0])
    page.get_by_role("treeitem").filter(has_text="(achieve (box 1 2))").click()
    details = page.locator(".details")
    for text in ("4 to 7", "by a search of its own", "(true (box 3 2))", "through moves 4 to 7"):
        expect(details).to_contain_text(text)
    gained = page.locator(".stage g:has(> .gained) > title")
    assert sorted(gained.all_text_contents()) == ["1 2 box target", "1 3 player"]


def test_a_transferred_plan_shows_its_mapping(visit):
    known = library_of([source_entry(htnggp.load("escape"))])
    page = visit(htnggp.solve(htnggp.Game(rules_of("escape/stocks", 1)), library=known))
    expect(page.locator(".mapping")).to_contain_text("(stock bridge _)")
    step = page.get_by_role("treeitem").filter(has_text="(achieve (stock hammer 1))")
    expect(step.locator(".tag.transferred")).to_be_visible()
    step.click()
    expect(page.locator(".mapping code")).to_have_text(
        ["walking +(holding hammer1)", "take +(stock hammer _)"]
    )
    expect(visit(known).locator(".strategy")).to_contain_text("build +(holding bridge1)")


def test_it_steps_scrubs_and_plays_by_mouse_and_keyboard(visit):
    page = visit(repair()[0])
    caption = page.locator("#caption")
    page.click("#forward")
    page.keyboard.press("ArrowRight")
    expect(caption).to_have_text("After move 2 of 7: (move right)")
    expect(page.locator(AGENT)).to_have_text("3 4 player")
    page.keyboard.press("Home")
    expect(caption).to_contain_text("At the start")
    page.locator("#scrub").fill("5")
    expect(page.locator("[aria-selected=true]")).to_have_text("5.(move left)")
    page.keyboard.press("Space")
    expect(caption).to_have_text("After move 7 of 7: (push up)")


def test_a_search_unfolds_the_tree_and_goes_from_match_to_match(visit):
    page = visit(repair()[0], depth=1)
    expect(page.get_by_role("treeitem")).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.type("PUSH")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_have_text("2 of 2")
    expect(page.locator("[aria-selected=true]")).to_have_text("7.(push up)")
    page.get_by_role("button", name="Fold", exact=True).click()
    expect(page.get_by_role("treeitem")).to_have_count(3)


@pytest.mark.parametrize("width", [1280, 390])
def test_a_diff_shows_both_trees_and_marks_twins(visit, width):
    old, new = repair()
    page = visit(new, diff=old)
    page.set_viewport_size({"width": width, "height": 800})
    before, after = (page.get_by_role("tree", name=name) for name in ("Old plan", "New plan"))
    expect(after.locator(".row.added").first).to_contain_text("(move up)")
    before.get_by_text("(achieve (box 3 2))", exact=True).click()
    expect(after.locator("[aria-selected=true]")).to_contain_text("(achieve (box 3 2))kept")
    expect(after.locator(".reason").first).not_to_be_empty()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_library_draws_networks_and_filters(visit):
    page = visit(library())
    page.fill("#search", "on-by-stack")
    card = page.locator("article:visible")
    expect(card).to_contain_text("Taught by 30 levels")
    assert "(achieve (holding ?x))" in card.locator("svg text").all_text_contents()


def test_a_hand_written_domains_plan_shows_bindings_and_states(visit):
    domain = htnggp.load_domain("blocks")
    plan = htnggp.htn.plan(domain, htnggp.load_problem("blocks/sussman", domain))
    expect(visit(plan).locator(".stage")).to_contain_text("--domain")
    page = visit(plan, domain=domain)
    bound = next(node for node in plan.nodes if node.bindings and node.children)
    page.get_by_text(bound.task, exact=True).first.click()
    expect(page.locator(".details")).to_contain_text(" = ".join(next(iter(bound.bindings.items()))))
    page.keyboard.press("End")
    assert tower(page) == ["a", "b", "c"]


def test_markup_in_symbols_stays_text(visit):
    page = visit(nasty())
    assert page.title() == page.locator("h1").text_content() == " ".join(NASTY)
    tasks = page.locator(".task").all_text_contents()
    assert all(f"(go {symbol})" in tasks for symbol in NASTY)


def test_ten_thousand_moves_need_only_a_screenful_of_rows(visit):
    page = visit(long_plan(10_000))
    page.get_by_role("button", name="Unfold").click()
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[aria-selected=true]")).to_have_text("10000.(move right)")
    expect(page.locator(AGENT)).to_have_text("2 1 player")
    assert page.get_by_role("treeitem").count() < 60


def test_jupyter_gets_a_working_frame(visit):
    page = visit(f'<link rel="icon" href="data:,">{repair()[0]._repr_html_()}')
    frame = page.frame_locator("iframe")
    frame.locator("#end").click()
    expect(frame.locator("#caption")).to_contain_text("After move 7 of 7")


def test_the_theme_follows_the_system_and_can_be_switched(visit):
    page = visit(repair()[0])
    page.emulate_media(color_scheme="dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 26)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 245, 242)")


def test_a_library_shows_its_agenda_and_counts_no_states_for_a_chain(visit, chains):
    page = visit(chains)
    expect(page.locator(".agenda")).to_contain_text("settle (on ?b ?c) before (on ?a ?b)")
    card = page.locator("article").filter(has_text="on-from-pick")
    expect(card).to_contain_text("Taught by 3 levels.")
    expect(card).not_to_contain_text("Saved")
