"""Chains are learned however an author words a game. Each level comes with its fewest moves."""

import pytest

import htnggp

END = "(role p) (<= terminal (not open)) (<= (goal p 100) (not open)) (<= (goal p 0) open)"


def each(template, count):
    return " ".join(template.format(n=n, m=n + 1) for n in range(count))


def hanoi_with_no_successor(size):
    order = (f"(smaller d{a} d{b})" for b in range(size) for a in range(b))
    rules = """(peg a) (peg b) (peg c)
        (<= (blocked ?d ?p) (true (on ?e ?p)) (smaller ?e ?d))
        (<= (legal p (move ?d ?to)) (true (on ?d ?from)) (peg ?to) (distinct ?from ?to)
            (not (blocked ?d ?from)) (not (blocked ?d ?to)))
        (<= (next (on ?d ?to)) (does p (move ?d ?to)))
        (<= (next (on ?d ?p)) (true (on ?d ?p)) (does p (move ?e ?to)) (distinct ?d ?e))
        (<= open (disc ?d) (not (true (on ?d c))))"""
    return f"{rules} {' '.join(order)} {each('(disc d{n}) (init (on d{n} a))', size)}", 2**size - 1


def hanoi_whose_goal_is_a_height(size):
    order = (f"(fits d{a} d{b})" for b in range(size) for a in range(b))
    rules = f"""(peg a) (peg b) (peg c) (<= (fits ?d ?p) (disc ?d) (peg ?p))
        (init (on d{size - 1} a)) (init (top d0)) (init (top b)) (init (top c))
        (<= (legal p (put ?d ?to)) (true (top ?d)) (true (top ?to)) (fits ?d ?to))
        (<= (next (on ?d ?to)) (does p (put ?d ?to)))
        (<= (next (on ?d ?e)) (true (on ?d ?e)) (does p (put ?f ?to)) (distinct ?d ?f))
        (<= (next (top ?e)) (true (on ?d ?e)) (does p (put ?d ?to)))
        (<= (next (top ?e)) (true (top ?e)) (does p (put ?d ?to)) (distinct ?e ?to))
        (<= (height ?e 0) (true (top ?e)))
        (<= (height ?e ?m) (true (on ?d ?e)) (succ ?n ?m) (height ?d ?n))
        (<= open (not (height c {size})))"""
    things = each("(disc d{n}) (succ {n} {m})", size), each("(init (on d{n} d{m}))", size - 1)
    return " ".join([rules, *order, *things]), 2**size - 1


def blocks_whose_table_is_a_place(size):
    """The bottom block goes on top. Two more stand by, and tempt a move onto them."""
    rules = """(place table) (<= (place ?b) (block ?b))
        (<= (covered ?y) (true (on ?x ?y)) (block ?y))
        (<= (legal p (move ?x ?y)) (block ?x) (not (covered ?x)) (place ?y) (not (covered ?y))
            (distinct ?x ?y) (not (true (on ?x ?y))))
        (<= (next (on ?x ?y)) (does p (move ?x ?y)))
        (<= (next (on ?x ?y)) (true (on ?x ?y)) (does p (move ?u ?v)) (distinct ?x ?u))
        (<= open (want ?x ?y) (not (true (on ?x ?y))))
        (block b0) (init (on b0 table)) (want b1 table)"""
    tower = each("(block b{m}) (init (on b{m} b{n}))", size)
    wanted = " ".join(f"(want b{n + 1} b{n})" for n in range(1, size))
    idle = each("(block a{n}) (init (on a{n} table))", 2)
    return f"{rules} {tower} {wanted} (want b0 b{size}) {idle}", 2 * size


def spanners_that_are_counted(size):
    rules = f"""(init (man 0)) (init (bag 0)) (gate {size})
        (<= (legal p walk) (true (man ?a)) (succ ?a ?b))
        (<= (legal p (take ?s)) (true (man ?a)) (true (lying ?s ?a)))
        (<= (legal p (tighten ?n)) (true (loose ?n)) (true (man ?a)) (gate ?a)
            (true (bag ?k)) (succ ?j ?k))
        (legal p wait)
        (<= (next (man ?b)) (does p walk) (true (man ?a)) (succ ?a ?b))
        (<= (next (man ?a)) (true (man ?a)) (not (does p walk)))
        (<= (next (lying ?s ?a)) (true (lying ?s ?a)) (not (does p (take ?s))))
        (<= (next (loose ?n)) (true (loose ?n)) (not (does p (tighten ?n))))
        (<= (next (bag ?k)) (does p (take ?s)) (true (bag ?j)) (succ ?j ?k))
        (<= (next (bag ?j)) (does p (tighten ?n)) (true (bag ?k)) (succ ?j ?k))
        (<= (next (bag ?k)) (true (bag ?k)) (or (does p walk) (does p wait)))
        (<= open (true (loose ?n)))"""
    things = each("(succ {n} {m}) (init (lying s{n} {n})) (init (loose n{n}))", size)
    return f"{rules} {things}", 3 * size


