"""A river crossing: row sheep and wolves over, and never leave sheep outnumbered on a bank.

The boat needs someone aboard, and those aboard count on the bank where it lands. It is the
smallest boat that will do, or one seat larger. The reference is optimal.
"""

from collections.abc import Iterator
from itertools import count, pairwise, product
from random import Random
from typing import NamedTuple

from families.family import Family, Level, chain, conjunction, sheet, step_counter
from families.paths import shortest_path

# A head count for each bank, and tables of sums. A crossing that is unsafe is not legal.
WITH_BANKS = """
    (role shepherd)
    (facing left right) (facing right left)

    (<= (after ?s ?w ?from ?s2 ?w2)
        (true (boat ?from)) (true (bank ?from ?s1 ?w1)) (crew ?s ?w)
        (plus ?s2 ?s ?s1) (plus ?w2 ?w ?w1))
    (<= (after ?s ?w ?to ?s2 ?w2)
        (true (boat ?from)) (facing ?from ?to) (true (bank ?to ?s1 ?w1)) (crew ?s ?w)
        (plus ?s1 ?s ?s2) (plus ?w1 ?w ?w2))
    (<= (safe ?s ?w ?side) (after ?s ?w ?side 0 ?w2))
    (<= (safe ?s ?w ?side) (after ?s ?w ?side ?s2 ?w2) (at-least ?s2 ?w2))
    (<= (legal shepherd (row ?s ?w)) (safe ?s ?w left) (safe ?s ?w right))

    (<= (next (boat ?to)) (true (boat ?from)) (facing ?from ?to))
    (<= (next (bank ?side ?s2 ?w2)) (does shepherd (row ?s ?w)) (after ?s ?w ?side ?s2 ?w2))

    (<= unfinished (want ?side ?s ?w) (not (true (bank ?side ?s ?w))))
    (<= terminal (not unfinished))
    (<= (goal shepherd 100) (not unfinished))
    (<= (goal shepherd 0) unfinished)
"""

# A count for each kind and shore, sums by recursion, and a step counter. An unsafe crossing loses.
WITH_LOSSES = """
    (role player)

    (<= (add ?n 0 ?n) (number ?n))
    (<= (add ?l ?n ?t) (succ ?m ?n) (add ?l ?m ?s) (succ ?s ?t))
    (<= (fewer ?m ?n) (add ?m ?d ?n) (distinct ?d 0))
    (<= (can-send ?kind ?n) (true (raft ?a)) (true (herd ?kind ?a ?all)) (add ?rest ?n ?all))
    (<= (legal player (ferry ?s ?w))
        (can-send sheep ?s) (can-send wolf ?w) (add ?s ?w ?n) (seats ?n))

    (<= (sent sheep ?s) (does player (ferry ?s ?w)))
    (<= (sent wolf ?w) (does player (ferry ?s ?w)))
    (<= (next (herd ?kind ?a ?new))
        (sent ?kind ?n) (true (raft ?a)) (true (herd ?kind ?a ?old)) (add ?new ?n ?old))
    (<= (next (herd ?kind ?b ?new))
        (sent ?kind ?n) (true (herd ?kind ?b ?old)) (not (true (raft ?b))) (add ?old ?n ?new))
    (<= (next (raft left)) (true (raft right)))
    (<= (next (raft right)) (true (raft left)))
    (<= (next (step ?t)) (true (step ?s)) (tick ?s ?t))

    (<= eaten (true (herd sheep ?a ?s)) (true (herd wolf ?a ?w)) (distinct ?s 0) (fewer ?s ?w))
    (<= terminal across)
    (<= terminal eaten)
    (<= terminal (true (step ?s)) (limit ?s))
    (<= (goal player 100) across)
    (<= (goal player 0) (not across))
"""


class Group(NamedTuple):
    sheep: int
    wolves: int

    def is_safe(self) -> bool:
        return min(self) >= 0 and (self.sheep == 0 or self.sheep >= self.wolves)

    def without(self, other: "Group") -> "Group":
        return Group(self.sheep - other.sheep, self.wolves - other.wolves)


Position = tuple[Group, bool]  # those on the boat's bank, and whether that is the far one


def crews(seats: int) -> list[Group]:
    return [Group(*pair) for pair in product(range(seats + 1), repeat=2) if 0 < sum(pair) <= seats]


def crossings(everyone: Group, seats: int) -> list[Group]:
    """Who rows each time in a shortest win; empty if the boat is too small."""

    def successors(position: Position) -> Iterator[Position]:
        here, is_far = position
        for crew in crews(seats):
            staying = here.without(crew)
            there = everyone.without(staying)
            if staying.is_safe() and there.is_safe():
                yield there, not is_far

    path = shortest_path((everyone, False), successors, lambda at: at == (everyone, True))
    return [here.without(everyone.without(there)) for (here, _), (there, _) in pairwise(path)]


def generate(size: int, chance: Random, encoding: int) -> Level:
    everyone = Group(size, chance.randint(max(1, size - 2), size))
    seats = next(seats for seats in count(2) if crossings(everyone, seats)) + chance.randrange(2)
    near, far = chance.sample(["left", "right"], 2)
    verb = ("row", "ferry")[encoding]
    moves = [f"({verb} {sheep} {wolves})" for sheep, wolves in crossings(everyone, seats)]
    numbers = range(max(size, seats) + 1)
    if encoding == 0:
        facts = [f"(init (boat {near}))", f"(init (bank {far} 0 0))"]
        facts.append(f"(init (bank {near} {everyone.sheep} {everyone.wolves}))")
        facts.append(f"(want {far} {everyone.sheep} {everyone.wolves})")
        facts += [f"(crew {sheep} {wolves})" for sheep, wolves in crews(seats)]
        for n in numbers:
            sums = (f"(plus {n} {m} {n + m})" for m in range(seats + 1) if n + m in numbers)
            facts.append(" ".join(sums))
            facts.append(" ".join(f"(at-least {n} {m})" for m in range(n + 1)))
        return Level(sheet(WITH_BANKS, facts), moves, is_optimal=True)
    herds = {"sheep": everyone.sheep, "wolf": everyone.wolves}
    facts = [*(f"(number {n})" for n in numbers), *chain("succ", numbers)]
    facts += [*(f"(seats {n})" for n in range(1, seats + 1)), f"(init (raft {near}))"]
    for kind, heads in herds.items():
        facts.append(f"(init (herd {kind} {near} {heads})) (init (herd {kind} {far} 0))")
    facts.append(conjunction("across", (f"(herd {kind} {far} {herds[kind]})" for kind in herds)))
    return Level(sheet(WITH_LOSSES, facts + step_counter(moves)), moves, is_optimal=True)


RIVER = Family(generate, "sheep", smallest=1, small=3, medium=6, large=20)
