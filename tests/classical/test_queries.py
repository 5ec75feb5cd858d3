"""Joins are held to trying every value for every variable."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from htnggp.budget import Budget
from htnggp.classical.conditions import Rule, ground, read_condition, written
from htnggp.classical.problems import ClassicalProblem
from htnggp.classical.queries import Query
from htnggp.classical.world import ClassicalWorld
from htnggp.logic.terms import format_term, parse_term, variables

OBJECTS = "abc"
# `joined` holds of two objects that a `p` and then a `q` lead between.
VIEWS = {"joined/2": [Rule(("joined/2", "?a", "?c"), (("p/2", "?a", "?b"), ("q/2", "?b", "?c")))]}


def atoms(predicates, terms):
    return st.tuples(st.sampled_from(predicates), st.sampled_from(terms), st.sampled_from(terms))


def is_true(atom, facts):
    if atom[0] == "joined/2":
        return any({("p/2", atom[1], one), ("q/2", one, atom[2])} <= facts for one in OBJECTS)
    return atom[1] == atom[2] if atom[0] == "=" else atom in facts


@given(
    st.sets(atoms(["p/2", "q/2"], OBJECTS), min_size=4),
    st.lists(atoms(["p/2", "q/2"], ["?x", "?y", "?z", "?w", "a"]), min_size=1, max_size=3),
    st.data(),
)
def test_a_join_finds_every_value_of_the_wanted_variables(facts, binders, data):
    names = variables(*binders)
    denied = data.draw(st.lists(atoms(["p/2", "joined/2", "="], [*names, "b"]), max_size=2))
    wanted = data.draw(st.lists(st.sampled_from(names), unique=True)) if names else []
    every = (dict(zip(names, own, strict=True)) for own in product(OBJECTS, repeat=len(names)))
    solutions = [
        values
        for values in every
        if all(is_true(ground(one, values), facts) for one in binders)
        if not any(is_true(ground(one, values), facts) for one in denied)
    ]
    world = ClassicalWorld(ClassicalProblem((), VIEWS, sorted(facts), ()), Budget.unlimited())
    rows = list(Query(world, [*binders, *(("not", one) for one in denied)], (), wanted).rows({}))

    def projected(own):
        return {tuple(row[name] for name in wanted) for row in own}

    assert all(row in solutions for row in rows)
    assert projected(rows) == projected(solutions)


def test_a_condition_is_written_as_it_was_read():
    text = "(and empty (true (cell (spot 1 2) ?v)) (not (= ?v b)) (sortof ?v - car))"
    assert format_term(written(read_condition(parse_term(text)))) == text
