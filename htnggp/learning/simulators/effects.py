"""An action's effects: the fewest lifted literals that account for every change that was seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import cache

from htnggp.classical.conditions import Atom, ground, text_of
from htnggp.learning.simulators.observations import (
    ContradictionError,
    Transition,
    binding,
    constants_in,
    liftings,
    names_any,
)


def learn_effects(
    transitions: Sequence[Transition], arguments: Container[str]
) -> tuple[list[Atom], list[Atom]]:
    """The additions and the deletions of one kind of action. An addition beats a deletion.

    `arguments` are the objects that any action has named.
    """
    cases = [(one, binding(one.action)) for one in transitions]

    def may_add(atom: Atom) -> bool:
        return all(one.after.holds(atom, values) for one, values in cases)

    adds = _cover(transitions, True, cache(may_add))

    def may_delete(atom: Atom) -> bool:
        # Deleting the fact for each object in turn would only mimic an argument that is missing.
        if names_any(atom, arguments) and not all(one.before.holds(atom, v) for one, v in cases):
            return False
        return all(_is_gone(atom, one, values, adds) for one, values in cases)

    deletes = _cover(transitions, False, cache(may_delete))
    return adds, deletes


def _is_gone(atom: Atom, one: Transition, values: dict[str, str], adds: Sequence[Atom]) -> bool:
    fact = ground(atom, values)
    return not one.after.holds(fact, {}) or any(ground(add, values) == fact for add in adds)


def _cover(
    transitions: Sequence[Transition], adds: bool, is_possible: Callable[[Atom], bool]
) -> list[Atom]:
    unexplained = set()
    for one in transitions:
        for fact in one.changes(adds):
            if not (ways := frozenset(filter(is_possible, liftings([fact], one.action)))):
                raise _contradiction(one, fact, adds)
            unexplained.add(ways)
    chosen = []
    while unexplained:
        votes = Counter(atom for ways in unexplained for atom in ways)
        chosen.append(min(votes, key=lambda atom: (len(constants_in(atom)), -votes[atom], atom)))
        unexplained = {ways for ways in unexplained if chosen[-1] not in ways}
    return sorted(chosen)


def _contradiction(one: Transition, fact: Atom, adds: bool) -> ContradictionError:
    name = one.action[0].rpartition("/")[0]
    cause = f"no operator fits `{name}`: {text_of(one.action)} "
    cause += f"{'added' if adds else 'deleted'} {text_of(fact)}"
    if hidden := [term for term in fact[1:] if term not in one.action[1:]]:
        cure = "give the action an argument for each object that it touches"
        return ContradictionError(f"{cause}, but does not name `{hidden[0]}`", cure)
    cure = "an effect may not depend on a condition or on chance, so give each case its own action"
    return ContradictionError(f"{cause}, but does not always do so", cure)
