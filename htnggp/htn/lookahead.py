"""What can be known of a task before it is decomposed: what it needs, and what it may change.

A later subtask's need can be tested at once if nothing before that subtask can make it true. That
binds variables by the facts and not by their types, and prunes methods whose subtasks are out of
reach. A task that no finite decomposition can complete has no needs at all, and is never offered.
"""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import (
    ANY_TYPE,
    KEYWORDS,
    changes,
    free_variables,
    instantiate,
    leaves,
    normal_form,
    of_types,
    read_formula,
)
from htnggp.logic.graphs import components
from htnggp.logic.terms import Term, arguments, is_variable, name_of
from htnggp.model.schemas import Schema
from htnggp.model.situation import Situation

_WINDOW = 24  # subtasks to look ahead in a long network

# What an operator may change: for each argument, a type, or an object after a space.
_Effects = Mapping[tuple[str, bool], set[tuple[str, ...]]]


class Lookahead:
    """Works out each task's needs and effects. Less is known if tasks may `interleave`."""

    @classmethod
    def of(cls, situation: Situation, schemas: Sequence[Schema], interleave: bool) -> Lookahead:
        """It is kept with the domain, since it needs of a problem only the types of its objects."""
        objects = situation.objects
        kinds = frozenset(objects.values()), tuple(map(objects.get, situation.vocabulary.constants))

        def analysis() -> Lookahead:
            found = cls(situation, schemas, interleave)
            del found._situation  # which is not to be kept with the domain
            return found

        key = "lookahead", tuple(schemas), interleave, kinds
        own = copy.copy(situation.vocabulary.remembered(key, analysis))
        own._situation, own._overlaps = situation, {}
        return own

    def __init__(self, situation: Situation, schemas: Sequence[Schema], interleave: bool) -> None:
        self._situation = situation
        self.layouts: dict[tuple[Schema, bool], Any] = {}  # of the methods, which rest on this
        self._interleave = interleave
        self._methods: defaultdict[str, list[Schema]] = defaultdict(list)
        for schema in schemas:
            self._methods[name_of(schema.head)].append(schema)
        self._needs: dict[str, dict[Term, None]] = {}  # over the variables ?0, ?1 and so on
        self._effects: dict[str, _Effects] = {}
        self._overlaps: dict[tuple[str, str], bool] = {}
        self.fluents: set[str] = set()
        for operator in situation.domain.operators:
            effects = defaultdict(set)
            for change in changes(read_formula(operator.effect)):
                if self._is_computed(change.atom):
                    continue
                types = {**operator.parameters, **change.parameters}
                effects[name_of(change.atom), change.adds].add(_ranges(change.atom, types))
                self.fluents.add(name_of(change.atom))
            self._effects[operator.name] = effects
            sorts = of_types(operator.parameters)
            conditions = parts_of("and", normal_form(read_formula(operator.precondition)))
            self._needs[operator.name] = self._needs_among(
                operator.parameters, [*sorts, *conditions]
            )
        for component in components(list(self._methods), self._subtask_names):
            if component[0] not in self._effects:
                self._settle(component)

    def _subtask_names(self, task: str) -> list[str]:
        return [name_of(subtask) for schema in self._methods[task] for subtask in schema.subtasks]

    def _settle(self, tasks: list[str]) -> None:
        """Effects and needs of tasks that may call each other. Needs shrink to a fixpoint."""
        effects: defaultdict[tuple[str, bool], set[tuple[str, ...]]] = defaultdict(set)
        for name in {name for task in tasks for name in self._subtask_names(task)}:
            for kind, ranges in self._effects.get(name, {}).items():
                effects[kind] |= ranges
        self._effects.update(dict.fromkeys(tasks, effects))
        is_changing = True
        while is_changing:
            is_changing = False
            for task in tasks:
                for schema in filter(self.can_complete, self._methods[task]):
                    conditions = [*schema.conditions, *self.needs(schema, 0)]
                    own = self._needs_among(arguments(schema.head), conditions)
                    known = self._needs.get(task)
                    common = own if known is None else {need: None for need in known if need in own}
                    if common != known:
                        self._needs[task], is_changing = common, True

    def can_complete(self, schema: Schema) -> bool:
        return all(name_of(subtask) in self._needs for subtask in schema.subtasks)

    def is_static(self, formula: Term) -> bool:
        is_changed = not self.fluents.isdisjoint(name_of(leaf) for leaf, _ in leaves(formula))
        return not (is_changed or self._is_computed(formula))

    def _is_computed(self, formula: Term) -> bool:
        numerics = self._situation.numerics
        return numerics.is_used and any(numerics.is_computed(one) for one, _ in leaves(formula))

    def _needs_among(self, given: Iterable[Term], conditions: Iterable[Term]) -> dict[Term, None]:
        """Numbers and callbacks are tested only where they are written."""
        return _over(list(given), [one for one in conditions if not self._is_computed(one)])

    def needs(self, schema: Schema, done: int) -> list[Term]:
        """What must hold after the first `done` subtasks, for the rest to succeed."""
        found: list[Term] = []
        window = range(done, min(len(schema.subtasks), done + _WINDOW))
        earlier: dict[int, set[int]] = {}
        for index in window:
            direct = schema.shape.predecessors[index]
            earlier[index] = direct.union(*(earlier.get(other, ()) for other in direct))
        is_beyond = not schema.shape.is_total and len(schema.subtasks) > _WINDOW
        for index in window:
            subtask = schema.subtasks[index]
            rivals = [
                name_of(schema.subtasks[other])
                for other in window
                if other != index and index not in earlier[other]
            ]
            binding = {f"?{at}": name_of(term) for at, term in enumerate(arguments(subtask))}
            for need in self._needs[name_of(subtask)]:
                literal = instantiate(need, binding)
                if self.is_static(literal) or not (
                    is_beyond
                    or (rivals and self._interleave)
                    or any(self.may_achieve(task, literal, schema.types) for task in rivals)
                ):
                    found.append(literal)
        return found

    def may_achieve(self, task: str, literal: Term, types: Mapping[str, str]) -> bool:
        is_positive = name_of(literal) != "not"
        atom = literal if is_positive else literal[1]
        wanted = _ranges(atom, types)
        return any(
            all(map(self._overlap, wanted, ranges))
            for ranges in self._effects[task].get((name_of(atom), is_positive), ())
        )

    def _overlap(self, first: str, second: str) -> bool:
        is_open = self._situation.numerics.is_used and not first[0] == second[0] == " "
        if first == second or is_open:  # names may yet be observed, or computed
            return True
        if (first, second) not in self._overlaps:
            one, other = (
                {own[1:]: None} if own[0] == " " else self._situation.members(own)
                for own in (first, second)
            )
            self._overlaps[first, second] = not one.keys().isdisjoint(other.keys())
        return self._overlaps[first, second]


