"""Finds where a lifted condition holds, in any of the states that were observed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cache

from htnggp.budget import Budget
from htnggp.classical.conditions import Atom, Condition, Values, Views, type_atom
from htnggp.classical.queries import Query
from htnggp.learning.simulators.observations import Instance, Observation
from htnggp.logic.formulas import ANY_TYPE
from htnggp.logic.terms import variables
from htnggp.worlds.store import Store

Typing = Mapping[Instance, Mapping[str, Set[str]]]  # the types of each object

_STATE, _INSTANCE = "? state", "? instance"  # no symbol holds a space
_POLLS_PER_CHECK = 4096


class Matcher:
    """Keeps all the states in one set of relations, so that a query is compiled only once.

    Each fact gains a first argument: its state, or if it never varies, its instance.
    """

    def __init__(self, states: Sequence[Observation], typing: Typing, budget: Budget) -> None:
        self.views: Views = {}
        self._states, self._budget, self._polls = states, budget, 0
        self._varying = {fact[0] for state in states for fact in state.differs}
        self._numbers = {one: str(n) for n, one in enumerate({s.instance: 0 for s in states})}
        rows: defaultdict[str, list[Atom]] = defaultdict(list)
        starts = {}
        for instance, number in self._numbers.items():
            starts[instance] = {fact for fact in instance.start if fact[0] in self._varying}
            own = typing.get(instance, {})
            types = (type_atom(n, k) for n in instance.objects for k in (ANY_TYPE, *own.get(n, ())))
            for fact in (*(instance.start - starts[instance]), *types):
                rows[fact[0]].append((fact[0], number, *fact[1:]))
        for index, state in enumerate(states):
            number = str(index)
            for fact in starts[state.instance] ^ state.differs:
                rows[fact[0]].append((fact[0], number, *fact[1:]))
        self._stores = cache(lambda predicate: Store(rows[predicate]))

    def store_of(self, predicate: str) -> Store:
        return self._stores(predicate)

    def poll(self) -> None:
        self._polls += 1
        if not self._polls % _POLLS_PER_CHECK:
            self._budget.check_clock()

    def matches(
        self, conditions: Iterable[Condition], parameters: Sequence[str]
    ) -> Iterator[tuple[Observation, Values]]:
        """Each state, with each value of the parameters for which the conditions hold there."""
        parts = list(conditions)
        named = variables(*(part for part in parts if part[0] not in ("not", "=")))
        parts += [type_atom(name, ANY_TYPE) for name in parameters if name not in named]
        query = Query(self, [*map(self._placed, parts)], (_STATE, _INSTANCE))
        for index, state in enumerate(self._states):
            self.poll()
            for values in query.rows(
                {_STATE: str(index), _INSTANCE: self._numbers[state.instance]}
            ):
                yield state, values

    def _placed(self, literal: Condition) -> Condition:
        if literal[0] == "not":
            return "not", self._placed(literal[1])
        if literal[0] == "=":
            return literal
        return literal[0], _STATE if literal[0] in self._varying else _INSTANCE, *literal[1:]
