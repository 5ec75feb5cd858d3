"""Breadth-first search and square grids. The references share no code with the planner."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

State = TypeVar("State", bound=Hashable)
Cell = tuple[int, int]  # row and column, from 1 at the top left

COMPASS = {(-1, 0): "north", (1, 0): "south", (0, -1): "west", (0, 1): "east"}


def shortest_path(
    start: State,
    successors: Callable[[State], Iterable[State]],
    is_goal: Callable[[State], bool],
    limit: int | None = None,
) -> list[State]:
    """The states from `start` to a nearest goal; empty if none is among the first `limit`."""
    parents = {start: start}
    queue = deque([start])
    while queue and (limit is None or len(parents) <= limit):
        state = queue.popleft()
        if is_goal(state):
            path = [state]
            while path[-1] != start:
                path.append(parents[path[-1]])
            return path[::-1]
        for successor in successors(state):
            if successor not in parents:
                parents[successor] = state
                queue.append(successor)
    return []


def cells(side: int) -> list[Cell]:
    return [(row, column) for row in range(1, side + 1) for column in range(1, side + 1)]


def neighbours(cell: Cell, side: int) -> list[Cell]:
    around = [(cell[0] + down, cell[1] + right) for down, right in COMPASS]
    return [(row, column) for row, column in around if 1 <= row <= side and 1 <= column <= side]


def direction(origin: Cell, neighbour: Cell) -> str:
    return COMPASS[neighbour[0] - origin[0], neighbour[1] - origin[1]]


def coordinates(cell: Cell) -> str:
    return f"{cell[0]} {cell[1]}"


def place_name(prefix: str, cell: Cell) -> str:
    return f"{prefix}{cell[0]}_{cell[1]}"