def lift_whose_doors_let_everyone_through(size):
    rules = """(init (lift 0)) (legal p doors)
        (<= (legal p up) (true (lift ?f)) (succ ?f ?g))
        (<= (legal p down) (true (lift ?f)) (succ ?g ?f))
        (<= (next (lift ?g)) (does p up) (true (lift ?f)) (succ ?f ?g))
        (<= (next (lift ?g)) (does p down) (true (lift ?f)) (succ ?g ?f))
        (<= (next (lift ?f)) (true (lift ?f)) (does p doors))
        (<= (enters ?q) (does p doors) (true (lift ?f)) (true (waiting ?q ?f)))
        (<= (leaves ?q) (does p doors) (true (lift ?f)) (true (riding ?q)) (bound ?q ?f))
        (<= (next (waiting ?q ?f)) (true (waiting ?q ?f)) (not (enters ?q)))
        (<= (next (riding ?q)) (enters ?q))
        (<= (next (riding ?q)) (true (riding ?q)) (not (leaves ?q)))
        (<= (next (served ?q)) (leaves ?q))
        (<= (next (served ?q)) (true (served ?q)))
        (<= open (bound ?q ?f) (not (true (served ?q))))"""
    people = each("(succ {n} {m}) (init (waiting q{n} {n})) (bound q{n} {m})", size)
    return f"{rules} {people}", 2 * size + 1


def grid(size):
    return f"""{each("(succ {n} {m})", size - 1)} {each("(index {n})", size)}
        (<= (near ?a ?b) (or (succ ?a ?b) (succ ?b ?a)))
        (<= (beside ?x ?y ?u ?y) (near ?x ?u) (index ?y))
        (<= (beside ?x ?y ?x ?v) (near ?y ?v) (index ?x))"""


def visits_to_nested_places(size):
    rules = """(init (at (pos 0 0))) (init (seen (pos 0 0)))
        (<= (legal p (go (pos ?u ?v))) (true (at (pos ?x ?y))) (beside ?x ?y ?u ?v))
        (<= (next (at ?c)) (does p (go ?c)))
        (<= (next (seen ?c)) (or (does p (go ?c)) (true (seen ?c))))
        (<= open (index ?x) (index ?y) (not (true (seen (pos ?x ?y)))))"""
    return f"{rules} {grid(size)}", size * size - 1


def visits_on_a_board_that_holds_the_robot(size):
    rules = """(init (cell 0 0 robot))
        (<= (init (cell ?x ?y dirty)) (index ?x) (index ?y) (or (distinct ?x 0) (distinct ?y 0)))
        (<= (legal p (go ?u ?v)) (true (cell ?x ?y robot)) (beside ?x ?y ?u ?v))
        (<= (next (cell ?u ?v robot)) (does p (go ?u ?v)))
        (<= (next (cell ?x ?y clean)) (true (cell ?x ?y robot)))
        (<= (next (cell ?x ?y ?c)) (true (cell ?x ?y ?c)) (distinct ?c robot) (does p (go ?u ?v))
            (or (distinct ?x ?u) (distinct ?y ?v)))
        (<= open (true (cell ?x ?y dirty)))"""
    return f"{rules} {grid(size)}", size * size - 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "level, size",
    [
        (hanoi_with_no_successor, 7),
        (hanoi_whose_goal_is_a_height, 7),
        (blocks_whose_table_is_a_place, 20),
        (spanners_that_are_counted, 20),
        (lift_whose_doors_let_everyone_through, 20),
        (visits_to_nested_places, 8),
        (visits_on_a_board_that_holds_the_robot, 8),
    ],
)
def test_two_small_levels_teach_chains_that_win_a_large_one(level, size):
    library = htnggp.Library()
    htnggp.learn([htnggp.Game(f"{level(n)[0]} {END}") for n in (3, 4)], library, states=200_000)
    rules, fewest = level(size)
    plan = htnggp.solve(htnggp.Game(f"{rules} {END}"), library=library, search=False)
    assert plan.status == "solved", plan.reason
    assert plan.tree[plan.root].method == "agenda"
    assert len(plan.moves) <= 1.3 * fewest


def test_a_goal_that_does_not_fit_chains_is_named():
    rules, library = f"{hanoi_whose_goal_is_a_height(4)[0]} {END}", htnggp.Library()
    any_three = htnggp.Game(rules.replace("(height c 4)", "(height c 3)"))
    cause = "the goal (height c 3) does not say which facts it needs"
    [study] = htnggp.learn([any_three], htnggp.Library(), states=20_000)
    assert study.wins_alone is False and cause in study.stuck
    htnggp.learn([htnggp.Game(rules)], library, states=20_000)
    assert cause in htnggp.solve(any_three, library=library, search=False).reason
