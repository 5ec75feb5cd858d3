"""Small rule sheets that several tests share."""


def successors(last):
    return " ".join(f"(succ {number} {number + 1})" for number in range(last))


def switches(count, goal, steps):
    """Each move flips one of `count` switches, all off at first. The game lasts `steps` moves."""
    return f"""
    (role me) (init (step 0)) {successors(steps)}
    {" ".join(f"(switch s{number})" for number in range(count))}
    (<= (legal me (flip ?s)) (switch ?s))
    (<= (next (on ?s)) (does me (flip ?s)) (not (true (on ?s))))
    (<= (next (on ?s)) (true (on ?s)) (not (does me (flip ?s))))
    (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m))
    (<= terminal (true (step {steps})))
    (<= dark (switch ?s) (not (true (on ?s))))
    {goal}
    """


# An even number of flips cannot leave an odd number of switches on, but no search sees that soon.
HOPELESS = switches(41, "(<= (goal me 100) (not dark)) (<= (goal me 10) dark)", steps=60)

# Its terms grow without end, so it has no grounding.
UNGROUNDABLE = """
(role me) (init (count z))
(legal me more) (legal me stop)
(<= (next (count (s ?n))) (does me more) (true (count ?n)))
(<= (next (count ?n)) (does me stop) (true (count ?n)))
(<= (next stopped) (does me stop))
(<= terminal (true stopped))
(<= (goal me 100) (true (count (s (s (s z))))))
"""


def queens(size):
    """Any empty square takes a queen. After `size` moves, no two may attack each other."""
    lines = " ".join(
        f"(square {x} {y}) (on {x} {y} (file {x})) (on {x} {y} (rank {y})) "
        f"(on {x} {y} (up {x + y})) (on {x} {y} (down {x - y + size}))"
        for x in range(size)
        for y in range(size)
    )
    return f"""
    (role me) (init (step 0)) {successors(size)} {lines}
    (<= (legal me (place ?x ?y)) (square ?x ?y) (not (true (queen ?x ?y))))
    (<= (next (queen ?x ?y)) (does me (place ?x ?y)))
    (<= (next (queen ?x ?y)) (true (queen ?x ?y)))
    (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m))
    (<= attack (true (queen ?x ?y)) (on ?x ?y ?line) (on ?u ?v ?line) (true (queen ?u ?v))
        (distinct (at ?x ?y) (at ?u ?v)))
    (<= terminal (true (step {size})))
    (<= (goal me 100) (not attack))
    """


def knights_tour(size):
    squares = [(x, y) for x in range(size) for y in range(size)]
    board = " ".join(
        f"(jump s{x}_{y} s{u}_{v})"
        for x, y in squares
        for u, v in squares
        if abs((x - u) * (y - v)) == 2
    )
    return f"""
    (role me) (init (at s0_0)) (init (seen s0_0)) {board}
    (<= (free ?to) (true (at ?from)) (jump ?from ?to) (not (true (seen ?to))))
    (<= (legal me (go ?to)) (free ?to))
    (<= (next (at ?to)) (does me (go ?to)))
    (<= (next (seen ?to)) (does me (go ?to)))
    (<= (next (seen ?square)) (true (seen ?square)))
    (<= able (free ?to))
    (<= terminal (not able))
    (<= missed (jump ?square ?to) (not (true (seen ?square))))
    (<= (goal me 100) (not missed))
    """


def pancakes(order, steps=None, has_sides=False):
    """Flip the top of the stack over until pancake 0 is on top, and each has its first side up."""
    size = len(order)
    flips = " ".join(
        f"(flips {depth}) (takes {depth} {place} {depth - place if place <= depth else place})"
        + f" (turns {depth} {place})" * (place <= depth)
        for depth in range(not has_sides, size)
        for place in range(size)
    )
    stack = " ".join(
        f"(init (at {cake} {place})) (cake {cake})" + f" (init (side {cake} up))" * has_sides
        for place, cake in enumerate(order)
    )
    sides = """
    (other up down) (other down up)
    (<= (turned ?c) (does me (flip ?d)) (true (at ?c ?p)) (turns ?d ?p))
    (<= (next (side ?c ?t)) (true (side ?c ?s)) (turned ?c) (other ?s ?t))
    (<= (next (side ?c ?s)) (true (side ?c ?s)) (not (turned ?c)))
    (<= untidy (true (side ?c down)))"""
    clock = f"""
    (init (step 0)) {successors(steps or 0)} (<= terminal (true (step {steps})))
    (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m))"""
    return f"""
    (role me) {stack} {flips} {sides * has_sides} {clock * bool(steps)}
    (<= (legal me (flip ?d)) (flips ?d))
    (<= (next (at ?c ?q)) (does me (flip ?d)) (true (at ?c ?p)) (takes ?d ?p ?q))
    (<= untidy (cake ?c) (not (true (at ?c ?c))))
    (<= terminal (not untidy))
    (<= (goal me 100) (not untidy))
    """


TAKING = """
    role(ann) role(bob) init(control(ann)) init(heap(4))
    legal(take(N)) :- heap(H) & size(N) & leq(N, H)
    size(1) size(2)
    take(N) :: heap(H) & minus(H, N, Left) ==> ~heap(H) & heap(Left)
    take(N) :: pass
    pass :: control(R) & role(S) & distinct(R, S) ==> ~control(R) & control(S)
    terminal :- heap(0)
    goal(R, 100) :- ~control(R)
"""
