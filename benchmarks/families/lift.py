"""A lift with room for everyone takes each passenger to a floor, moving one floor at a time.

The reference is optimal where a search finds it quickly. Else the lift sweeps up and down.
"""

from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import NamedTuple

from families.family import Family, Level, chain, conjunction, names, sheet, step_counter
from families.paths import shortest_path

# Named floors, a fact for each stage of a journey, and tables of origins and destinations.
WITH_STAGES = """
    (role lift)

    (<= (legal lift (up ?to)) (true (lift-at ?from)) (below ?from ?to))
    (<= (legal lift (down ?to)) (true (lift-at ?from)) (below ?to ?from))
    (<= (legal lift (admit ?p)) (true (lift-at ?f)) (true (calling ?p ?f)))
    (<= (legal lift (let-out ?p)) (true (lift-at ?f)) (true (riding ?p)) (bound-for ?p ?f))

    (<= travelling (does lift (up ?f)))
    (<= travelling (does lift (down ?f)))
    (<= (next (lift-at ?f)) (does lift (up ?f)))
    (<= (next (lift-at ?f)) (does lift (down ?f)))
    (<= (next (lift-at ?f)) (true (lift-at ?f)) (not travelling))
    (<= (next (calling ?p ?f)) (true (calling ?p ?f)) (not (does lift (admit ?p))))
    (<= (next (riding ?p)) (does lift (admit ?p)))
    (<= (next (riding ?p)) (true (riding ?p)) (not (does lift (let-out ?p))))
    (<= (next (arrived ?p)) (does lift (let-out ?p)))
    (<= (next (arrived ?p)) (true (arrived ?p)))

    (<= unfinished (bound-for ?p ?f) (not (true (arrived ?p))))
    (<= terminal (not unfinished))
    (<= (goal lift 100) (not unfinished))
    (<= (goal lift 0) unfinished)
"""

# Numbered storeys, one fact for each person, who may get out anywhere, and a step counter.
WITH_COUNTER = """
    (role operator)

    (<= (heading ascend ?m ?n) (succ ?m ?n))
    (<= (heading descend ?m ?n) (succ ?n ?m))
    (<= (legal operator (run ?way)) (true (loc cabin ?m)) (heading ?way ?m ?n))
    (<= (legal operator (enter ?x ?n)) (person ?x) (true (loc ?x ?n)) (true (loc cabin ?n)))
    (<= (legal operator (leave ?x ?n)) (true (loc ?x cabin)) (true (loc cabin ?n)))

    (<= (affected cabin) (does operator (run ?way)))
    (<= (affected ?x) (or (does operator (enter ?x ?n)) (does operator (leave ?x ?n))))
    (<= (next (loc cabin ?n)) (does operator (run ?way)) (true (loc cabin ?m)) (heading ?way ?m ?n))
    (<= (next (loc ?x cabin)) (does operator (enter ?x ?n)))
    (<= (next (loc ?x ?n)) (does operator (leave ?x ?n)))
    (<= (next (loc ?x ?where)) (true (loc ?x ?where)) (not (affected ?x)))
    (<= (next (step ?t)) (true (step ?s)) (tick ?s ?t))

    (<= terminal everyone-home)
    (<= terminal (true (step ?s)) (limit ?s))
    (<= (goal operator 100) everyone-home)
    (<= (goal operator 0) (not everyone-home))
"""

SPELLINGS = (
    {
        "up": "(up floor{floor})",
        "down": "(down floor{floor})",
        "in": "(admit {name})",
        "out": "(let-out {name})",
    },
    {
        "up": "(run ascend)",
        "down": "(run descend)",
        "in": "(enter {name} {floor})",
        "out": "(leave {name} {floor})",
    },
)
SEARCH_LIMIT = 30_000


class Passenger(NamedTuple):
    name: str
    origin: int
    destination: int


class Stop(NamedTuple):
    """The lift at a floor, when all who want to have got in or out."""

    floor: int
    calls: frozenset[int]  # the floors where someone waits
    requests: frozenset[int]  # the floors where someone aboard wants to go


def route(passengers: list[Passenger], start: int, top: int) -> tuple[list[int], bool]:
    """The floors that the lift passes, and whether no route is shorter."""
    wanted = {
        floor: {passenger.destination for passenger in passengers if passenger.origin == floor}
        for floor in range(1, top + 1)
    }

    def arrive(stop: Stop, floor: int) -> Stop:
        requests = stop.requests | wanted[floor] if floor in stop.calls else stop.requests
        return Stop(floor, stop.calls - {floor}, requests - {floor})

    def successors(stop: Stop) -> Iterator[Stop]:
        return (arrive(stop, to) for to in (stop.floor - 1, stop.floor + 1) if to in wanted)

    def sweep(stop: Stop, heading: int) -> list[Stop]:
        stops = [stop]
        while due := stop.calls | stop.requests:
            if not any((floor - stop.floor) * heading > 0 for floor in due):
                heading = -heading
            stop = arrive(stop, stop.floor + heading)
            stops.append(stop)
        return stops

    calls = frozenset(passenger.origin for passenger in passengers)
    first = arrive(Stop(start, calls, frozenset()), start)
    best = shortest_path(first, successors, lambda s: not (s.calls or s.requests), SEARCH_LIMIT)
    stops = best or min(sweep(first, 1), sweep(first, -1), key=len)
    return [stop.floor for stop in stops], bool(best)


def serve(passengers: list[Passenger], floors: list[int], spelling: dict[str, str]) -> list[str]:
    """The moves along a route, letting people in and out at the first chance."""
    waiting, moves = passengers, []
    riding: list[Passenger] = []
    for before, floor in pairwise([floors[0], *floors]):
        if floor != before:
            moves.append(spelling["up" if floor > before else "down"].format(floor=floor))
        leaving = [rider for rider in riding if rider.destination == floor]
        entering = [caller for caller in waiting if caller.origin == floor]
        for action, people in (("out", leaving), ("in", entering)):
            moves += [spelling[action].format(name=one.name, floor=floor) for one in people]
        riding = [rider for rider in riding if rider.destination != floor] + entering
        waiting = [caller for caller in waiting if caller.origin != floor]
    return moves


def generate(size: int, chance: Random, encoding: int) -> Level:
    floors = range(1, 6 + size // 4)
    start = chance.choice(floors)
    passengers = [Passenger(name, *chance.sample(floors, 2)) for name in names("guest", size)]
    passed, is_optimal = route(passengers, start, floors[-1])
    moves = serve(passengers, passed, SPELLINGS[encoding])
    if encoding == 0:
        facts = [*chain("below", names("floor", len(floors))), f"(init (lift-at floor{start}))"]
        for name, origin, to in passengers:
            facts.append(f"(init (calling {name} floor{origin})) (bound-for {name} floor{to})")
        return Level(sheet(WITH_STAGES, facts), moves, is_optimal)
    facts = [*chain("succ", floors), f"(init (loc cabin {start}))"]
    facts += [f"(person {name}) (init (loc {name} {origin}))" for name, origin, _ in passengers]
    facts.append(conjunction("everyone-home", (f"(loc {name} {to})" for name, _, to in passengers)))
    return Level(sheet(WITH_COUNTER, facts + step_counter(moves)), moves, is_optimal)


LIFT = Family(generate, "passengers", smallest=1, small=4, medium=15, large=50)
