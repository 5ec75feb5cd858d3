"""Which literals an action may make true, and which of them can need another of their own kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from htnggp.classical.conditions import Condition, atom_of, ground, kind_of, opposite, unfolded
from htnggp.classical.problems import Action, ClassicalProblem
from htnggp.logic.terms import rename_apart, unify, variables


def recursive_kinds(problem: ClassicalProblem) -> set[str]:
    """The kinds of literal that some action brings about for one object, but needs of another.

    A counter is not among them, nor any other fact that has one value at a time.
    """
    found, counts = set(), Counter(fact[0] for fact in problem.facts)
    for action in problem.actions:
        for need in action.precondition:
            for made in effects_like(problem, action, need):
                pairs = list(zip(atom_of(need)[1:], atom_of(made)[1:], strict=True))
                is_apart = pairs and all(one != other for one, other in pairs)
                is_counter = counts[need[0]] == 1 and _is_balanced(problem, need[0])
                if is_apart and not is_counter and unify(rename_apart(need), made) is not None:
                    found.add(kind_of(need))
    return found


def _is_balanced(problem: ClassicalProblem, predicate: str) -> bool:
    """Whether each action adds as many such facts as it deletes."""
    return all(
        sum(one[0] == predicate for one in action.adds)
        == sum(one[0] == predicate for one in action.deletes)
        for action in problem.actions
    )


def moves_along(problem: ClassicalProblem, action: Action, old: Condition, new: Condition) -> bool:
    """Whether the action turns one fact into a like one, as a static relation directs."""
    origin, destination = set(variables(old)), set(variables(new))
    tables = (set(variables(one)) for one in action.precondition if not problem.behind(one))
    is_linked = any(own & (origin - destination) and own & (destination - origin) for own in tables)
    return old[0] == new[0] and old in action.deletes and is_linked


def effects_like(problem: ClassicalProblem, action: Action, like: Condition) -> Iterator[Condition]:
    """The literals of this kind that the action may make true: a fact, or a view that it ends."""
    effects = [one.literal for one in action.effects if not one.conditions]
    yield from (one for one in effects if kind_of(one) == kind_of(like))
    if like[0] == "not" and like[1][0] in problem.views:
        view = like[1][0], *(f"?argument {number}" for number in range(1, len(like[1])))
        for names, body in unfolded([view], problem.views):
            for part in body:
                for effect in effects:
                    unifier: Any = unify(opposite(part), effect)
                    if unifier is not None and problem.behind(part):
                        yield "not", ground(ground(view, names), unifier)
