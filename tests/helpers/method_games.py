"""Seeded levels of blocks worlds, fetch-and-deliver games and Hanoi, each in several styles."""

import random
from itertools import pairwise, product

BLOCKS = {
    "hand": """
(<= (legal robot (pick-up ?x)) (true hand-empty) (true (clear ?x)) (true (on-table ?x)))
(<= (legal robot (unstack ?x ?y)) (true hand-empty) (true (clear ?x)) (true (on ?x ?y)))
(<= (legal robot (put-down ?x)) (true (holding ?x)))
(<= (legal robot (stack ?x ?y)) (true (holding ?x)) (true (clear ?y)))
(<= (lifts ?x) (does robot (pick-up ?x)))
(<= (lifts ?x) (does robot (unstack ?x ?y)))
(<= (drops ?x) (does robot (put-down ?x)))
(<= (drops ?x) (does robot (stack ?x ?y)))
(<= (covers ?y) (does robot (stack ?x ?y)))
(<= (next (holding ?x)) (lifts ?x))
(<= (next hand-empty) (drops ?x))
(<= (next (on ?x ?y)) (does robot (stack ?x ?y)))
(<= (next (on ?x ?y)) (true (on ?x ?y)) (not (lifts ?x)))
(<= (next (on-table ?x)) (does robot (put-down ?x)))
(<= (next (on-table ?x)) (true (on-table ?x)) (not (lifts ?x)))
(<= (next (clear ?x)) (drops ?x))
(<= (next (clear ?y)) (does robot (unstack ?x ?y)))
(<= (next (clear ?x)) (true (clear ?x)) (not (lifts ?x)) (not (covers ?x)))
""",
    # One action, the table as an object, and "clear" as a view.
    "move": """
(<= (covered ?y) (true (on ?x ?y)))
(<= (free ?x) (block ?x) (not (covered ?x)))
(<= (room ?x) (free ?x))
(room table)
(<= (legal robot (move ?x ?y)) (free ?x) (room ?y) (distinct ?x ?y) (not (true (on ?x ?y))))
(<= (moved ?x) (does robot (move ?x ?y)))
(<= (next (on ?x ?y)) (does robot (move ?x ?y)))
(<= (next (on ?x ?y)) (true (on ?x ?y)) (not (moved ?x)))
""",
    # The move names its source, the table is always clear, and a counter ends the game.
    "counted": """
(<= (legal robot (move ?x ?from ?to))
    (true (clear ?x)) (true (on ?x ?from)) (true (clear ?to))
    (distinct ?x ?to) (distinct ?from ?to))
(<= (filled ?to) (does robot (move ?x ?from ?to)) (not (ground ?to)))
(<= (next (on ?x ?to)) (does robot (move ?x ?from ?to)))
(<= (next (on ?y ?z)) (true (on ?y ?z)) (does robot (move ?x ?from ?to)) (distinct ?x ?y))
(<= (next (clear ?from)) (does robot (move ?x ?from ?to)))
(<= (next (clear ?x)) (true (clear ?x)) (not (filled ?x)))
(<= (next (step ?n)) (true (step ?m)) (succ ?m ?n))
(ground table) (init (clear table)) (init (step 0))
""",
    # A hand whose emptiness is a view, with one action to put a block anywhere.
    "gripper": """
(<= busy (true (holding ?x)))
(<= (top ?x) (true (on ?x ?y)) (not (under ?x)))
(<= (under ?y) (true (on ?x ?y)))
(<= (legal robot (grab ?x)) (top ?x) (not busy))
(<= (legal robot (put ?y)) busy (top ?y))
(<= (legal robot (put table)) busy)
(<= (next (holding ?x)) (does robot (grab ?x)))
(<= (next (on ?x ?y)) (does robot (put ?y)) (true (holding ?x)))
(<= (next (on ?x ?y)) (true (on ?x ?y)) (not (does robot (grab ?x))))
""",
    # No hand: a block goes only from the table onto another, or back. A counter ends the game.
    "table": """
(<= (legal robot (s ?x ?y))
    (true (clear ?x)) (true (on-table ?x)) (true (clear ?y)) (distinct ?x ?y))
(<= (legal robot (u ?x ?y)) (true (clear ?x)) (true (on ?x ?y)))
(<= (next (on ?x ?y)) (does robot (s ?x ?y)))
(<= (next (on ?x ?y)) (does robot (s ?u ?v)) (true (on ?x ?y)))
(<= (next (on-table ?x)) (does robot (s ?u ?v)) (true (on-table ?x)) (distinct ?u ?x))
(<= (next (clear ?y)) (does robot (s ?u ?v)) (true (clear ?y)) (distinct ?v ?y))
(<= (next (on ?x ?y)) (does robot (u ?u ?v)) (true (on ?x ?y)) (distinct ?u ?x))
(<= (next (on-table ?x)) (does robot (u ?x ?y)))
(<= (next (on-table ?x)) (does robot (u ?u ?v)) (true (on-table ?x)))
(<= (next (clear ?y)) (does robot (u ?x ?y)))
(<= (next (clear ?x)) (does robot (u ?u ?v)) (true (clear ?x)))
(<= (next (step ?n)) (true (step ?m)) (succ ?m ?n))
(init (step 0))
""",
    # A move onto a block and one to the table. Neither names its source, and one may also wait.
    "two-moves": """
(<= (legal robot (move ?x ?y)) (true (clear ?x)) (true (clear ?y)) (distinct ?x ?y))
(<= (legal robot (to-table ?x)) (true (clear ?x)) (not (true (on-table ?x))))
(legal robot wait)
(<= (moved ?x) (or (does robot (to-table ?x)) (onto ?x)))
(<= (onto ?x) (does robot (move ?x ?y)))
(<= (filled ?y) (does robot (move ?x ?y)))
(<= (next (on ?x ?y)) (does robot (move ?x ?y)))
(<= (next (on ?x ?y)) (true (on ?x ?y)) (not (moved ?x)))
(<= (next (on-table ?x)) (does robot (to-table ?x)))
(<= (next (on-table ?x)) (true (on-table ?x)) (not (moved ?x)))
(<= (next (clear ?y)) (moved ?x) (true (on ?x ?y)))
(<= (next (clear ?y)) (true (clear ?y)) (not (filled ?y)))
""",
    # The hand holds a block or `nothing`, and `clear` is a view.
    "claw": """
(<= (covered ?y) (true (on ?x ?y)))
(<= (free ?x) (block ?x) (not (covered ?x)) (not (true (claw ?x))))
(<= (legal robot (lift ?x)) (true (claw nothing)) (free ?x))
(<= (legal robot (place ?x ?y)) (true (claw ?x)) (block ?x) (free ?y))
(<= (legal robot (release ?x)) (true (claw ?x)) (block ?x))
(<= (next (claw ?x)) (does robot (lift ?x)))
(<= (next (claw nothing)) (does robot (place ?x ?y)))
(<= (next (claw nothing)) (does robot (release ?x)))
(<= (next (on ?x ?y)) (does robot (place ?x ?y)))
(<= (next (on ?x table)) (does robot (release ?x)))
(<= (next (on ?x ?y)) (true (on ?x ?y)) (not (does robot (lift ?x))))
(init (claw nothing))
""",
}
_WITH_ON_TABLE = ("hand", "table", "two-moves")
GOALS = ("wanted", "towers", "conjunction")

