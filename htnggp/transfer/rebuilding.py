"""Rebuilds a chain of moves in the target, by regression through the target's own actions.

The source gives the order of the moves and their causal links. The target gives every condition.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from htnggp.classical.conditions import Condition, bound, kind_of, text_of, written
from htnggp.classical.problems import Action
from htnggp.learning.chains.writing import method_of
from htnggp.logic.patterns import words_of
from htnggp.logic.terms import Term, name_of, substitute, unify, unused_name, variables
from htnggp.model.tasks import After, Between, Constraint, Method
from htnggp.refiners.stored_methods import as_subtask
from htnggp.refiners.tasks import ACHIEVE
from htnggp.transfer.roles import Roles, effects_of


class _Link(NamedTuple):
    producer: int
    consumer: int
    condition: Condition


class _Chain(NamedTuple):
    """The first moves of a chain. The `unifier` makes each link's effect its condition."""

    actions: tuple[Action, ...]
    links: tuple[_Link, ...]
    unifier: dict[str, Any]


def rebuilt(
    roles: Roles, choices: Sequence[Sequence[Action]], links: Sequence[tuple[int, int]]
) -> Iterator[Method]:
    """A method for each way to take one of the `choices` for each move, and keep the `links`."""
    for chain in _extended(roles, _Chain((), (), {}), choices, links):
        last = chain.actions[-1]
        for aim in roles.cleared(last) or roles.achieved(last):
            yield _method(roles, chain, aim)


def _extended(
    roles: Roles,
    chain: _Chain,
    choices: Sequence[Sequence[Action]],
    links: Sequence[tuple[int, int]],
) -> Iterator[_Chain]:
    step = len(chain.actions)
    if step == len(choices):
        yield chain
        return
    for action in choices[step]:
        own = action.renamed({name: f"{name} {step}" for name in action.variables})
        longer: _Chain | None = chain._replace(actions=(*chain.actions, own))
        for producer in (first for first, then in links if then == step):
            longer = longer and _linked(roles, longer, producer)
        if longer:
            yield from _extended(roles, longer, choices, links)


def _linked(roles: Roles, chain: _Chain, producer: int) -> _Chain | None:
    """With all that the producer can give to the last move. None if that is nothing."""
    consumer, links, unifier = len(chain.actions) - 1, list(chain.links), chain.unifier
    for effect in effects_of(chain.actions[producer]):
        for need in roles.needs(chain.actions[consumer]):
            is_free = all((one.consumer, one.condition) != (consumer, need) for one in links)
            if is_free and kind_of(need) == kind_of(effect):
                new = unify(bound(effect, unifier), bound(need, unifier))
                if new is not None:
                    unifier = {name: substitute(old, new) for name, old in unifier.items()} | new
                    links.append(_Link(producer, consumer, need))
                    break
    return _Chain(chain.actions, tuple(links), unifier) if len(links) > len(chain.links) else None


def _method(roles: Roles, chain: _Chain, aim: Condition) -> Method:
    names: dict[str, Any] = {}
    own = (name for action in chain.actions for name in action.variables)
    for name in variables(bound(("and", aim, *own), chain.unifier)):
        names[name] = unused_name(name.partition(" ")[0], names.values())

    def plain(part: Any) -> Any:
        return substitute(substitute(part, chain.unifier), names)

    linked = {(link.consumer, link.condition) for link in chain.links}
    guards, subtasks, index_of, latest = list[Term](), list[Term](), list[int](), list[Term]()
    for step, action in enumerate(chain.actions):
        guards += [written(plain(one)) for one in roles.needs(action) if (step, one) not in linked]
        places = [written(plain(one)) for one in roles.places(action)]
        subtasks += [(ACHIEVE[0], one) for one in places if one not in latest]
        latest = [] if roles.is_step(action) else places
        index_of.append(len(subtasks))
        subtasks.append(as_subtask(plain(action.move)))
    constraints: list[Constraint] = [
        Between(start=(index_of[first],), end=(index_of[then],), literal=text_of(plain(condition)))
        for first, then, condition in chain.links
    ]
    constraints.append(After(nodes=(index_of[-1],), literal=text_of(plain(aim))))
    goal, way = written(plain(aim)), "from" if chain.actions[1:] else "by"
    name = f"{words_of(goal)}-{way}-{name_of(chain.actions[0].move)}"
    return method_of(name, (ACHIEVE[0], goal), guards, subtasks, constraints)
