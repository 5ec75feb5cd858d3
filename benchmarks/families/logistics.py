"""Logistics: each city has a truck, and one plane flies between the airports.

The reference is a dispatcher's plan: the trucks collect, the plane tours, and the trucks deliver.
"""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from families.family import Family, Level, conjunction, names, sheet

# Trucks and the plane have actions and facts of their own, and a table gives the destinations.
BY_VEHICLE = """
    (role shipper)

    (<= (legal shipper (drive ?t ?to))
        (true (truck-at ?t ?from)) (serves ?t ?to) (distinct ?from ?to))
    (<= (legal shipper (fly ?to)) (airport ?to) (not (true (plane-at ?to))))
    (<= (legal shipper (load-truck ?p ?t)) (true (truck-at ?t ?l)) (true (stored ?p ?l)))
    (<= (legal shipper (unload-truck ?p ?t)) (true (on-truck ?p ?t)))
    (<= (legal shipper (load-plane ?p)) (true (plane-at ?l)) (true (stored ?p ?l)))
    (<= (legal shipper (unload-plane ?p)) (true (on-plane ?p)))

    (<= (driven ?t) (does shipper (drive ?t ?to)))
    (<= flown (does shipper (fly ?to)))
    (<= (collected ?p) (does shipper (load-truck ?p ?t)))
    (<= (collected ?p) (does shipper (load-plane ?p)))
    (<= (next (truck-at ?t ?l)) (does shipper (drive ?t ?l)))
    (<= (next (truck-at ?t ?l)) (true (truck-at ?t ?l)) (not (driven ?t)))
    (<= (next (plane-at ?l)) (does shipper (fly ?l)))
    (<= (next (plane-at ?l)) (true (plane-at ?l)) (not flown))
    (<= (next (stored ?p ?l)) (does shipper (unload-truck ?p ?t)) (true (truck-at ?t ?l)))
    (<= (next (stored ?p ?l)) (does shipper (unload-plane ?p)) (true (plane-at ?l)))
    (<= (next (stored ?p ?l)) (true (stored ?p ?l)) (not (collected ?p)))
    (<= (next (on-truck ?p ?t)) (does shipper (load-truck ?p ?t)))
    (<= (next (on-truck ?p ?t)) (true (on-truck ?p ?t)) (not (does shipper (unload-truck ?p ?t))))
    (<= (next (on-plane ?p)) (does shipper (load-plane ?p)))
    (<= (next (on-plane ?p)) (true (on-plane ?p)) (not (does shipper (unload-plane ?p))))

    (<= unfinished (want ?p ?l) (not (true (stored ?p ?l))))
    (<= terminal (not unfinished))
    (<= (goal shipper 100) (not unfinished))
    (<= (goal shipper 0) unfinished)
"""

# One `pos` fact for everything, vehicles that differ only in their routes, a spelled-out goal.
BY_ROUTE = """
    (role player)

    (<= (route road ?a ?b) (district ?a ?c) (district ?b ?c) (distinct ?a ?b))
    (<= (route air ?a ?b) (runway ?a) (runway ?b) (distinct ?a ?b))

    (<= (legal player (travel ?v ?a ?b)) (carrier ?v ?kind) (true (pos ?v ?a)) (route ?kind ?a ?b))
    (<= (legal player (stow ?x ?v ?a))
        (cargo ?x) (carrier ?v ?kind) (true (pos ?x ?a)) (true (pos ?v ?a)))
    (<= (legal player (unstow ?x ?v ?a)) (true (pos ?x ?v)) (true (pos ?v ?a)))

    (<= (affected ?v) (does player (travel ?v ?a ?b)))
    (<= (affected ?x) (does player (stow ?x ?v ?a)))
    (<= (affected ?x) (does player (unstow ?x ?v ?a)))
    (<= (next (pos ?v ?b)) (does player (travel ?v ?a ?b)))
    (<= (next (pos ?x ?v)) (does player (stow ?x ?v ?a)))
    (<= (next (pos ?x ?a)) (does player (unstow ?x ?v ?a)))
    (<= (next (pos ?x ?y)) (true (pos ?x ?y)) (not (affected ?x)))

    (<= terminal shipped)
    (<= (goal player 100) shipped)
    (<= (goal player 0) (not shipped))
"""

