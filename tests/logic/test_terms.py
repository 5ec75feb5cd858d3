import pytest
from hypothesis import given
from hypothesis import strategies as st

from htnggp import InputError
from htnggp.logic.graphs import components
from htnggp.logic.terms import format_term, parse_term, substitute, unify

terms = st.recursive(
    st.sampled_from(["a", "b", "?x", "?y", "?z"]),
    lambda inner: st.tuples(st.sampled_from("fg"), inner) | st.tuples(st.just("h"), inner, inner),
    max_leaves=6,
)


def test_unification_finds_the_most_general_unifier():
    assert unify(parse_term("(move ?x ?y)"), parse_term("(move a (f ?x))")) == {
        "?x": "a",
        "?y": ("f", "a"),
    }


@pytest.mark.parametrize(
    "left, right", [("(m ?x ?x)", "(m a b)"), ("?x", "(f ?x)"), ("(f a)", "f")]
)
def test_unification_fails_on_a_clash_or_an_infinite_term(left, right):
    assert unify(parse_term(left), parse_term(right)) is None


@given(terms, st.dictionaries(st.sampled_from(["?x", "?y"]), st.sampled_from(["a", ("f", "?w")])))
def test_a_term_unifies_with_its_instances(term, binding):
    instance = substitute(term, binding)
    unifier = unify(term, instance)
    assert substitute(term, unifier) == substitute(instance, unifier)


@given(terms)
def test_a_written_term_reads_back(term):
    assert parse_term(format_term(term)) == term


@pytest.mark.parametrize("text", ["", "(a", "a)", "a b", "()", "(" * 500 + "a" + ")" * 500])
def test_text_that_is_not_one_term_is_refused(text):
    with pytest.raises(InputError):
        parse_term(text)


@given(st.lists(st.sets(st.integers(0, 6)), min_size=7, max_size=7))
def test_components_are_the_mutually_reachable_vertices_in_dependency_order(edges):
    reach = [{vertex} for vertex in range(7)]
    for _ in range(7):
        reach = [own.union(*(edges[vertex] for vertex in own)) for own in reach]
    done = set()
    for component in components(range(7), edges.__getitem__):
        first = component[0]
        assert set(component) == {other for other in reach[first] if first in reach[other]}
        done.update(component)
        assert reach[first] <= done
    assert done == set(range(7))
