"""Gripper: a robot with two hands takes each ball to the other room. The reference is optimal."""

from random import Random

from families.family import Family, Level, conjunction, names, sheet

# A `holding` and `free` pair, a frame rule for each fact, and a table of destinations.
WITH_FREE_HANDS = """
    (role robot)
    (door west east) (door east west)
    (init (free left)) (init (free right))

    (<= (legal robot (move ?from ?to)) (true (robot-at ?from)) (door ?from ?to))
    (<= (legal robot (pick ?ball ?room ?hand))
        (true (robot-at ?room)) (true (at ?ball ?room)) (true (free ?hand)))
    (<= (legal robot (drop ?ball ?room ?hand))
        (true (robot-at ?room)) (true (holding ?hand ?ball)))

    (<= (left-room ?from) (does robot (move ?from ?to)))
    (<= (lifted ?ball) (does robot (pick ?ball ?room ?hand)))
    (<= (closed ?hand) (does robot (pick ?ball ?room ?hand)))
    (<= (opened ?hand) (does robot (drop ?ball ?room ?hand)))
    (<= (next (robot-at ?to)) (does robot (move ?from ?to)))
    (<= (next (robot-at ?room)) (true (robot-at ?room)) (not (left-room ?room)))
    (<= (next (at ?ball ?room)) (does robot (drop ?ball ?room ?hand)))
    (<= (next (at ?ball ?room)) (true (at ?ball ?room)) (not (lifted ?ball)))
    (<= (next (holding ?hand ?ball)) (does robot (pick ?ball ?room ?hand)))
    (<= (next (holding ?hand ?ball)) (true (holding ?hand ?ball)) (not (opened ?hand)))
    (<= (next (free ?hand)) (opened ?hand))
    (<= (next (free ?hand)) (true (free ?hand)) (not (closed ?hand)))

    (<= unfinished (want ?ball ?room) (not (true (at ?ball ?room))))
    (<= terminal (not unfinished))
    (<= (goal robot 100) (not unfinished))
    (<= (goal robot 0) unfinished)
"""

# A ball is `in` a room or a claw. Moves name as little as they can, and the goal is spelled out.
WITH_ONE_FACT = """
    (role player)
    (claw left) (claw right)
    (opposite west east) (opposite east west)

    (<= (busy ?c) (claw ?c) (true (in ?b ?c)))
    (legal player switch)
    (<= (legal player (grab ?c ?b)) (claw ?c) (not (busy ?c)) (true (side ?s)) (true (in ?b ?s)))
    (<= (legal player (release ?c)) (busy ?c))

    (<= (affected ?b) (does player (grab ?c ?b)))
    (<= (affected ?b) (does player (release ?c)) (true (in ?b ?c)))
    (<= (next (in ?b ?c)) (does player (grab ?c ?b)))
    (<= (next (in ?b ?s)) (does player (release ?c)) (true (in ?b ?c)) (true (side ?s)))
    (<= (next (in ?b ?x)) (true (in ?b ?x)) (not (affected ?b)))
    (<= (next (side ?t)) (does player switch) (true (side ?s)) (opposite ?s ?t))
    (<= (next (side ?s)) (does player ?m) (distinct ?m switch) (true (side ?s)))

    (<= terminal sorted)
    (<= (goal player 100) sorted)
    (<= (goal player 0) (not sorted))
"""

SPELLINGS = (
    {
        "move": "(move {at} {to})",
        "pick": "(pick {ball} {at} {hand})",
        "drop": "(drop {ball} {to} {hand})",
    },
    {"move": "switch", "pick": "(grab {hand} {ball})", "drop": "(release {hand})"},
)
OTHER = {"west": "east", "east": "west"}


def shuttle(origins: dict[str, str], at: str, spelling: dict[str, str]) -> list[str]:
    """Goes to and fro with hands as full as they can be."""
    waiting = {room: [ball for ball in origins if origins[ball] == room] for room in OTHER}
    moves = []
    while any(waiting.values()):
        to = OTHER[at]
        load = [(hand, waiting[at].pop(0)) for hand in ("left", "right") if waiting[at]]
        moves += [spelling["pick"].format(ball=ball, hand=hand, at=at) for hand, ball in load]
        moves.append(spelling["move"].format(at=at, to=to))
        moves += [spelling["drop"].format(ball=ball, hand=hand, to=to) for hand, ball in load]
        at = to
    return moves


def generate(size: int, chance: Random, encoding: int) -> Level:
    start = chance.choice(list(OTHER))
    origins = {ball: chance.choices(list(OTHER), [3, 1])[0] for ball in names("ball", size)}
    moves = shuttle(origins, start, SPELLINGS[encoding])
    if encoding == 0:
        facts = [f"(init (robot-at {start}))"]
        for ball, room in origins.items():
            facts.append(f"(init (at {ball} {room})) (want {ball} {OTHER[room]})")
        return Level(sheet(WITH_FREE_HANDS, facts), moves, is_optimal=True)
    facts = [f"(init (side {start}))"]
    facts += [f"(init (in {ball} {room}))" for ball, room in origins.items()]
    facts.append(conjunction("sorted", (f"(in {ball} {OTHER[origins[ball]]})" for ball in origins)))
    return Level(sheet(WITH_ONE_FACT, facts), moves, is_optimal=True)


GRIPPER = Family(generate, "balls", smallest=1, small=4, medium=15, large=100)
