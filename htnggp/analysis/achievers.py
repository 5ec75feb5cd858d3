"""The ways to make one ground condition true, by learned operators and the rules of views.

Only the conditions that are asked about are ground, so the cost does not grow with the whole game.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from math import prod
from typing import NamedTuple

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema, Effect
from htnggp.formats.gdl.keywords import TRUE
from htnggp.logic.clauses import is_atom, join, negate, parts_of, push_negation
from htnggp.logic.patterns import Values, existential, free_variables, independent_groups, match
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    arguments,
    compound,
    is_variable,
    name_of,
    signature,
    substitute,
    unify,
    variables,
)

_MOST_BINDINGS = 1000  # beyond so many, a variable takes only the values that it has in the state


class Achiever(NamedTuple):
    """Where all `conditions` hold, so does the condition in question: at once, or after `move`.

    An event's move is `ANY_MOVE`. The move is sure to make `deletes` false, and `adds` true.
    """

    conditions: tuple[Term, ...]
    move: Term | None = None
    deletes: Facts = frozenset()
    adds: Facts = frozenset()

    def broken(self) -> list[Term]:
        """The conditions that are false after the move."""
        gone = (("true", fact) for fact in self.deletes)
        return [*gone, *(("not", ("true", fact)) for fact in self.adds)]


class _Body(NamedTuple):
    """Lifted conditions, sorted by how each is ground."""

    tables: list[Term]  # static atoms, which bind variables
    tests: list[Term]  # other static conditions
    fluents: list[Term]


class Achievers:
    """Finds achievers, and counts those it has `made`. Conditions are as the rules write them."""

    def __init__(self, model: ActionModel) -> None:
        self.model = model
        self._world = world = model.world
        self._domains = world.engine.rulebook.domains_from(world.start)
        self._known: dict[Term, list[Achiever]] = {}
        self._sorted = cache(self._sort)
        self._used_state = False
        self.made = 0
        events = (schema for schema in model.schemas if schema.move == ANY_MOVE)
        self._passing = {signature(effect.fact) for event in events for effect in event.effects}
        self._effects: dict[tuple[Signature, bool], list[tuple[ActionSchema, Effect]]] = {}
        for schema in (*model.schemas, *model.conjectures):
            for effect in schema.effects:
                key = signature(effect.fact), effect.adds
                self._effects.setdefault(key, []).append((schema, effect))

    @cached_property
    def size(self) -> int:
        """An upper estimate of how many facts moves can change."""
        facts = [
            compound(name, *(f"?{n}" for n in range(arity)))
            for name, arity in {kind for kind, _ in self._effects}
        ]
        choices = (self._domains.of_variables([("true", fact)]).values() for fact in facts)
        return sum(prod(map(len, own)) for own in choices)

    def is_alias(self, view: Term, state: Facts) -> bool:
        """Whether a view says no more than its way does: it has one, or each is a lasting fact."""
        ways = self.of(view, state)
        return len(ways) == 1 or (
            self.model.facts_behind(view).isdisjoint(self._passing)
            and all([signature(one) for one in way.conditions] == [TRUE] for way in ways)
        )

    def of(self, condition: Term, state: Facts) -> list[Achiever]:
        """The achievers of a condition that is false in the state."""
        if condition in self._known:
            return self._known[condition]
        self._used_state = False
        self._world.check()
        found = list(dict.fromkeys(self._achievers(condition, state)))
        self.made += len(found) + 1
        if found and found[0].move is not None:
            self._world.budget.charge("reachability")
        if not self._used_state:
            self._known[condition] = found
        return found

    def _achievers(self, condition: Term, state: Facts) -> Iterator[Achiever]:
        is_positive = name_of(condition) != "not"
        atom = condition if is_positive else condition[1]
        if signature(atom) == TRUE:
            for schema, effect in self._effects.get((signature(atom[1]), is_positive), ()):
                yield from self._moves(schema, effect, atom[1], state)
        elif is_positive:
            for body, values in self._bodies(atom):
                for _, conditions in self._instances(body, values, (), state):
                    yield Achiever(conditions)
        else:  # each way in which it holds now must be undone
            self._used_state = True
            denials = [
                join("or", [_denied(substitute(part, way)) for part in self._sorted(body).fluents])
                for body, values in self._bodies(atom)
                for way in self._world.solve(state, body, values)
            ]
            yield from [Achiever(tuple(dict.fromkeys(denials)))] if denials else ()

    def _bodies(self, formula: Term) -> Iterator[tuple[tuple[Term, ...], Values]]:
        name = name_of(formula)
        if name in ("and", "or", "exists"):
            for branch in parts_of("or", formula[2] if name == "exists" else formula):
                yield parts_of("and", branch), {}
        for clause in self.model.clauses(formula):
            if (values := match(clause.head, formula)) is not None:
                yield clause.atoms + clause.tests, values

    def _moves(
        self, schema: ActionSchema, effect: Effect, fact: Term, state: Facts
    ) -> Iterator[Achiever]:
        values = match(effect.fact, fact)
        if values is None:
            return
        body = *schema.precondition, *effect.conditions
        sure = [one for one in schema.effects if not one.conditions]
        itself = ("true", fact) if effect.adds else ("not", ("true", fact))
        for way, conditions in self._instances(body, values, variables(schema.move), state):
            if itself not in conditions and not variables(move := substitute(schema.move, way)):
                adds = frozenset(substitute(one.fact, way) for one in sure if one.adds)
                deletes = {substitute(one.fact, way) for one in sure if not one.adds} - adds
                needed = tuple(one for one in conditions if one != negate(itself))
                yield Achiever(
                    needed, move, frozenset(deletes - {fact} if effect.adds else deletes), adds
                )

    def _sort(self, body: tuple[Term, ...]) -> _Body:
        static = [part for part in body if self.model.is_static(part)]
        tables = [part for part in static if _is_binder(part)]
        tests = [part for part in static if part not in tables]
        return _Body(tables, tests, [part for part in body if part not in static])

    def _instances(
        self, body: tuple[Term, ...], values: Values, wanted: Sequence[str], state: Facts
    ) -> Iterator[tuple[Values, tuple[Term, ...]]]:
        """Bindings that fit the static conditions, each with the conditions that can change.

        A group of conditions that settles no `wanted` variable stays whole, under an `exists`.
        """
        equated = _equated(body, values)
        if equated is None:
            return
        values, closed, own = equated, list[Term](), list[Term]()
        for group in independent_groups(body, values):
            free = set(free_variables(*group)).difference(values)
            is_apart = bool(wanted or len(group) < len(body)) and free and free.isdisjoint(wanted)
            if is_apart and self._sorted(tuple(group)).fluents:
                closed.append(existential([substitute(part, values) for part in group], ()))
            else:
                own += group
        tables, tests, fluents = self._sorted(tuple(own))
        for way in self._bindings(tables, fluents, values, state):
            if self._world.solve(frozenset(), tests, way):
                conditions = [self._world.read(substitute(part, way)) for part in fluents]
                yield way, tuple(dict.fromkeys([*conditions, *map(self._world.read, closed)]))

    def _only_vanishes(self, atom: Term) -> bool:
        """Whether it is a fact that no move adds, so that the start has all its instances."""
        is_fact = signature(atom) == TRUE and not is_variable(atom[1])
        return is_fact and (signature(atom[1]), True) not in self._effects

    def _bindings(
        self, tables: list[Term], fluents: list[Term], values: Values, state: Facts
    ) -> list[Values]:
        atoms = list(filter(_is_binder, fluents))
        rows = self._world.solve(
            self._world.start, [*tables, *filter(self._only_vanishes, atoms)], values
        )
        free = [name for name in variables(*atoms) if rows and name not in rows[0]]
        domains = self._domains.of_variables(atoms) if free else {}
        choices = [sorted(domains[name]) for name in free]
        is_flat = not any(arity for own in choices for _, arity in own)
        if not is_flat or len(rows) * prod(map(len, choices)) > _MOST_BINDINGS:
            self._used_state = True
            binders = [atom for atom in atoms if not values.keys() >= set(variables(atom))]
            return self._world.solve(state, [*binders, *tables], values)[:_MOST_BINDINGS]
        return [
            row | {name: value for name, (value, _) in zip(free, chosen, strict=True)}
            for row in rows
            for chosen in product(*choices)
        ]


def _is_binder(condition: Term) -> bool:
    return is_atom(condition) and name_of(condition) not in ("exists", "=")


def _denied(condition: Term) -> Term:
    return push_negation(condition, positive=False)


def _equated(body: Sequence[Term], values: Values) -> Values | None:
    """The values, and those that the body's equalities give. None if an equality fails."""
    for part in body:
        if name_of(part) == "=":
            unifier = unify(*(substitute(side, values) for side in arguments(part)))
            if unifier is None:
                return None
            values = values | {name: one for name, one in unifier.items() if not variables(one)}
    return values
