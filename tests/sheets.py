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
