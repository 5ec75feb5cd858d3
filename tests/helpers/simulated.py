"""Small worlds in plain Python, for the tests of simulators."""

import htnggp


def world(start, moves, goal=None):
    """A state is a set of tuples. `moves(state)` maps each action to what it deletes and adds."""

    def step(state, action):
        deleted, added = moves(state)[action]
        return (state - set(deleted)) | set(added)

    return htnggp.Simulator(
        set(start), facts=set, actions=lambda s: list(moves(s)), step=step, goal=goal
    )


def having(state, predicate):
    return sorted(fact[1:] for fact in state if fact[0] == predicate)


def courier_moves(state):
    """Only `at` tells where the van and the parcels are, and no fact tells them apart."""
    [here] = [place for thing, place in having(state, "at") if thing == "van"]
    moves = {}
    for start, end in having(state, "road"):
        if start == here and ("flooded", end) not in state:
            moves["drive", "van", here, end] = [("at", "van", here)], [("at", "van", end)]
    for thing, place in having(state, "at"):
        if place == here and thing != "van":
            moves["load", thing, "van", here] = [("at", thing, here)], [("in", thing, "van")]
    for thing, _ in having(state, "in"):
        moves["unload", thing, "van", here] = [("in", thing, "van")], [("at", thing, here)]
    return moves


def courier(towns, parcels, more=()):
    """Towns t0, t1, ... lie on a ring. `parcels` maps each to its town and its destination."""
    ring = [(f"t{n}", f"t{(n + 1) % towns}") for n in range(towns)]
    start = [("at", "van", "t0"), *(("at", name, ends[0]) for name, ends in parcels.items()), *more]
    start += [("road", *pair) for one in ring for pair in (one, one[::-1])]
    return world(start, courier_moves, [("at", name, ends[1]) for name, ends in parcels.items()])
