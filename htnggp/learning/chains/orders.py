"""The orders of goals that are worth a trial: between goals that share an object, or a relation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from htnggp.classical.conditions import Condition, atom_of, bound, kind_of, opposite, text_of
from htnggp.classical.level import Level
from htnggp.model.library import GoalOrder

_MOST_PAIRS_PER_GOAL = 12


def candidate_orders(level: Level) -> Iterator[GoalOrder]:
    """Each orders some of this level's goals, and none of them both ways."""
    problem = level.world.problem
    examples = {kind_of(goal): goal for goal in problem.goals if not level.routes.is_place(goal)}
    relations = sorted({fact[0] for fact in problem.facts if len(fact) == 3} - problem.fluents)
    for one, other in product(examples.values(), repeat=2):
        first, then = _lifted(one, "?a"), _lifted(other, "?b")
        for left, right in product(atom_of(first)[1:], atom_of(then)[1:]):
            orders = [GoalOrder(first=text_of(first), then=text_of(bound(then, {right: left})))]
            for relation, ends in product(relations, [(left, right), (right, left)]):
                link = text_of((relation, *ends))
                orders.append(
                    GoalOrder(first=text_of(first), then=text_of(then), precondition=link)
                )
            yield from (order for order in orders if _is_strict(level, order))


def _lifted(goal: Condition, stem: str) -> Condition:
    atom = atom_of(goal)
    pattern = atom[0], *(f"{stem}{number}" for number in range(1, len(atom)))
    return pattern if goal == atom else opposite(pattern)


def _is_strict(level: Level, order: GoalOrder) -> bool:
    later: defaultdict[Condition, set[Condition]] = defaultdict(set)
    for first, then in level.pairs([order]):
        later[first].add(then)
    pairs = [(first, then) for first, own in later.items() for then in own]
    is_few = 0 < len(pairs) <= _MOST_PAIRS_PER_GOAL * len(level.goals.all)
    return is_few and not any(first in later.get(then, ()) for first, then in pairs)
