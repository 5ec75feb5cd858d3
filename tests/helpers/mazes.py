"""Seeded mazes with locked doors and their keys, as three authors might write them."""

import random
from itertools import product

Cell = tuple[int, int]

_COMPASS = {"east": (1, 0), "west": (-1, 0), "north": (0, 1), "south": (0, -1)}
_END = "(<= terminal out) (<= (goal hero 100) out) (<= (goal hero 0) (not out))"

STYLES = {
    # Named rooms. A room is unlocked from any room beside it.
    "rooms": """
(<= (joined ?a ?b) (or (passage ?a ?b) (passage ?b ?a)))
(<= (legal hero (walk ?to)) (true (at ?from)) (joined ?from ?to) (not (true (locked ?to))))
(<= (legal hero (take ?k)) (true (at ?r)) (true (key ?k ?r)))
(<= (legal hero (unlock ?door ?k))
    (true (at ?r)) (joined ?r ?door) (true (locked ?door)) (opens ?k ?door) (true (has ?k)))
(<= walking (does hero (walk ?to)))
(<= (unlocked ?door) (does hero (unlock ?door ?k)))
(<= (next (at ?r)) (does hero (walk ?r)))
(<= (next (at ?r)) (true (at ?r)) (not walking))
(<= (next (key ?k ?r)) (true (key ?k ?r)) (not (does hero (take ?k))))
(<= (next (has ?k)) (or (does hero (take ?k)) (true (has ?k))))
(<= (next (locked ?r)) (true (locked ?r)) (not (unlocked ?r)))
(<= out (true (at ?r)) (exit ?r))
""",
    # Coordinates, and a move for each direction. Unlocking uses up the key.
    "grid": "".join(
        f"""
(<= (legal hero {way}) (true (at ?x ?y)) (way {way} ?x ?y ?u ?v) (not (true (locked ?u ?v))))
(<= (next (at ?u ?v)) (does hero {way}) (true (at ?x ?y)) (way {way} ?x ?y ?u ?v))"""
        for way in _COMPASS
    )
    + """
(<= (legal hero grab) (true (at ?x ?y)) (true (key ?k ?x ?y)))
(<= (legal hero (use ?k))
    (true (has ?k)) (true (at ?x ?y)) (way ?w ?x ?y ?u ?v) (true (locked ?u ?v)) (opens ?k ?u ?v))
(<= (grabbed ?k) (does hero grab) (true (at ?x ?y)) (true (key ?k ?x ?y)))
(<= (unlocked ?x ?y) (does hero (use ?k)) (opens ?k ?x ?y))
(<= (next (at ?x ?y)) (true (at ?x ?y)) (or (does hero grab) (does hero (use ?k))))
(<= (next (key ?k ?x ?y)) (true (key ?k ?x ?y)) (not (grabbed ?k)))
(<= (next (has ?k)) (grabbed ?k))
(<= (next (has ?k)) (true (has ?k)) (not (does hero (use ?k))))
(<= (next (locked ?x ?y)) (true (locked ?x ?y)) (not (unlocked ?x ?y)))
(<= out (true (at ?x ?y)) (exit ?x ?y))
""",
    # No move unlocks: a door lets through whoever has its key.
    "passes": """
(<= (joined ?a ?b) (or (passage ?a ?b) (passage ?b ?a)))
(<= (guarded ?r) (opens ?k ?r))
(<= (legal hero (walk ?to)) (true (at ?from)) (joined ?from ?to) (not (guarded ?to)))
(<= (legal hero (walk ?to)) (true (at ?from)) (joined ?from ?to) (opens ?k ?to) (true (has ?k)))
(<= (legal hero (take ?k)) (true (at ?r)) (true (key ?k ?r)))
(<= (next (at ?r)) (does hero (walk ?r)))
(<= (next (at ?r)) (true (at ?r)) (does hero (take ?k)))
(<= (next (key ?k ?r)) (true (key ?k ?r)) (not (does hero (take ?k))))
(<= (next (has ?k)) (or (does hero (take ?k)) (true (has ?k))))
(<= out (true (at ?r)) (exit ?r))
""",
}


def _beside(cell: Cell, side: int) -> list[Cell]:
    around = ((cell[0] + dx, cell[1] + dy) for dx, dy in _COMPASS.values())
    return [other for other in around if min(other) >= 0 and max(other) < side]


class Maze:
    """A tree of cells from (0, 0) to the far corner, with `loops` more passages.

    Its `doors` stand on the `route` between the two, and each key lies before its door. The same
    side and seed give the same passages, whatever the number of doors.
    """

    def __init__(self, side: int, seed: int, doors: int = 0, loops: int = 0) -> None:
        chance = random.Random(f"maze {side} {seed}")
        parents: dict[Cell, Cell | None] = {(0, 0): None}
        trail = [(0, 0)]
        while trail:
            if fresh := [one for one in _beside(trail[-1], side) if one not in parents]:
                parents[cell := chance.choice(fresh)] = trail[-1]
                trail.append(cell)
            else:
                trail.pop()
        self._parents = parents
        self.passages = {(parent, cell) for cell, parent in parents.items() if parent}
        for cell in chance.sample(list(product(range(side), repeat=2)), loops):
            self.passages.add((cell, chance.choice(_beside(cell, side))))
        self.route = self.way_to((side - 1, side - 1))
        sites = sorted(chance.sample(range(2, len(self.route) - 1), doors))
        self.doors = [self.route[site] for site in sites]
        self.keys: list[Cell] = []
        for door in self.doors:
            free = [one for one in self.cells_before(door) if one not in self.doors + self.keys]
            self.keys.append(chance.choice(free))

    def way_to(self, cell: Cell | None) -> list[Cell]:
        return [*self.way_to(self._parents[cell]), cell] if cell else []

    def cells_before(self, door: Cell) -> list[Cell]:
        return [cell for cell in self._parents if door not in self.way_to(cell)]

    @staticmethod
    def name(cell: Cell, style: str) -> str:
        return ("{} {}" if style == "grid" else "r{}-{}").format(*cell)

    def sheet(self, style: str = "rooms") -> str:
        def name(cell: Cell) -> str:
            return self.name(cell, style)

        lines = ["(role hero)", STYLES[style], _END]
        lines += [f"(init (at {name(self.route[0])})) (exit {name(self.route[-1])})"]
        for one, other in sorted(self.passages):
            if style != "grid":
                lines.append(f"(passage {name(one)} {name(other)})")
                continue
            for (x, y), (u, v) in ((one, other), (other, one)):
                [way] = (way for way, step in _COMPASS.items() if step == (u - x, v - y))
                lines.append(f"(way {way} {x} {y} {u} {v})")
        for number, (door, key) in enumerate(zip(self.doors, self.keys, strict=True)):
            lines.append(f"(opens k{number} {name(door)}) (init (key k{number} {name(key)}))")
            lines += [f"(init (locked {name(door)}))"] * (style != "passes")
        return "\n".join(lines)
