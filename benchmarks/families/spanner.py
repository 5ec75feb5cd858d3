"""Spanner: walk a one-way path to the gate, and there tighten each nut with a spanner of its own.

A spanner that is left behind loses the game. The reference is optimal.
"""

from random import Random

from families.family import Family, Level, chain, conjunction, names, sheet

# Named places, a spanner that stays in the bag when worn out, and a table of the nuts.
WITH_PLACES = """
    (role fitter)

    (<= (legal fitter (walk ?from ?to)) (true (at ?from)) (path ?from ?to))
    (<= (legal fitter (collect ?s)) (true (at ?l)) (true (on-ground ?s ?l)))
    (<= (legal fitter (tighten ?n ?s))
        (true (at ?l)) (nut ?n ?l) (not (true (tight ?n))) (true (in-bag ?s)) (true (usable ?s)))

    (<= walked (does fitter (walk ?from ?to)))
    (<= (worn ?s) (does fitter (tighten ?n ?s)))
    (<= (next (at ?to)) (does fitter (walk ?from ?to)))
    (<= (next (at ?l)) (true (at ?l)) (not walked))
    (<= (next (on-ground ?s ?l)) (true (on-ground ?s ?l)) (not (does fitter (collect ?s))))
    (<= (next (in-bag ?s)) (does fitter (collect ?s)))
    (<= (next (in-bag ?s)) (true (in-bag ?s)))
    (<= (next (usable ?s)) (true (usable ?s)) (not (worn ?s)))
    (<= (next (tight ?n)) (does fitter (tighten ?n ?s)))
    (<= (next (tight ?n)) (true (tight ?n)))

    (<= unfinished (nut ?n ?l) (not (true (tight ?n))))
    (<= has-move (legal fitter ?move))
    (<= terminal (not unfinished))
    (<= terminal (not has-move))
    (<= (goal fitter 100) (not unfinished))
    (<= (goal fitter 0) unfinished)
"""

# Numbered squares, one `status` fact for tools and nuts, and a player who may give up.
WITH_STATUS = """
    (role player)

    (legal player resign)
    (<= (legal player forward) (true (square ?i)) (succ ?i ?j))
    (<= (legal player (get ?tool)) (true (square ?i)) (true (status ?tool ?i)))
    (<= (legal player (use ?tool ?nut))
        (true (square ?i)) (last ?i) (true (status ?tool held)) (true (status ?nut slack)))

    (<= (becomes ?tool held) (does player (get ?tool)))
    (<= (becomes ?tool broken) (does player (use ?tool ?nut)))
    (<= (becomes ?nut fast) (does player (use ?tool ?nut)))
    (<= (affected ?x) (becomes ?x ?new))
    (<= (next (status ?x ?new)) (becomes ?x ?new))
    (<= (next (status ?x ?old)) (true (status ?x ?old)) (not (affected ?x)))
    (<= (next (square ?j)) (does player forward) (true (square ?i)) (succ ?i ?j))
    (<= (next (square ?i)) (does player ?m) (distinct ?m forward) (true (square ?i)))
    (<= (next resigned) (does player resign))

    (<= terminal mended)
    (<= terminal (true resigned))
    (<= (goal player 100) mended)
    (<= (goal player 0) (not mended))
"""

SPELLINGS = (
    {"walk": "(walk {at} {to})", "take": "(collect {tool})", "use": "(tighten {nut} {tool})"},
    {"walk": "forward", "take": "(get {tool})", "use": "(use {tool} {nut})"},
)


def generate(size: int, chance: Random, encoding: int) -> Level:
    places = ["shed", *names("yard", 2 + size // 2), "gate"]
    gate = len(places) - 1
    squares = {tool: chance.randrange(1, gate) for tool in names("spanner", size)}
    nuts = names("nut", size)

    spelling, moves = SPELLINGS[encoding], []
    for square in range(gate):
        moves += [spelling["take"].format(tool=tool) for tool in squares if squares[tool] == square]
        moves.append(spelling["walk"].format(at=places[square], to=places[square + 1]))
    for tool, nut in zip(squares, nuts, strict=True):
        moves.append(spelling["use"].format(tool=tool, nut=nut))

    if encoding == 0:
        facts = [*chain("path", places), "(init (at shed))", *(f"(nut {nut} gate)" for nut in nuts)]
        for tool, square in squares.items():
            facts.append(f"(init (on-ground {tool} {places[square]})) (init (usable {tool}))")
        return Level(sheet(WITH_PLACES, facts), moves, is_optimal=True)
    facts = [*chain("succ", range(gate + 1)), f"(last {gate})", "(init (square 0))"]
    facts += [f"(init (status {tool} {square}))" for tool, square in squares.items()]
    facts += [f"(init (status {nut} slack))" for nut in nuts]
    facts.append(conjunction("mended", (f"(status {nut} fast)" for nut in nuts)))
    return Level(sheet(WITH_STATUS, facts), moves, is_optimal=True)


SPANNER = Family(generate, "spanners", smallest=1, small=3, medium=10, large=50)
