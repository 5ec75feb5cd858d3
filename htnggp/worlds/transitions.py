"""What a domain's actions change in its store of facts, and what they cost."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from htnggp.errors import InputError
from htnggp.logic.arithmetic import MOST_BITS, Number, is_defined, is_huge, updated
from htnggp.logic.terms import compound
from htnggp.model.situation import Situation
from htnggp.worlds.compiler import Compiler
from htnggp.worlds.encoding import NO_VALUE, value_predicate
from htnggp.worlds.protocol import World
from htnggp.worlds.store import Fact

Action = tuple[Any, ...]
Update = tuple[str, Fact, Number]


class LiftedWorld(World):
    """The states and actions of a problem. A literal is a condition with its values.

    `doubt` says why some action was refused that may in truth apply.
    """

    def __init__(self, situation: Situation, compiler: Compiler) -> None:
        self.operators = {operator.name: operator for operator in situation.domain.operators}
        self.doubt: str | None = None
        self._situation, self._metric = situation, situation.metric
        self._compiler, self._facts, self._store = compiler, compiler.facts, compiler.store
        self._appliers: dict[str, Callable[[Any], Any]] = {}
        self._counters = set(map(value_predicate, self._metric.counters))
        self._weighted = {value_predicate(name): name for name in self._metric.weights}
        self._latest: tuple[int, Action, Number] = 0, (), 0

    def is_primitive(self, task: Action) -> bool:
        return task[0] in self.operators

    def holds(self, state: int, literal: Any) -> bool:
        self._store.visit(state)
        return bool(literal[0].test(literal[1]))

    def apply(self, state: int, action: Action) -> int | None:
        self._store.visit(state)
        found = self.transition(action)
        if found is None:
            return None
        self._latest = state, action, found[2]
        return self._store.step(found[0], found[1])

    def cost(self, state: int, action: Action, after: int) -> Number:
        if self._metric.expression is None:
            return 1
        if self._latest[:2] != (state, action):
            self.apply(state, action)
        cost = self._latest[2]
        return cost if self._metric.is_additive else cost + self._rest(after) - self._rest(state)

    @cached_property
    def _measure(self) -> Callable[[Any], Number]:
        return self._compiler.expression(self._metric.rest)

    def _rest(self, state: int) -> Number:
        self._store.visit(state)
        if not is_defined(value := self._measure(())):
            cure = "give each function in it a value in the state, and divide by none that is 0"
            raise InputError(f"the metric {self._situation.problem.metric} has no value", cure)
        return value

    def transition(self, action: Action) -> tuple[Sequence[Fact], Sequence[Fact], Number] | None:
        """What an action deletes and adds in the store's current state, and its own cost."""
        found = (self._appliers.get(action[0]) or self._applier(action[0]))(action[1:])
        if found is None:
            return None
        if len(found) == 2:
            return found[0], found[1], self._metric.per_action
        deleted, added, updates, calls = map(list, found)
        if calls:
            self._make_calls(calls, deleted, added, updates)
        for fluent, value in updated(updates, self._value).items():
            if not is_defined(value):
                return None
            if is_huge(value):
                self.doubt = f"`{action[0]}` made a number of more than {MOST_BITS} bits"
                return None
            if fluent[0] not in self._counters:
                deleted += self._facts.value_facts(fluent)
                added.append((*fluent, value))
        weighted = self._weighted
        costs = [(kind, weighted[f[0]], size) for kind, f, size in updates if f[0] in weighted]
        return deleted, added, self._metric.cost(action[0], costs)

    def _value(self, fluent: Fact) -> Number:
        if fluent[0] in self._counters:
            return 0
        return (self._facts.value_facts(fluent) or NO_VALUE)[0][-1]

    def _make_calls(
        self, calls: list[Fact], deleted: list[Fact], added: list[Fact], updates: list[Update]
    ) -> None:
        facts = self._facts
        effects = [(compound(call[0], *facts.names(call[1:])), True) for call in calls]
        gone, new, changed = self._situation.resolved(facts, effects)
        deleted += map(facts.encode, gone)
        added += map(facts.encode, new)
        updates += [(kind, facts.fluent(fluent), amount) for kind, fluent, amount in changed]

    def _applier(self, name: str) -> Callable[[Any], Any]:
        self._appliers[name] = self._compiler.operator(self.operators[name])
        return self._appliers[name]