_SCORES = "(<= (goal robot 100) done) (<= (goal robot 0) (not done)) (<= terminal done)"


def _towers(blocks: list[str], chance: random.Random) -> list[list[str]]:
    """Each from the bottom up."""
    towers: list[list[str]] = []
    for block in chance.sample(blocks, len(blocks)):
        if not towers or chance.random() < 0.3:
            towers.append([])
        towers[-1].append(block)
    return towers


def blocks_world(size: int, seed: int, style: str = "hand", goal: str = "wanted") -> str:
    """With the goal `towers`, nothing is said of where a tower must stand."""
    chance = random.Random(f"blocks {size} {seed}")
    blocks = [f"b{number}" for number in range(1, size + 1)]

    def places(towers: list[list[str]], with_bases: bool = True) -> list[str]:
        base = "(on-table {})" if style in _WITH_ON_TABLE else "(on {} table)"
        stacked = [f"(on {x} {y})" for tower in towers for y, x in pairwise(tower)]
        return stacked + [base.format(tower[0]) for tower in towers if with_bases]

    start, wanted = [], []
    while set(wanted) <= set(places(start)):
        start = _towers(blocks, chance)
        wanted = places(_towers(blocks, chance), goal != "towers")
    chance.shuffle(wanted)
    facts = places(start) + ["hand-empty"] * (style == "hand")
    facts += [f"(clear {tower[-1]})" for tower in start if style in (*_WITH_ON_TABLE, "counted")]
    lines = ["(role robot)", BLOCKS[style], *(f"(init {fact})" for fact in facts), _SCORES]
    lines += [f"(block {block})" for block in blocks if style in ("move", "claw")]
    if style in ("counted", "table"):
        lines += [f"(succ {step} {step + 1})" for step in range(4 * size)]
        lines.append(f"(<= terminal (true (step {4 * size})))")
    if goal == "conjunction":
        lines.append(f"(<= done {' '.join(f'(true {fact})' for fact in wanted)})")
    else:
        lines += [f"(wanted-{fact[1:]}" for fact in wanted]
        lines.append("(<= done (not undone)) (<= undone (wanted-on ?x ?y) (not (true (on ?x ?y))))")
        if style in _WITH_ON_TABLE and goal == "wanted":
            lines.append("(<= undone (wanted-on-table ?x) (not (true (on-table ?x))))")
    return "\n".join(lines)


