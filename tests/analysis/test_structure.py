import pytest

import htnggp
from htnggp.experiments.disguise import disguise

LIFT = """
(role lift) (init (floor {start})) {chain}
(<= (legal lift up) (true (floor ?low)) {link})
(<= (legal lift down) (true (floor ?high)) {link})
(<= (next (floor ?high)) (does lift up) (true (floor ?low)) {link})
(<= (next (floor ?low)) (does lift down) (true (floor ?high)) {link})
(<= terminal (true (floor f9))) (goal lift 100)
"""
SPANNERS = """
(role bob) (init (at bob shed)) (link shed yard) (link yard gate) (link gate yard)
(init (at spanner1 yard)) (init (at spanner2 gate)) (init (new spanner1)) (init (new spanner2))
(init (at nut1 gate)) (init (at nut2 yard)) (init (loose nut1)) (init (loose nut2))
(<= (legal bob (walk ?to)) (true (at bob ?from)) (link ?from ?to))
(<= (legal bob (tighten ?nut ?with))
    (true (at bob ?here)) (true (at ?nut ?here)) (true (loose ?nut)) (true (new ?with)))
(<= (next (at bob ?to)) (does bob (walk ?to)))
(<= (next (at bob ?here)) (true (at bob ?here)) (does bob (tighten ?nut ?with)))
(<= (next (at ?thing ?place)) (true (at ?thing ?place)) (distinct ?thing bob))
(<= (used ?nut) (does bob (tighten ?nut ?with))) (<= (used ?with) (does bob (tighten ?nut ?with)))
(<= (next (loose ?nut)) (true (loose ?nut)) (not (used ?nut)))
(<= (next (new ?with)) (true (new ?with)) (not (used ?with)))
(<= some-loose (true (loose ?nut))) (<= terminal (not some-loose)) (goal bob 100)
"""


@pytest.mark.parametrize(
    "link, start, listed",
    [
        ("(above {high} {low})", "f0", [0, 1, 2, 3]),
        ("(above {high} {low})", "f2", [0, 1, 2, 3]),
        ("(above {high} {low})", "f0", [2, 0, 3, 1]),
        ("(below {low} {high})", "f4", [0, 1, 2, 3]),
        ("(below {low} {high})", "f0", [2, 0, 3, 1]),
    ],
)
def test_the_floor_rises_after_up_whichever_way_its_chain_is_written(link, start, listed):
    chain = " ".join(link.format(low=f"f{n}", high=f"f{n + 1}") for n in listed)
    sheet = LIFT.format(start=start, chain=chain, link=link.format(low="?low", high="?high"))
    (floor,) = htnggp.analyze(htnggp.Game(sheet), states=300).quantities
    assert (floor.raised_by, floor.lowered_by) == (("up",), ("down",))


def test_objects_that_fill_different_arguments_are_of_different_classes():
    names = {}
    game = htnggp.Game(disguise(SPANNERS, 0, names))
    classes = set(map(frozenset, htnggp.analyze(game, states=300).piece_classes))
    for kind in ("nut", "spanner"):
        assert frozenset(names[f"{kind}{number}"] for number in (1, 2)) in classes
