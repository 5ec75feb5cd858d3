from itertools import islice
from math import inf

from htnggp.logic.paths import breadth_first, cheapest_first, distances, from_both_ends


def path_to(is_goal, paths):
    return next(path for path in paths if is_goal(path.end))


def add_or_double(number):
    return [("add", number + 1), ("double", 2 * number)]


def test_breadth_first_reads_back_the_fewest_steps_in_an_endless_graph():
    path = path_to(lambda number: number == 13, breadth_first([3], add_or_double))
    assert (path.steps, path.nodes, path.cost) == (["double", "double", "add"], [3, 6, 12, 13], 3)


def test_no_successor_is_asked_for_before_it_is_needed():
    made = []

    def successors(number):
        for step, after in add_or_double(number):
            made.append(after)
            yield step, after

    assert [path.end for path in islice(breadth_first([3], successors), 2)] == [3, 4]
    assert made == [4]


def test_nodes_with_one_key_count_as_one():
    paths = breadth_first([0], add_or_double, key=lambda number: number % 3)
    assert [path.end for path in paths] == [0, 1, 2]


def test_cheapest_first_avoids_dear_steps_and_dead_ends():
    prices = {"add": 1, "double": 4}
    path = path_to((12).__eq__, cheapest_first([3], add_or_double, cost=prices.get))
    assert (path.nodes, path.cost) == ([3, 4, 5, 6, 12], 7)
    paths = cheapest_first([3], add_or_double, lambda number: inf if number > 5 else 0)
    assert [path.end for path in paths] == [3, 4, 5]


def test_on_open_ground_a_star_looks_only_where_it_walks():
    looked_at = []

    def steps(square):
        looked_at.append(square)
        return [("east", (square[0] + 1, square[1])), ("north", (square[0], square[1] + 1))]

    paths = cheapest_first([(0, 0)], steps, lambda at: abs(9 - at[0]) + abs(9 - at[1]))
    assert path_to((9, 9).__eq__, paths).cost == len(looked_at) == 18


def test_distances_are_from_the_nearest_start():
    line = distances([0, 5], lambda n: [one for one in (n - 1, n + 1) if 0 <= one <= 5])
    assert line == {0: 0, 5: 0, 1: 1, 4: 1, 2: 2, 3: 2}


def test_a_search_from_both_ends_joins_its_halves():
    def steps(number):
        return [(None, one) for one in (number - 1, number + 1) if 0 <= one <= 9 and one != 7]

    assert from_both_ends(1, 6, steps) == [1, 2, 3, 4, 5, 6]
    assert from_both_ends(3, 3, steps) == [3]
    assert from_both_ends(1, 9, steps) is None
