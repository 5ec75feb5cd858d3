"""What was seen of a world: its states, the actions that they allow, and what those changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from string import ascii_lowercase
from typing import Any, NamedTuple

from htnggp.classical.conditions import Atom, Condition, Values, ground, text_of
from htnggp.errors import InputError
from htnggp.learning.simulators.simulator import flat_atom, terms_in


class ContradictionError(InputError):
    """No operator of the kind that is learned here fits all that was seen."""


@dataclass(eq=False)
class Instance:
    """One problem of the domain. Its objects are its own, though others may use the same names."""

    start: frozenset[Atom]
    objects: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Observation:
    """A state, as the facts in which it `differs` from its instance's start.

    If it `is_complete`, every action that it does not offer is refused.
    """

    instance: Instance
    differs: frozenset[Atom]
    is_complete: bool
    offered: set[Atom] = field(default_factory=set)
    refused: set[Atom] = field(default_factory=set)

    @property
    def facts(self) -> frozenset[Atom]:
        return self.instance.start ^ self.differs

    def holds(self, literal: Condition, values: Values) -> bool:
        if literal[0] == "not":
            return not self.holds(literal[1], values)
        atom = ground(literal, values)
        if atom[0] == "=":
            return atom[1] == atom[2]
        return (atom in self.instance.start) != (atom in self.differs)

    def refuses(self, action: Atom) -> bool:
        return action not in self.offered if self.is_complete else action in self.refused


class Transition(NamedTuple):
    before: Observation
    action: Atom
    after: Observation

    def changes(self, adds: bool) -> list[Atom]:
        """The facts that it added, or those that it deleted."""
        changed = self.before.differs ^ self.after.differs
        return sorted(fact for fact in changed if self.after.holds(fact, {}) == adds)


class Observations:
    """All the evidence for one domain. `fluents` are the predicates that were seen to change."""

    def __init__(self) -> None:
        self.states: dict[tuple[Instance, frozenset[Atom]], Observation] = {}
        self.transitions: dict[tuple[Observation, Atom], Transition] = {}
        self.fluents: set[str] = set()

    def see(
        self, instance: Instance, facts: frozenset[Atom], offered: Collection[Atom] | None = None
    ) -> Observation:
        """Records a state, with all the actions that it allows if those are known."""
        differs = facts ^ instance.start
        if (seen := self.states.get((instance, differs))) is None:
            seen = Observation(instance, differs, offered is not None, set(offered or ()))
            self.states[instance, differs] = seen
            named = (*(differs if instance.objects else facts), *seen.offered)
            instance.objects.update(name for atom in named for name in atom[1:])
        elif offered is not None and (disputed := seen.offered.symmetric_difference(offered)):
            raise _hidden_state(min(disputed), "both offered and refused")
        return seen

    def add(self, before: Observation, action: Atom, after: Observation) -> None:
        known = self.transitions.setdefault((before, action), Transition(before, action, after))
        if known.after is not after:
            fact = text_of(min(known.after.differs ^ after.differs))
            raise _hidden_state(action, f"seen to leave {fact} both true and false")
        self.fluents.update(fact[0] for fact in before.differs ^ after.differs)


def _hidden_state(action: Atom, what: str) -> ContradictionError:
    cause = f"where the same facts held, {text_of(action)} was {what}"
    cure = "operators cannot describe chance, or a part of the state that no fact shows"
    return ContradictionError(cause, cure)


def read_log(log: Iterable[Any]) -> Observations:
    """Entries that agree on all the facts that never change are taken to be of one instance."""
    entries = [_entry(number, entry) for number, entry in enumerate(log, 1)]
    fluents = {f[0] for before, _, after in entries if after is not None for f in before ^ after}
    seen, instances = Observations(), dict[frozenset[Atom], Instance]()
    for facts, action, after in entries:
        static = frozenset(fact for fact in facts if fact[0] not in fluents)
        instance = instances.setdefault(static, Instance(facts))
        before = seen.see(instance, facts)
        instance.objects.update(action[1:])
        (before.refused if after is None else before.offered).add(action)
        if action in before.refused and action in before.offered:
            raise _hidden_state(action, "both made and refused")
        if after is not None:
            seen.add(before, action, seen.see(instance, after))
    return seen


def _entry(number: int, entry: Any) -> tuple[frozenset[Atom], Atom, frozenset[Atom] | None]:
    def state(facts: object) -> frozenset[Atom]:
        return frozenset(flat_atom(fact, "fact") for fact in terms_in(facts, "a state"))

    if not isinstance(entry, tuple | list) or len(entry) != 3:
        cure = "give (facts, action, next_facts), with None last if the action was refused"
        raise InputError(f"entry {number} of the log is {entry!r:.200}", cure)
    try:
        facts, action, after = entry
        return state(facts), flat_atom(action, "action"), None if after is None else state(after)
    except InputError as error:
        raise InputError(f"entry {number} of the log: {error}") from None


def parameters_of(action: Atom) -> tuple[str, ...]:
    letters = ascii_lowercase
    return tuple(f"?{letters[n]}" if n < len(letters) else f"?x{n}" for n in range(len(action) - 1))


def binding(action: Atom) -> Values:
    return dict(zip(parameters_of(action), action[1:], strict=True))


def liftings(facts: Iterable[Atom], action: Atom, has_constants: bool = True) -> Iterator[Atom]:
    """Each way to write the facts with the action's parameters. Repeated arguments give several."""
    names = defaultdict(list)
    for parameter, value in binding(action).items():
        names[value].append(parameter)
    for fact in facts:
        ways = [names[value] + [value] * has_constants for value in fact[1:]]
        yield from product(fact[:1], *ways)


def constants_in(atom: Atom) -> list[str]:
    return [term for term in atom[1:] if term[0] != "?"]


def names_any(atom: Atom, objects: Container[str]) -> bool:
    return any(term in objects for term in atom[1:])
