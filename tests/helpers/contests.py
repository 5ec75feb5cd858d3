"""Small games with several roles, whose right play is known without the code under test."""


def nim(stones, roles=("first", "second")):
    """Take one or two; the last stone wins. With two roles, leave a multiple of three."""
    turns = zip(roles, (*roles[1:], roles[0]), strict=True)
    takes = [(left + take, take, left) for left in range(stones) for take in (1, 2)]
    return f"""
    {" ".join(f"(role {role})" for role in roles)}
    {" ".join(f"(after {one} {other})" for one, other in turns)}
    {" ".join(f"(less {n} {take} {left})" for n, take, left in takes)}
    (init (heap {stones})) (init (turn {roles[0]}))
    (<= (legal ?p (take ?k)) (true (turn ?p)) (true (heap ?n)) (less ?n ?k ?m))
    (<= (legal ?p wait) (role ?p) (not (true (turn ?p))))
    (<= (next (heap ?m)) (does ?p (take ?k)) (true (heap ?n)) (less ?n ?k ?m))
    (<= (next (turn ?q)) (true (turn ?p)) (after ?p ?q))
    (<= terminal (true (heap 0)))
    (<= (goal ?p 100) (after ?p ?q) (true (turn ?q)))
    (<= (goal ?p 0) (after ?p ?q) (not (true (turn ?q))))
    """


def hands(beats):
    """Both show a hand at once, one time."""
    shapes = sorted({shape for pair in beats for shape in pair})
    return f"""
    (role left) (role right) (rival left right) (rival right left)
    {" ".join(f"(shape {shape})" for shape in shapes)}
    {" ".join(f"(beats {one} {other})" for one, other in beats)}
    (<= (legal ?p ?s) (role ?p) (shape ?s))
    (<= (next (shown ?p ?s)) (does ?p ?s))
    (<= (won ?p) (rival ?p ?q) (true (shown ?p ?s)) (true (shown ?q ?t)) (beats ?s ?t))
    (<= terminal (true (shown ?p ?s)))
    (<= (goal ?p 100) (won ?p))
    (<= (goal ?p 50) (role ?p) (not (won left)) (not (won right)))
    (<= (goal ?p 0) (rival ?p ?q) (won ?q))
    """


ROSHAMBO = hands([("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")])


def harvest(rounds):
    """Each round, both take a gem or one of three pebbles. The one with more gems wins."""
    steps = " ".join(f"(succ {n} {n + 1})" for n in range(rounds))
    return f"""
    (role north) (role south) (rival north south) (rival south north) {steps}
    (thing gem) (thing pebble) (thing stone) (thing flint) (init (round 0))
    (<= (init (count ?p 0)) (role ?p))
    (<= (legal ?p (take ?t)) (role ?p) (thing ?t))
    (<= (next (round ?m)) (true (round ?n)) (succ ?n ?m))
    (<= (next (bag ?n ?p)) (does ?p (take gem)) (true (round ?n)))
    (<= (next (bag ?n ?p)) (true (bag ?n ?p)))
    (<= (next (count ?p ?m)) (does ?p (take gem)) (true (count ?p ?n)) (succ ?n ?m))
    (<= (next (count ?p ?n)) (not (does ?p (take gem))) (true (count ?p ?n)))
    (<= (more ?m ?n) (succ ?n ?m))
    (<= (more ?m ?n) (succ ?k ?m) (more ?k ?n))
    (<= (ahead ?p) (rival ?p ?q) (true (count ?p ?m)) (true (count ?q ?n)) (more ?m ?n))
    (<= terminal (true (round {rounds})))
    (<= (goal ?p 100) (ahead ?p))
    (<= (goal ?p 50) (role ?p) (not (ahead north)) (not (ahead south)))
    """


# Its ground rules never end, as a count grows in a term; but play stops after three steps.
UNGROUNDABLE = """
(role a) (role b) (init (count z))
(<= (legal ?p up) (role ?p)) (<= (legal ?p down) (role ?p))
(<= (next (count (s ?n))) (true (count ?n)))
(<= (next (chose ?p ?m)) (does ?p ?m))
(<= terminal (true (count (s (s (s z))))))
(<= (goal ?p 100) (true (chose ?p up)))
"""
