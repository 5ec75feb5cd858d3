"""The Tower of Hanoi, from one of three pegs to another. The reference is optimal."""

from collections.abc import Iterator
from random import Random

from families.family import Family, Level, chain, conjunction, names, sheet, step_counter

# Each disc is `on` a disc or a peg, as in the blocks world, and a table gives the wanted tower.
WITH_STACKS = """
    (role monk)

    (<= (legal monk (move ?disc ?from ?to))
        (true (clear ?disc)) (true (on ?disc ?from)) (true (clear ?to)) (fits-on ?disc ?to))

    (<= (lifted ?disc) (does monk (move ?disc ?from ?to)))
    (<= (covered ?to) (does monk (move ?disc ?from ?to)))
    (<= (next (on ?disc ?to)) (does monk (move ?disc ?from ?to)))
    (<= (next (on ?disc ?base)) (true (on ?disc ?base)) (not (lifted ?disc)))
    (<= (next (clear ?from)) (does monk (move ?disc ?from ?to)))
    (<= (next (clear ?x)) (true (clear ?x)) (not (covered ?x)))

    (<= unfinished (want ?disc ?base) (not (true (on ?disc ?base))))
    (<= terminal (not unfinished))
    (<= (goal monk 100) (not unfinished))
    (<= (goal monk 0) unfinished)
"""

# Each numbered ring has a peg, the top one is derived, moves name only pegs, and steps count.
WITH_PEGS = """
    (role player)
    (peg a) (peg b) (peg c)

    (<= (less ?m ?n) (succ ?m ?n))
    (<= (less ?l ?n) (succ ?l ?m) (less ?m ?n))
    (<= (has-smaller ?p ?n) (true (ring ?m ?p)) (less ?m ?n))
    (<= (top ?p ?n) (true (ring ?n ?p)) (not (has-smaller ?p ?n)))
    (<= (legal player (shift ?p ?q)) (top ?p ?n) (peg ?q) (distinct ?p ?q)
        (not (has-smaller ?q ?n)))

    (<= (affected ?n) (does player (shift ?p ?q)) (top ?p ?n))
    (<= (next (ring ?n ?q)) (does player (shift ?p ?q)) (top ?p ?n))
    (<= (next (ring ?n ?p)) (true (ring ?n ?p)) (not (affected ?n)))
    (<= (next (step ?t)) (true (step ?s)) (tick ?s ?t))

    (<= terminal rebuilt)
    (<= terminal (true (step ?s)) (limit ?s))
    (<= (goal player 100) rebuilt)
    (<= (goal player 0) (not rebuilt))
"""


def transfers(height: int, source: str, target: str, spare: str) -> Iterator[tuple[str, str]]:
    """The pegs of each move, by the textbook's recursion."""
    if height:
        yield from transfers(height - 1, source, spare, target)
        yield source, target
        yield from transfers(height - 1, spare, target, source)


def level_with_stacks(size: int, source: str, target: str, spare: str) -> Level:
    discs = names("disc", size)  # the smallest first
    stacks = {peg: [f"peg-{peg}"] for peg in "abc"}
    pegs = [stack[0] for stack in stacks.values()]
    stacks[source] += reversed(discs)
    facts = [f"(init (clear {stack[-1]}))" for stack in stacks.values()]
    facts += [f"(init {fact})" for fact in chain("on", [*discs, f"peg-{source}"])]
    facts += chain("want", [*discs, f"peg-{target}"])
    for rank, disc in enumerate(discs, 1):
        facts.append(" ".join(f"(fits-on {disc} {base})" for base in discs[rank:] + pegs))

    moves = []
    for off, onto in transfers(size, source, target, spare):
        disc = stacks[off].pop()
        moves.append(f"(move {disc} {stacks[off][-1]} {stacks[onto][-1]})")
        stacks[onto].append(disc)
    return Level(sheet(WITH_STACKS, facts), moves, is_optimal=True)


def level_with_pegs(size: int, source: str, target: str, spare: str) -> Level:
    rings = range(1, size + 1)
    moves = [f"(shift {off} {onto})" for off, onto in transfers(size, source, target, spare)]
    facts = [*chain("succ", rings), *(f"(init (ring {ring} {source}))" for ring in rings)]
    facts.append(conjunction("rebuilt", (f"(ring {ring} {target})" for ring in rings)))
    return Level(sheet(WITH_PEGS, facts + step_counter(moves)), moves, is_optimal=True)


def generate(size: int, chance: Random, encoding: int) -> Level:
    return (level_with_stacks, level_with_pegs)[encoding](size, *chance.sample("abc", 3))


HANOI = Family(generate, "discs", smallest=2, small=4, medium=7, large=12)
