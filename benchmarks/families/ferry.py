"""Ferry: carry each car to its port, one car at a time. The reference is optimal."""

from collections import Counter, defaultdict
from random import Random
from typing import NamedTuple

from families.family import Family, Level, conjunction, names, sheet

# A frame rule for each fact, an `empty` flag, and a table of destinations.
WITH_FLAG = """
    (role captain)

    (<= (legal captain (sail ?to)) (port ?to) (not (true (moored ?to))))
    (<= (legal captain (board ?car)) (true empty) (true (moored ?p)) (true (parked ?car ?p)))
    (<= (legal captain (debark ?car)) (true (aboard ?car)))

    (<= sailing (does captain (sail ?to)))
    (<= boarding (does captain (board ?car)))
    (<= (next (moored ?p)) (does captain (sail ?p)))
    (<= (next (moored ?p)) (true (moored ?p)) (not sailing))
    (<= (next (parked ?car ?p)) (does captain (debark ?car)) (true (moored ?p)))
    (<= (next (parked ?car ?p)) (true (parked ?car ?p)) (not (does captain (board ?car))))
    (<= (next (aboard ?car)) (does captain (board ?car)))
    (<= (next (aboard ?car)) (true (aboard ?car)) (not (does captain (debark ?car))))
    (<= (next empty) (does captain (debark ?car)))
    (<= (next empty) (true empty) (not boarding))

    (<= unfinished (want ?car ?p) (not (true (parked ?car ?p))))
    (<= terminal (not unfinished))
    (<= (goal captain 100) (not unfinished))
    (<= (goal captain 0) unfinished)
"""

# One `in` fact for the boat and the cars, one frame rule, and a goal that is spelled out.
WITH_ONE_FACT = """
    (role player)

    (<= loaded (true (in ?v boat)))
    (<= (legal player (cross ?a ?b)) (true (in boat ?a)) (shore ?b) (distinct ?a ?b))
    (<= (legal player (roll-on ?v ?s)) (vehicle ?v) (true (in ?v ?s)) (true (in boat ?s))
        (not loaded))
    (<= (legal player (roll-off ?v ?s)) (true (in ?v boat)) (true (in boat ?s)))

    (<= (goes boat ?b) (does player (cross ?a ?b)))
    (<= (goes ?v boat) (does player (roll-on ?v ?s)))
    (<= (goes ?v ?s) (does player (roll-off ?v ?s)))
    (<= (affected ?x) (goes ?x ?y))
    (<= (next (in ?x ?y)) (goes ?x ?y))
    (<= (next (in ?x ?y)) (true (in ?x ?y)) (not (affected ?x)))

    (<= terminal delivered)
    (<= (goal player 100) delivered)
    (<= (goal player 0) (not delivered))
"""

SPELLINGS = (
    {"sail": "(sail {to})", "board": "(board {car})", "debark": "(debark {car})"},
    {
        "sail": "(cross {at} {to})",
        "board": "(roll-on {car} {at})",
        "debark": "(roll-off {car} {to})",
    },
)
OPEN_SEA = ""  # where the imaginary trips that stand for empty crossings begin and end


class Trip(NamedTuple):
    car: str
    origin: str
    destination: str


def best_order(trips: list[Trip], start: str) -> list[Trip]:
    """The trips in an order with the fewest empty crossings.

    Imaginary trips to and from the open sea give each port as many arrivals as departures, so
    that an Euler tour takes every trip.
    """
    surplus = Counter(trip.origin for trip in trips)
    surplus.subtract([start, *(trip.destination for trip in trips)])
    imaginary = [Trip("", OPEN_SEA, port) for port in (+surplus).elements()]
    imaginary += [Trip("", port, OPEN_SEA) for port in (-surplus).elements()]
    leaving: defaultdict[str, list[Trip]] = defaultdict(list)
    for trip in trips + imaginary:
        leaving[trip.origin].append(trip)

    order: list[Trip] = []
    # After the tour from the start, only rounds that share no port with it are left.
    for port in [start, *leaving]:
        tour, stack = [], [Trip("", OPEN_SEA, port)]
        while stack:
            onward = leaving[stack[-1].destination]
            if onward:
                stack.append(onward.pop())
            else:
                tour.append(stack.pop())
        order += [trip for trip in reversed(tour) if trip.car]
    return order


def generate(size: int, chance: Random, encoding: int) -> Level:
    ports = names("port", 3 + size // 10)
    start = chance.choice(ports)
    trips = [Trip(car, *chance.sample(ports, 2)) for car in names("car", size)]

    spelling, at, moves = SPELLINGS[encoding], start, []
    for car, origin, destination in best_order(trips, start):
        if at != origin:
            moves.append(spelling["sail"].format(at=at, to=origin))
        for action in ("board", "sail", "debark"):
            moves.append(spelling[action].format(car=car, at=origin, to=destination))
        at = destination

    if encoding == 0:
        facts = [f"(port {port})" for port in ports]
        facts += [f"(init (moored {start}))", "(init empty)"]
        facts += [f"(init (parked {car} {a})) (want {car} {b})" for car, a, b in trips]
        return Level(sheet(WITH_FLAG, facts), moves, is_optimal=True)
    facts = [f"(shore {port})" for port in ports]
    facts.append(f"(init (in boat {start}))")
    facts += [f"(vehicle {car}) (init (in {car} {origin}))" for car, origin, _ in trips]
    facts.append(conjunction("delivered", (f"(in {car} {port})" for car, _, port in trips)))
    return Level(sheet(WITH_ONE_FACT, facts), moves, is_optimal=True)


FERRY = Family(generate, "cars", smallest=1, small=4, medium=15, large=100)
