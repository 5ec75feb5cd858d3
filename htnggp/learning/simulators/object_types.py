"""Types that no fact states, inferred from the argument positions that objects occupy."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from htnggp.budget import Budget
from htnggp.classical.conditions import Atom, atom_of, ground
from htnggp.learning.simulators.matching import Matcher
from htnggp.learning.simulators.observations import Instance, Observation
from htnggp.learning.simulators.schemas import Schema
from htnggp.logic.formulas import ANY_TYPE, KEYWORDS
from htnggp.logic.graphs import components
from htnggp.logic.terms import unused_name

Position: TypeAlias = tuple[str, int]  # a predicate or a kind of action, and an index from 1

_NUMBERED = re.compile(r"([A-Za-z]+)[-_]?\d[-_\d]*")
_STATES_FOR_TYPING = 40


class Classes:
    """The types of actions' parameters. Positions that ever held one object share a class.

    Each position also has a narrow type, of just the objects that it held. That serves where
    another action takes objects of several types, and so has joined their classes.
    """

    def __init__(self, states: Iterable[Observation]) -> None:
        held: defaultdict[Position, set[tuple[Instance, str]]] = defaultdict(set)
        for instance, action in {(one.instance, a) for one in states for a in one.offered}:
            for index in range(1, len(action)):
                held[action[0], index].add((instance, action[index]))
        positions = sorted(held)

        def sharing(position: Position) -> list[Position]:
            return [one for one in positions if not held[one].isdisjoint(held[position])]

        self.wide: dict[Position, str] = {}
        self.narrow: dict[Position, str] = {}
        self.typing: defaultdict[Instance, defaultdict[str, set[str]]]
        self.typing = defaultdict(lambda: defaultdict(set))
        self.arguments = {name for own in held.values() for _, name in own}
        self._names = {ANY_TYPE, *KEYWORDS}
        for group in sorted(map(sorted, components(positions, sharing))):
            members = set().union(*(held[one] for one in group))
            self.wide |= dict.fromkeys(group, self._declare(members, group[0]))
        for position in positions:
            self.narrow[position] = self._declare(held[position], position)

    def _declare(self, members: set[tuple[Instance, str]], position: Position) -> str:
        """A new type, which is named `car` if it holds `car1` and `car2`, or else by a position."""
        stems = {match and match[1] for match in (_NUMBERED.fullmatch(n) for _, n in members)}
        stem = stems.pop() if len(stems) == 1 else None
        kind = unused_name(stem or f"{position[0].rpartition('/')[0]}-{position[1]}", self._names)
        self._names.add(kind)
        for instance, name in members:
            self.typing[instance][name].add(kind)
        return kind


def types_of_objects(
    schemas: Sequence[Schema], states: Sequence[Observation], goals: Sequence[Atom], budget: Budget
) -> dict[str, set[str]]:
    """The types of one instance's objects, under operators that may have been learned elsewhere.

    An object has a type if an offered action shows so. It is also presumed to have those that fit
    all its positions, until a refusal shows otherwise.
    """
    instance = states[0].instance
    instance.objects.update(name for goal in goals for name in goal[1:])
    every = {kind for one in schemas for kind in one.types.values()}
    if every <= {ANY_TYPE}:
        return {name: set() for name in instance.objects}
    fitting: defaultdict[Position, set[str]] = defaultdict(set)
    for schema in schemas:
        for atom in (*map(atom_of, schema.positives), *schema.adds, *schema.deletes):
            for index, term in enumerate(atom):
                if term in schema.types:
                    fitting[atom[0], index].add(schema.types[term])
    presumed = {name: set(every) for name in instance.objects}
    for fact in instance.start.union(goals, *(one.differs for one in states)):
        for index in range(1, len(fact)):
            presumed[fact[index]] &= fitting.get((fact[0], index), every)
    shown, by_kind = defaultdict(set), {one.action[0]: one for one in schemas}
    for action in set().union(*(one.offered for one in states)):
        if action[0] in by_kind:
            for name, kind in zip(action[1:], by_kind[action[0]].types.values(), strict=True):
                shown[name].add(kind)
    types = {name: shown[name] or own for name, own in presumed.items()}
    # The newest states are those where a plan went wrong.
    sample = [*states[:1], *states[1:][-_STATES_FOR_TYPING:]]
    matcher = Matcher(sample, {instance: types}, budget)
    for schema in schemas:
        typed = {name: kind for name, kind in schema.types.items() if kind != ANY_TYPE}
        if all(shown[name] or types[name].isdisjoint(typed.values()) for name in types):
            continue
        for state, values in matcher.matches(schema.conditions, [*schema.types]):
            if state.refuses(ground(schema.action, values)):
                doubts = {(values[p], kind) for p, kind in typed.items() if not shown[values[p]]}
                doubts = {one for one in doubts if len(presumed[one[0]]) > 1} or doubts
                if len(doubts) == 1:
                    name, kind = doubts.pop()
                    types[name] = types[name] - {kind}
    return {name: own - {ANY_TYPE} for name, own in types.items()}
