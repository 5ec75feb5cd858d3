"""Puzzles whose encodings could be drawn falsely."""

import pytest
from drawings import bare_plan, cold_chain, scene_and_film

import htnggp
from htnggp import htn

END = "(<= terminal (true over)) (<= (goal p 100) terminal)"


def drawn(rules, *moves):
    """The scene, and for each fact of the last state the names of its looks and their styles."""
    scene, film = scene_and_film(bare_plan(f"(role p) {rules} {END}", list(moves), "partial"))
    marks = {fact: scene.marks.get(fact, ()) for fact in film.state(len(moves))}
    looks = {fact: [scene.looks[mark.look].style for mark in own] for fact, own in marks.items()}
    return scene, looks


def blocks(a, b, c, table):
    return f"""(block {a}) (block {b}) (block {c})
    (init (on {a} {b})) (init (on {b} {c})) (init (on {c} {table})) (init (clear {a}))
    (<= (legal p (put ?x {table})) (true (clear ?x)))
    (<= (legal p (put ?x ?y)) (true (clear ?x)) (true (clear ?y)) (distinct ?x ?y))
    (<= (legal p (paint ?x)) (true (clear ?x)))
    (<= (moved ?x) (does p (put ?x ?y))) (<= (covered ?y) (does p (put ?x ?y)))
    (<= (next (on ?x ?y)) (does p (put ?x ?y)))
    (<= (next (on ?x ?y)) (true (on ?x ?y)) (not (moved ?x)))
    (<= (next (clear ?y)) (moved ?x) (true (on ?x ?y)) (block ?y))
    (<= (next (clear ?y)) (true (clear ?y)) (not (covered ?y)))
    (<= (next (red ?x)) (does p (paint ?x))) (<= (next (red ?x)) (true (red ?x)))"""


@pytest.mark.parametrize("a, b, c, table", ["abct", "1230"])
def test_stacks_show_each_property_but_clear_even_if_blocks_are_numbers(a, b, c, table):
    scene, looks = drawn(
        blocks(a, b, c, table), f"(put {a} {table})", f"(paint {b})", f"(put {b} {a})"
    )
    assert scene.kind == "stacks"
    assert (looks["red", b], looks["clear", b]) == (["badge"], [])


def test_a_piece_named_b_is_no_blank_and_a_row_is_a_row():
    rules = """(init (pad 1 a)) (init (pad 2 gap)) (init (pad 3 b)) (init (pad 4 b))
    (s 1 2) (s 2 3) (s 3 4) (<= (reach ?x ?y) (s ?x ?y))
    (reach 1 3) (reach 3 2) (reach 3 1) (reach 4 2) (reach 4 3)
    (<= (legal p (hop ?x ?y)) (true (pad ?y gap)) (reach ?x ?y))
    (<= (next (pad ?x gap)) (does p (hop ?x ?y)))
    (<= (next (pad ?y ?v)) (does p (hop ?x ?y)) (true (pad ?x ?v)))
    (<= (next (pad ?z ?v)) (does p (hop ?x ?y)) (true (pad ?z ?v))
        (distinct ?z ?x) (distinct ?z ?y))"""
    scene, looks = drawn(rules, "(hop 1 2)", "(hop 3 1)")
    assert (looks["pad", "1", "b"], looks["pad", "3", "gap"]) == (["ground"], ["blank"])
    assert scene.roads == [(0, 1), (1, 2), (2, 3)]


def test_a_predicate_for_each_bank_gives_two_banks():
    rules = """(init (left wolf)) (init (left goat)) (init (left kale))
    (eats wolf goat) (eats goat kale)
    (<= (legal p (row ?x)) (true (left ?x))) (<= (next (right ?x)) (does p (row ?x)))
    (<= (next (right ?x)) (true (right ?x)))
    (<= (next (left ?x)) (true (left ?x)) (not (does p (row ?x))))"""
    scene, _ = drawn(rules, "(row goat)", "(row wolf)")
    assert (scene.kind, sorted(site.name for site in scene.sites)) == ("map", ["left", "right"])


def test_a_board_is_wider_than_the_line_that_the_plan_walks():
    rules = """(init (at a 1)) (nx a b) (nx b c) (nx c d) (nx d e) (ny 1 2) (ny 2 3)
    (<= (to east ?u ?y) (true (at ?x ?y)) (nx ?x ?u))
    (<= (to north ?x ?v) (true (at ?x ?y)) (ny ?y ?v))
    (<= (legal p ?way) (to ?way ?x ?y)) (<= (next (at ?x ?y)) (does p ?way) (to ?way ?x ?y))"""
    assert drawn(rules, "north", "north")[0].columns == list("abcde")


WALK = "(<= (legal p (go ?b)) (true (in ?a)) (way ?a ?b)) (<= (next (in ?b)) (does p (go ?b)))"


def test_a_one_way_road_has_an_arrow():
    rules = f"(init (in u)) (way u v) (way v u) (way v w) (way w u) {WALK}"
    scene, _ = drawn(rules, "(go v)", "(go w)")
    assert {scene.sites[a].name + scene.sites[b].name for a, b in scene.one_way} == {"vw", "wu"}


def test_squares_that_are_named_as_in_chess_make_a_board():
    squares = [(x, y) for x in range(4) for y in range(1, 5)]
    hops = [(a, b) for a in squares for b in squares if abs((a[0] - b[0]) * (a[1] - b[1])) == 2]
    ways = " ".join(f"(way {'abcd'[x]}{y} {'abcd'[u]}{v})" for (x, y), (u, v) in hops)
    scene, _ = drawn(f"(init (in a1)) {ways} {WALK}", "(go b3)")
    assert [site.name for site in scene.sites[:5]] == ["a4", "b4", "c4", "d4", "a3"]
    assert not scene.fixed


def test_towers_whose_tops_are_facts_are_towers(corpus):
    folder = corpus / "hddl" / "total-order" / "Towers"
    domain = htnggp.load_domain(folder / "domain.hddl")
    plan = htn.plan(domain, htnggp.load_problem(folder / "pfile_03.hddl", domain))
    scene, _ = scene_and_film(plan, domain)
    assert (scene.kind, [site.name for site in scene.sites]) == ("stacks", ["t1", "t2", "t3"])


@pytest.mark.parametrize(
    "ask", [htnggp.why, lambda plan, _, domain: htnggp.show(plan, "html", domain=domain)]
)
def test_the_wrong_domain_is_named_as_such(ask):
    with pytest.raises(htnggp.InputError, match="the plan is not for the domain `blocks"):
        ask(cold_chain()[0], 1, domain=htnggp.load_domain("blocks"))
