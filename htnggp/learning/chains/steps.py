"""Finds the actions that only take a mover along a map, and writes a stepping method for each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from htnggp.classical.conditions import Atom, Condition, is_atom, written
from htnggp.classical.problems import Action, ClassicalProblem
from htnggp.learning.chains.writing import method_of
from htnggp.logic.patterns import free_variables, words_of
from htnggp.logic.terms import is_variable, name_of, rename_apart, unify, unused_name, variables
from htnggp.model.tasks import Method
from htnggp.refiners.routes import NEARER
from htnggp.refiners.stored_methods import as_subtask
from htnggp.refiners.tasks import ACHIEVE

_Step = tuple[Action, Atom, Atom]


def stepping_methods(problem: ClassicalProblem) -> Iterator[Method]:
    counts = Counter(fact[0] for fact in problem.facts)
    candidates = [
        min(own, key=lambda step: counts[step[1][0]])  # the walker moves, and not the free squares
        for action in problem.actions
        if (own := list(_candidates(problem, action)))
    ]
    moved = {here[0] for _, here, _ in candidates}
    steps = [one for one in candidates if not _needs_a_place(one[0], moved)]
    for action, here, there in steps:
        target = _target(there, [one for one in steps if one[1][0] == here[0]], action)
        task = ACHIEVE[0], written(target)
        yield method_of(
            f"towards-{words_of(task[1])}-by-{name_of(action.move)}",
            task,
            [*map(written, action.precondition), (NEARER, *map(written, (here, there, target)))],
            [as_subtask(action.move), task],
        )


def _candidates(problem: ClassicalProblem, action: Action) -> Iterator[_Step]:
    for here in action.deletes:
        for there in action.adds:
            is_alike = here[0] == there[0] and here in action.precondition
            if is_alike and _is_step(problem, action, here, there):
                yield action, here, there


def _is_step(problem: ClassicalProblem, action: Action, here: Atom, there: Atom) -> bool:
    """Whether the map says where it leads, and all else that it changes is about its two ends."""
    origin, destination = set(variables(here)), set(variables(there))
    static = [one for one in action.precondition if is_atom(one) and not problem.behind(one)]
    if not destination - origin or not destination.issubset(variables(here, *static)):
        return False
    carried = set(variables(*action.adds))
    for other in {*action.adds, *action.deletes} - {here, there}:
        own = carried.intersection(variables(other))
        is_at_an_end = (own or not variables(other)) and (own <= origin or own <= destination)
        if unify(rename_apart(other), here) is not None or not is_at_an_end:
            return False
    changed = {one.atom[0] for one in action.effects}

    def is_about_the_mover(condition: Condition) -> bool:
        """As where a block must be clear: then others of its kind decide whether it can move."""
        own = set(free_variables(condition))
        is_own = condition[0] == here[0] or (bool(own) and own <= origin & destination)
        return is_own and not changed.isdisjoint(problem.behind(condition))

    return not any(is_about_the_mover(one) for one in action.precondition if one != here)


def _needs_a_place(action: Action, moved: set[str]) -> bool:
    """Then it is done at a place, as loading is, and is no way of getting about."""
    changed = {one.atom[0] for one in action.effects}
    return any(part[0] in moved - changed for part in action.precondition)


def _target(there: Atom, alike: Sequence[_Step], action: Action) -> Atom:
    """The same mover at any place."""
    target = [there[0]]
    for position in range(1, len(there)):
        is_fixed = all(one[1][position] == one[2][position] for one in alike)
        fresh = unused_name("?end", [*action.variables, *filter(is_variable, target)])
        target.append(there[position] if is_fixed else fresh)
    return tuple(target)