PLANE = "plane"
TRUCK_SPELLING = {
    "go": "(drive {vehicle} {to})",
    "load": "(load-truck {package} {vehicle})",
    "unload": "(unload-truck {package} {vehicle})",
}
PLANE_SPELLING = {
    "go": "(fly {to})",
    "load": "(load-plane {package})",
    "unload": "(unload-plane {package})",
}
CARRIER_SPELLING = {
    "go": "(travel {vehicle} {at} {to})",
    "load": "(stow {package} {vehicle} {at})",
    "unload": "(unstow {package} {vehicle} {at})",
}


class City(NamedTuple):
    name: str
    truck: str
    places: tuple[str, ...]

    @property
    def airport(self) -> str:
        return self.places[0]


class Dispatcher:
    """Plays a level as a person would, and records the moves."""

    def __init__(self, positions: dict[str, str], encoding: int) -> None:
        self.positions = dict(positions)  # of packages and vehicles
        self.encoding = encoding
        self.moves: list[str] = []

    def deliver(self, cities: list[City], wanted: dict[str, str]) -> None:
        city_of = {place: city for city in cities for place in city.places}

        def lying_in(city: City) -> Iterator[str]:
            return (package for package in wanted if self.positions[package] in city.places)

        flights = {
            package: city_of[place].airport
            for package, place in wanted.items()
            if city_of[place] != city_of[self.positions[package]]
        }
        for city in cities:
            outbound = [package for package in lying_in(city) if package in flights]
            self.tour(city.truck, dict.fromkeys(outbound, city.airport))
        self.tour(PLANE, flights)
        for city in cities:
            self.tour(city.truck, {package: wanted[package] for package in lying_in(city)})

    def tour(self, vehicle: str, targets: dict[str, str]) -> None:
        """Takes packages to their targets, putting off the stops that would have to be repeated."""
        due = {package: to for package, to in targets.items() if self.positions[package] != to}
        while True:
            at = self.positions[vehicle]
            for package, target in list(due.items()):
                if self.positions[package] == at:
                    self.play("load", vehicle, package, vehicle)
                elif self.positions[package] == vehicle and target == at:
                    self.play("unload", vehicle, package, at)
                    del due[package]
            if not due:
                return
            waiting = [package for package in due if self.positions[package] != vehicle]
            stops = [self.positions[package] for package in waiting] or list(due.values())
            still_to_come = Counter(due[package] for package in waiting)
            self.play("go", vehicle, vehicle, min(stops, key=still_to_come.__getitem__))

    def play(self, action: str, vehicle: str, moved: str, to: str) -> None:
        own = PLANE_SPELLING if vehicle == PLANE else TRUCK_SPELLING
        template = (own, CARRIER_SPELLING)[self.encoding][action]
        at = self.positions[vehicle]
        self.moves.append(template.format(vehicle=vehicle, package=moved, at=at, to=to))
        self.positions[moved] = to


def generate(size: int, chance: Random, encoding: int) -> Level:
    cities = [
        City(f"city{n}", f"truck{n}", (f"airport{n}", f"market{n}", f"works{n}"))
        for n in range(1, 3 + size // 10)
    ]
    places = [place for city in cities for place in city.places]
    start = {city.truck: chance.choice(city.places) for city in cities}
    start[PLANE] = chance.choice(cities).airport
    wanted = {}
    for package in names("package", size):
        start[package], wanted[package] = chance.sample(places, 2)
    dispatcher = Dispatcher(start, encoding)
    dispatcher.deliver(cities, wanted)

    if encoding == 0:
        facts = [f"(init (plane-at {start[PLANE]}))"]
        for city in cities:
            facts.append(f"(airport {city.airport})")
            facts.append(" ".join(f"(serves {city.truck} {place})" for place in city.places))
            facts.append(f"(init (truck-at {city.truck} {start[city.truck]}))")
        for package, place in wanted.items():
            facts.append(f"(init (stored {package} {start[package]})) (want {package} {place})")
        return Level(sheet(BY_VEHICLE, facts), dispatcher.moves, is_optimal=False)
    facts = [f"(carrier {PLANE} air)"]
    for city in cities:
        facts.append(f"(carrier {city.truck} road) (runway {city.airport})")
        facts.append(" ".join(f"(district {place} {city.name})" for place in city.places))
    facts += [f"(cargo {package})" for package in wanted]
    facts += [f"(init (pos {name} {place}))" for name, place in start.items()]
    facts.append(conjunction("shipped", (f"(pos {name} {to})" for name, to in wanted.items())))
    return Level(sheet(BY_ROUTE, facts), dispatcher.moves, is_optimal=False)


LOGISTICS = Family(generate, "packages", smallest=1, small=3, medium=15, large=40)
