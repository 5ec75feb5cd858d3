"""Gymnasium's Taxi, driven by the cheapest plan. It needs the extra `htnggp[gym]`."""

from dataclasses import dataclass

import gymnasium

from htnggp import htn

env = gymnasium.make(max(name for name in gymnasium.registry if name.startswith("Taxi-")))
MAP, STANDS, IN_TAXI = env.get_wrapper_attr("desc"), env.get_wrapper_attr("locs"), 4
WAYS = {"south": (1, 0), "north": (-1, 0), "east": (0, 1), "west": (0, -1)}
ACTIONS = [*(("drive", way) for way in WAYS), ("pick_up",), ("drop_off",)]  # in Gymnasium's order

taxi = htn.PythonDomain()


@dataclass
class Town:
    taxi: tuple[int, int]
    passenger: int  # a stand, or IN_TAXI
    destination: int


def town_of(observation):
    row, column, passenger, destination = map(int, env.unwrapped.decode(observation))
    return Town((row, column), passenger, destination)


@taxi.action
def drive(town, way):
    (row, column), (down, right) = town.taxi, WAYS[way]
    if 0 <= row + down < 5 and MAP[row + 1, 2 * column + 1 + right] != b"|":
        town.taxi = row + down, column + right
        return town
    return False


@taxi.action
def pick_up(town):
    if town.passenger != IN_TAXI and town.taxi == STANDS[town.passenger]:
        town.passenger = IN_TAXI
        return town
    return False


@taxi.action
def drop_off(town):
    if town.passenger == IN_TAXI and town.taxi == STANDS[town.destination]:
        town.passenger = town.destination
        return town
    return False


@taxi.method("serve")
def serve(town):
    fetch = [] if town.passenger == IN_TAXI else [("go", town.passenger), ("pick_up",)]
    return [*fetch, ("go", town.destination), ("drop_off",)]


@taxi.method("go")
def go(town, stand):
    if town.taxi == STANDS[stand]:
        yield []
    else:
        yield from ([("drive", way), ("go", stand)] for way in WAYS)


def episode(observation):
    """Drives until the passenger has arrived. Returns the number of steps."""
    actor, steps = htn.Actor(taxi, town_of(observation), tasks=[("serve",)], optimal=True), 0
    while action := actor.step(town_of(observation)):
        observation, _, has_arrived, _, _ = env.step(ACTIONS.index(action))
        steps += 1
    assert has_arrived
    return steps


if __name__ == "__main__":
    for seed in range(5):
        print(f"seed {seed}: {episode(env.reset(seed=seed)[0])} steps")
