"""A warehouse robot whose world is plain Python, with no rules for the planner to read.

htnggp finds out by experiment what each action does, learns methods in a small warehouse, plans a
large one with them, and repairs the plan when a crate is moved.
"""

from dataclasses import dataclass

import htnggp


@dataclass
class Warehouse:
    bays: list[str]  # along one aisle
    robot: str
    crates: dict[str, str]  # the bay of each crate that is on the floor
    held: str | None = None


def aisle(house):
    pairs = list(zip(house.bays, house.bays[1:], strict=False))
    return pairs + [(there, here) for here, there in pairs]


def facts(house):
    yield "robot-at", house.robot
    yield ("holding", house.held) if house.held else "hand-free"
    yield from (("crate-at", crate, bay) for crate, bay in house.crates.items())
    yield from (("next", here, there) for here, there in aisle(house))


def actions(house):
    yield from (("roll", here, there) for here, there in aisle(house) if here == house.robot)
    if house.held:
        yield "lower", house.held, house.robot
    else:
        yield from (("lift", *pair) for pair in house.crates.items() if pair[1] == house.robot)


def step(house, action):
    match action:
        case "roll", _, there:
            house.robot = there
        case "lift", crate, _:
            house.held = crate
            del house.crates[crate]
        case "lower", crate, bay:
            house.held, house.crates[crate] = None, bay
    return house


def warehouse(size):
    """There is a crate in each bay, and all must go to the dock."""
    crates = {f"crate{n}": f"bay{n}" for n in range(1, size + 1)}
    start = Warehouse(["dock", *crates.values()], "dock", crates)
    goal = [("crate-at", crate, "dock") for crate in crates]
    return htnggp.Simulator(start, facts=facts, actions=actions, step=step, goal=goal)


for operator in htnggp.learn_operators(warehouse(3)).operators:
    print(operator.name, *operator.parameters)
    print(f"  needs {operator.precondition}\n  makes {operator.effect}")

library = htnggp.Library()
htnggp.learn([warehouse(2), warehouse(3)], library)
large = warehouse(20)
plan = htnggp.solve(large, library=library, search=False)
print(htnggp.show(plan, depth=1))

# Somebody moves a crate one bay further off.
moved = warehouse(20).start
moved.crates["crate5"] = "bay6"
repaired = htnggp.repair(large, plan, state=moved, library=library)
assert repaired.tree is not None
tasks = [node for node, depth in repaired.tree.walk() if depth == 1]
changed = [task.task for task in tasks if task.change != "kept"]
print("repaired:", *changed)

# Each crate takes a trip there and back, one lift and one lower.
assert htnggp.verify(large, plan).moves == sum(2 * n + 2 for n in range(1, 21))
assert htnggp.verify(large.starting_from(moved), repaired).moves == len(plan.moves) + 2
assert changed == ["(achieve (crate-at crate5 dock))"]
