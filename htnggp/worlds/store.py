"""All the states of one search, as one indexed set of facts and the differences between them.

Visiting a state undoes and redoes changes until the set holds it (Baker's rerooting, 1978). So a
step costs what it changes, however large the state is. A state is named by a 128-bit Zobrist hash
of its facts; a collision is too unlikely to matter. A fact is a tuple: its predicate, then object
numbers. A function's value is a fact too, with the value last.
"""

import random
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any

Fact = tuple[Any, ...]
Index = dict[Any, list[Fact]]


class Store:
    """Holds the facts of the state `current`, and the way to each other. The start is state 0."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.facts = set(facts)
        self.current = 0
        self._indexes: defaultdict[str, dict[tuple[int, ...], tuple[Callable[[Fact], Any], Index]]]
        self._indexes = defaultdict(dict)
        chance = random.Random(0)
        self._keys: defaultdict[Fact, int] = defaultdict(lambda: chance.getrandbits(128))
        # For each other state: a state nearer the current one, and the facts in which they differ.
        self._routes: dict[int, tuple[int, Sequence[Fact]]] = {}

    def index(self, predicate: str, known: tuple[int, ...]) -> Index:
        """The predicate's facts, by its name and their values at the `known` positions.

        Each list is sorted, so it is the same whenever a state is visited. A loop over it can
        therefore be suspended, as long as its state is visited before it resumes.
        """
        if known not in self._indexes[predicate]:
            key_of, index = itemgetter(0, *known), Index()
            for fact in sorted(fact for fact in self.facts if fact[0] == predicate):
                index.setdefault(key_of(fact), []).append(fact)
            self._indexes[predicate][known] = key_of, index
        return self._indexes[predicate][known][1]

    def _toggle(self, changed: Sequence[Fact]) -> None:
        facts = self.facts
        for fact in changed:
            if fact in facts:
                facts.remove(fact)
                for key_of, index in self._indexes[fact[0]].values():
                    rows = index[key_of(fact)]
                    del rows[bisect_left(rows, fact)]
            else:
                facts.add(fact)
                for key_of, index in self._indexes[fact[0]].values():
                    insort(index.setdefault(key_of(fact), []), fact)

    def visit(self, state: int) -> None:
        if state == self.current:
            return
        routes, path = self._routes, []
        while state != self.current:
            nearer, changed = routes.pop(state)
            path.append((state, changed))
            state = nearer
        for state, changed in reversed(path):
            self._toggle(changed)
            routes[self.current] = state, changed
            self.current = state

    def restart(self, deleted: Sequence[Fact], added: Sequence[Fact]) -> None:
        """Make the state after these changes the start, and forget every other."""
        self._toggle(tuple(self._differences(deleted, added)))
        self.current = 0
        self._routes.clear()
        self._keys.clear()

    def _differences(self, deleted: Sequence[Fact], added: Sequence[Fact]) -> set[Fact]:
        facts = self.facts
        changed = {fact for fact in deleted if fact in facts}.difference(added)
        changed.update([fact for fact in added if fact not in facts])
        return changed

    def step(self, deleted: Sequence[Fact], added: Sequence[Fact]) -> int:
        """The state after these changes to the current one, which stays current."""
        changed, state = self._differences(deleted, added), self.current
        for fact in changed:
            state ^= self._keys[fact]
        if changed:
            # The newest route is the shortest, and every other route still leads here.
            self._routes[state] = self.current, tuple(changed)
        return state
