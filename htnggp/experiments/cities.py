"""A city with a few workers, who must be put on the right tiles to gather enough food in time."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from random import Random

from htnggp.experiments.authors import counting, facts

_YIELDS = {"wheat": 5, "fish": 4, "grass": 3, "plains": 2, "forest": 1, "desert": 0}
_TILES = 24


@dataclass(frozen=True)
class City:
    """A kind of city. It always has the `rich` tiles; a `ledger` sums the income anew each turn."""

    rich: tuple[str, ...]
    workers: int = 5
    ledger: bool = False


CITIES = {
    "city": City(("wheat", "grass", "grass")),
    "coast": City(("fish", "fish", "grass")),
    "metropolis": City(("wheat", "fish", "grass"), workers=6),
    "ledger-city": City(("wheat", "fish", "grass"), ledger=True),
}


def city_rules(city: City, seed: int) -> str:
    """The rules of one city. The most food that can be had wins; four fifths score half."""
    chance = Random(seed)
    land = [*city.rich, *["plains"] * chance.randint(2, 3)]
    land += chance.choices(["forest", "desert"], k=_TILES - len(land))
    chance.shuffle(land)
    tiles = [f"tile{number}" for number in range(1, _TILES + 1)]
    incomes = list(accumulate(sorted(map(_YIELDS.__getitem__, land), reverse=True)))
    top, most = incomes[city.workers - 1], sum(incomes[: city.workers])
    sums = ((a, b, a + b) for a in range(most + 1) for b in range(top + 1) if a + b <= most)
    if city.ledger:
        income = f"""{facts("(then {} {})", pairwise(["none", *tiles]))}
(subtotal none 0)
(<= (subtotal ?t ?n) (then ?s ?t) (subtotal ?s ?n) (not (true (worked ?t))))
(<= (subtotal ?t ?m) (then ?s ?t) (subtotal ?s ?n) (true (worked ?t)) (gives ?t ?y) (plus ?n ?y ?m))
(<= (harvest ?n) (subtotal {tiles[-1]} ?n))"""
    else:
        income = """(init (income 0))
(<= (next (income ?m)) (true (income ?n)) (does mayor (assign ?t)) (gives ?t ?y) (plus ?n ?y ?m))
(<= (next (income ?n)) (true (income ?n)) (does mayor rest))
(<= (harvest ?n) (true (income ?n)))"""
    return f"""(role mayor)
(init (food 0))
(init (idle {city.workers}))
(init (season 0))
{facts("(terrain {} {})", zip(tiles, land, strict=True))}
{facts("(yield {} {})", _YIELDS.items())}
{facts("(plus {} {} {})", sums)}
{counting("after", city.workers + 1)}
{facts("(fair {})", zip(range(most * 4 // 5, most)))}
(<= (gives ?t ?y) (terrain ?t ?kind) (yield ?kind ?y))
(legal mayor rest)
(<= (legal mayor (assign ?t)) (terrain ?t ?kind) (not (true (worked ?t))) (not (true (idle 0))))
(<= (next (worked ?t)) (does mayor (assign ?t)))
(<= (next (worked ?t)) (true (worked ?t)))
(<= (next (idle ?m)) (true (idle ?n)) (does mayor (assign ?t)) (after ?m ?n))
(<= (next (idle ?n)) (true (idle ?n)) (does mayor rest))
{income}
(<= (next (food ?m)) (true (food ?n)) (harvest ?y) (plus ?n ?y ?m))
(<= (next (season ?m)) (true (season ?n)) (after ?n ?m))
(<= terminal (true (season {city.workers + 1})))
(<= half (true (food ?n)) (fair ?n))
(<= (goal mayor 100) (true (food {most})))
(<= (goal mayor 50) half)
(<= (goal mayor 0) (not half) (not (true (food {most}))))
"""
