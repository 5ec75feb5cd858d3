"""Small puzzles whose best plans are known by construction."""

from itertools import product


def ferry(cars):
    """Every other car crosses from west to east, and the rest from east to west."""
    sides = ["west", "east"]
    level = "".join(
        f"(init (at car{n} {sides[n % 2]})) (bound car{n} {sides[1 - n % 2]})\n"
        for n in range(cars)
    )
    return f"""{level}
    (role me) (init (boat west)) (init free) (other west east) (other east west)
    (<= (legal me sail) (true (boat ?side)))
    (<= (legal me (board ?car)) (true (boat ?side)) (true (at ?car ?side)) (true free))
    (<= (legal me (land ?car)) (true (aboard ?car)))
    (<= (next (boat ?to)) (does me sail) (true (boat ?from)) (other ?from ?to))
    (<= (next (boat ?side)) (true (boat ?side)) (not (does me sail)))
    (<= (next (aboard ?car)) (does me (board ?car)))
    (<= (next (aboard ?car)) (true (aboard ?car)) (not (does me (land ?car))))
    (<= (next (at ?car ?side)) (does me (land ?car)) (true (boat ?side)))
    (<= (next (at ?car ?side)) (true (at ?car ?side)) (not (does me (board ?car))))
    (<= (next free) (does me (land ?car)))
    (<= (next free) (true free) (does me sail))
    (<= waiting (bound ?car ?side) (not (true (at ?car ?side))))
    (<= terminal (not waiting)) (<= (goal me 100) (not waiting)) (<= (goal me 0) waiting)
    """


def _lights(side, presses):
    squares = list(product(range(1, side + 1), repeat=2))
    near = [(a, b) for a in squares for b in squares if abs(a[0] - b[0]) + abs(a[1] - b[1]) < 2]
    lit = [b for b in squares if sum((a, b) in near for a in presses) % 2]
    facts = [f"(near {a[0]} {a[1]} {b[0]} {b[1]})" for a, b in near]
    facts += [f"(init (lit {x} {y}))" for x, y in lit]
    return f"""{" ".join(facts)}
    (role me)
    (<= (legal me (press ?x ?y)) (near ?x ?y ?x ?y))
    (<= (flipped ?u ?v) (does me (press ?x ?y)) (near ?x ?y ?u ?v))
    (<= (next (lit ?x ?y)) (true (lit ?x ?y)) (not (flipped ?x ?y)))
    (<= (next (lit ?x ?y)) (flipped ?x ?y) (not (true (lit ?x ?y))))
    (<= light (true (lit ?x ?y)))
    (<= terminal (not light)) (<= (goal me 100) (not light)) (<= (goal me 0) light)
    """


# On this board, just one set of presses wins.
PRESSES = [(1, 2), (2, 2), (2, 3), (3, 2), (3, 4), (4, 4), (5, 5)]
LIGHTS = _lights(6, PRESSES)

TOWERS = """
(role me) (init (clear d1)) (init (clear b)) (init (clear c))
(init (on d1 d2)) (init (on d2 d3)) (init (on d3 d4)) (init (on d4 a))
(under d1 d2) (under d2 d3) (under d3 d4) (under d4 a) (under d4 b) (under d4 c)
(<= (fits ?x ?y) (under ?x ?y))
(<= (fits ?x ?z) (under ?x ?y) (fits ?y ?z))
(<= (legal me (put ?x ?y)) (true (clear ?x)) (true (clear ?y)) (fits ?x ?y))
(<= (lifted ?x) (does me (put ?x ?y)))
(<= (covered ?y) (does me (put ?x ?y)))
(<= (next (on ?x ?y)) (does me (put ?x ?y)))
(<= (next (on ?x ?y)) (true (on ?x ?y)) (not (lifted ?x)))
(<= (next (clear ?y)) (true (on ?x ?y)) (lifted ?x))
(<= (next (clear ?y)) (true (clear ?y)) (not (covered ?y)))
(<= done (true (on d4 c)) (true (on d3 d4)) (true (on d2 d3)) (true (on d1 d2)))
(<= terminal done) (<= (goal me 100) done) (<= (goal me 0) (not done))
"""

# A cart must get from square 1 to 3. A crate is in its way, and a barrel in the crate's.
BLOCKERS = """
(role me) (init (at cart s1)) (init (at crate s3)) (init (at barrel s4))
(track cart s1 s2) (track cart s2 s3) (track crate s3 s4) (track barrel s4 s5)
(<= (taken ?square) (true (at ?thing ?square)))
(<= (legal me (roll ?thing)) (true (at ?thing ?from)) (track ?thing ?from ?to) (not (taken ?to)))
(<= (next (at ?thing ?to))
    (does me (roll ?thing)) (true (at ?thing ?from)) (track ?thing ?from ?to))
(<= (next (at ?thing ?square)) (true (at ?thing ?square)) (not (does me (roll ?thing))))
(<= terminal (true (at cart s3))) (<= (goal me 100) (true (at cart s3)))
"""