_CARRYING = """
(<= (legal robot (pick ?p)) (true (at {0})) (true (parcel ?p {0})) (true empty))
(<= (legal robot (drop ?p)) (true (carrying ?p)))
(<= picks (does robot (pick ?p)))
(<= (next (carrying ?p)) (does robot (pick ?p)))
(<= (next (carrying ?p)) (true (carrying ?p)) (not (does robot (drop ?p))))
(<= (next empty) (does robot (drop ?p)))
(<= (next empty) (true empty) (not picks))
(<= (next (parcel ?p {0})) (true (parcel ?p {0})) (not (does robot (pick ?p))))
(<= (next (parcel ?p {0})) (does robot (drop ?p)) (true (at {0})))
(<= (next (at {0})) (true (at {0})) (not walks))
(<= undone (address ?p {0}) (not (true (parcel ?p {0}))))
(<= done (not undone))
(init empty)
"""
_COMPASS = """
(<= (beside ?x ?y east ?x2 ?y) (succ ?x ?x2) (line ?y))
(<= (beside ?x ?y west ?x2 ?y) (succ ?x2 ?x) (line ?y))
(<= (beside ?x ?y north ?x ?y2) (succ ?y ?y2) (line ?x))
(<= (beside ?x ?y south ?x ?y2) (succ ?y2 ?y) (line ?x))
(<= (legal robot (go ?way)) (true (at ?x ?y)) (beside ?x ?y ?way ?x2 ?y2) (not (wall ?x2 ?y2)))
(<= (next (at ?x2 ?y2)) (does robot (go ?way)) (true (at ?x ?y)) (beside ?x ?y ?way ?x2 ?y2))
(<= walks (does robot (go ?way)))
"""
FETCH = {
    "coordinates": _CARRYING.format("?x ?y") + _COMPASS,
    "walls": _CARRYING.format("?x ?y") + _COMPASS,
    "squares": _CARRYING.format("?s")
    + """
(<= (legal robot (walk ?to)) (true (at ?from)) (link ?from ?to))
(<= (next (at ?to)) (does robot (walk ?to)))
(<= walks (does robot (walk ?to)))
""",
    # A move for each direction, a bag that holds everything, and delivery as a lasting fact.
    "courier": """
(<= (legal robot right) (true (at ?x ?y)) (succ ?x ?x2))
(<= (legal robot left) (true (at ?x ?y)) (succ ?x2 ?x))
(<= (legal robot up) (true (at ?x ?y)) (succ ?y ?y2))
(<= (legal robot down) (true (at ?x ?y)) (succ ?y2 ?y))
(<= (legal robot take) (true (at ?x ?y)) (true (parcel ?p ?x ?y)))
(<= (legal robot give) (arrived ?p))
(<= (arrived ?p) (true (bag ?p)) (true (at ?x ?y)) (address ?p ?x ?y))
(<= (taken ?p) (does robot take) (true (at ?x ?y)) (true (parcel ?p ?x ?y)))
(<= (given ?p) (does robot give) (arrived ?p))
(<= (next (at ?x2 ?y)) (does robot right) (true (at ?x ?y)) (succ ?x ?x2))
(<= (next (at ?x2 ?y)) (does robot left) (true (at ?x ?y)) (succ ?x2 ?x))
(<= (next (at ?x ?y2)) (does robot up) (true (at ?x ?y)) (succ ?y ?y2))
(<= (next (at ?x ?y2)) (does robot down) (true (at ?x ?y)) (succ ?y2 ?y))
(<= (next (at ?x ?y)) (true (at ?x ?y)) (or (does robot take) (does robot give)))
(<= (next (parcel ?p ?x ?y)) (true (parcel ?p ?x ?y)) (not (taken ?p)))
(<= (next (bag ?p)) (taken ?p))
(<= (next (bag ?p)) (true (bag ?p)) (not (given ?p)))
(<= (next (delivered ?p)) (or (given ?p) (true (delivered ?p))))
(<= undone (address ?p ?x ?y) (not (true (delivered ?p))))
(<= done (not undone))
""",
    # One relation places the robot and the parcels, and a parcel travels in the hand.
    "things": """
(<= (offset e ?x ?y ?x2 ?y) (succ ?x ?x2) (line ?y))
(<= (offset w ?x ?y ?x2 ?y) (succ ?x2 ?x) (line ?y))
(<= (offset n ?x ?y ?x ?y2) (succ ?y ?y2) (line ?x))
(<= (offset s ?x ?y ?x ?y2) (succ ?y2 ?y) (line ?x))
(<= busy (true (held ?p)))
(<= (legal robot (go ?d)) (true (at me ?x ?y)) (offset ?d ?x ?y ?x2 ?y2))
(<= (legal robot (grab ?p)) (true (at me ?x ?y)) (true (at ?p ?x ?y)) (distinct ?p me) (not busy))
(<= (legal robot drop) busy)
(<= (travels me) (does robot (go ?d)))
(<= (travels ?p) (does robot (go ?d)) (true (held ?p)))
(<= (next (at ?t ?x2 ?y2))
    (travels ?t) (does robot (go ?d)) (true (at ?t ?x ?y)) (offset ?d ?x ?y ?x2 ?y2))
(<= (next (at ?t ?x ?y)) (true (at ?t ?x ?y)) (not (travels ?t)))
(<= (next (held ?p)) (does robot (grab ?p)))
(<= (next (held ?p)) (true (held ?p)) (not (does robot drop)))
(<= undone (address ?p ?x ?y) (not (true (at ?p ?x ?y))))
(<= done (not undone) (not busy))
""",
    # Parcels have no names and all go to one depot, before a counter ends the game.
    "depot": _COMPASS
    + """
(<= (legal robot load) (true (at ?x ?y)) (true (parcel ?x ?y)) (not (true loaded)))
(<= (legal robot unload) (true (at ?x ?y)) (depot ?x ?y) (true loaded))
(<= (taken ?x ?y) (does robot load) (true (at ?x ?y)))
(<= (next loaded) (does robot load))
(<= (next loaded) (true loaded) (not (does robot unload)))
(<= (next (parcel ?x ?y)) (true (parcel ?x ?y)) (not (taken ?x ?y)))
(<= (next (at ?x ?y)) (true (at ?x ?y)) (not walks))
(<= (next (step ?n)) (true (step ?m)) (tick ?m ?n))
(<= undone (true (parcel ?x ?y)))
(<= done (not undone) (not (true loaded)))
(init (step t0))
""",
}

