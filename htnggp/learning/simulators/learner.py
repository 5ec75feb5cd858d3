"""From observations to operators, and the test of operators against observations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

from htnggp.budget import Budget
from htnggp.classical.conditions import Atom, ground, type_named
from htnggp.errors import InputError
from htnggp.learning.simulators.effects import learn_effects
from htnggp.learning.simulators.matching import Matcher, Typing
from htnggp.learning.simulators.object_types import Classes
from htnggp.learning.simulators.observations import Observation, Observations, Transition
from htnggp.learning.simulators.preconditions import PreconditionLearner
from htnggp.learning.simulators.schemas import Schema
from htnggp.logic.formulas import ANY_TYPE


def learn_schemas(seen: Observations, budget: Budget) -> list[Schema]:
    """An operator for each kind of action that was made. Raises `ContradictionError`."""
    budget.report("learning operators")
    states = list(seen.states.values())
    Random(0).shuffle(states)  # so that the first few near misses are of all kinds
    transitions: defaultdict[str, list[Transition]] = defaultdict(list)
    offers: defaultdict[str, list[tuple[Observation, Atom]]] = defaultdict(list)
    for transition in seen.transitions.values():
        transitions[transition.action[0]].append(transition)
    for state in states:
        for action in sorted(state.offered):
            offers[action[0]].append((state, action))
    starts = {state.instance.start for state in states}
    _check_arities("action", offers)
    _check_arities("fact", seen.fluents.union(fact[0] for start in starts for fact in start))
    classes = Classes(states)
    matcher, schemas = Matcher(states, classes.typing, budget), []
    for kind in sorted(transitions):
        adds, deletes = learn_effects(transitions[kind], classes.arguments)
        learner = PreconditionLearner(offers[kind], matcher, classes, seen.fluents)
        conditions = learner.learn(deletes)
        types = dict.fromkeys(learner.action[1:], ANY_TYPE)
        for one in conditions:
            if (own := type_named(one[0])) and types[one[1]] not in classes.narrow.values():
                types[one[1]] = own
        literals = [one for one in conditions if not type_named(one[0])]
        schemas.append(Schema(learner.action, types, literals, adds, deletes))
    _spread_types(schemas, classes)
    # The planner breaks ties by this order, so an action goes before a less demanding variant.
    return sorted(schemas, key=lambda one: -len(one.precondition))


def _spread_types(schemas: Sequence[Schema], classes: Classes) -> None:
    """A class that one parameter needs is given to all of its own. So each of its objects can be
    told from the others by any position that it occupies."""
    needed = {kind for one in schemas for kind in one.types.values()}
    for schema in schemas:
        for index, (name, kind) in enumerate(schema.types.items(), 1):
            if kind == ANY_TYPE and (wide := classes.wide[schema.action[0], index]) in needed:
                schema.types[name] = wide


def _check_arities(what: str, kinds: Iterable[str]) -> None:
    arities: dict[str, str] = {}
    for name, _, arity in (kind.rpartition("/") for kind in sorted(kinds)):
        if arities.setdefault(name, arity) != arity:
            cause = f"the {what} `{name}` has both {arities[name]} and {arity} arguments"
            raise InputError(cause, "give each form a name of its own")


def correct_predictions(schemas: Sequence[Schema], seen: Observations) -> int | None:
    """How many transitions the operators predict, or None if they get the effects of one wrong."""
    by_kind = {one.action[0]: one for one in schemas}
    known = [one for one in seen.transitions.values() if one.action[0] in by_kind]
    for before, action, after in known:
        if by_kind[action[0]].after(before.facts, action) != after.facts:
            return None
    return len(known)


def predicts_actions(
    schemas: Sequence[Schema], states: Sequence[Observation], typing: Typing, budget: Budget
) -> bool:
    """Whether the operators allow just the actions that each of the states offered."""
    matcher, allowed = Matcher(states, typing, budget), 0
    for schema in schemas:
        for state, values in matcher.matches(schema.conditions, [*schema.types]):
            if ground(schema.action, values) not in state.offered:
                return False
            allowed += 1
    return allowed == sum(len(state.offered) for state in states)
