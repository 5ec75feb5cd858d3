"""The transfer experiment's scenarios and its allowance.

They are held out: never change them to raise a score.
"""

from __future__ import annotations

from typing import NamedTuple

from htnggp.errors import InputError
from htnggp.experiments.adventures import ADVENTURES, Adventure, generate
from htnggp.experiments.authors import AUTHORS
from htnggp.experiments.cities import CITIES, city_rules

ALLOWANCE = 1_000  # states in a trial
MOST_TRIALS = 500
FIRST_TEST_SEED = 1000  # lower seeds are for tuning


class Scenario(NamedTuple):
    """A game is named `GAME/AUTHOR`, or is a city. `+` joins the gates of two adventures."""

    type: str
    sources: tuple[str, ...]
    target: str


SCENARIOS = [
    Scenario("C", ("escape/objects", "micro-rogue/objects"), "escape+micro-rogue/objects"),
    Scenario("C", ("escape/stocks", "wargame/rooms"), "wargame+escape/stocks"),
    Scenario("C", ("wargame/objects", "micro-rogue/rooms"), "wargame+micro-rogue/rooms"),
    Scenario("C", ("escape/rooms", "micro-rogue/stocks"), "micro-rogue+escape/objects"),
    Scenario("A", ("escape/objects",), "escape/stocks"),
    Scenario("A", ("escape/stocks",), "escape/rooms"),
    Scenario("A", ("wargame/rooms",), "wargame/objects"),
    Scenario("A", ("micro-rogue/objects",), "micro-rogue/stocks"),
    Scenario("N", ("escape/objects",), "escape-with-rope/objects"),
    Scenario("N", ("escape/rooms",), "escape-without-hammer/rooms"),
    Scenario("N", ("wargame/stocks",), "wargame-with-loading/stocks"),
    Scenario("N", ("micro-rogue/rooms",), "micro-rogue-without-door/stocks"),
    Scenario("V", ("escape/objects",), "escape/objects"),
    Scenario("V", ("wargame/stocks",), "wargame/stocks"),
    Scenario("V", ("micro-rogue/rooms",), "micro-rogue/rooms"),
    Scenario("V", ("micro-rogue/objects",), "micro-rogue/objects"),
    Scenario("D", ("escape/objects",), "wargame/stocks"),
    Scenario("D", ("wargame/rooms",), "micro-rogue/objects"),
    Scenario("D", ("micro-rogue/stocks",), "escape/rooms"),
    Scenario("D", ("city",), "escape/objects"),
    Scenario("cities", ("city",), "coast"),
    Scenario("cities", ("coast",), "city"),
    Scenario("cities", ("city",), "metropolis"),
    Scenario("cities", ("coast",), "ledger-city"),
]


def rules_of(name: str, seed: int) -> str:
    if name in CITIES:
        return city_rules(CITIES[name], seed)
    games, _, author = name.partition("/")
    author = author or next(iter(AUTHORS))
    if author not in AUTHORS or not ADVENTURES.keys() >= set(games.split("+")):
        raise InputError(
            f"no generator makes `{name[:200]}`",
            f"give a city ({', '.join(CITIES)}) or an adventure ({', '.join(ADVENTURES)}),"
            f" which may end in /{', /'.join(AUTHORS)}",
        )
    if len(set(games.split("+"))) <= games.count("+") or games.count("+") > 1:
        raise InputError(f"`{name[:200]}` joins too much", "`+` joins two different adventures")
    adventure = sum((ADVENTURES[game] for game in games.split("+")), Adventure(()))
    return AUTHORS[author](generate(adventure, seed))
