"""The picture of a state, as a browser draws it."""

from xml.etree import ElementTree

import pytest
from drawings import AGENT, FAMILIES, bare_plan, family_plan, hall, tower, wandering
from playwright.sync_api import expect

import htnggp


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def is_inside(point, locator):
    box = locator.bounding_box()
    return 0 < point[0] - box["x"] < box["width"] and 0 < point[1] - box["y"] < box["height"]


def square(page, name):
    return page.locator(f'.board g:has(> title:text-matches("^{name}( |$)"))')


def test_a_sudoku_is_a_grid_of_grids_with_no_digit_twice_in_a_line(visit, corpus):
    page = visit(wandering(corpus / "gdl" / "sudokuGrade1.kif", 0))
    digits = [(one.text_content(), *centre(one)) for one in page.locator(".board g g g text").all()]
    assert len(digits) == 31
    assert all(is_inside(place, page.locator(".board")) for _, *place in digits)
    for axis in (1, 2):
        assert len({round(one[axis]) for one in digits}) <= 9
        assert len({(one[0], round(one[axis])) for one in digits}) == len(digits)
    expect(page.locator(".board .block")).to_be_attached()
    expect(page.locator(".stage .fact")).to_have_count(0)


def test_in_a_list_of_facts_what_changed_comes_first(visit):
    lamps = " ".join(f"(init (lamp a{n} b{n % 7} c{n % 5}))" for n in range(300))
    rules = f"""(role r) {lamps} (<= (legal r (off ?a)) (true (lamp ?a ?b ?c)))
    (<= (next (lamp ?a ?b ?c)) (true (lamp ?a ?b ?c)) (not (does r (off ?a))))
    (<= terminal (not (true (lamp a0 b0 c0)))) (<= (goal r 100) terminal)"""
    page = visit(bare_plan(rules, ["(off a299)", "(off a0)"]))
    page.click("#forward")
    changed = page.locator(".stage .fact").first
    expect(changed).to_have_text("\N{MINUS SIGN} (lamp a299 b5 c4)")
    expect(changed).to_be_in_viewport()


def test_hanoi_has_towers(visit):
    page = visit(htnggp.solve(htnggp.load("hanoi")))
    assert tower(page, "left") == ["d1", "d2", "d3", "d4"]
    page.keyboard.press("End")
    assert (tower(page, "left"), tower(page, "right")) == ([], ["d1", "d2", "d3", "d4"])
    widths = [page.locator(".thing", has_text=one).bounding_box()["width"] for one in tower(page)]
    assert widths == sorted(set(widths))


def test_what_a_ferry_carries_goes_with_it(visit):
    plan = family_plan("ferry", 0)
    step = next(n for n, move in enumerate(plan.moves) if move.startswith("(board"))
    car, port = plan.moves[step][7:-1], plan.moves[step + 1][:-1].split()[-1]
    page = visit(plan)
    page.locator("#scrub").fill(str(step + 2))
    assert {"moored", car} <= set(tower(page, port))
    expect(page.locator(".thing:has(.held) > title")).to_have_text(car)


def test_a_fact_off_the_board_hides_no_wall(visit):
    page = visit(htnggp.solve(htnggp.load("micro-rogue")))
    expect(page.locator(".board .solid")).to_have_count(20)


def test_an_empty_hole_is_empty(visit, corpus):
    page = visit(wandering(corpus / "gdl" / "peg.kif", 3))
    expect(page.locator(".board text", has_text="peg")).to_have_count(32)
    page.keyboard.press("End")
    expect(page.locator(".board text", has_text="peg")).to_have_count(29)
    expect(square(page, "[a-g] c[1-7] empty").locator("rect[fill]")).to_have_count(0)


def test_walls_stand_between_squares_and_each_kind_has_its_colour(visit, corpus):
    page = visit(wandering(corpus / "gdl" / "wargame01.kif", 12))
    expect(page.locator(".board .wall")).to_have_count(20)
    x, y = centre(square(page, "2 2").locator(".agent"))
    side = centre(square(page, "3 1").locator("rect"))[0] - x
    walls = [centre(one) for one in page.locator(".board .wall").all()]
    assert pytest.approx((x, y - side / 2), abs=4) in walls  # (blockedNorth 2 2)
    keys = page.locator(".legend .key:is(.piece, .agent)").all()
    assert len({one.get_attribute("style") for one in keys}) == len(keys) >= 4


@pytest.mark.parametrize("width", [1280, 390])
def test_a_large_board_follows_the_agent_and_can_be_zoomed_and_panned(visit, width):
    page = visit(hall(), width)
    agent, board = page.locator(".board .agent"), page.locator(".board")
    page.locator("#scrub").fill("57")
    expect(page.locator(AGENT)).to_have_text("58 1 player")
    assert is_inside(centre(agent), board)
    assert (size := agent.bounding_box()["width"]) > 15
    page.click("#zoom-in")
    assert agent.bounding_box()["width"] > 1.3 * size
    before, (x, y) = centre(agent), centre(board)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y)
    page.mouse.up()
    assert centre(agent)[0] == pytest.approx(before[0] + 50, abs=2)
    page.click("#fit")
    assert is_inside(centre(square(page, "0 0")), board) and is_inside(centre(agent), board)


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return ElementTree.parse(download.value.path()).getroot()


def test_the_tree_and_the_board_are_saved_as_svg(visit):
    page = visit(htnggp.solve(htnggp.load("hanoi")))
    tree, board = saved(page, "Save the tree as SVG"), saved(page, "Save the picture as SVG")
    assert "15. (move d1" in "".join(tree.itertext())
    assert {"d1", "d4", "left"} <= set(board.itertext())
    for drawing in (tree, board):
        assert drawing.tag == "{http://www.w3.org/2000/svg}svg"
        assert "fill:" in drawing[0].text and "var(" not in drawing[0].text


def test_a_state_with_no_drawing_is_saved_with_its_gauges(visit):
    page = visit(family_plan("river", 1))
    assert "herd wolf left 0" in "".join(saved(page, "Save the picture as SVG").itertext())


def test_a_large_map_opens_on_its_agent(visit):
    level = FAMILIES["ferry"].level(150)
    page = visit(bare_plan(level.rules, level.reference[:40], "partial"), 390)
    for key in ("Home", "End"):
        page.keyboard.press(key)
        expect(page.locator(".board.pans")).to_be_visible()
        assert is_inside(
            centre(page.locator(".thing", has_text="@ moored")), page.locator(".board")
        )
