"""Holds the hierarchy against `--flat`, which lacks only decomposition, in seconds and states."""

import os
from collections.abc import Iterable
from statistics import median
from typing import Protocol


class Cost(Protocol):
    seconds: float
    states: int | None


def fair_options() -> list[str]:
    """Each arm grounds for itself, and stops at its first win: shortening would swamp the costs."""
    os.environ["HTNGGP_CACHE"] = "off"
    return ["--no-shortening"]


def against_flat(pairs: Iterable[tuple[Cost, Cost]]) -> list[str]:
    """Each pair is what the hierarchy and `--flat` spent on a level that both won."""
    pairs = [(own, flat) for own, flat in pairs if own.states and flat.states]
    lines = []
    for unit, digits in (("seconds", 1), ("states", 0)) if pairs else ():
        costs = [(getattr(own, unit), getattr(flat, unit)) for own, flat in pairs]
        own_sum, flat_sum = (f"{sum(column):,.{digits}f}" for column in zip(*costs, strict=True))
        lines.append(
            f"{unit} on the {len(costs)} that both win: {own_sum} against {flat_sum} with --flat;"
            f" median ratio {median(own / flat for own, flat in costs):.3g};"
            f" fewer on {sum(own < flat for own, flat in costs)}"
        )
    return lines
