"""Shortest paths and square grids. The references share no code with the planner."""

from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

State = TypeVar("State", bound=Hashable)
Cell = tuple[int, int]  # row and column, from 1 at the top left

COMPASS = {(-1, 0): "north", (1, 0): "south", (0, -1): "west", (0, 1): "east"}


def shortest_path(
    start: State,
    successors: Callable[[State], Iterable[State]],
    is_goal: Callable[[State], bool],
    limit: int | None = None,
    heuristic: Callable[[State], int] = lambda state: 0,
) -> list[State]:
    """A*: the states from `start` to a goal; empty if none is among the first `limit`.

    No path is shorter, unless the heuristic overestimates.
    """
    parents, costs = {start: start}, {start: 0}
    arrival = count()  # breaks ties, so that states need no order
    queue = [(0, next(arrival), 0, start)]
    while queue and (limit is None or len(costs) <= limit):
        _, _, cost, state = heappop(queue)
        if cost > costs[state]:
            continue
        if is_goal(state):
            path = [state]
            while path[-1] != start:
                path.append(parents[path[-1]])
            return path[::-1]
        cost += 1
        for successor in successors(state):
            if successor not in costs or cost < costs[successor]:
                parents[successor], costs[successor] = state, cost
                heappush(queue, (cost + heuristic(successor), next(arrival), cost, successor))
    return []


def cells(side: int) -> list[Cell]:
    return [(row, column) for row in range(1, side + 1) for column in range(1, side + 1)]


def neighbours(cell: Cell, side: int) -> list[Cell]:
    around = [(cell[0] + down, cell[1] + right) for down, right in COMPASS]
    return [(row, column) for row, column in around if 1 <= row <= side and 1 <= column <= side]


def distance(first: Cell, second: Cell) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])


def direction(origin: Cell, neighbour: Cell) -> str:
    return COMPASS[neighbour[0] - origin[0], neighbour[1] - origin[1]]


def coordinates(cell: Cell) -> str:
    return f"{cell[0]} {cell[1]}"


def place_name(prefix: str, cell: Cell) -> str:
    return f"{prefix}{cell[0]}_{cell[1]}"
