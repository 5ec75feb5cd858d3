"""A classical planning problem: actions, facts and goal literals, all over flat atoms."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

from htnggp.classical.conditions import (
    Atom,
    Condition,
    Values,
    Views,
    atoms_in,
    bound,
    conjuncts,
    ground,
    is_atom,
    read_atom,
    read_condition,
    type_atoms,
    unfolded,
)
from htnggp.logic.formulas import changes, read_formula
from htnggp.logic.patterns import match
from htnggp.logic.terms import Term, substitute, unused_name, variables
from htnggp.model.tasks import Operator


class Effect(NamedTuple):
    """The atom is added or deleted, for each way in which the `conditions` hold."""

    atom: Atom
    adds: bool
    conditions: tuple[Condition, ...] = ()

    @property
    def literal(self) -> Condition:
        return self.atom if self.adds else ("not", self.atom)


@dataclass(frozen=True)
class Action:
    """One case of an operator. Its positive conditions are all atoms of facts."""

    move: Term
    precondition: tuple[Condition, ...]
    effects: tuple[Effect, ...]

    def renamed(self, names: Mapping[str, str]) -> Action:
        effects = (
            Effect(ground(atom, names), adds, tuple(bound(one, names) for one in conditions))
            for atom, adds, conditions in self.effects
        )
        return Action(
            substitute(self.move, names),
            tuple(dict.fromkeys(bound(one, names) for one in self.precondition)),
            tuple(dict.fromkeys(effects)),
        )

    @cached_property
    def variables(self) -> list[str]:
        effects = (part for one in self.effects for part in (one.atom, *one.conditions))
        return variables(self.move, *self.precondition, *effects)

    @property
    def deletes(self) -> list[Atom]:
        return [one.atom for one in self.effects if not (one.adds or one.conditions)]

    @property
    def adds(self) -> list[Atom]:
        return [one.atom for one in self.effects if one.adds and not one.conditions]


@dataclass(frozen=True, eq=False)
class ClassicalProblem:
    """`goals` are ground atoms, or their negations. `facts` hold at the start."""

    actions: Sequence[Action]
    views: Views
    facts: Sequence[Atom]
    goals: Sequence[Condition]

    @cached_property
    def fluents(self) -> frozenset[str]:
        """The predicates that actions change."""
        return frozenset(effect.atom[0] for one in self.actions for effect in one.effects)

    @cached_property
    def kinds(self) -> dict[str, frozenset[str]]:
        """For each object that has any, its static predicates of one argument."""
        found = defaultdict(set)
        for fact in self.facts:
            if len(fact) == 2 and fact[0] not in self.fluents:
                found[fact[1]].add(fact[0])
        return {name: frozenset(own) for name, own in found.items()}

    def behind(self, condition: Condition) -> set[str]:
        """The fluents that a condition rests on."""
        found: set[str] = set()
        for atom in atoms_in(condition):
            found |= self.fluents & {atom[0]}
            for rule in self.views.get(atom[0], ()):
                found |= self.behind(("and", *rule.body))
        return found


def actions_of(
    operator: Operator, move: Term, types: Mapping[str, str], views: Views, facts: Iterable[Atom]
) -> Iterator[Action]:
    """The cases of an operator whose variables have these types. `facts` are those of a start."""
    body = conjuncts(read_condition(read_formula(operator.precondition)))
    effects: list[Effect] = []
    for change in changes(read_formula(operator.effect)):
        own = conjuncts(read_condition(change.condition))
        for values, parts in unfolded([*own, *type_atoms(change.parameters, own)], views):
            moved = {name: value for name, value in values.items() if name != value}
            fixed = [("=", name, one) for name, one in moved.items() if name in variables(*body)]
            effects.append(
                Effect(ground(read_atom(change.atom), moved), change.adds, (*parts, *fixed))
            )
    for values, parts in unfolded([*body, *type_atoms(types, body)], views):
        action = Action(move, (), tuple(effects)).renamed(values)
        yield _tidy(_merged(Action(action.move, tuple(parts), action.effects), facts))


def _merged(action: Action, facts: Iterable[Atom]) -> Action:
    """Says each condition once, as where a view and an effect both ask where the agent is."""
    uses = Counter(name for part in (action.move, *action.precondition) for name in variables(part))
    for loose, other in permutations(filter(is_atom, action.precondition), 2):
        if loose[0] != other[0]:
            continue
        own = {name for name in loose if uses[name] == 1}
        shared: Any = {name: name for name in variables(loose) if name not in own}
        values: Any = match(loose, other, shared) if own else None
        if values is None:
            continue
        is_used = not own.isdisjoint(variables(*(one.atom for one in action.effects)))
        if not is_used or _is_single_valued(loose, own, facts):
            return _merged(action.renamed(values), facts)
    return action


def _is_single_valued(atom: Atom, free: set[str], facts: Iterable[Atom]) -> bool:
    fixed = [n for n, term in enumerate(atom) if term not in free]
    keys = Counter(tuple(fact[n] for n in fixed) for fact in facts if fact[0] == atom[0])
    return set(keys.values()) == {1}


def _tidy(action: Action) -> Action:
    """With plain names for the variables that unfolding has set apart."""
    names: Values = {name: name for name in action.variables if " " not in name}
    for name in action.variables:
        names.setdefault(name, unused_name(name.partition(" ")[0], names.values()))
    return action.renamed(names)
