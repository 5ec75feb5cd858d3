from itertools import product
from math import inf

import pytest
from searches import finish, space_of
from sheets import switches

import htnggp
from htnggp.circuit.gates import Circuit
from htnggp.heuristics.goal_distance import flip_distance
from htnggp.search.beam import beam
from htnggp.search.best_first import best_first
from htnggp.search.space import SearchProblem


def test_flip_distance_sums_over_and_and_takes_the_least_over_or():
    circuit = Circuit(7)
    a, b, c, d, e, f, g = range(2, 16, 2)
    target = circuit.both(
        circuit.either(circuit.all_of([a, b, c]), circuit.all_of([d, e ^ 1, f])), g
    )
    bits = flip_distance(circuit, target)
    for inputs in product((0, 1), repeat=7):
        values = circuit.evaluate(inputs, 1)
        a, b, c, d, e, f, g = (1 - value for value in inputs)
        expected = min(a + b + c, d + 1 - e + f) + g
        assert sum(values[wire] << place for place, wire in enumerate(bits)) == expected


@pytest.mark.parametrize("search", [lambda *given: beam(*given, 10**6), best_first])
def test_an_exhaustive_search_expands_each_state_once(pools, search):
    count, steps = 70, 3  # more than a word of facts, and more than a batch of states
    space, start = space_of(htnggp.Game(switches(count, "(goal me 5)", steps)))
    assert finish(search(space, SearchProblem(start))) is True
    states = 1 + count + (1 + count * (count - 1) // 2)
    assert space.budget.spent["expanded"] == states * count
    assert space.best.score == 5


def test_a_beam_that_cuts_a_layer_proves_nothing(pools):
    space, start = space_of(htnggp.Game(switches(6, "(goal me 5)", 4)))
    assert finish(beam(space, SearchProblem(start), 3)) is False


def test_a_wide_beam_finds_a_shortest_path(pools):
    space, start = space_of(htnggp.load("hanoi"))
    assert len(finish(beam(space, SearchProblem(start), 1000))) == 2**4 - 1


def test_a_narrow_beam_follows_the_distance(pools):
    space, start = space_of(htnggp.Game(switches(30, "(<= (goal me 100) (not dark))", 30)))
    assert (
        len(
            set(
                finish(
                    beam(space, SearchProblem(start, heuristic_goal=space.game.scores[0][100]), 1)
                )
            )
        )
        == 30
    )


@pytest.mark.parametrize("search", [lambda *given: beam(*given, 1), best_first])
def test_any_search_follows_any_heuristic_and_drops_its_dead_ends(pools, search):
    space, start = space_of(htnggp.Game(switches(12, "(<= (goal me 100) (not dark))", 12)))

    def unlit(state):
        return 12 - sum(fact[0] == "on" for fact in space.game.decode(state))

    assert len(finish(search(space, SearchProblem(start, heuristic=unlit)))) == 12
    assert space.budget.states <= 12 * 12
    assert finish(search(space, SearchProblem(start, heuristic=lambda _: inf))) is True


def test_a_search_keeps_true_what_it_must_maintain(pools):
    space, start = space_of(htnggp.load("maze"))

    def wire(*fact):
        return 2 * space.game.facts.index(fact) + 2

    target = wire("at", "7", "1")
    assert len(finish(beam(space, SearchProblem(start, target=target), 100))) == 10
    detour = SearchProblem(start, target=target, maintain=wire("at", "3", "2") ^ 1)
    assert finish(beam(space, detour, 100)) is True
