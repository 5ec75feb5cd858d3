import pytest
from sheets import successors

import htnggp
from htnggp.logic.ordering import order_body
from htnggp.logic.sizes import Sizes
from htnggp.logic.terms import format_term
from htnggp.worlds.game import engine_of


def answers(rules, goal):
    return [" ".join(answer.values()) for answer in htnggp.Game(f"(role me) {rules}").query(goal)]


@pytest.mark.parametrize(
    "step",
    [
        "(path ?x ?y) (edge ?y ?z)",
        "(edge ?x ?y) (path ?y ?z)",
        "(path ?x ?y) (path ?y ?z)",
    ],
)
def test_recursion_of_every_kind_ends_on_a_cyclic_graph(step):
    rules = f"""(edge a b) (edge b c) (edge c a) (edge c d) (edge e a)
    (<= (path ?x ?y) (edge ?x ?y)) (<= (path ?x ?z) {step})"""
    assert answers(rules, "(path b ?to)") == ["a", "b", "c", "d"]
    assert answers(rules, "(path ?from e)") == []


def test_recursion_may_go_deeper_than_pythons_stack():
    rules = f"""{successors(3000)}
    (<= (less ?x ?y) (succ ?x ?y)) (<= (less ?x ?z) (succ ?x ?y) (less ?y ?z))"""
    assert answers(rules, "(less 0 3000)") == [""]
    assert answers(rules, "(less 1 0)") == []


def test_a_body_may_have_more_literals_than_python_has_nested_loops():
    chain = " ".join(f"(succ ?v{number} ?v{number + 1})" for number in range(120))
    assert answers(f"{successors(121)} (<= (far ?v0 ?v120) {chain})", "(far ?x ?y)") == [
        "0 120",
        "1 121",
    ]


def test_tests_may_stand_before_the_literals_that_bind_them():
    rules = "(n 1) (n 2) (n 3) (odd 1) (<= (p ?x) (not (odd ?x)) (distinct ?x 3) (n ?x))"
    assert answers(rules, "(p ?x)") == ["2"]


def test_a_disjunction_may_bind_variables():
    assert answers("(a 1) (b 2) (<= (p ?x) (or (a ?x) (b ?x)))", "(p ?x)") == ["1", "2"]


def test_symbols_are_never_run_as_code():
    symbol = "__import__('os')".replace("(", "[").replace(")", "]") + '"\\'
    assert answers(f"(q {symbol}) (<= (p ?x) (q ?x) (q {symbol}))", "(p ?x)") == [symbol]


def test_small_solution_sets_go_first_and_distinct_as_early_as_it_can():
    cells = " ".join(f"(cell {x} {y} {p})" for x in range(8) for y in range(8) for p in "kqrbnp")
    rulebook = engine_of(
        htnggp.Game(
            f"""(role me) {cells} (corner 0 0) (corner 0 7) (corner 7 0) (corner 7 7)
            (royal k) (royal q)
            (<= (wins ?p) (cell ?x ?y ?p) (corner ?x ?y) (royal ?p) (distinct ?p q))"""
        )
    ).rulebook
    sizes = Sizes(rulebook.dependencies, rulebook.domains)
    body = order_body(rulebook.clauses[-1], [], sizes, lambda atom: True)
    assert list(map(format_term, body)) == [
        "(royal ?p)",
        "(distinct ?p q)",
        "(corner ?x ?y)",
        "(cell ?x ?y ?p)",
    ]
