"""Describes a game's actions by the parts that they play, however its state is encoded.

Actions that play the same parts form one class, as loading a truck and loading a plane do.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import permutations
from typing import Any

from htnggp.classical.conditions import (
    Atom,
    Condition,
    atom_of,
    is_atom,
    kind_of,
    opposite,
    read_atom,
    unfolded,
)
from htnggp.classical.problems import Action, ClassicalProblem
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.patterns import match
from htnggp.logic.terms import Signature, Term, name_of, parse_term, rename_apart, signature, unify
from htnggp.model.statements import Statement
from htnggp.model.tasks import Method
from htnggp.refiners.routes import is_nearer
from htnggp.refiners.stored_methods import as_move

STEPS, NEEDS_PLACE, ACHIEVES, CLEARS_WAY = "steps", "needs-place", "achieves", "clears-way"
PARENTS = {ACHIEVES: "aims", CLEARS_WAY: "aims", "consumes": "requires", "wields": "requires"}


def place_left(method: Method) -> Term | None:
    """The place that a stepping method leaves. Other methods have none."""
    parts = parts_of("and", read_formula(method.precondition))
    return next((one[1] for one in parts if is_nearer(one)), None)


def effects_of(action: Action) -> list[Condition]:
    return [one.literal for one in action.effects if not one.conditions]


def _may_be(one: Condition, other: Condition) -> bool:
    return kind_of(one) == kind_of(other) and unify(rename_apart(one), other) is not None


class Roles:
    """What the actions of one game do for each other, given its stepping methods."""

    def __init__(
        self, dynamics: ClassicalProblem, actions: Sequence[Action], methods: Iterable[Method]
    ) -> None:
        self._dynamics, self.actions = dynamics, actions
        self.steps = [one for one in methods if len(one.subtasks) == 2 and place_left(one)]
        self._places = [read_atom(place_left(one) or "") for one in self.steps]
        self._walks = {signature(as_move(parse_term(one.subtasks[0]))) for one in self.steps}

    def is_step(self, action: Action) -> bool:
        return signature(action.move) in self._walks

    def places(self, action: Action) -> list[Atom]:
        """Where it needs movers to be. A thing that it takes away from somewhere is no mover."""
        return [
            need
            for need in filter(is_atom, action.precondition)
            if self.is_step(action) or need not in action.deletes
            if any(_may_be(need, place) for place in self._places)
        ]

    def needs(self, action: Action) -> list[Condition]:
        """Its other conditions."""
        places = self.places(action)
        return [one for one in action.precondition if one not in places]

    @cached_property
    def _clearances(self) -> list[Condition]:
        """Literals that a step of a route may have to wait for."""
        found = []
        for step in filter(self.is_step, self.actions):
            for need in self.needs(step):
                if need[0] == "not" and need[1][0] in self._dynamics.views:
                    cases = unfolded([need[1]], self._dynamics.views)
                    found += [opposite(part) for _, body in cases for part in body]
                else:
                    found.append(need)
        return found

    def cleared(self, action: Action) -> list[Condition]:
        """Its effects that take an obstacle out of a route's way."""
        effects = [] if self.is_step(action) else effects_of(action)
        return [one for one in effects if any(_may_be(one, way) for way in self._clearances)]

    def achieved(self, action: Action) -> list[Condition]:
        """Its effects that could be goals of the level, by the static conditions on them."""
        effects = [one for one in effects_of(action) if not self._is_travel(action, one)]
        goals = self._dynamics.goals
        return [one for one in effects if any(self._fits(action, one, goal) for goal in goals)]

    def _is_travel(self, action: Action, effect: Condition) -> bool:
        """Whether the effect is only that a step leaves a place, or arrives at one."""
        return self.is_step(action) and any(_may_be(atom_of(effect), one) for one in self._places)

    def _fits(self, action: Action, effect: Condition, goal: Condition) -> bool:
        values: Any = match(effect, goal)
        return values is not None and all(
            (need[0], position, values[name]) in self._static_columns
            for need in filter(is_atom, action.precondition)
            if need[0] not in self._dynamics.fluents
            for position, name in enumerate(need)
            if name in values
        )

    @cached_property
    def _static_columns(self) -> set[tuple[str, int, str]]:
        static = (one for one in self._dynamics.facts if one[0] not in self._dynamics.fluents)
        return {(fact[0], *column) for fact in static for column in enumerate(fact)}

    def _parts(self, action: Action, achieves: bool) -> tuple[str, ...]:
        clears = bool(self.cleared(action))
        plays = {
            STEPS: self.is_step(action),
            NEEDS_PLACE: bool(self.places(action)),
            ACHIEVES: achieves and not clears,
            CLEARS_WAY: clears,
        }
        return tuple(part for part, does in plays.items() if does)

    def described(
        self, achievers: Collection[Signature]
    ) -> tuple[dict[str, list[Action]], list[Statement]]:
        """The classes of actions by name, and what is said of them."""
        groups = defaultdict[tuple[str, ...], list[Action]](list)
        for action in self.actions:
            groups[self._parts(action, signature(action.move) in achievers)].append(action)
        classes, findings = dict[str, list[Action]](), list[tuple[str, tuple[str, ...]]]()
        for parts, own in groups.items():
            name = ", ".join(dict.fromkeys(name_of(one.move) for one in own))
            classes[name := f"{name} #{len(classes)}" if name in classes else name] = own
            findings += [(part, (name,)) for part in parts]
        for user, maker in permutations(classes, 2):
            kinds = {kind for one in classes[user] for kind in self._uses(one, classes[maker])}
            findings += [(kind, (user, maker)) for kind in sorted(kinds)[:1]]
        return classes, [Statement(type=kind, about=about) for kind, about in findings]

    def _uses(self, action: Action, makers: Iterable[Action]) -> Iterator[str]:
        made = [one for maker in makers if not self.is_step(maker) for one in effects_of(maker)]
        for need in [] if self.is_step(action) else self.needs(action):
            if any(_may_be(need, one) for one in made):
                yield "consumes" if opposite(need) in effects_of(action) else "wields"
