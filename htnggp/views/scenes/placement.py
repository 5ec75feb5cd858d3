"""Gives each place of a map a column and a row: on a grid if the roads make one, and else so that
places lie as far apart as the roads between them are long."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from math import ceil, sqrt

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from htnggp.logic.paths import distances
from htnggp.views.scenes.compass import SIDES, Square

Road = tuple[int, int]

_FEWEST_ON_A_GRID = 6
_LONGEST_SIDE = 202
_MOST_TO_SPREAD = 400  # places; more are simply listed
_LONGEST_ROW = 4
_SWEEPS = 60
_TRIES_PER_PLACE = 5


def on_grid(names: Sequence[str], roads: Collection[Road]) -> list[Square] | None:
    """A square for each place, such that every road joins two neighbours or the grid is full."""
    for squares in _grids(names, roads):
        left, top = (min(square[n] for square in squares) for n in (0, 1))
        shifted = [(x - left, y - top) for x, y in squares]
        width, height = (1 + max(square[n] for square in shifted) for n in (0, 1))
        is_local = all(are_neighbours(squares[a], squares[b]) for a, b in roads)
        is_full = len(squares) == width * height and min(width, height) > 2
        is_flat = len(set(squares)) == len(squares) and min(width, height) > 1
        if (is_local or is_full) and is_flat and max(width, height) <= _LONGEST_SIDE:
            return shifted
    return None


def are_neighbours(one: Square, other: Square) -> bool:
    return (one[0] - other[0], one[1] - other[1]) in SIDES


def _grids(names: Sequence[str], roads: Collection[Road]) -> Iterator[list[Square]]:
    forms = [re.fullmatch(r"(\D*?)(-?\d{1,3})(\D+?)(-?\d{1,3})(\D*)", name) for name in names]
    found = [form for form in forms if form]
    if len(found) == len(names) > 1 and len({form.group(1, 3, 5) for form in found}) == 1:
        # `x1y2` and `1,2` give the column first. `room1_2` most often gives the row first.
        is_across = found[0][3].strip("_-") != ""
        pairs = [(int(form[2]), int(form[4])) for form in found]
        yield [(a, b) if is_across else (b, a) for a, b in pairs]
    if all(re.fullmatch("[a-z][0-9]{1,2}", name) for name in names):  # as in chess
        yield [(ord(name[0]), -int(name[1:])) for name in names]
    if len(names) >= _FEWEST_ON_A_GRID and (squares := _by_roads(len(names), roads)):
        yield squares


def _neighbours(roads: Collection[Road]) -> defaultdict[int, set[int]]:
    near = defaultdict(set)
    for a, b in roads:
        near[a].add(b)
        near[b].add(a)
    return near


def _by_roads(size: int, roads: Collection[Road]) -> list[Square] | None:
    """Backtracking from a cycle of four, the place with the fewest free squares first."""
    near = _neighbours(roads)
    corners = ((a, b, c) for a in range(size) for b, c in combinations(sorted(near[a]), 2))
    first = next((one for one in corners if len(near[one[1]] & near[one[2]]) > 1), None)
    if first is None or max(map(len, near.values())) > len(SIDES):
        return None
    placed = dict(zip(first, [(0, 0), (1, 0), (0, 1)], strict=True))
    waiting = {other for place in placed for other in near[place]} - placed.keys()
    choices: list[tuple[int, list[Square], set[int]]] = []
    for _ in range(_TRIES_PER_PLACE * size):
        if not waiting:
            return [placed[place] for place in range(size)] if len(placed) == size else None
        taken = set(placed.values())
        options = {place: _free_squares(near[place], placed, taken) for place in waiting}
        place = min(waiting, key=lambda one: (len(options[one]), one))
        choices.append((place, options[place], waiting))
        while choices and not choices[-1][1]:
            placed.pop(choices.pop()[0], None)
        if not choices:
            return None
        place, untried, waiting = choices[-1]
        placed[place] = untried.pop()
        waiting = (waiting | near[place]) - placed.keys()
    return None


def _free_squares(
    near: Collection[int], placed: Mapping[int, Square], taken: Collection[Square]
) -> list[Square]:
    around = (
        {(placed[one][0] + x, placed[one][1] + y) for x, y in SIDES}
        for one in near
        if one in placed
    )
    return sorted(set.intersection(*around).difference(taken))


def as_path(size: int, roads: Collection[Road]) -> list[int] | None:
    """The places from one end to the other, if the roads make a single line."""
    near = _neighbours(roads)
    ends = [place for place in range(size) if len(near[place]) == 1]
    order = list(distances(ends[:1], near.__getitem__))
    return (
        order
        if len(ends) == 2 and len(order) == size and max(map(len, near.values())) <= 2
        else None
    )


def in_rows(order: Sequence[int], width: int = 0) -> list[Square]:
    """Each row runs back along the one before, so that neighbours in the order stay neighbours."""
    width = width or max(ceil(len(order) / ceil(len(order) / _LONGEST_ROW)), ceil(sqrt(len(order))))
    squares = {}
    for rank, place in enumerate(order):
        row, column = divmod(rank, width)
        squares[place] = (width - 1 - column if row % 2 else column), row
    return [squares[place] for place in range(len(order))]


def spread(size: int, roads: Collection[Road]) -> list[Square]:
    """Stress majorisation (Gansner, Koren and North 2004), and then the nearest free squares."""
    if not roads or not 2 < size <= _MOST_TO_SPREAD:
        width = ceil(sqrt(size)) if size > _LONGEST_ROW else size
        return [(place % width, place // width) for place in range(size)]
    graph = coo_array((np.ones(len(roads)), tuple(zip(*roads, strict=True))), shape=(size, size))
    apart = shortest_path(graph.toarray(), directed=False)
    apart[np.isinf(apart)] = apart[np.isfinite(apart)].max() + 1
    centring = np.eye(size) - 1 / size
    values, vectors = np.linalg.eigh(-0.5 * centring @ apart**2 @ centring)
    points = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1]))
    points += np.random.default_rng(0).normal(0, 0.01, points.shape)
    weights = np.divide(1, apart**2, out=np.zeros_like(apart), where=apart > 0)
    for _ in range(_SWEEPS):
        offsets = points[:, None] - points[None]
        lengths = np.linalg.norm(offsets, axis=2, keepdims=True) + 1e-9
        wanted = points[None] + apart[..., None] * offsets / lengths
        points = (points + (weights[..., None] * wanted).sum(1) / weights.sum(1, keepdims=True)) / 2
    columns = ceil(sqrt(1.5 * size))
    rows = ceil(1.3 * size / columns)
    points = (points - points.min(0)) / np.ptp(points, axis=0) * (columns - 1, rows - 1)
    squares = np.array([(x, y) for y in range(rows) for x in range(columns)])
    _, chosen = linear_sum_assignment(((points[:, None] - squares[None]) ** 2).sum(2))
    xs, ys = (np.unique(own, return_inverse=True)[1].tolist() for own in squares[chosen].T)
    return list(zip(xs, ys, strict=True))
