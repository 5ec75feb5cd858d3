"""The blocks world: random towers are rebuilt as other random towers.

The reference is a person's method: move a block straight to its final place if that is ready, and
otherwise put a misplaced block on the table.
"""

from collections.abc import Iterator
from random import Random

from families.family import Family, Level, conjunction, names, sheet

TABLE = "table"
Supports = dict[str, str]  # what each block stands on

# A hand with four moves, a stored `clear`, and tables of the wanted places.
WITH_A_HAND = """
    (role robot)
    (init hand-empty)

    (<= (legal robot (pickup ?x)) (true hand-empty) (true (clear ?x)) (true (on-table ?x)))
    (<= (legal robot (putdown ?x)) (true (holding ?x)))
    (<= (legal robot (stack ?x ?y)) (true (holding ?x)) (true (clear ?y)))
    (<= (legal robot (unstack ?x ?y)) (true hand-empty) (true (clear ?x)) (true (on ?x ?y)))

    (<= (lifted ?x) (does robot (pickup ?x)))
    (<= (lifted ?x) (does robot (unstack ?x ?y)))
    (<= (released ?x) (does robot (putdown ?x)))
    (<= (released ?x) (does robot (stack ?x ?y)))
    (<= (covered ?y) (does robot (stack ?x ?y)))
    (<= (next (holding ?x)) (lifted ?x))
    (<= (next hand-empty) (released ?x))
    (<= (next (on ?x ?y)) (does robot (stack ?x ?y)))
    (<= (next (on ?x ?y)) (true (on ?x ?y)) (not (lifted ?x)))
    (<= (next (on-table ?x)) (does robot (putdown ?x)))
    (<= (next (on-table ?x)) (true (on-table ?x)) (not (lifted ?x)))
    (<= (next (clear ?x)) (released ?x))
    (<= (next (clear ?y)) (does robot (unstack ?x ?y)))
    (<= (next (clear ?x)) (true (clear ?x)) (not (lifted ?x)) (not (covered ?x)))

    (<= unfinished (want ?x ?y) (not (true (on ?x ?y))))
    (<= unfinished (want-on-table ?x) (not (true (on-table ?x))))
    (<= terminal (not unfinished))
    (<= (goal robot 100) (not unfinished))
    (<= (goal robot 0) unfinished)
"""

# One move and one fact. The table is an object, `clear` is derived, and the goal is spelled out.
WITH_ONE_MOVE = """
    (role player)

    (<= (buried ?b) (true (rests ?a ?b)))
    (<= (clear ?b) (cube ?b) (not (buried ?b)))
    (<= (legal player (move ?a ?b)) (clear ?a) (clear ?b) (distinct ?a ?b))
    (<= (legal player (move ?a table)) (clear ?a) (not (true (rests ?a table))))

    (<= (next (rests ?a ?b)) (does player (move ?a ?b)))
    (<= (next (rests ?a ?b)) (true (rests ?a ?b)) (does player (move ?c ?d)) (distinct ?a ?c))

    (<= terminal built)
    (<= (goal player 100) built)
    (<= (goal player 0) (not built))
"""


def random_towers(blocks: list[str], chance: Random) -> Supports:
    """Each block in turn goes on the table or on a tower's top. The lower ones are listed first."""
    supports, tops = {}, []
    for block in chance.sample(blocks, len(blocks)):
        supports[block] = chance.choice([TABLE, *tops])
        tops = [*(top for top in tops if top != supports[block]), block]
    return supports


def rebuilding(start: Supports, goal: Supports) -> Iterator[tuple[str, str, str]]:
    """Each move of the person's method: a block, what it leaves, and where it goes."""
    now, placed = dict(start), {TABLE}
    for block, base in goal.items():
        if base in placed and now[block] == base:
            placed.add(block)
    while len(placed) <= len(goal):
        covered = set(now.values()) - {TABLE}
        free = [block for block in goal if block not in placed and block not in covered]
        ready = [block for block in free if goal[block] in placed and goal[block] not in covered]
        if ready:
            block, target = ready[0], goal[ready[0]]
            placed.add(block)
        else:
            block, target = next(block for block in free if now[block] != TABLE), TABLE
        yield block, now[block], target
        now[block] = target


def level_with_a_hand(start: Supports, goal: Supports) -> Level:
    facts, moves = [], []
    for block, base in start.items():
        facts.append(
            f"(init (on-table {block}))" if base == TABLE else f"(init (on {block} {base}))"
        )
    facts += [f"(init (clear {block}))" for block in start if block not in start.values()]
    for block, base in sorted(goal.items()):
        facts.append(f"(want-on-table {block})" if base == TABLE else f"(want {block} {base})")
    for block, off, onto in rebuilding(start, goal):
        moves.append(f"(pickup {block})" if off == TABLE else f"(unstack {block} {off})")
        moves.append(f"(putdown {block})" if onto == TABLE else f"(stack {block} {onto})")
    return Level(sheet(WITH_A_HAND, facts), moves, is_optimal=False)


def level_with_one_move(start: Supports, goal: Supports) -> Level:
    facts = [f"(cube {block}) (init (rests {block} {base}))" for block, base in start.items()]
    facts.append(conjunction("built", (f"(rests {block} {goal[block]})" for block in sorted(goal))))
    moves = [f"(move {block} {onto})" for block, _, onto in rebuilding(start, goal)]
    return Level(sheet(WITH_ONE_MOVE, facts), moves, is_optimal=False)


def generate(size: int, chance: Random, encoding: int) -> Level:
    blocks = names("block", size)
    start = goal = random_towers(blocks, chance)
    while goal == start:
        goal = random_towers(blocks, chance)
    return (level_with_a_hand, level_with_one_move)[encoding](start, goal)


BLOCKS = Family(generate, "blocks", smallest=2, small=5, medium=15, large=200)
