"""What is worth counting in a state, found by random play (Świechowski and Mańdziuk 2012).

A fact is a row of the table that its function names. An element is a table, whose rows are counted;
a symbol in one column of a table; or one row that holds a dynamic symbol.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from htnggp.budget import Budget
from htnggp.logic.terms import Facts, Term, arguments, format_term, name_of
from htnggp.worlds.simulator import LONGEST_PLAYOUT, Simulator, States

_PARALLEL_SIMULATIONS = 4

Kind = Literal["table", "column", "dynamic"]


class Element(NamedTuple):
    """`name` is such as `cell`, `cell[3] king` (columns count from 1) or `(cell 1 1 king)`."""

    kind: Kind
    name: str


def _candidates(fact: Term) -> Iterator[Element]:
    yield Element("table", name_of(fact))
    for column, symbol in enumerate(arguments(fact), 1):
        yield Element("column", f"{name_of(fact)}[{column}] {format_term(symbol)}")


@dataclass
class Elements:
    """The two phases fill it in, so that what they found outlasts a spent budget."""

    varying: set[Element] = field(default_factory=set)
    dynamic_symbols: set[Term] = field(default_factory=set)

    def of(self, fact: Term) -> list[Element]:
        """The elements whose count the fact adds one to."""
        counted = [element for element in _candidates(fact) if element in self.varying]
        is_dynamic = not self.dynamic_symbols.isdisjoint(arguments(fact))
        return counted + [Element("dynamic", format_term(fact))] * is_dynamic


def find_varying(
    found: Elements,
    simulator: Simulator,
    start: States,
    chance: np.random.Generator,
    budget: Budget,
) -> None:
    """Phase 1: counts that differ between games at the same step depend on moves, not on time."""
    states = np.repeat(start, _PARALLEL_SIMULATIONS, axis=0)
    for _ in range(LONGEST_PLAYOUT):
        budget.check()
        states = _random_successors(simulator, states, chance, budget)
        if len(states) < 2:
            return
        first, *others = (
            Counter(element for fact in simulator.decode(state) for element in _candidates(fact))
            for state in states
        )
        for other in others:
            found.varying.update(element for element, _ in first.items() ^ other.items())


def find_dynamic(
    found: Elements,
    simulator: Simulator,
    start: States,
    chance: np.random.Generator,
    budget: Budget,
) -> None:
    """Phase 2: at each step, the symbol whose rows differ most between two look-aheads."""
    state = start
    for _ in range(LONGEST_PLAYOUT):
        budget.check()
        ahead = _random_successors(simulator, np.repeat(state, 3, axis=0), chance, budget)
        if not len(ahead):
            return
        dynamism = _dynamism(simulator.decode(ahead[1]), simulator.decode(ahead[2]))
        if most := max(dynamism.values(), default=0):
            tied = sorted((one for one in dynamism if dynamism[one] == most), key=format_term)
            found.dynamic_symbols.add(tied[chance.integers(len(tied))])
        state = ahead[:1]


def _dynamism(first: Facts, second: Facts) -> dict[Term, float]:
    def rows_by_symbol(facts: Facts) -> Counter[Term]:
        return Counter(symbol for fact in facts for symbol in set(arguments(fact)))

    shared, rows = rows_by_symbol(first & second), rows_by_symbol(first) + rows_by_symbol(second)
    return {symbol: 1 - 2 * shared[symbol] / total for symbol, total in rows.items()}


def _random_successors(
    simulator: Simulator, states: States, chance: np.random.Generator, budget: Budget
) -> States:
    """One for each state that is not over."""
    positions = simulator.look(states, budget)
    return simulator.step(states[~positions.is_over], positions.random_moves(chance), budget)