def _ranges(atom: Term, types: Mapping[str, str]) -> tuple[str, ...]:
    names = map(name_of, arguments(atom))
    return tuple(types.get(name, ANY_TYPE) if is_variable(name) else f" {name}" for name in names)


def is_literal(condition: Term) -> bool:
    atom = condition[1] if name_of(condition) == "not" else condition
    return name_of(atom) not in KEYWORDS or name_of(atom) in ("=", "sortof")


def _over(parameters: Sequence[Term], conditions: Iterable[Term]) -> dict[Term, None]:
    """The literals that mention only these parameters, with each named by its position."""
    positions = {
        name_of(term): f"?{position}"
        for position, term in reversed(list(enumerate(parameters)))
        if is_variable(term)
    }
    return {
        instantiate(condition, positions): None
        for condition in filter(is_literal, conditions)
        if all(name in positions for name in free_variables(condition))
    }


def least_sums(
    schemas: Sequence[Schema], actions: Mapping[str, Any], empty: int = 0
) -> dict[str, Any]:
    """For each task that can be completed, the least that its actions can weigh together.

    No task weighs less than `empty`.
    """
    least = dict(actions)
    is_changing = True
    while is_changing:
        is_changing = False
        for schema in schemas:
            names = [name_of(subtask) for subtask in schema.subtasks]
            if all(name in least for name in names):
                own, task = max(empty, sum(least[name] for name in names)), name_of(schema.head)
                if own < least.get(task, own + 1):
                    least[task], is_changing = own, True
    return least
