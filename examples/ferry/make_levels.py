"""Writes the tutorial's levels to the folder `ferry`. Each is rules.kif, and then its own facts."""

from pathlib import Path
from random import Random

RULES = Path(__file__).with_name("rules.kif").read_text(encoding="utf-8")
FOLDER = Path("ferry")

Trips = list[tuple[int, int]]  # for each car, the port where it starts and the port that it wants


def write_level(name: str, ports: int, trips: Trips) -> None:
    """The ports lie in a ring, and the ferry starts empty at the first."""
    facts = ["(init (ferry-at port1)) (init empty)"]
    for port in range(1, ports + 1):
        neighbour = port % ports + 1
        facts.append(f"(route port{port} port{neighbour}) (route port{neighbour} port{port})")
    for car, (start, end) in enumerate(trips, 1):
        facts.append(f"(init (at car{car} port{start})) (wants car{car} port{end})")
    path = FOLDER / f"{name}.kif"
    path.write_text(RULES + "\n; This level\n" + "\n".join(facts) + "\n", encoding="utf-8")
    print(f"{path}: ports {ports}, cars {len(trips)}")


def random_trips(cars: int, ports: int) -> Trips:
    chance = Random(0)
    pairs = [chance.sample(range(1, ports + 1), 2) for _ in range(cars)]
    return [(start, end) for start, end in pairs]


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_level("small-1", 4, [(2, 4)])
    write_level("small-2", 4, [(1, 3), (4, 1)])
    write_level("small-3", 5, [(2, 5), (3, 1), (5, 3)])
    others = [(3, 5), *random_trips(98, 12)]
    write_level("large", 12, [(1, 3), *others])
    write_level("changed", 12, [(2, 3), *others])  # car1 waits at port2, and not at port1