Square = tuple[int, int]


def _beside(square: Square) -> list[Square]:
    x, y = square
    return [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]


def fetch_and_deliver(size: int, parcels: int, seed: int, style: str = "coordinates") -> str:
    chance = random.Random(f"fetch {size} {parcels} {seed}")
    board = list(product(range(1, size + 1), repeat=2))
    floor: list[Square] = []
    while len(floor) < len(board) * 0.6:
        walls = set(chance.sample(board, len(board) // 5) if style == "walls" else ())
        unseen = set(board) - walls
        floor = [chance.choice(sorted(unseen))]
        unseen -= {floor[0]}
        for square in floor:
            floor += [other for other in _beside(square) if other in unseen]
            unseen.difference_update(_beside(square))

    def name(square: Square) -> str:
        return ("s{}-{}" if style == "squares" else "{} {}").format(*square)

    robot = "at me" if style == "things" else "at"
    lines = ["(role robot)", FETCH[style], _SCORES, f"(init ({robot} {name(floor[0])}))"]
    squares = chance.sample(floor, 2 * parcels)
    for number in range(parcels):
        parcel = {"things": f"at p{number}", "depot": "parcel"}.get(style, f"parcel p{number}")
        lines.append(f"(init ({parcel} {name(squares[2 * number])}))")
        lines += [f"(address p{number} {name(squares[2 * number + 1])})"] * (style != "depot")
    if style == "depot":
        steps = 4 * size * parcels
        lines += [f"(depot {name(squares[1])})", f"(<= terminal (true (step t{steps})))"]
        lines += [f"(tick t{step} t{step + 1})" for step in range(steps)]
    if style == "squares":
        pairs = [(one, other) for one in board for other in _beside(one) if other in floor]
        lines += [f"(link {name(one)} {name(other)})" for one, other in pairs]
    else:
        lines += [f"(succ {number} {number + 1})" for number in range(1, size)]
        lines += [f"(line {number})" for number in range(1, size + 1) if style != "courier"]
        lines += [f"(wall {name(square)})" for square in sorted(walls)]
    return "\n".join(lines)


def hanoi(discs: int, source: str = "left", goal: str = "right") -> str:
    names = [f"d{number}" for number in range(1, discs + 1)]
    pegs = ("left", "middle", "right")
    lines = [
        "(role robot)",
        _SCORES,
        """
(<= (smaller ?disc ?peg) (disc ?disc) (peg ?peg))
(<= (smaller ?disc ?other) (next-size ?disc ?other))
(<= (smaller ?disc ?other) (next-size ?disc ?between) (smaller ?between ?other))
(<= (legal robot (move ?disc ?from ?to))
    (true (clear ?disc)) (true (on ?disc ?from)) (true (clear ?to)) (smaller ?disc ?to))
(<= (moved ?disc) (does robot (move ?disc ?from ?to)))
(<= (covered ?to) (does robot (move ?disc ?from ?to)))
(<= (next (on ?disc ?to)) (does robot (move ?disc ?from ?to)))
(<= (next (on ?disc ?below)) (true (on ?disc ?below)) (not (moved ?disc)))
(<= (next (clear ?from)) (does robot (move ?disc ?from ?to)))
(<= (next (clear ?top)) (true (clear ?top)) (not (covered ?top)))
(<= undone (wanted ?disc ?below) (not (true (on ?disc ?below))))
(<= done (not undone))
""",
    ]
    lines += [f"(peg {peg}) (init (clear {'d1' if peg == source else peg}))" for peg in pegs]
    lines += [f"(disc {name})" for name in names]
    lines += [f"(next-size {one} {other})" for one, other in pairwise(names)]
    lines += [f"(init (on {one} {other}))" for one, other in pairwise([*names, source])]
    lines += [f"(wanted {one} {other})" for one, other in pairwise([*names, goal])]
    return "\n".join(lines)
